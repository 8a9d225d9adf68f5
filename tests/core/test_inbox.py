"""The inbox: what is durable when, what stays off the disk, fetches, and a platform that fails."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from bot.chat.answering import record
from bot.chat.inbox import rows, workers
from bot.chat.inbox.serving import serve
from bot.errors import UserError
from bot.model import (
    AccessChanged,
    ChannelDeleted,
    Deleted,
    Fetch,
    Joined,
    Left,
    Moved,
    PostedLink,
    Preview,
)
from bot.ports import Fetched, Refused, TryLater
from tests.support.chat import ELSEWHERE, ROOM, THREAD, FakePlatform, open_chat
from tests.support.platform import eventually

LINK = "https://news.example/tides"
OTHER = "https://news.example/ferries"
TRACKED = f"{LINK}?utm_source=x"


@asynccontextmanager
async def held_up(chat):
    """Inside, the room's worker is waiting for the platform, so that its events queue."""
    asked, answered = asyncio.Event(), asyncio.Event()

    async def is_admin(channel, user_id):
        asked.set()
        await answered.wait()
        return user_id == "admin"

    chat.platform.is_admin = is_admin
    await chat.inbox.accept([chat.typed("ben", "/settings")])
    await asked.wait()
    yield
    answered.set()


def on_disk(url):
    file = Path(url.removeprefix("sqlite:///"))
    return b"".join(each.read_bytes() for each in file.parent.glob(f"{file.name}*"))


async def stored(chat):
    return [url for (url,) in await chat.rows("SELECT posted_url FROM sighting ORDER BY id")]


async def test_every_kind_of_event_comes_back_from_its_row(chat):
    odd = "nul \0 and half a pair \ud83d"
    post = chat.compose(odd, f"||{LINK}||", THREAD, edited_at=5, previews=(Preview(LINK, odd),))
    command = chat.typed("ana", f"/forget {odd}", options={"what": "me", "server": True})
    events = post, command, Deleted(ROOM, ("1", "$a")), ChannelDeleted(THREAD), Left(ROOM)
    events += Joined(ROOM, greet=False), Moved(ROOM, "old"), AccessChanged(ROOM)
    for event in (*events, Fetch(ROOM, "page 2", since=7, in_order=True)):
        assert rows.decode(rows.encode(event)) == event
        assert rows.encode(event).isascii() and "\0" not in rows.encode(event)


async def test_waiting_events_and_their_cursor_outlast_a_crash(database_url):
    async with open_chat(database_url) as chat:
        await held_up(chat).__aenter__()
        before, gone, after = (
            chat.compose("ana", f"{link}?fbclid=1") for link in [LINK, OTHER, LINK]
        )
        events = [before, gone, Deleted(ROOM, (gone.message_id,))]
        events += [chat.typed("admin", "/settings mode off"), after]
        await chat.inbox.accept(events, {"position": "5"})
        assert await chat.count("post") == 0
    async with open_chat(database_url) as chat:
        await chat.settled()
        assert await chat.inbox.cursor("position") == "5"
        assert await chat.rows("SELECT message_id FROM post") == [(before.message_id,)]
        assert await chat.count("inbox") == 0


async def test_a_chat_that_is_held_up_holds_up_no_other(chat):
    async with held_up(chat):
        flood = [chat.compose("ana", f"{LINK}/{number}") for number in range(200)]
        await chat.inbox.accept([*flood, quiet := chat.compose("ben", TRACKED, ELSEWHERE)])
        await eventually(lambda: chat.answer(quiet))
        assert await stored(chat) == [TRACKED]


async def test_a_posts_text_and_a_commands_that_only_reads_never_reach_the_disk(chat, url):
    async with held_up(chat):
        quoted = (PostedLink(f"{OTHER}/whispered"),)
        events = [chat.compose("ana", f"whispered {LINK}"), chat.typed("ana", "/stories whispered")]
        await chat.inbox.accept([*events, chat.typed("ana", "/forget", links=quoted)])
        assert LINK.encode() in on_disk(url) and b"whispered" not in on_disk(url)
    await chat.settled()
    assert "whispered" in events[1].handle.calls[-1][1]


@pytest.mark.parametrize("why", ["opted out in the same burst", "off", "bots skipped"])
async def test_what_may_not_be_stored_never_waits_on_the_disk(chat, url, why):
    setting = {"off": "mode off", "bots skipped": "bots skip"}.get(why)
    if setting:
        await chat.command("admin", f"/settings {setting}")
    async with held_up(chat):
        opt_out = [] if setting else [chat.typed("ana", "/forget me always")]
        await chat.inbox.accept([*opt_out, chat.compose("ana", LINK, automated=True)])
        assert LINK.encode() not in on_disk(url)
    await chat.settled()
    assert LINK.encode() not in on_disk(url)


@pytest.mark.parametrize(
    ("shut", "opened"),
    [("/settings mode off", "/settings mode auto"), ("/forget me always", "/forget me resume")],
)
async def test_a_post_is_let_in_by_a_command_that_waits_before_it(chat, shut, opened):
    await chat.command("admin", shut)
    async with held_up(chat):
        early = chat.compose("admin", OTHER)
        chat.clock.advance(1)
        await chat.inbox.accept([early, chat.typed("admin", opened), chat.compose("admin", LINK)])
    await chat.settled()
    assert await stored(chat) == [LINK]


async def test_a_post_that_a_waiting_command_shuts_out_is_wiped_from_the_disk(chat, url):
    async with held_up(chat):
        switch = chat.typed("admin", "/settings mode off")
        await chat.inbox.accept([switch, chat.compose("ana", LINK)])
    await chat.settled()
    await eventually(lambda: LINK.encode() not in on_disk(url))


async def test_an_ignored_link_that_waited_beside_another_is_wiped_from_the_disk(chat, url):
    await chat.command("admin", "/settings ignore hush.example")
    async with held_up(chat):
        await chat.inbox.accept([chat.compose("ana", f"{LINK} https://hush.example/whispered")])
    await chat.settled()
    await eventually(lambda: b"whispered" not in on_disk(url))


async def test_an_edit_that_takes_a_link_back_outlasts_a_crash_where_the_bot_is_off(url):
    async with open_chat(url) as chat:
        post = await chat.post("ana", f"{LINK} {OTHER}")
        await chat.command("admin", "/settings mode off")
        await held_up(chat).__aenter__()
        links = (PostedLink(LINK), PostedLink(f"{LINK}/whispered"))
        await chat.inbox.accept([replace(post, links=links, edited_at=chat.clock.now())])
        assert b"whispered" not in on_disk(url)
    async with open_chat(url) as chat:
        await chat.settled()
        assert await stored(chat) == [LINK]


async def test_a_forgotten_link_is_not_left_in_the_commands_own_row(chat, url):
    await chat.post("ana", LINK)
    assert "in 1 post" in await chat.command("admin", f"/forget {LINK}")
    assert LINK.encode() not in on_disk(url)


async def test_a_full_chat_takes_only_what_erases(chat, monkeypatch, caplog):
    monkeypatch.setattr(workers, "MOST_ROWS", 3)
    first = await chat.post("ana", OTHER)
    await chat.post("cy", OTHER)
    async with held_up(chat):
        posts = [chat.compose("ana", f"{LINK}/{number}") for number in range(4)]
        await chat.inbox.accept([*posts, Deleted(ROOM, (first.message_id,))])
        await chat.inbox.accept([chat.typed("cy", "/forget me")])
        await chat.inbox.accept([chat.compose("ben", LINK, ELSEWHERE)])
    await chat.settled()
    assert await stored(chat) == [LINK, f"{LINK}/0", f"{LINK}/1"]
    assert caplog.text.count("Too many events are waiting in test:server") == 1


async def test_an_event_that_meets_a_bug_takes_no_other_with_it(chat, monkeypatch, caplog):
    sightings_in = record.sightings_in
    monkeypatch.setattr(
        record, "sightings_in", lambda p, rules: sightings_in(p, p.author.id != "bad" and rules)
    )
    await chat.accept(*(chat.compose(name, f"{LINK}/{name}") for name in ("ana", "bad", "ben")))
    assert await stored(chat) == [f"{LINK}/ana", f"{LINK}/ben"]
    assert (await chat.count("inbox"), caplog.text.count("Could not handle an event")) == (0, 1)


def with_pages(chat, *pages):
    """Each page is a text to post, or an error that is raised once. Return the refs asked for."""
    asked, to_come = [], list(pages)

    async def fetch(fetch):
        asked.append(fetch.ref)
        if isinstance(page := to_come.pop(0), Exception):
            raise page
        return Fetched([chat.compose("ana", page)], f"{len(to_come)} left" if to_come else None)

    chat.platform.fetch = fetch
    return asked


@pytest.mark.parametrize("in_order", [True, False])
async def test_a_fetch_keeps_its_place_or_gives_way(any_chat, in_order):
    chat = any_chat
    asked = with_pages(chat, f"{LINK}/1", TryLater(seconds=0.001), f"{LINK}/2")
    await chat.inbox.accept([Fetch(ROOM, in_order=in_order), chat.compose("ben", OTHER)])
    await eventually(lambda: chat.clock.advance(1) or len(asked) == 3)
    await chat.settled()
    fetched = [f"{LINK}/1", f"{LINK}/2"]
    assert await stored(chat) == ([*fetched, OTHER] if in_order else [OTHER, *fetched])
    assert (asked, await chat.count("inbox")) == (["", "2 left", "2 left"], 0)


async def test_a_postponed_fetch_outlasts_a_restart_and_is_due_once_access_changes(url):
    async with open_chat(url) as chat:
        with_pages(chat, TryLater(seconds=3600))
        await chat.deliver(Fetch(ROOM, "locked"))
    async with open_chat(url) as chat:
        asked = with_pages(chat, LINK)
        assert chat.answer(await chat.post("ben", f"{OTHER}?fbclid=1")) and not asked
        await chat.deliver(AccessChanged(ROOM))
        assert (asked, (await stored(chat))[1:]) == (["locked"], [LINK])


@pytest.mark.parametrize("heard", [True, False])
async def test_a_failing_fetch_gives_way_unless_the_platform_is_down(chat, monkeypatch, heard):
    monkeypatch.setattr("bot.runtime.retry.FIRST_PAUSE", 1e-5)
    chat.inbox.listening(heard)
    asked = with_pages(chat, *[TryLater()] * 10, LINK)
    await chat.inbox.accept([Fetch(ROOM, in_order=True), chat.compose("ben", OTHER)])
    while len(asked) < 11:
        chat.clock.advance(1)
        await chat.settled()
    assert await stored(chat) == ([OTHER, LINK] if heard else [LINK, OTHER])


async def test_a_channel_is_read_once_however_many_gaps_ask_for_it(chat):
    read = []

    async def fetch(fetch):
        if fetch.whole_chat:
            return Fetched([Fetch(ROOM, since=fetch.since)])
        read.append(fetch.since)
        return Fetched()

    chat.platform.fetch = fetch
    await chat.inbox.accept([Fetch(ROOM, since=at, whole_chat=True) for at in (5, 5, 7, 3)])
    await chat.settled()
    assert read == [5, 3]


async def test_a_refused_fetch_ends(chat):
    with_pages(chat, Refused("no permission"))
    await chat.accept(Fetch(ROOM, in_order=True), chat.compose("ben", LINK))
    assert (await stored(chat), await chat.count("inbox")) == ([LINK], 0)


async def test_no_edit_overtakes_the_page_that_holds_its_post(chat):
    post = chat.compose("ana", LINK)

    async def fetch(_):
        await chat.inbox.accept([replace(post, links=(), edited_at=post.posted_at + 1)])
        return Fetched([post])

    chat.platform.fetch = fetch
    await chat.deliver(Fetch(ROOM))
    assert await stored(chat) == []


async def test_fetched_commands_count_against_their_authors_rate(chat):
    chat.platform.commands_per_minute = 2
    commands = [chat.typed("ana", "/forget") for _ in range(5)]
    chat.platform.fetch = lambda _: asyncio.sleep(0, Fetched(commands))
    await chat.deliver(Fetch(ROOM, in_order=True))
    assert [len(command.handle.calls) for command in commands] == [1, 1, 1, 0, 0]


async def test_two_processes_take_a_chats_events_once_and_in_order(postgres):
    url, platform = postgres.new_database(), FakePlatform()
    async with open_chat(url, platform=platform) as one, open_chat(url, platform=platform) as two:
        async with held_up(one):
            posts = [one.compose("ana", f"{LINK}/{number}") for number in range(20)]
            for number, post in enumerate(posts):
                await (one, two)[number % 2].inbox.accept([post])
            await two.inbox.accept([check := two.typed("ana", f"/check {LINK}/19")])
            assert await two.count("post") == 0
        await asyncio.gather(one.settled(), two.settled())
        assert await stored(one) == [f"{LINK}/{number}" for number in range(20)]
        assert "Same link as your post" in check.handle.calls[-1][1]


async def test_a_platform_is_started_again_until_it_needs_the_operator(chat, caplog):
    platform, pauses = FakePlatform(), []
    down, bug = TryLater("down"), ZeroDivisionError()
    ends = [down, down, down, "heard", down, TryLater(seconds=9), bug, UserError("wrong token")]

    async def run(inbox):
        if (end := ends.pop(0)) == "heard":
            inbox.listening()
            raise down
        raise end

    async def sleep(seconds):
        if asyncio.current_task() is not test:
            await asyncio.sleep(seconds)
        pauses.extend([seconds] * (asyncio.current_task() is test))

    platform.run, chat.clock.sleep, test = run, sleep, asyncio.current_task()
    with pytest.raises(UserError, match="wrong token"):
        await serve(chat.core, platform)
    assert pauses == [0.25, 0.5, 1, 0.25, 0.25, 9, 60]
    assert "Test: down. Trying again in 0.5 s." in caplog.text
