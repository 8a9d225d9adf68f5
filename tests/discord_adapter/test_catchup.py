import asyncio
from dataclasses import replace

import pytest

from adapters.discord import catchup, history
from adapters.discord.messages import time_of
from adapters.discord.posts import channel_at
from bot.chat.inbox.serving import StoredInbox
from bot.model import Fetch, whole_chat
from bot.ports import TryLater
from tests.discord_adapter.conftest import TRACKED, URL
from tests.support.discord_permissions import CONNECT, HISTORY, VIEW
from tests.support.discord_servers import VOICE
from tests.support.platform import eventually


def read_from(discord):
    return {int(ids[0]) for name, ids, _ in discord.rest.calls if name == "history"}


def heard_until(bot):
    return int(bot.column("SELECT value FROM cursor WHERE name LIKE '%heard%'")[0])


def waiting(bot):
    """The chats that have something left to be read."""
    return set(map(int, bot.column("SELECT chat FROM inbox")))


def removed(bot):
    return set(map(int, bot.column("SELECT chat FROM channel WHERE removed_at IS NOT NULL")))


async def test_the_first_session_reads_no_history(discord, bot):
    room = discord.room()
    await discord.post(room, "ana", URL)
    await bot.start()
    await bot.settle(room)
    assert (bot.posts(), read_from(discord)) == (set(), set())


@pytest.mark.slow
async def test_channels_threads_and_known_dms_are_caught_up(discord, bot, room):
    direct = discord.private_room("ana")
    posts = [await discord.post(direct, "ana", URL)]
    await bot.holds(*posts)
    await bot.stop()
    for number in range(230):  # three pages
        post = await discord.post(room, "ana", "no link" if number % 11 else f"{URL}&n={number}")
        posts += [] if number % 11 else [post]
    for other in (direct, discord.thread(room), discord.room()):
        posts.append(await discord.post(other, "ana", URL))
    late = await discord.post(room, "ben", TRACKED, seconds_ago=15 * 60)
    recent = await discord.post(room, "cy", TRACKED)
    await bot.start()
    await bot.holds(*posts, late, recent)
    assert discord.jump(room, late) in (await discord.answer(room, recent, "ben")).links
    assert not discord.answers(room, late)
    assert removed(bot) == set()


async def test_the_fetches_that_an_upgrade_leaves_are_read(discord, bot):
    room, direct = discord.room(), discord.private_room("ana")
    posts = [await discord.post(each, "ana", URL) for each in (room, direct)]
    server, dm = (whole_chat("discord", str(id)) for id in (room.guild, direct.id))
    for fetch in (Fetch(server, whole_chat=True), Fetch(replace(dm, private=True))):
        await bot.leave_for_later(fetch)
    await bot.start()
    await bot.holds(*posts)
    assert bot.column("SELECT jump_prefix FROM channel WHERE private") == [discord.jump(direct, "")]


async def test_quiet_and_unreadable_channels_are_not_asked(discord, bot, room):
    quiet, hidden, unreadable, _empty = (discord.room(beside=room) for _ in range(4))
    voice, locked = (discord.room(beside=room, kind=VOICE) for _ in range(2))
    await bot.stop()
    await discord.post(quiet, "ana", URL, seconds_ago=86400)
    discord.deny(hidden, VIEW)
    discord.deny(unreadable, HISTORY)
    discord.deny(locked, CONNECT)
    rooms = room, voice, hidden, unreadable, locked
    posts = [await discord.post(each, "ana", URL) for each in rooms]
    await bot.start()
    await bot.holds(*posts[:2])
    await eventually(lambda: not waiting(bot))
    assert read_from(discord) == {room.id, voice.id}


async def test_channels_that_do_not_name_a_last_message_are_read(discord, bot, room, monkeypatch):
    def without_the_optional_field(place, describe=discord.channel):
        return {key: value for key, value in describe(place).items() if key != "last_message_id"}

    await bot.stop()
    monkeypatch.setattr(discord, "channel", without_the_optional_field)
    posts = [await discord.post(place, "ana", URL) for place in (room, discord.thread(room))]
    await bot.start()
    await bot.holds(*posts)


async def test_a_time_when_the_channel_was_off_stays_unread(discord, bot, room):
    await discord.command(room, "admin", "/settings mode off")
    await asyncio.sleep(0.002)  # for ids of different milliseconds
    await discord.post(room, "ana", URL)
    await asyncio.sleep(0.002)
    await discord.command(room, "admin", "/settings mode auto")
    await bot.stop()
    post = await discord.post(room, "ben", URL)
    await bot.start()
    await bot.holds(post)


async def test_a_post_deleted_while_its_page_is_on_its_way_stays_gone(discord, bot, room):
    await bot.stop()
    missed, deleted = [await discord.post(room, "ana", URL) for _ in range(2)]
    discord.rest.held["history"] = asyncio.Event()
    await bot.start()
    await eventually(lambda: read_from(discord))
    await discord.delete(room, deleted)
    discord.rest.held.pop("history").set()
    await bot.settle(room)
    assert bot.posts() == {missed}


async def test_live_posts_do_not_wait_for_history_that_hangs(discord, bot, room, monkeypatch):
    monkeypatch.setattr(history, "PAGE_SECONDS", 0.05)
    await bot.stop()
    await discord.post(room, "ana", URL)
    discord.rest.held["history"] = asyncio.Event()
    await bot.start()
    await eventually(lambda: read_from(discord))
    live = await discord.post(room, "ben", TRACKED)
    await discord.answer(room, live, "new here")
    discord.rest.held.pop("history").set()
    await discord.answer(room, live, "Same link as ana's post")


async def test_a_new_sessions_gap_is_stored_before_the_cursor_passes_it(
    discord, bot, room, monkeypatch
):
    async def never_listed(_):
        if discord.gateway.readies == 1:  # logging in asks too
            return []
        return await asyncio.Event().wait()

    monkeypatch.setattr(catchup, "MARGIN", 0)
    monkeypatch.setattr(catchup, "SAVE_EVERY", 0.001)
    await bot.stop()
    missed = await discord.post(room, "ana", URL)
    await asyncio.sleep(0.002)  # for times of different milliseconds
    with monkeypatch.context() as stuck:
        stuck.setattr(StoredInbox, "chats", never_listed)
        await bot.start()
        await bot.settle(room)
        await bot.stop()
    await bot.start()
    await bot.holds(missed)


async def test_failed_history_is_read_after_a_restart(discord, bot, room, monkeypatch):
    monkeypatch.setattr(catchup, "MARGIN", 0)
    monkeypatch.setattr(catchup, "SAVE_EVERY", 0.01)
    await bot.stop()
    await asyncio.sleep(0.01)
    missed = await discord.post(room, "ana", URL)
    discord.rest.broken["history"] = 503
    await bot.start()
    await eventually(lambda: room.guild in waiting(bot) and heard_until(bot) > time_of(missed))
    await bot.stop()
    discord.rest.broken.clear()
    await bot.start()
    await bot.holds(missed)
    await eventually(lambda: not waiting(bot))


async def test_a_resume_needs_no_history_and_a_new_session_does(discord, bot, room):
    await bot.settle(room)
    discord.gateway.disconnect(resumable=True)
    replayed = await discord.post(room, "ana", URL)
    await bot.holds(replayed)
    assert (discord.gateway.resumes, read_from(discord)) == (1, set())
    discord.gateway.disconnect(resumable=False)
    missed = await discord.post(room, "ana", URL)
    await bot.holds(replayed, missed)
    assert discord.gateway.identifies == 2


async def test_a_long_history_does_not_hold_up_another_servers(discord, bot, room, monkeypatch):
    monkeypatch.setattr(history, "PAGES_AT_ONCE", 1)
    monkeypatch.setattr(history, "PAGE", 2)
    other = discord.room()
    await bot.stop()
    missed = await discord.post(other, "ben", URL)
    for _ in range(40):
        await discord.post(room, "ana", "no link")
    await bot.start()
    await bot.holds(missed)
    asked = [int(ids[0]) for name, ids, _ in discord.rest.calls if name == "history"]
    assert asked.index(other.id) < 10


async def test_a_server_that_gets_no_turn_answers_live_posts_and_is_read_later(
    discord, bot, room, monkeypatch
):
    monkeypatch.setattr(history, "PAGES_AT_ONCE", 1)
    monkeypatch.setattr(history, "SECONDS_FOR_A_TURN", 0.01)
    monkeypatch.setattr(history, "BUSY_PAUSE", (0.01, 0.02))
    rooms = [room, discord.room()]
    await bot.stop()
    missed = [await discord.post(each, "ana", URL) for each in rooms]
    discord.rest.held["history"] = asyncio.Event()
    await bot.start()
    (reading,) = await eventually(lambda: read_from(discord))
    (other,) = (each for each in rooms if each.id != reading)
    await eventually(lambda: bot.column("SELECT id FROM inbox WHERE failures > 0"))
    await discord.answer(other, live := await discord.post(other, "ben", TRACKED))
    assert read_from(discord) == {reading}
    discord.rest.held.pop("history").set()
    await bot.holds(*missed, live)


async def test_a_server_that_is_not_allowed_is_never_asked_about(discord, bot, room):
    other, direct = discord.room(), discord.private_room("ana")
    kept = await discord.post(direct, "ana", URL)
    await bot.settle(direct)
    await bot.stop()
    missed = [await discord.post(each, "ana", URL) for each in (other, direct, room)]
    discord.rest.calls.clear()
    await bot.restart(allowed_chats={f"discord:{room.guild}"})
    await discord.post(discord.thread(other, announced=False), "ana", URL)
    await bot.settle(room)
    await bot.holds(kept, missed[-1])
    assert (read_from(discord), discord.rest.count("channel")) == ({room.id}, 0)


async def test_an_outage_is_caught_up_and_is_no_removal(discord, bot, monkeypatch):
    monkeypatch.setattr(catchup, "MARGIN", 0)
    monkeypatch.setattr(catchup, "SAVE_EVERY", 0.01)
    room = discord.room()
    await bot.start()
    posts = [await discord.post(room, "ana", URL)]
    await bot.holds(*posts)
    for restart in (False, True):
        discord.begin_outage(room)
        await asyncio.sleep(0.01)
        posts.append(await discord.post(room, "ben", URL))
        if restart:
            await bot.stop()
            await bot.start()
        await eventually(lambda: room.guild in waiting(bot))
        assert removed(bot) == set()
        with pytest.raises(TryLater):  # so a digest waits until the permissions are known
            bot.platform.all_see_history(channel_at(room.guild, room.id))
        discord.end_outage(room)
        await bot.holds(*posts)
        await eventually(lambda: not waiting(bot))


async def test_removal_and_return_are_noticed_live_and_after_downtime(discord, bot, room):
    await bot.holds(await discord.post(room, "ana", URL))
    for restart in (False, True):
        for action, expected in ((discord.kick, {room.guild}), (discord.invite, set())):
            if restart:
                await bot.stop()
            action(room)
            if restart:
                await bot.start()
            await eventually(lambda expected=expected: removed(bot) == expected)


async def test_a_stop_as_soon_as_the_first_session_is_ready_loses_nothing(discord, bot, room):
    """Nothing is saved on the way out, so this is as good as a kill."""
    await bot.stop()
    post = await discord.post(room, "ana", TRACKED)
    await bot.start()
    await discord.answer(room, post, URL)


@pytest.mark.parametrize("hours_down", [0, 2])
async def test_archived_threads_are_read_after_a_gap_long_enough(discord, bot, room, hours_down):
    await bot.settle(room)
    await bot.stop()
    with bot.connection as saved:
        saved.execute(
            f"UPDATE cursor SET value = value - {hours_down * 3_600_000} WHERE name LIKE '%heard%'"
        )
    thread = discord.thread(room)
    archived = await discord.post(thread, "ana", URL)
    discord.archive(thread)
    other = await discord.post(room, "ana", URL)
    await bot.start()
    await bot.holds(other, *([archived] if hours_down else []))
    assert discord.rest.count("public_archive") == bool(hours_down)
