"""Commands and replies that one member alone sees."""

import pytest

from tests.support.platform import eventually
from tests.support.telegram_chats import ApiError

URL = "https://news.example/tides?id=7"


async def ask(bot, telegram, room, person, text, **how):
    """All that the bot sends in reply."""
    before = len(telegram.sent)
    await telegram.from_menu(room, person, text, **how)
    await eventually(lambda: telegram.sent[before:], 5)
    await bot.settled()
    return telegram.sent[before:]


@pytest.mark.parametrize("version", [(10, 2), (10, 3)])
async def test_only_the_shelf_is_shown_to_all(bot, telegram, version):
    telegram.version, topic = version, telegram.thread(telegram.room())
    for text in "/help", f"/check {URL}", "/settings mode clean", "/forget me", "/stories":
        (reply,) = await ask(bot, telegram, topic, "admin", text)
        assert (reply.room, reply.private) == (topic, text != "/stories"), text
    assert len(telegram.calls["sendMessage"]) == 5


async def test_the_reply_is_in_the_askers_language(bot, telegram):
    (reply,) = await ask(bot, telegram, telegram.room(), "ana", "/help", language="es")
    assert "enlaces" in reply.text


async def test_the_panel_changes_in_place_after_a_restart_and_closes(bot, telegram):
    (panel,) = await ask(bot, telegram, telegram.room(), "admin", "/settings")
    await bot.restart()
    (label,) = (label for label, data in panel.buttons.items() if data == "settings mode")
    await telegram.press(panel, "admin", label)
    assert panel.edits == 1 and "settings mode off" in panel.buttons.values()
    await telegram.press(panel, "admin", "Back")
    await telegram.press(panel, "admin", "Close")
    assert panel.deleted and telegram.sent == [panel]


@pytest.mark.parametrize("status", ["member", "administrator"])
async def test_a_late_reply_is_public_unless_the_bot_is_an_admin(bot, telegram, status):
    room = telegram.room()
    telegram.chats[room.chat_id].bot_status = status
    (reply,) = await ask(bot, telegram, room, "ana", "/help", seconds_ago=60)
    assert reply.private == (status == "administrator")


async def test_a_link_that_was_checked_unseen_is_never_shown_to_all(bot, telegram):
    await telegram.from_menu(telegram.room(), "ana", f"/check {URL}", seconds_ago=60)
    await eventually(lambda: telegram.sent or "Could not reply" in bot.log, 5)
    assert not telegram.sent and URL not in bot.log


@pytest.mark.slow
async def test_a_late_reply_that_all_saw_goes_when_its_post_is_erased(bot, telegram):
    post = await telegram.post(room := telegram.room(), "ana", URL)
    await telegram.answer(room, again := await telegram.post(room, "ben", URL))
    (reply,) = await ask(bot, telegram, room, "cem", "/check", reply_to=again, seconds_ago=60)
    assert telegram.jump(room, post) in reply.links and not reply.private
    await ask(bot, telegram, room, "ana", "/forget me")
    await eventually(lambda: reply.deleted)


async def test_a_reply_that_may_have_arrived_is_not_made_again_in_public(bot, telegram):
    telegram.broken["sendMessage"] = ApiError(500, "Internal Server Error")
    await telegram.from_menu(telegram.room(), "ana", "/help")
    await eventually(lambda: "Could not reply" in bot.log, 5)
    assert len(telegram.calls["sendMessage"]) == 1


async def test_the_group_sees_no_typing(bot, telegram, monkeypatch):
    monkeypatch.setattr("bot.chat.commands.dispatch.QUICK", 0)
    (reply,) = await ask(bot, telegram, telegram.room(), "ana", "/help")
    assert reply.private and not telegram.calls["sendChatAction"]
