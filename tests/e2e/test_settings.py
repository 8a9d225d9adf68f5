"""The settings: their panel, and the typed form."""

import asyncio

import pytest

from bot.chat.preferences.table import SETTINGS
from bot.wording.settings import LABELS
from tests.support.platform import eventually

URL = "https://news.example/tides?id=7"


@pytest.mark.needs("buttons")
async def test_an_admin_changes_a_setting_with_two_presses(platform, room):
    panel = await platform.command(room, "admin", "/settings")
    assert panel.text.startswith("Settings for this")
    assert await platform.press(panel, "admin", "When I answer") is panel
    assert "✓ When useful" in panel.buttons
    await platform.press(panel, "admin", "Every link")
    assert panel.text.startswith("Saved") and "mode always" in panel.text
    await platform.answer(room, await platform.post(room, "ana", URL), "new here")

    thread = platform.thread(room)
    below = await platform.command(thread, "admin", "/settings")
    assert below.text.startswith("Settings for this thread or topic")
    assert "mode always · I answer every link (inherited)" in below.text

    await platform.press(panel, "admin", "When I answer")
    await platform.press(panel, "admin", "Reset")
    assert "found a repeat (default)" in panel.text


@pytest.mark.needs("buttons")
async def test_every_setting_has_its_page_of_the_panel(platform, room):
    panel = await platform.command(platform.thread(room), "admin", "/settings")
    front = panel.text
    for name in (*SETTINGS, "ignore"):
        await platform.press(panel, "admin", LABELS[name].text)
        assert panel.text.splitlines()[1].startswith(name)
        await platform.press(panel, "admin", "Back")
        assert panel.text == front
    closing = asyncio.ensure_future(platform.press(panel, "admin", "Close"))
    await eventually(lambda: panel.deleted)
    await closing


@pytest.mark.needs("joining")
async def test_the_greeting_offers_presets(platform, bot):
    await bot.start()
    room = await platform.add_bot()
    (greeting,) = await eventually(lambda: [s for s in platform.sent if s.room == room])
    if "buttons" in platform.features:
        refusal = await platform.press(greeting, "ben", "Private")
        assert refusal.private and "Only an admin" in refusal.text and not greeting.edits
        saved = await platform.press(greeting, "admin", "Private", language="ru")
        assert saved is greeting and "✓ Private" in greeting.buttons
        assert "I visit none" in greeting.text and "forget me always" in greeting.text
    else:
        assert f"{platform.command_prefix}settings preset private" in greeting.text
        saved = await platform.command(room, "admin", "/settings preset private")
    assert "mode clean" in saved.text and "fetch off" in saved.text
    await platform.post(room, "ana", URL)
    again = await platform.answer(room, await platform.post(room, "ben", f"{URL}&fbclid=x"))
    assert again.links == [URL]


@pytest.mark.needs("buttons")
async def test_anothers_press_disturbs_nothing(platform, room):
    panel = await platform.command(room, "admin", "/settings mode")
    question = await platform.command(room, "admin", "/forget channel")
    for sent, label in (
        (panel, "Off"),
        (panel, "Back"),
        *((question, b) for b in question.buttons),
    ):
        refusal = await platform.press(sent, "ben", label)
        assert refusal.private and refusal.text.startswith("Only a")
    assert panel.edits == question.edits == 0
    theirs = await platform.command(room, "ben", "/settings")
    assert "mode auto" in theirs.text and not theirs.buttons


@pytest.mark.needs("buttons")
async def test_a_confirmation_can_be_cancelled(platform, bot, room):
    await platform.post(room, "ana", URL)
    question = await platform.command(room, "admin", "/forget channel")
    await platform.press(question, "admin", "Cancel")
    assert (question.text, question.buttons) == ("Nothing was erased.", {})
    await bot.settled(1)


@pytest.mark.needs("buttons", "permissions")
async def test_the_panel_can_change_a_whole_server(platform, room):
    panel = await platform.command(room, "admin", "/settings")
    for label in ("Whole server", "When I answer", "Every link"):
        await platform.press(panel, "admin", label)
    assert "Settings for the whole server" in panel.text
    other = platform.sibling(room, "news")
    await platform.answer(other, await platform.post(other, "ana", URL), "new here")


@pytest.mark.needs("suggestions")
async def test_the_typed_form_offers_a_settings_values(platform, room):
    offered = await platform.suggestions(room, "admin", "settings", name="notice", value="")
    assert offered == ["reply", "react", "default"]


async def test_ignore_takes_a_prefix_and_unignore_only_what_is_ignored(platform, bot, room):
    await platform.command(room, "admin", "/settings ignore t.me/name youtube.com")
    links = "https://t.me/name/5", "https://youtu.be/aBcDeFgHiJk", "https://t.me/namesake/5"
    post = await platform.post(room, "ana", " ".join(f"{link}?utm_source=x" for link in links))
    assert (await platform.answer(room, post)).links == ["https://t.me/namesake/5"]

    never = await platform.command(room, "admin", "/settings unignore other.example")
    assert "is not ignored here" in never.text and "Saved" not in never.text
    await platform.command(room, "admin", "/settings unignore t.me/name")
    await platform.answer(room, await platform.post(room, "ana", f"{links[0]}?utm_source=x"))


async def test_a_mode_that_is_saved_in_a_private_chat_holds(platform, bot, room):
    private = platform.private_room("ana")
    await platform.answer(private, await platform.post(private, "ana", "https://blog.example/a"))
    saved = await platform.command(private, "ana", "/settings mode repeats")
    assert "Saved" in saved.text and "mode repeats" in saved.text
    first = await platform.post(private, "ana", f"{URL}&utm_source=x")
    await bot.settled(2)
    assert platform.answers(private, first) == []
