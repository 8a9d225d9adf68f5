"""The table of settings, its panel, and the list of ignored links."""

import io
from dataclasses import replace

import pytest

from bot.chat.commands import menu
from bot.chat.importing import Tally
from bot.chat.preferences import ignoring
from bot.chat.preferences.table import SETTINGS, Choice, Setting
from bot.history.exporting import write_json_lines
from bot.history.restoring import restore
from bot.ports import Ability
from bot.wording.phrases import phrase
from tests.support.chat import BASIC_GROUP, THREAD, open_chat, plain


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


async def press(chat, reply, label, *args):
    (button,) = (button for button in reply.buttons if button.label == label)
    return await chat.reply("admin", f"/{button.data}", *args, pressed=True)


async def test_every_value_of_every_setting_can_be_chosen_with_buttons(chat):
    panel = await chat.reply("admin", "/settings")
    for name, setting in SETTINGS.items():
        for value, choice in reversed(setting.choices.items()) if len(setting.choices) > 1 else ():
            page = await press(chat, panel, name)
            assert len(page.rows) <= 5 and all(len(b.data.encode()) <= 64 for b in page.buttons)
            (button,) = (b for b in page.buttons if b.label.endswith(choice.label or value))
            panel = await press(chat, page, button.label)
            assert f"{name} {value} " in plain(panel.text)


async def test_the_panel_says_where_it_applies_and_what_is_inherited(chat):
    server = await press(chat, await chat.reply("admin", "/settings"), "Whole server")
    server = await press(chat, await press(chat, server, "window"), "7d")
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
