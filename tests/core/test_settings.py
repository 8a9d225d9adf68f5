"""The table of settings, its panel, and the list of ignored links."""

import io
import re
from dataclasses import replace

import pytest

from bot.chat.commands import menu
from bot.chat.commands.call import no_row
from bot.chat.importing import Tally
from bot.chat.preferences import ignoring
from bot.chat.preferences.table import SETTINGS, Choice, Setting
from bot.history.exporting import write_json_lines
from bot.history.restoring import restore
from bot.ports import Ability
from bot.text import NOTHING
from bot.wording.phrases import phrase
from tests.support.chat import BASIC_GROUP, DIRECT, OTHER_ROOM, ROOM, THREAD, open_chat, plain


async def test_one_row_puts_a_setting_into_the_command_the_menu_and_the_export(chat, monkeypatch):
    choices = {"red": Choice(phrase("I answer in red")), "blue": Choice(phrase("I answer in blue"))}
    monkeypatch.setitem(SETTINGS, "colour", Setting("colour", "red", choices))
    assert "colour red · I answer in red" in await chat.command("ana", "/settings")
    assert "red, blue or default" in await chat.command("admin", "/settings colour green")
    await chat.command("admin", "/settings colour Blue")
    (entry,) = (entry for entry in menu("en", Ability.NONE) if entry.name == "settings")
    assert "colour" in entry.options[0].choices

    await write_json_lines(chat.core.db, None, out := io.StringIO())
    async with open_chat("sqlite://") as other:
        await restore(other.core, io.BytesIO(out.getvalue().encode()), Tally())
        assert "colour blue" in await other.command("ana", "/settings")


async def press(chat, reply, label, *args, who="admin", **fields):
    (button,) = (button for button in reply.buttons if button.label.removeprefix("✓ ") == label)
    return await chat.reply(who, f"/{button.data}", *args, pressed=True, **fields)


def offered(reply):
    return {button.argument for button in reply.buttons}


@pytest.mark.slow
async def test_every_value_of_every_setting_can_be_chosen_with_buttons(chat):
    panel = await chat.reply("admin", "/settings")
    for name, setting in SETTINGS.items():
        for value in reversed(setting.choices):
            assert name in offered(panel)
            page = await chat.reply("admin", f"/settings {name}", pressed=True)
            assert len(page.rows) <= 5 and f"{name} {value}" in offered(page)
            panel = await chat.reply("admin", f"/settings {name} {value}", pressed=True)
            assert f"{name} {value} " in plain(panel.text)


async def test_the_panel_has_presets_on_top_speaks_the_chats_language_and_closes(chat):
    await chat.command("admin", "/settings language ru")
    panel = await chat.reply("admin", "/settings")
    assert [button.label for button in panel.rows[0]] == ["✓ Обычный", "Тихий", "Приватный"]
    assert not any(re.search("[a-z]", button.label) for button in panel.buttons)
    assert (await press(chat, panel, "Тихий")).rows[0][1].label == "✓ Тихий"
    close = f"/{panel.buttons[-1].data}"
    assert "админ" in await chat.command("ana", close, pressed=True)
    press_of_admin = chat.typed("admin", close, pressed=True)
    assert await chat.inbox._dispatcher.result_of(press_of_admin, no_row) == NOTHING


@pytest.mark.parametrize(
    ("channel", "mode", "left_out"),
    [
        (BASIC_GROUP, "auto", "scope"),
        (THREAD, "auto", ""),
        (THREAD, "repeats", "original"),
        (THREAD, "clean", "notice window scope headlines"),
        (THREAD, "off", "notice window scope headlines fetch bots original digest"),
        (DIRECT, "always", "notice scope bots"),
    ],
)
async def test_the_panel_leaves_out_what_cannot_apply(chat, channel, mode, left_out):
    panel = await chat.reply(
        "admin", f"/settings mode {mode}", channel, pressed=True, server_admin=None
    )
    assert set(SETTINGS) - offered(panel) == set(left_out.split())
    assert not set(left_out.split()) & {row.spans[0].text.split()[0] for row in panel.text[2:]}


async def test_a_group_is_offered_scope_once_it_has_a_topic(chat):
    await chat.post("ana", "https://a.example/1", THREAD)
    assert "scope" in offered(await chat.reply("admin", "/settings", server_admin=None))


async def test_a_preset_says_what_it_set_and_undoes_another(chat):
    async def choose(argument):
        _, _, *rows = (await chat.command("admin", f"/settings {argument}")).splitlines()
        return ", ".join(row.partition(" · ")[0] for row in rows)

    assert await choose("server preset private") == "mode clean, fetch off, digest off"
    assert await choose("preset Quiet") == "mode repeats, notice react, fetch on, digest weekly"
    assert await choose("preset normal") == "mode auto, notice reply, fetch on, digest off"
    assert "normal, quiet or private" in await chat.command("admin", "/settings preset loud")
    assert "Only an admin" in await chat.command("ana", "/settings preset quiet")


async def test_no_preset_has_links_visited_once_a_room_is_encrypted(chat):
    await chat.command("admin", "/settings preset quiet")
    encrypted = replace(ROOM, encrypted=True)
    assert "fetch off" in await chat.command("ana", "/settings", encrypted)
    assert "fetch off" in await chat.command("admin", "/settings preset normal", encrypted)


@pytest.mark.parametrize(
    ("preset", "untrue"),
    [
        ("Quiet", ["trackers", "clean and new"]),
        ("Private", ["already", "I visit links", "and new"]),
    ],
)
async def test_a_press_under_the_greeting_sets_the_server_and_keeps_it_true(chat, preset, untrue):
    greeting = await chat.reply("admin", "/start")
    assert all(words in plain(greeting.text) for words in untrue)
    assert "Only an admin" in plain((await press(chat, greeting, preset, who="ana")).text)
    after = await press(chat, greeting, preset)
    assert offered(after) == offered(greeting) and "whole server" in plain(after.text)
    for text in plain(after.text), await chat.command("ana", "/help", OTHER_ROOM):
        assert "never store message text" in text and "forget me always" in text
        assert not any(words in text.partition("/check")[0] for words in untrue)
        assert ("I visit links" in text) == (preset != "Private")


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("1 week", "window 1w "),
        ("12 Hours", "window 12h "),
        ("3 d", "window 3d "),
        ("a month", "window 30d "),
        ("2 years", "window 104w "),
        ("0 days", "window can be"),
        ("1 2 days", "window can be"),
        ("5 m", "window can be"),
    ],
)
async def test_a_window_may_be_spelled_out(chat, typed, said):
    assert said in await chat.command("admin", f"/settings window {typed}")


async def test_the_panel_shows_what_was_let_back_in(chat):
    await chat.command("admin", "/settings ignore a.example")
    await chat.command("admin", "/settings unignore news.a.example")
    assert "unignore · news.a.example" in await chat.command("ana", "/settings")


async def test_the_panel_says_where_it_applies_and_what_is_inherited(chat):
    server = await press(chat, await chat.reply("admin", "/settings"), "Whole server")
    server = await press(chat, await press(chat, server, "How far back"), "A week")
    assert "Settings for the whole server" in plain(server.text)
    await chat.command("admin", "/settings fetch off", THREAD)
    heading, *rows = plain((await chat.reply("admin", "/settings", THREAD)).text).splitlines()
    endings = {row.split()[0]: row.split()[-1] for row in rows}
    assert heading == "Settings for this thread or topic"
    assert [endings[name] for name in ("window", "mode", "fetch")] == [
        "(inherited)",
        "(default)",
        "links",
    ]
    assert (await chat.reply("ana", "/settings")).buttons == ()


async def test_a_private_chat_keeps_the_mode_that_it_is_given(chat):
    private = replace(BASIC_GROUP, private=True)
    assert "mode repeats" in await chat.command("admin", "/settings mode repeats", private)
    assert chat.answer(await chat.post("admin", "https://a.example/1?fbclid=1", private)) is None


@pytest.mark.parametrize(
    ("link", "ignored"),
    [
        ("https://t.me/Name/12", True),
        ("https://telegram.me/name/12", True),
        ("https://t.me/names/12", False),
        ("https://t.me/other/12", False),
        ("https://youtu.be/dQw4w9WgXcQ", True),
        ("https://music.youtube.com/watch?v=dQw4w9WgXcQ", False),
        ("https://blog.example/shop/boats", True),
        ("https://blog.example/shop/news/1", False),
    ],
)
async def test_ignoring_prefixes_sister_domains_and_several_at_once(chat, link, ignored):
    await chat.command(
        "admin", "/settings ignore t.me/name, youtube.com https://blog.example/shop/"
    )
    await chat.command("admin", "/settings unignore music.youtube.com blog.example/shop/news")
    await chat.post("ana", link)
    assert await chat.count("sighting") == (not ignored)


async def test_unignoring_what_is_not_ignored_says_so_and_changes_nothing(chat):
    await chat.command("admin", "/settings ignore a.example")
    reply = await chat.command("admin", "/settings unignore a.example b.example")
    assert reply == "b.example is not ignored here."
    assert "ignore · a.example" in await chat.command("ana", "/settings")


@pytest.mark.parametrize("verb", ["ignore", "unignore"])
async def test_the_list_has_a_limit(chat, verb):
    await chat.command("admin", "/settings server ignore big.example")
    full = " ".join(f"s{number}.example" for number in range(ignoring.MAX_ENTRIES))
    assert "Saved" in await chat.command("admin", f"/settings ignore {full}")
    assert "at most 200" in await chat.command("admin", f"/settings {verb} one.big.example")
    assert "Saved" in await chat.command("admin", "/settings unignore s0.example")


async def test_unignoring_on_the_server_leaves_no_exception_behind(chat):
    for change in ("ignore live.news.example", "unignore live.news.example", "ignore news.example"):
        await chat.command("admin", f"/settings server {change}")
    await chat.post("ana", "https://live.news.example/tides")
    assert await chat.count("sighting") == 0
