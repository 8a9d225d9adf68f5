import asyncio

import pytest

from adapters.discord import history
from tests.discord_adapter.conftest import TRACKED, URL
from tests.support.discord_permissions import CONNECT, HISTORY
from tests.support.discord_servers import FORUM, VOICE
from tests.support.platform import eventually

HOUR = 3600
DAY = 24 * HOUR


@pytest.mark.slow
async def test_a_whole_server_is_read_with_its_threads(discord, bot):
    room = discord.room()
    forum, voice, locked = (discord.room(room, kind) for kind in (FORUM, VOICE, VOICE))
    closed = discord.room(room)
    discord.deny(locked, CONNECT)
    discord.deny(closed, HISTORY)
    archived = [discord.thread(forum), discord.thread(room), discord.thread(room, private=True)]
    readable = [room, voice, discord.thread(room), discord.thread(forum), *archived]
    unreadable = [locked, closed, discord.thread(room, private=True, invited=False)]
    posts = [
        await discord.post(each, "ana", URL, seconds_ago=DAY) for each in readable + unreadable
    ]
    for thread in archived:
        discord.archive(thread, seconds_ago=HOUR)
    for number in range(250):  # one page of these is newer than the posts, and one is too old
        discord.archive(discord.thread(forum), seconds_ago=number if number < 120 else 99 * DAY)
    await bot.start()
    assert "admin" in (await discord.command(room, "moderator", "/backfill server")).text
    report = await discord.command(room, "admin", "/backfill server")
    assert "couldn't" not in report.text
    assert bot.posts() == set(posts[: len(readable)])
    assert discord.rest.count("history") == len(readable)
    assert discord.rest.count("public_archive") == 1 + 2
    assert [call for call in discord.rest.calls if call[2] != 200] == []


async def test_joined_private_threads_are_listed_page_by_page(discord, bot, monkeypatch):
    monkeypatch.setattr(history, "PAGE", 2)
    room = discord.room()
    threads = [discord.thread(room, private=True) for _ in range(5)]
    posts = [await discord.post(thread, "ana", URL, seconds_ago=HOUR) for thread in threads]
    for thread in threads:
        discord.archive(thread)
    await bot.start()
    await discord.command(room, "admin", "/backfill server")
    assert bot.posts() == set(posts)


@pytest.mark.slow
async def test_backfill_reads_the_window_quietly(discord, bot):
    room = discord.room()
    await discord.post(room, "ana", URL, seconds_ago=40 * 24 * HOUR)
    old = [
        await discord.post(room, "ana", f"{TRACKED}&n={n}", seconds_ago=HOUR) for n in range(120)
    ]
    await bot.start()
    assert (await discord.command(room, "ben", "/backfill")).private
    assert discord.rest.count("history") == 0
    assert "120" in (await discord.command(room, "admin", "/backfill")).text
    assert bot.posts() == set(old)
    assert all(sent.private for sent in discord.sent)
    answer = await discord.answer(room, await discord.post(room, "ben", f"{URL}&n=0"))
    assert discord.jump(room, old[0]) in answer.links


@pytest.mark.parametrize("option", ["", "server"])
async def test_a_backfill_that_outlasts_its_interaction_still_reports(
    discord, bot, room, monkeypatch, option
):
    await discord.post(room, "ana", "no link")
    monkeypatch.setattr("bot.chat.commands.dispatch.QUICK", 0.01)
    discord.rest.held["history"] = asyncio.Event()
    interaction = await discord.begin_command(room, "admin", f"/backfill {option}")
    await eventually(lambda: discord.rest.count("history") and interaction.callback)
    interaction.expired = True
    discord.rest.held.pop("history").set()
    (report,) = await eventually(lambda: [sent for sent in discord.sent if not sent.private])
    assert (report.room, report.silent) == (discord.private_room("admin") if option else room, True)


async def test_backfill_says_why_it_could_not_read(discord, bot, room):
    discord.rest.broken["history"] = 503
    assert "again" in (await discord.command(room, "admin", "/backfill")).text
    discord.deny(room, HISTORY)
    assert "Read Message History" in (await discord.command(room, "admin", "/backfill")).text


async def test_a_backfilled_post_that_was_deleted_unheard_is_not_cited(discord, bot):
    room = discord.room()
    old = await discord.post(room, "ana", URL, seconds_ago=HOUR)
    await bot.start()
    await discord.command(room, "admin", "/backfill")
    await bot.holds(old)
    del discord.messages[room][old]
    answer = await discord.answer(room, await discord.post(room, "ben", TRACKED))
    assert answer.text.endswith(" · new here")
