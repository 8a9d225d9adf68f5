"""First contact: the greeting, hints, /start and the command menus."""

import json

import pytest

from bot.chat.commands import LANGUAGES
from tests.support.platform import eventually
from tests.support.telegram_api import ApiError

TRACKED = "https://news.example/a?id=7&utm_source=x"


def unprompted(telegram):
    return [sent for sent in telegram.sent if sent.reply_to is None]


async def greeted_rooms(telegram):
    """Once a later arrival has sat out the wait for an upgrade, all earlier ones have too."""
    last = await telegram.add_bot(announced=False)
    await eventually(lambda: any(sent.room == last for sent in telegram.sent))
    return sorted(sent.room for sent in unprompted(telegram) if sent.room != last)


async def test_a_group_is_greeted_once_however_telegram_tells_of_the_arrival(bot, telegram):
    rooms = [
        await telegram.add_bot(kind=kind, announced=announced)
        for kind in ("group", "supergroup")
        for announced in (True, False)
    ]
    for room, command in zip(rooms, ["/start@dejalink_bot added", "/start"] * 2, strict=True):
        await telegram.post(room, "admin", command)
    await eventually(lambda: len(telegram.sent) >= len(rooms))
    assert await greeted_rooms(telegram) == sorted(rooms)
    assert telegram.sent == unprompted(telegram)
    assert all(sent.silent and not sent.previews for sent in telegram.sent)


@pytest.mark.slow
async def test_nothing_else_brings_a_greeting(bot, telegram):
    await telegram.add_bot(kind="channel")
    await telegram.let_moderate(telegram.room())
    telegram.upgrade(telegram.room("group"))
    telegram.set_bot_status(await telegram.add_bot(announced=False), "kicked")
    for status in ("kicked", "member"):
        telegram.set_bot_status(telegram.private_room("ana"), status)
    await telegram.post(telegram.room(), "ana", "/start added")
    await telegram.post(telegram.room(), "ana", None, new_chat_members=[telegram.user("ben")])
    assert await greeted_rooms(telegram) == []
    await bot.restart()
    assert len(await greeted_rooms(telegram)) == 1  # the one that the first call added
    assert len(telegram.sent) == 2


async def test_a_group_starts_in_the_language_of_whoever_added_the_bot(bot, telegram):
    for kind in ("group", "supergroup"):
        room = await telegram.add_bot(language=LANGUAGES[-1], kind=kind)
        await eventually(lambda room=room: any(sent.room == room for sent in telegram.sent))
        stored = bot.query("SELECT settings FROM channel WHERE chat = ?", str(room.chat_id))
        assert [json.loads(each)["language"] for (each,) in stored] == [LANGUAGES[-1]]


async def test_privacy_mode_is_named_in_the_log_the_greeting_and_help(installed, telegram):
    telegram.privacy_mode = True
    await installed.start()
    assert "Privacy mode is on" in installed.log
    room = await telegram.add_bot()
    (greeting,) = await eventually(lambda: telegram.sent)
    assert f"chat {room.chat_id}: Privacy mode is on" in installed.log
    for sent in (greeting, await telegram.command(room, "ana", "/help")):
        assert "privacy mode" in sent.text.lower()
    telegram.set_bot_status(room, "administrator")
    for where in (room, telegram.private_room("ana")):
        assert "privacy mode" not in (await telegram.command(where, "ana", "/help")).text.lower()


async def test_start_in_private_offers_to_add_the_bot_to_a_group(bot, telegram):
    reply = await telegram.command(telegram.private_room("ana"), "ana", "/start")
    assert list(reply.buttons.values()) == ["https://t.me/dejalink_bot?startgroup=added"]


async def test_a_mention_or_a_private_message_with_no_link_gets_a_hint(bot, telegram):
    room, private = telegram.room(), telegram.private_room("ana")
    await telegram.post(room, "ana", "hello @another_bot and `@dejalink_bot`")
    await telegram.post(room, "feed", "@dejalink_bot", bot=True)
    await telegram.forward(room, "ana", "@dejalink_bot")
    await telegram.post(private, "ana", None, pinned_message={})
    await telegram.album(private, "ana", ["one", "two"])
    for where, message_id in [
        (room, await telegram.mention(room, "ana", "what do you do?")),
        (private, await telegram.post(private, "ana", "hello")),
    ]:
        assert "/help" in (await telegram.answer(where, message_id)).text
        await telegram.edit(where, message_id, "@dejalink_bot hello")
    await telegram.answer(room, await telegram.mention(room, "ben", TRACKED), "new here")
    await bot.settled()
    assert len(telegram.sent) == 3


@pytest.mark.slow
async def test_menus_are_declared_in_every_language_and_only_when_they_change(installed, telegram):
    def declared():
        return installed.query("SELECT value FROM cursor WHERE name = 'telegram menus'")

    telegram.broken["setMyCommands"] = ApiError(400, "Bad Request: BOT_COMMAND_INVALID")
    await installed.start()
    await eventually(lambda: "Bot_command_invalid" in installed.log)
    await installed.stop()

    telegram.broken.clear()
    await installed.start()
    await eventually(declared)
    assert set(telegram.menus) == {"", *(tag[:2] for tag in LANGUAGES)}
    for menu in telegram.menus.values():
        assert set(menu) == {"check", "stories", "settings", "forget", "help", "allow"}
    await installed.stop()

    telegram.calls.clear()
    await installed.start()
    await telegram.command(telegram.room(), "ana", "/stories")
    assert not telegram.calls["setMyCommands"]
