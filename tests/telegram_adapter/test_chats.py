"""What is particular to Telegram's chats and commands, with `dejalink run` as a process."""

import asyncio
import json

from tests.support.platform import eventually
from tests.support.telegram_api import BOT, ApiError

URL = "https://news.example/a?id=7"
TRACKED = f"{URL}&utm_source=x"


async def answered(telegram, room, person, text, containing="", **more):
    return await telegram.answer(room, await telegram.post(room, person, text, **more), containing)


async def test_a_basic_group_points_by_replying_even_if_the_post_is_gone(bot, telegram):
    room = telegram.room("group")
    first = await telegram.post(room, "ana", URL)
    await telegram.post(room, "ben", URL)
    assert (await telegram.answer(room, first, "Same link")).links == [URL]

    telegram.remove(room, first)
    await telegram.post(room, "cy", URL)
    assert "ana" in (await telegram.answer(room, None, "Same link")).text


async def test_an_upgraded_group_keeps_history_and_settings_without_dead_jumps(bot, telegram):
    old = telegram.room("group")
    await telegram.command(old, "admin", "/settings mode always")
    await telegram.post(old, "ana", URL, seconds_ago=3600)
    new = telegram.upgrade(old)
    assert (await answered(telegram, new, "ben", URL, "ana")).links == [URL]
    await answered(telegram, new, "ben", f"{URL}8", "new here")


async def test_what_changed_while_updates_expired_is_found_on_start(bot, telegram):
    old = telegram.room("group")
    await answered(telegram, old, "ana", TRACKED)
    await bot.stop()
    new = telegram.upgrade(old, announce=False)
    await bot.start()
    await eventually(lambda: bot.query("SELECT 1 FROM channel WHERE space = ?", str(new.chat_id)))
    await answered(telegram, new, "ben", URL, "ana")


async def test_broadcasts_and_their_copies_are_recorded_and_not_answered(bot, telegram):
    channel, room = telegram.room("channel"), telegram.room()
    await telegram.post(channel, "admin", TRACKED)
    await telegram.post(channel, "admin", "/help")
    copied = telegram.anonymously(room, channel) | {"is_automatic_forward": True}
    copy = await telegram.post(room, "Telegram", TRACKED, **copied)
    await telegram.post(telegram.room(is_direct_messages=True), "ana", TRACKED)
    await telegram.post(room, "us", TRACKED, **{"from": BOT})
    repeat = await answered(telegram, room, "ben", URL, "Same link")
    assert telegram.jump(room, copy) in repeat.links
    await telegram.confirmed()
    assert (telegram.sent, bot.count("sighting")) == ([repeat], 3)


async def test_a_command_is_not_a_post_and_only_ours_are_answered(bot, telegram):
    room = telegram.room()
    await telegram.post(room, "ana", f"/check@other_bot {TRACKED}")
    await telegram.post(room, "ana", f"/download {TRACKED}")
    await telegram.post(room, "ana", "/help", forward_origin={"type": "hidden_user"})
    checked = await telegram.command(room, "ana", f"/check@Dejalink_Bot {TRACKED}")
    assert URL in checked.links
    await telegram.edit(room, checked.reply_to, f"/check {TRACKED}8")
    hidden = await telegram.command(room, "ana", f"/check ||{TRACKED}||")
    assert hidden.spoilers == [each for each in hidden.text.splitlines() if each]
    await telegram.confirmed()
    assert (telegram.sent, bot.count("sighting")) == ([checked, hidden], 0)

    helps = [
        await telegram.command(room, "ana", "/help"),
        await telegram.command(room, "ana", "/start@dejalink_bot true"),
        await telegram.command(room, "ana", "/chekc@dejalink_bot"),
    ]
    assert len({sent.text for sent in helps}) == 1
    assert (
        "/stories" in (await telegram.command(telegram.private_room("ana"), "ana", "/start")).text
    )
    (menu,) = telegram.calls["setMyCommands"]
    names = {entry["command"] for entry in menu["commands"]}
    assert names == {"check", "stories", "settings", "forget", "help"}


async def test_who_is_an_admin(bot, telegram):
    async def may_switch_off(room, person, **fields):
        await telegram.command(room, person, "/settings mode off", **fields)
        before = bot.count("sighting")
        await telegram.post(room, "ben", URL)
        await telegram.confirmed()
        return bot.count("sighting") == before

    room, other = telegram.room(), telegram.room()
    assert await may_switch_off(room, "ana", **telegram.anonymously(room))
    assert await may_switch_off(telegram.private_room("ana"), "ana")
    assert not await may_switch_off(other, "ana", **telegram.anonymously(other, room))
    telegram.broken["getChatMember"] = ApiError(400, "Bad Request: CHAT_ADMIN_REQUIRED")
    assert await may_switch_off(telegram.room(), "admin")
    assert not await may_switch_off(telegram.room(), "ana")
    telegram.broken["getChatAdministrators"] = ApiError(500, "Internal Server Error")
    assert not await may_switch_off(telegram.room(), "admin")


async def test_a_button_acts_for_whoever_presses_it_in_its_own_topic(bot, telegram):
    room = telegram.room()
    topic = telegram.thread(room)
    for where in (room, topic):
        await telegram.post(where, "ana", URL)
    question = await telegram.command(topic, "admin", "/forget channel")
    (data,) = question.buttons.values()
    message = telegram.chats[room.chat_id].messages[question.id]

    telegram.tap(message, "ana", data)
    await eventually(lambda: question.edits == 1)
    telegram.tap({"chat": message["chat"], "message_id": question.id, "date": 0}, "admin", data)
    await eventually(lambda: any("text" in c for c in telegram.calls["answerCallbackQuery"]))
    assert bot.count("sighting") == 2

    telegram.tap(message, "admin", data)
    await eventually(lambda: question.edits == 2)
    assert (bot.count("sighting"), question.buttons) == (1, {})
    await answered(telegram, room, "ben", URL, "Same link")


async def test_inline_mode_cleans_and_records_nothing(bot, telegram, web):
    web.page(URL, "Tides <b>turn</b>")
    web.redirect("https://bit.ly/tides", TRACKED)
    answer = await telegram.inline("ana", f"and/or bit.ly/tides, {TRACKED}.")
    (result,) = answer["results"]
    assert answer["is_personal"]
    assert (result["title"], result["description"]) == ("Tides <b>turn</b>", URL)
    assert result["input_message_content"]["message_text"] == f'<a href="{URL}">{URL}</a>'
    for query in ("", "no link", URL + "7" * 300):
        assert (await telegram.inline("ana", query))["results"] == []
    assert bot.count("sighting") == 0


async def test_privacy_mode_is_named_in_the_log_and_in_help(installed, telegram):
    telegram.privacy_mode = True
    await installed.start()
    await telegram.connected()
    assert "Privacy mode is on" in installed.log
    room = telegram.room()
    telegram.set_bot_status(room, "member")
    assert "Privacy mode is on" in (await telegram.command(room, "ana", "/help")).text
    assert f"chat {room.chat_id}: Privacy mode is on" in installed.log
    telegram.set_bot_status(room, "administrator")
    for where in (room, telegram.private_room("ana")):
        assert "Privacy mode" not in (await telegram.command(where, "ana", "/help")).text


async def test_a_slow_or_throttled_chat_holds_up_no_other(bot, telegram):
    slow, throttled, asking, healthy = (telegram.room() for _ in range(4))
    release = asyncio.Event()
    telegram.held["sendMessage", slow.chat_id] = release
    telegram.held["getChatMember", asking.chat_id] = release
    telegram.throttled.add(throttled.chat_id)
    late = [(room, await telegram.post(room, "ana", TRACKED)) for room in (slow, throttled)]
    late.append((asking, await telegram.post(asking, "admin", "/settings mode off")))
    await telegram.post(asking, "ana", TRACKED)
    await eventually(lambda: telegram.calls["getChatMember"])

    assert [await answered(telegram, healthy, "ben", TRACKED)] == telegram.sent
    release.set()
    telegram.throttled.clear()
    for room, message_id in late:
        await telegram.answer(room, message_id)
    await telegram.confirmed()
    assert bot.count("sighting") == 3  # the link after "mode off" waited for it


async def test_an_imported_post_in_a_topic_is_jumped_to(bot, telegram):
    room = telegram.room()
    topic = telegram.thread(room)
    earlier = {"id": 77, "type": "message", "from": "ana", "from_id": "user5"}
    earlier |= {"reply_to_message_id": topic.topic, "text": [{"type": "link", "text": TRACKED}]}
    earlier["date_unixtime"] = str(telegram.chats[room.chat_id].messages[topic.topic]["date"] - 60)
    export = {"name": "Room", "type": "private_supergroup", "id": -(10**12) - room.chat_id}
    export["messages"] = [
        {"id": topic.topic, "type": "service", "action": "topic_created"},
        earlier,
    ]
    (bot.folder / "result.json").write_text(json.dumps(export))
    assert (await bot.cli("import", "result.json")).returncode == 0
    assert telegram.jump(topic, 77) in (await answered(telegram, topic, "ben", URL)).links
