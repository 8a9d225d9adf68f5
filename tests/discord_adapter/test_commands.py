import asyncio

import pytest

from adapters.discord import commands
from bot.chat.commands import LANGUAGES
from bot.model import Page, Reading
from tests.discord_adapter.conftest import TRACKED, URL
from tests.support import discord_limits
from tests.support.platform import eventually

DEFERRED = 5


async def test_the_commands_on_offer(discord, room):
    offered = await eventually(lambda: discord.rest.commands)
    assert {name: [o["name"] for o in c.get("options", [])] for name, c in offered.items()} == {
        "check": ["link"],
        "stories": ["period", "words", "top"],
        "settings": ["name", "value", "server"],
        "forget": ["what"],
        "help": [],
        "allow": [],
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
    with bot.unable_to_store():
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
    for number in range(12):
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


@pytest.mark.slow
async def test_ten_long_stories_fit_one_page(discord, bot):
    class WordyWeb:
        async def read(self, url):
            return Reading(page=Page(f"{url[-2:]} tides turn " * 7, "News", "Some words. " * 30))

    room = discord.room()
    await bot.restart(reader=WordyWeb())
    links = [f"https://news.example/{'harbour-tides-' * 5}{number}" for number in range(10, 21)]
    for link in links:
        await discord.post(room, "ana", link)
    await bot.settle(room)
    shelf = await discord.command(room, "ana", "/stories")
    assert [link for link in shelf.links if link in links] == links[1:]
    assert shelf.text.count("Some words. Some") >= 10
    await discord.press(shelf, "ana", "Older")  # a page that needs no embeds leaves none behind
    assert [link for link in shelf.links if link in links] == links[:1]


async def test_the_panel_changes_in_place_and_a_refusal_leaves_it(discord, bot, room):
    panel = await discord.command(room, "admin", "/settings")
    assert await discord.press(panel, "admin", "When I answer") is panel
    before = panel.text
    refusal = await discord.press(panel, "ana", "Every link")
    assert (refusal is panel, refusal.private, panel.text) == (False, True, before)
    await discord.press(panel, "admin", "Every link")
    assert "mode always" in panel.text
    await discord.press(panel, "admin", "Language")
    assert len(panel.buttons) > len(LANGUAGES)


async def test_a_late_reply_to_a_press_still_goes_where_it_should(discord, bot, room, monkeypatch):
    panel = await discord.command(room, "admin", "/settings mode")
    monkeypatch.setattr("bot.chat.commands.dispatch.QUICK", 0.01)
    with bot.unable_to_store():
        await discord.post(room, "ana", URL)  # the presses wait behind it
        presses = asyncio.gather(
            *(discord.press(panel, who, "Every link") for who in ("ana", "admin"))
        )
        await eventually(lambda: discord.rest.count("callback") == 3)
    assert [reply is panel for reply in await presses] == [False, True]
    assert (discord.rest.count("follow_up"), discord.rest.count("edit_original")) == (1, 1)


async def test_a_command_that_waited_through_a_stop_takes_effect_without_a_reply(
    discord, bot, room
):
    await bot.settle(room)
    discord.rest.held["channel"] = asyncio.Event()  # the command waits behind this look-up
    await discord.post(discord.thread(room, announced=False), "ana", URL)
    await discord.begin_command(room, "admin", "/settings window 7d")
    await eventually(lambda: len(bot.column("SELECT id FROM inbox")) == 2)
    await bot.stop()
    discord.rest.held.pop("channel").set()
    await bot.start()
    await bot.settle(room)
    assert "window 7d" in (await discord.command(room, "admin", "/settings")).text
    assert all(sent.private for sent in discord.sent)


async def test_values_are_suggested_for_the_setting_that_was_named(discord, bot, room):
    async def suggested(**options):
        return await discord.suggestions(room, "ana", "settings", **options)

    assert {"auto", "off"} <= set(await suggested(name="mode", value=""))
    assert await suggested(name="original", value="REP") == ["replace"]
    assert await suggested(value="a") == []


async def test_a_reply_is_in_the_askers_language(discord, bot, room):
    assert "⟦" in (await discord.command(room, "ana", "/help", language="en-XA")).wordings[-1]
    assert "⟦" not in (await discord.command(room, "ana", "/help", language="fi")).wordings[-1]


async def test_help_keeps_its_code_and_names_the_apps_menu(discord, bot, room):
    page = await discord.command(room, "ana", "/help")
    content = discord.rest.by_id[page.id][1]["content"]
    assert all(row.startswith("`/") for row in content.split("\n") if " · " in row)
    assert all(words in page.text for words in ("/backfill", "Apps", "Forget this post"))


@pytest.mark.parametrize("default", ["en", "ar"])
def test_the_menu_is_declared_in_every_language_that_discord_has(default):
    declared = commands.declarations(default)
    discord_limits.check_commands(declared)
    offered = {"en-US", "en-GB", "es-ES", "es-419", "pt-BR", "fr", "de", "tr", "id", "ru", "uk"}
    for part in [*declared, *(option for c in declared for option in c.get("options", ()))]:
        words = part.get("name_localizations") or part["description_localizations"]
        assert words.keys() == offered | {"zh-CN", "ja"}


async def test_the_apps_menu_works_under_another_default_language(discord, bot):
    room = discord.room()
    await bot.restart(default_language="en-XA")
    post = await discord.post(room, "ana", TRACKED)
    assert (await discord.menu(room, "ben", "clean", post)).links == [URL]
    assert "Clean links" not in discord.rest.commands


async def test_commands_are_for_servers_that_the_bot_is_in(discord, bot, room):
    offered = await eventually(lambda: discord.rest.commands)
    assert all(command["integration_types"] == [0] for command in offered.values())
    await bot.settle(room)
    discord.kick(room)
    for text in ("/settings mode off", f"/check {URL}"):
        assert "I see no links" in (await discord.command(room, "admin", text)).text


async def test_a_list_in_a_dm_leaves_nothing_to_correct(discord, bot, room):
    """Only its asker sees it, so it has no id to be edited by."""
    direct = discord.private_room("ana")
    await bot.holds(post := await discord.post(direct, "ana", URL))
    assert URL in (await discord.command(direct, "ana", "/stories")).links
    await discord.delete(direct, post)
    await bot.holds()
    await bot.settle(direct)
    assert bot.column("SELECT message_id FROM sent_list") == []


async def test_a_moderator_reaches_only_the_channels_where_they_may_delete(discord, bot, room):
    theirs, other, unseen = (discord.room(beside=room) for _ in range(3))
    discord.restrict(unseen)
    for place in room, theirs, unseen:
        await discord.appoint(place, "mo")
    threads = discord.thread(theirs), discord.thread(theirs, private=True), discord.thread(other)
    for number, place in enumerate([room, theirs, other, unseen, *threads]):
        await discord.post(place, "spam", f"https://scam.example/{number}")
    await bot.settle(room)
    assert "moderate: 3." in (await discord.command(room, "mo", "/forget scam.example")).text
    assert "Only an admin" in (await discord.command(room, "mo", "/settings mode off")).text
    # Manage Channels is not the right to delete messages.
    refusal = await discord.command(room, "moderator", "/forget scam.example confirm")
    assert "Only a moderator" in refusal.text
    done = await discord.command(other, "mo", "/forget scam.example confirm")
    assert "Links forgotten: 3." in done.text
    assert "moderate: 4." in (await discord.command(room, "admin", "/forget scam.example")).text
