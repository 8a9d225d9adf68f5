"""Whatever happens to a post, its one answer follows."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from bot.chat import delivery, lanes, scheduler, spaces
from bot.chat.preferences import Mode
from bot.model import DAY, Reading, now
from bot.ports import AnswerGone, Refused, TryLater
from tests.support.chat import (
    BASIC_GROUP,
    ELSEWHERE,
    OTHER_ROOM,
    ROOM,
    THREAD,
    FakeOutlet,
    FakeReader,
    open_chat,
)
from tests.support.platform import eventually

LINK = "https://news.example/tides"
OTHER = "https://news.example/ferries"
TRACKED = f"{LINK}?utm_source=x"
SHORT = "https://bit.ly/tides"


async def test_an_edit_updates_then_removes_the_one_answer(any_chat):
    chat = any_chat
    post = await chat.post("ana", TRACKED)
    await chat.edit(post, f"{OTHER}?fbclid=1")
    assert (chat.answer(post), chat.message(post).edits) == (f"{OTHER} · new here", 1)
    await chat.edit(post, "never mind")
    assert chat.answer(post) is None
    assert await chat.count("link") == await chat.count("lookup") == 0
    await chat.edit(post, TRACKED)
    assert chat.outlet.nonces == ["1-0", "1-1"]


async def test_an_update_that_changes_no_link_does_nothing(chat):
    post = await chat.post("ana", TRACKED)
    await chat.deliver(post)
    await chat.edit(post, f"look: {TRACKED}")
    assert (chat.answer(post), chat.message(post).edits) == (f"{LINK} · new here", 0)
    assert (await chat.count("sighting"), chat.web.asked) == (1, [LINK])


async def test_an_older_version_delivered_late_is_ignored(chat):
    post = await chat.post("ana", TRACKED)
    await chat.edit(post, f"{OTHER}?fbclid=1")
    await chat.deliver(post)
    assert chat.answer(post) == f"{OTHER} · new here"


async def test_a_deleted_post_takes_its_answer_and_is_never_cited_again(any_chat):
    chat = any_chat
    first, second, third = [await chat.post(name, TRACKED) for name in ("ana", "ben", "cy")]
    await chat.delete(ROOM, first.message_id)
    assert chat.answer(first) is None
    assert chat.answer(second) == f"{LINK} · new here"
    assert chat.answer(third) == f"{LINK}\nSame link as ben's post <jump/2>, moments ago"
    await chat.deliver(first)
    assert await chat.count("post") == 2


async def test_a_post_deleted_unnoticed_is_found_out_before_it_is_cited(chat):
    first = await chat.post("ana", TRACKED)
    chat.outlet.deleted_unnoticed.add(first.message_id)
    assert chat.answer(await chat.post("ben", LINK)) is None
    assert chat.answer(first) is None


@pytest.mark.parametrize("reported", [True, False])
async def test_an_answer_that_a_person_deleted_stays_gone(chat, reported):
    post = await chat.post("ana", TRACKED)
    answer_id = chat.answer_id(post)
    del chat.outlet.messages[answer_id]
    if reported:
        await chat.delete(ROOM, answer_id)
    else:
        chat.outlet.failures.append(AnswerGone())
    await chat.edit(post, f"{OTHER}?fbclid=1")
    await chat.edit(post, TRACKED)
    assert chat.outlet.messages == {}


async def test_an_answer_whose_reply_target_changes_is_sent_anew(chat):
    first, second, third = [await chat.post(n, LINK, BASIC_GROUP) for n in ("ana", "ben", "cy")]
    await chat.command("ana", "/forget", BASIC_GROUP, reply_to=first.message_id)
    assert chat.answer(second) is None
    assert (chat.message(third).reply_to, chat.message(third).nonce) == (second.message_id, "3-1")


async def test_earlier_means_posted_earlier_whichever_fetch_ends_first(any_chat):
    chat = any_chat
    chat.web.readings[SHORT] = Reading(LINK)
    slow = chat.web.hold(SHORT)
    first = await chat.post("ana", SHORT, wait=False)
    second = await chat.post("ben", TRACKED, wait=False)
    assert await eventually(lambda: chat.answer(second)) == f"{LINK} · new here"
    slow.set()
    await chat.settled()
    assert chat.answer(first) == f"{LINK} · new here"
    assert "Same link as ana's post" in chat.answer(second)


async def test_a_post_that_arrives_out_of_order_becomes_the_first(chat):
    first = chat.compose("ana", LINK)
    second = await chat.post("ben", LINK, posted_at=first.posted_at)
    await chat.deliver(first)
    assert chat.answer(first) is None
    assert "ana's post" in chat.answer(second)


async def test_a_slow_page_does_not_hold_the_answer(url):
    async with open_chat(url, patience=0.05) as chat:
        chat.web.page(OTHER, "Harbour tides reach a record for December")
        chat.web.page(LINK, "Harbour tides reach a record for December")
        await chat.post("ana", OTHER)
        slow = chat.web.hold(LINK)
        post = await chat.post("ben", TRACKED, wait=False)
        assert await eventually(lambda: chat.answer(post)) == f"{LINK} · new here"
        slow.set()
        await chat.settled()
        assert "Same headline" in chat.answer(post)
        assert chat.outlet.nonces == ["2-0"]


async def test_unfinished_posts_are_finished_on_start(database_url):
    outlet, web = FakeOutlet(), FakeReader()
    web.hold(LINK)
    async with open_chat(database_url, outlet=outlet, reader=web) as chat:
        post = await chat.post("ana", TRACKED, wait=False)
    assert outlet.messages == {}
    async with open_chat(database_url, outlet=outlet) as chat:
        await chat.settled()
        assert chat.answer(post) == f"{LINK} · new here"


async def test_rate_limits_and_server_errors_are_retried(chat):
    chat.outlet.failures += [TryLater(0.01), TryLater()]
    assert chat.answer(await chat.post("ana", TRACKED)) == f"{LINK} · new here"


async def test_a_refusal_is_not_retried_and_loses_no_sighting(chat):
    chat.outlet.failures.append(Refused("no permission"))
    assert chat.answer(await chat.post("ana", TRACKED)) is None
    assert "ana's post" in chat.answer(await chat.post("ben", LINK))


async def test_an_answer_that_cannot_be_edited_is_left_and_can_be_later(chat):
    post = await chat.post("ana", TRACKED)
    chat.outlet.failures.append(Refused("archived"))
    await chat.edit(post, f"{OTHER}?fbclid=1")
    assert chat.answer(post) == f"{LINK} · new here"
    await chat.edit(post, "nothing")
    assert chat.answer(post) is None


async def test_a_flood_is_recorded_whole_drops_stale_answers_and_delays_no_other_chat(
    chat, monkeypatch
):
    chat.outlet.per_minute = 20
    flood = scheduler.JOBS_PER_CHANNEL + 50
    for number in range(flood):
        await chat.post("ana", f"{LINK}/{number}?utm_source=x", wait=False)
    await eventually(lambda: len(chat.outlet.messages) == 20)
    quiet = await chat.post("ben", TRACKED, ELSEWHERE, wait=False)
    await eventually(lambda: chat.answer(quiet))
    assert await chat.count("sighting") == flood + 1
    assert len(chat.outlet.messages) == 21

    monkeypatch.setattr(delivery, "STALE", 0)
    monkeypatch.setattr(lanes, "MINUTE", 0)
    await chat.service.scheduler.stop()  # ends the wait for the next minute
    chat.service.scheduler.look_for_more()
    await chat.settled()
    assert len(chat.outlet.messages) == 21
    assert len(chat.web.asked) == flood + 1


async def test_a_locked_database_delays_work_and_loses_none(chat, tmp_path):
    await chat.rows("PRAGMA busy_timeout = 10")
    with closing(sqlite3.connect(tmp_path / "dejalink.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        posting = asyncio.gather(chat.post("ana", LINK), chat.post("ben", LINK))
        await eventually(lambda: not chat.core.db.healthy)
    _, second = await posting
    assert "ana's post" in chat.answer(second)


async def test_a_full_database_delays_work_and_loses_none(chat):
    connection = await chat.core.db.read(lambda store: store.session.connection.connection)
    await chat.rows("PRAGMA max_page_count = 1")
    posting = asyncio.create_task(chat.post("ana", f"{TRACKED}&pad={'x' * 6000}"))
    await eventually(lambda: not chat.core.db.healthy)
    connection.execute("PRAGMA max_page_count = 100000")
    await posting
    assert await chat.count("sighting") == 1


async def test_an_unreachable_database_delays_work_and_loses_none(postgres):
    async with open_chat(postgres.new_database()) as chat:
        await chat.post("ana", LINK)
        postgres.stop()
        try:
            posting = asyncio.create_task(chat.post("ben", LINK))
            await eventually(lambda: not chat.core.db.healthy)
        finally:
            postgres.start()
        assert "ana's post" in chat.answer(await posting)


async def test_nothing_is_caught_up_from_a_time_when_the_channel_was_off(chat):
    start = now() - 10_000
    await chat.command("admin", "/settings server mode off", at=start + 1000)
    await chat.command("admin", "/settings mode auto", OTHER_ROOM, at=start)
    await chat.command("admin", "/settings server mode auto", at=start + 2000)
    for offset in (500, 1500, 2500):
        for channel in (THREAD, OTHER_ROOM):
            await chat.post(
                "ana", f"{LINK}/{channel.id}/{offset}", channel, posted_at=start + offset
            )
    stored = {url.removeprefix(f"{LINK}/") for (url,) in await chat.rows("SELECT url FROM link")}
    assert stored == {"thread/500", "thread/2500", "other/500", "other/1500", "other/2500"}


async def test_a_supergroup_keeps_history_settings_and_opt_outs_without_dead_jumps(any_chat):
    chat = any_chat
    old = await chat.post("ana", LINK, BASIC_GROUP)
    await chat.command("admin", "/settings mode always", BASIC_GROUP)
    await chat.command("cy", "/forget me always", BASIC_GROUP)
    await chat.post("dan", OTHER, ELSEWHERE, message_id=50)  # ahead of the notice
    for _ in range(2):
        await chat.service.moved(BASIC_GROUP.space, ELSEWHERE)

    repeat = await chat.post("ben", LINK, ELSEWHERE, message_id=old.message_id)
    assert chat.answer(repeat) == f"{LINK}\nSame link as ana's post, moments ago"
    assert chat.message(repeat).reply_to == repeat.message_id
    assert chat.answer(await chat.post("ben", f"{LINK}/new", ELSEWHERE)).endswith("new here")
    assert chat.answer(await chat.post("cy", LINK, ELSEWHERE)) is None
    assert await chat.service.spaces() == {ELSEWHERE.space}


async def test_a_deleted_channel_goes_with_its_threads(any_chat):
    for channel in (ROOM, THREAD, OTHER_ROOM):
        await any_chat.post("ana", f"{LINK}/{channel.id}", channel)
    await any_chat.service.channel_deleted(ROOM)
    assert await any_chat.rows("SELECT url FROM link") == [(f"{LINK}/other",)]


async def test_a_chat_is_erased_a_while_after_the_bot_was_removed(any_chat, monkeypatch):
    chat = any_chat
    await chat.post("ana", LINK)
    await chat.post("ana", OTHER, ELSEWHERE)
    await chat.command("cy", "/forget me always")
    for space in (ROOM.space, ELSEWHERE.space):
        await chat.service.presence(space, False)
    await chat.service.presence(ELSEWHERE.space, True)
    await spaces.tidy(chat.core.db, None)
    assert await chat.count("link") == 2

    monkeypatch.setattr(spaces, "now", lambda: now() + 31 * DAY)
    await spaces.tidy(chat.core.db, None)
    assert await chat.rows("SELECT url FROM link") == [(OTHER,)]
    assert (await chat.count("channel"), await chat.count("mark")) == (1, 0)


async def test_retention_erases_only_older_posts(any_chat):
    await any_chat.post("ana", LINK, hours_ago=8 * 24)
    await any_chat.post("ana", OTHER, hours_ago=6 * 24)
    await spaces.tidy(any_chat.core.db, 7 * DAY)
    assert await any_chat.rows("SELECT url FROM link") == [(OTHER,)]


async def test_the_operators_default_mode_yields_to_a_channels_own(url):
    async with open_chat(url, mode=Mode.OFF) as chat:
        await chat.command("admin", "/settings mode always")
        assert chat.answer(await chat.post("ana", LINK, THREAD))
        assert chat.answer(await chat.post("ana", TRACKED, OTHER_ROOM)) is None
