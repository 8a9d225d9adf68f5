"""Whole chats: switched off, upgraded, deleted, left."""

from dataclasses import replace

from bot.chat.importing import Importer, Tally
from bot.chat.preferences import Mode
from bot.chat.privacy import retention
from bot.model import DAY, ChannelDeleted, Joined, Left, Moved, now
from tests.support.chat import (
    BASIC_GROUP,
    ELSEWHERE,
    OTHER_ROOM,
    ROOM,
    THREAD,
    open_chat,
)

LINK = "https://news.example/tides"
OTHER = "https://news.example/ferries"
TRACKED = f"{LINK}?utm_source=x"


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
    await chat.post("dan", OTHER, ELSEWHERE, message_id="50")  # ahead of the notice
    for _ in range(2):
        await chat.accept(Moved(ELSEWHERE, BASIC_GROUP.chat))

    repeat = await chat.post("ben", LINK, ELSEWHERE, message_id=old.message_id)
    assert chat.answer(repeat) == f"{LINK} · Same link as ana's post, moments ago"
    assert chat.message(repeat).reply_to == repeat.message_id
    assert chat.answer(await chat.post("ben", f"{LINK}/new", ELSEWHERE)).endswith("new here")
    assert chat.answer(await chat.post("cy", LINK, ELSEWHERE)) is None
    assert await chat.chats() == {ELSEWHERE.chat}


async def test_a_deleted_channel_goes_with_its_threads(any_chat):
    for channel in (ROOM, THREAD, OTHER_ROOM):
        await any_chat.post("ana", f"{LINK}/{channel.id}", channel)
    await any_chat.accept(ChannelDeleted(ROOM))
    assert await any_chat.rows("SELECT url FROM link") == [(f"{LINK}/other",)]


async def test_a_chat_is_erased_a_while_after_the_bot_was_removed(any_chat):
    chat = any_chat
    await chat.post("ana", LINK)
    await chat.post("ana", OTHER, ELSEWHERE)
    await chat.command("cy", "/forget me always")
    await chat.accept(Left(ROOM), Left(ELSEWHERE))
    await chat.accept(Joined(ELSEWHERE, greet=False))
    await retention.tidy(chat.core)
    assert await chat.count("link") == 2

    chat.clock.advance(31 * DAY / 1000)
    await retention.tidy(chat.core)
    assert await chat.rows("SELECT url FROM link") == [(OTHER,)]
    assert (await chat.count("channel"), await chat.count("tombstone")) == (1, 0)


async def test_retention_erases_only_older_posts(any_chat):
    await any_chat.post("ana", LINK, hours_ago=8 * 24)
    await any_chat.post("ana", OTHER, hours_ago=6 * 24)
    await retention.tidy(replace(any_chat.core, retention=7 * DAY))
    assert await any_chat.rows("SELECT url FROM link") == [(OTHER,)]


async def test_the_operators_default_mode_yields_to_a_channels_own(url):
    async with open_chat(url, mode=Mode.OFF) as chat:
        await chat.command("admin", "/settings mode always")
        assert chat.answer(await chat.post("ana", LINK, THREAD))
        assert chat.answer(await chat.post("ana", TRACKED, OTHER_ROOM)) is None


async def test_while_a_channel_is_off_an_edit_takes_links_back_and_adds_none(chat):
    post = await chat.post("ana", f"{LINK} {OTHER}")
    await chat.command("admin", "/settings mode off")
    await chat.edit(post, f"||{OTHER}|| {LINK}/new")
    assert await chat.rows("SELECT posted_url, spoiler FROM sighting") == [(OTHER, True)]


async def test_a_later_post_shows_that_the_bot_is_back(chat):
    await chat.post("ana", LINK)
    await chat.accept(Left(ROOM))
    await chat.post("ben", OTHER, hours_ago=1)
    assert await chat.chats() == set()
    await chat.post("ben", OTHER, THREAD, posted_at=now() + 1)
    assert await chat.chats() == {ROOM.chat}


async def test_an_old_export_neither_undoes_an_opt_out_nor_doubles_posts_after_an_upgrade(any_chat):
    chat = any_chat
    posts = [await chat.post(name, f"{LINK}/{name}", BASIC_GROUP) for name in ("ana", "ben")]
    await chat.command("ana", "/forget me", BASIC_GROUP)
    await chat.accept(Moved(ELSEWHERE, BASIC_GROUP.chat))
    await chat.command("ana", "/forget me always", ELSEWHERE)
    later = chat.compose("ana", OTHER, BASIC_GROUP)
    for _ in range(2):
        async with Importer(chat.core, Tally()) as importer:
            for post in (*posts, later):
                await importer.add(replace(post, message_id=None))
        await chat.accept(Moved(ELSEWHERE, BASIC_GROUP.chat))
        assert await chat.rows("SELECT author_id FROM post") == [("ben",)]
    assert chat.answer(await chat.post("ana", TRACKED, ELSEWHERE)) is None


async def test_what_reached_the_old_chat_after_its_upgrade_follows_it(chat):
    await chat.accept(Moved(ELSEWHERE, BASIC_GROUP.chat))
    await chat.post("ana", LINK, BASIC_GROUP, permalink="old/1")
    await retention.tidy(chat.core)
    assert "ana's post <old/1>" in chat.answer(await chat.post("ben", LINK, ELSEWHERE))
    assert await chat.chats() == {ELSEWHERE.chat}


async def test_retention_leaves_no_tombstones_or_channels_behind_but_keeps_opt_outs(database_url):
    async with open_chat(database_url, retention=DAY) as chat:
        for number in range(5):
            thread = replace(THREAD, id=f"thread {number}")
            post = await chat.post("ana", LINK, thread)
            await chat.delete(thread, post.message_id)
        await chat.post("ana", LINK, replace(BASIC_GROUP, private=True))
        await chat.command("cy", "/forget me always", ELSEWHERE)
        await retention.tidy(chat.core)
        await chat.deliver(post)
        assert (await chat.count("post"), await chat.count("tombstone")) == (1, 6)

        chat.clock.advance(2 * DAY / 1000)
        await retention.tidy(chat.core)
        await chat.deliver(post)
        assert await chat.count("post") == 0
        assert await chat.rows("SELECT chat FROM channel") == [(ELSEWHERE.chat,)]
        assert await chat.rows("SELECT subject FROM tombstone") == [("author cy",)]


async def test_a_chat_that_holds_only_tombstones_is_erased_after_removal_too(chat):
    await chat.command("cy", "/forget me always")
    await retention.tidy(chat.core)
    await chat.accept(Left(ROOM))
    chat.clock.advance(31 * DAY / 1000)
    await retention.tidy(chat.core)
    assert (await chat.count("channel"), await chat.count("tombstone")) == (0, 0)


async def test_a_thread_follows_its_channel_even_when_the_platform_cannot_say_which(chat):
    await chat.post("ana", LINK, THREAD)
    await chat.command("admin", "/settings mode off")
    await chat.post("ana", OTHER, replace(THREAD, parent=None))
    assert await chat.count("sighting") == 1


async def test_only_allowed_chats_are_served(url, caplog):
    caplog.set_level("INFO")
    async with open_chat(url, allowed_chats={"test:server"}) as chat:
        assert chat.answer(await chat.post("ana", TRACKED, THREAD))
        asked_before, channels = list(chat.web.asked), await chat.count("channel")
        stranger = await chat.post("ben", f"{OTHER}?fbclid=1", ELSEWHERE)
        await chat.accept(Joined(ELSEWHERE))
        asker = await chat.ask("admin", "/settings mode always", ELSEWHERE)
        assert await chat.inbox.preview(ELSEWHERE, stranger.links) == []
        assert (await chat.count("channel"), chat.web.asked) == (channels, asked_before)
    assert (asker.calls, chat.platform.greetings, chat.answer(stranger)) == ([], [], None)
    assert caplog.text.count("test:far-server") == 1


async def test_a_forgotten_post_with_a_permalink_stays_out_after_an_upgrade(chat):
    post = await chat.post("ana", LINK, BASIC_GROUP, message_id="$a", permalink="old/a")
    await chat.command("ana", "/forget", BASIC_GROUP, reply_to="$a")
    await chat.accept(Moved(ELSEWHERE, BASIC_GROUP.chat))
    async with Importer(chat.core, Tally()) as importer:
        await importer.add(post)
    assert await chat.count("post") == 0
