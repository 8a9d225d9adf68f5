import asyncio
import sqlite3
from contextlib import closing

import pytest

from tests.discord_adapter.conftest import TRACKED, URL
from tests.support.discord_permissions import HISTORY
from tests.support.platform import eventually

DEFERRED = 5
HOUR = 3600


async def test_the_commands_on_offer(discord, room):
    offered = await eventually(lambda: discord.rest.commands)
    assert {name: [o["name"] for o in c.get("options", [])] for name, c in offered.items()} == {
        "check": ["link"],
        "stories": ["period", "words", "top"],
        "settings": ["name", "value", "server"],
        "forget": ["what"],
        "help": [],
        "backfill": ["server"],
        "Was this posted before?": [],
        "Clean links": [],
        "Forget this post": [],
    }


async def test_words_that_look_like_a_period_are_searched_for(discord, bot, room):
    titles = {URL: "3D printing comes to the harbour", f"{URL}0": "Printing the harbour's charts"}
    for url, title in titles.items():
        await discord.post(room, "ana", url, embeds=[{"type": "link", "url": url, "title": title}])
    shelf = await discord.command(room, "ana", "/stories 3D printing")
    assert URL in shelf.links
    assert f"{URL}0" not in shelf.links


async def test_check_is_private(discord, bot, room):
    first = await discord.post(room, "ana", URL)
    reply = await discord.command(room, "ben", f"/check {TRACKED}")
    assert (reply.private, reply.previews) == (True, False)
    assert {URL, discord.jump(room, first)} <= set(reply.links)


async def test_a_quick_command_is_deferred_when_the_database_is_slow(
    discord, bot, room, monkeypatch
):
    monkeypatch.setattr("bot.chat.commands.dispatch.QUICK", 0.01)
    await bot.settle(room)
    with closing(sqlite3.connect(bot.database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        interaction = await discord.begin_command(room, "admin", "/settings mode always")
        await eventually(lambda: interaction.callback == DEFERRED)
    assert "always" in (await discord.reply(interaction)).text


@pytest.mark.parametrize(
    ("person", "scope", "allowed"),
    [
        ("ana", "", False),
        ("moderator", "", True),
        ("moderator", "server ", False),
        ("admin", "server ", True),
    ],
)
async def test_who_may_change_settings(discord, bot, room, person, scope, allowed):
    reply = await discord.command(room, person, f"/settings {scope}mode always")
    assert allowed or reply.private
    post = await discord.post(room, "ben", URL)
    await bot.settle(room)
    assert bool(discord.answers(room, post)) == allowed


async def test_a_person_runs_their_own_dm(discord, bot, room):
    direct = discord.private_room("ana")
    await discord.command(direct, "ana", "/settings window 7d")
    await bot.stop()
    await bot.start()
    await eventually(lambda: any(str(direct.id) in call[1] for call in discord.rest.calls))
    assert "7d" in (await discord.command(direct, "ana", "/settings")).text
    assert bot.column("SELECT id FROM channel WHERE removed_at IS NOT NULL") == []


async def test_the_menu_cleans_and_forgets(discord, bot, room):
    post = await discord.post(room, "ana", f"||{TRACKED}||")
    answer = await discord.answer(room, post)
    cleaned = await discord.menu(room, "ben", "clean", post)
    assert (cleaned.links, cleaned.private) == ([URL], True)
    assert URL in cleaned.spoilers[0]
    await discord.menu(room, "ben", "forget", post)
    assert bot.posts() == {post}
    await discord.menu(room, "ana", "forget", answer.id)
    await eventually(lambda: answer.deleted)
    await bot.holds()


async def test_a_button_works_after_a_restart(discord, bot, room):
    for number in range(25):
        await discord.post(room, "ana", f"{URL}&n={number}")
    shelf = await discord.command(room, "ana", "/stories")
    first_page = set(shelf.links)
    await bot.stop()
    await bot.start()
    (label,) = shelf.buttons
    assert await discord.press(shelf, "ben", label) is shelf
    assert shelf.links
    assert not first_page & set(shelf.links)
    assert not shelf.previews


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


async def test_a_backfill_that_outlasts_its_interaction_reports_in_the_channel(
    discord, bot, room, monkeypatch
):
    monkeypatch.setattr("bot.chat.commands.dispatch.QUICK", 0.01)
    discord.rest.held["history"] = asyncio.Event()
    interaction = await discord.begin_command(room, "admin", "/backfill")
    await eventually(lambda: discord.rest.count("history") and interaction.callback)
    assert "already" in (await discord.command(room, "admin", "/backfill")).text
    interaction.expired = True
    discord.rest.held.pop("history").set()
    (report,) = await eventually(lambda: [sent for sent in discord.sent if not sent.private])
    assert (report.room, report.silent) == (room, True)


async def test_backfill_says_why_it_could_not_read(discord, bot, room):
    discord.rest.broken["history"] = 503
    assert "again" in (await discord.command(room, "admin", "/backfill")).text
    discord.deny(room, HISTORY)
    assert "Read Message History" in (await discord.command(room, "admin", "/backfill")).text


async def test_a_long_erasure_holds_up_no_other_server(discord, bot, room, monkeypatch):
    async def erase_slowly(*_):
        await gate.wait()
        return 0

    gate, other = asyncio.Event(), discord.room()
    monkeypatch.setattr("bot.chat.privacy.forgetting.forget_channel", erase_slowly)
    erasing = await discord.begin_command(room, "admin", "/forget channel confirm")
    await discord.answer(other, await discord.post(other, "ana", TRACKED))
    gate.set()
    assert "Forgotten" in (await discord.reply(erasing)).text


async def test_a_backfilled_post_that_was_deleted_unheard_is_not_cited(discord, bot):
    room = discord.room()
    old = await discord.post(room, "ana", URL, seconds_ago=HOUR)
    await bot.start()
    await discord.command(room, "admin", "/backfill")
    await bot.holds(old)
    del discord.messages[room][old]
    answer = await discord.answer(room, await discord.post(room, "ben", TRACKED))
    assert answer.text.endswith(" · new here")
