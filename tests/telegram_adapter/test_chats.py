"""What is particular to Telegram's chats and commands."""

import asyncio
import json

import pytest

from adapters.telegram import inline
from adapters.telegram.naming import channel_for
from bot.model import Author, Command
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

    telegram.remove(room, first, cached=False)
    await telegram.post(room, "cy", URL)
    assert "ana" in (await telegram.answer(room, None, "Same link")).text


@pytest.mark.slow
async def test_an_upgraded_group_keeps_history_and_settings_without_dead_jumps(bot, telegram):
    old = telegram.room("group")
    await telegram.command(old, "admin", "/settings mode always")
    await telegram.post(old, "ana", URL, seconds_ago=3600)
    new = telegram.upgrade(old)
    assert (await answered(telegram, new, "ben", URL, "ana")).links == [URL]
    await answered(telegram, new, "ben", f"{URL}8", "new here")


async def test_an_upgrade_is_learnt_from_a_refused_answer(bot, telegram):
    old = telegram.room("group")
    new = telegram.upgrade(old, announce=False)
    await telegram.post(old, "ana", TRACKED, seconds_ago=60)
    await eventually(lambda: bot.query("SELECT 1 FROM channel WHERE chat = ?", str(new.chat_id)))
    await answered(telegram, new, "ben", URL, "ana")


@pytest.mark.slow
async def test_what_changed_while_updates_expired_is_found_on_start(bot, telegram):
    old, left = telegram.room("group"), telegram.room()
    for room in (old, left):
        await answered(telegram, room, "ana", TRACKED)
    await bot.settled()
    await bot.stop()
    telegram.chats[left.chat_id].bot_status = "kicked"
    new = telegram.upgrade(old, announce=False)
    await bot.start()
    await eventually(lambda: bot.query("SELECT 1 FROM channel WHERE chat = ?", str(new.chat_id)))
    await answered(telegram, new, "ben", URL, "ana")
    removed = await eventually(lambda: bot.query("SELECT chat FROM channel WHERE removed_at"))
    assert set(removed) == {(str(left.chat_id),)}


async def test_a_reaction_to_an_old_post_does_not_make_it_new(bot, telegram):
    room = telegram.room()
    await telegram.command(room, "admin", "/settings window forever")
    old = await telegram.post(room, "ana", "never heard", seconds_ago=200 * 86400)
    await telegram.edit(room, old, TRACKED)  # all that the bot sees of a first reaction
    answer = await answered(telegram, room, "ben", TRACKED, "ana")
    assert "months ago" in answer.text and not telegram.answers(room, old)


async def test_an_ephemeral_message_that_is_no_command_is_ignored(bot, telegram):
    room = telegram.room()
    for text in (TRACKED, "@dejalink_bot"):
        await telegram.post(room, "ana", text, message_id=0, ephemeral_message_id=5)
    await bot.settled()
    assert not bot.count("sighting") and not telegram.sent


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
    await bot.settled()
    assert (telegram.sent, bot.count("sighting")) == ([repeat], 3)


async def test_a_command_is_not_a_post_and_only_ours_are_answered(bot, telegram):
    room = telegram.room()
    await telegram.post(room, "ana", f"/check@other_bot {TRACKED}")
    for anothers in ("/download", "/clean", "/hint", "/backfill"):
        await telegram.post(room, "ana", f"{anothers} {TRACKED}")
    await telegram.post(room, "ana", "/help", forward_origin={"type": "hidden_user"})
    checked = await telegram.command(room, "ana", f"/check@Dejalink_Bot {TRACKED}")
    assert URL in checked.links
    await telegram.edit(room, checked.reply_to, f"/check {TRACKED}8")
    hidden = await telegram.command(room, "ana", f"/check ||{TRACKED}||")
    assert hidden.spoilers == [each for each in hidden.text.splitlines() if each]
    await bot.settled()
    assert (telegram.sent, bot.count("sighting")) == ([checked, hidden], 0)

    helps = [
        await telegram.command(room, "ben", "/help"),
        await telegram.command(room, "ben", "/start@dejalink_bot true"),
    ]
    assert len({sent.text for sent in helps}) == 1
    assert "mean /check?" in (await telegram.command(room, "ben", "/chekc@dejalink_bot")).text


async def test_check_in_reply_explains_the_post(bot, telegram):
    room = telegram.room()
    post = await telegram.post(room, "ana", f"[this]({TRACKED})")
    assert "utm_source" in (await telegram.command(room, "ben", "/check", reply_to=post)).text
    post = await telegram.post(room, "ana", f"||{URL}8||")
    hidden = await telegram.command(room, "ben", "/check", reply_to=post)
    assert hidden.text.count(URL) == "".join(hidden.spoilers).count(URL) == 1


@pytest.mark.slow
async def test_who_is_an_admin(bot, telegram):
    async def may_switch_off(room, person, **fields):
        await telegram.command(room, person, "/settings mode off", **fields)
        before = bot.count("sighting")
        await telegram.post(room, "ben", URL)
        await bot.settled()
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


@pytest.mark.parametrize(
    ("anonymous", "moderates"),
    [({"ana", "admin"}, True), ({"ana", "ben"}, False), ({"ben"}, False), (set(), False)],
)
async def test_an_anonymous_admin_moderates_only_if_all_of_them_may_delete(
    platform, telegram, anonymous, moderates
):
    room = telegram.room()
    for person in ("ana", "ben", "admin"):
        telegram.user(person)
    chat = telegram.chats[room.chat_id]
    chat.administrators, chat.anonymous = {"ana": True, "ben": False}, anonymous
    here = channel_for(room.chat_id)
    command = Command(here, Author(here.chat, "Group"), "forget", "channel", 0, anonymous=True)
    assert bool(await platform.moderated(command, [here])) is moderates
    assert await platform.is_admin(here, here.chat)


@pytest.mark.slow
async def test_a_button_acts_for_whoever_presses_it_in_its_own_topic(bot, telegram):
    room = telegram.room()
    topic = telegram.thread(room)
    for where in (room, topic):
        await telegram.post(where, "ana", URL)
    question = await telegram.command(topic, "admin", "/forget channel")
    data, asked = question.buttons["Erase everything here"], question.text
    message = telegram.chats[room.chat_id].messages[question.id]

    assert "moderator" in (await telegram.tap_button(message, "ana", data)).text
    out_of_reach = {"chat": message["chat"], "message_id": question.id, "date": 0}
    assert "out of date" in (await telegram.tap_button(out_of_reach, "admin", data)).text
    assert (bot.count("sighting"), question.text, question.edits) == (2, asked, 0)

    assert await telegram.tap_button(message, "admin", data) is None
    assert (bot.count("sighting"), question.edits, question.buttons) == (1, 1, {})
    await answered(telegram, room, "ben", URL, "Same link")


async def test_inline_mode_cleans_and_records_nothing(bot, telegram, web):
    for url in (URL, TRACKED):
        web.page(url, "Tides <b>turn</b>")
    web.redirect("https://bit.ly/tides", TRACKED)
    answer = await telegram.inline("ana", f"and/or bit.ly/tides, {TRACKED}.")
    (result,) = answer["results"]
    assert answer["is_personal"]
    assert (result["title"], result["description"]) == ("Tides <b>turn</b>", URL)
    assert result["input_message_content"]["message_text"] == f'<a href="{URL}">{URL}</a>'
    for query in ("", "no link", URL + "7" * 300):
        assert (await telegram.inline("ana", query))["results"] == []
    assert bot.count("sighting") == 0


async def test_only_a_persons_latest_inline_query_is_answered(bot, telegram, web, monkeypatch):
    monkeypatch.setattr(inline, "TYPING_SECONDS", 0.05)
    half_typed = {
        "id": "1",
        "from": telegram.user("ana"),
        "query": "https://news.exam/",
        "offset": "",
    }
    telegram.push({"inline_query": half_typed})
    answer = await telegram.inline("ana", URL)
    assert (telegram.calls["answerInlineQuery"], web.requests) == ([answer], [URL])


@pytest.mark.slow
async def test_an_album_is_one_post_and_a_forward_repeats_only_itself(bot, telegram):
    room = telegram.room()
    await telegram.album(room, "ana", [TRACKED, None, TRACKED])
    await bot.settled()
    assert [sent.links for sent in telegram.sent] == [[URL]]

    text = "Tides turn. [Subscribe](https://t.me/harbour)"
    first = await telegram.forward(room, "ana", text, origin=("harbour", 12))
    await telegram.forward(room, "ben", text, origin=("harbour", 13))
    again = await telegram.forward(room, "cem", text, origin=("harbour", 12))
    await bot.settled()
    assert [sent.reply_to for sent in telegram.sent[1:]] == [again]
    assert telegram.jump(room, first) in telegram.sent[-1].links


@pytest.mark.slow
async def test_a_forwarded_album_is_one_repeat(bot, telegram):
    room, source = telegram.room(), telegram.room("channel", username="harbour")
    origin = {"type": "channel", "chat": telegram.chats[source.chat_id].info}
    for person in ("ana", "ben"):
        for item in (12, 13, 14):
            fields = {"media_group_id": person, "forward_origin": origin | {"message_id": item}}
            await telegram.post(room, person, None, photo=[], **fields)
    await bot.settled()
    (answer,) = telegram.sent
    assert answer.text.count("ana's post") == 1


async def test_another_topic_is_cited_by_its_latest_title(bot, telegram):
    room = telegram.room()
    await telegram.command(room, "admin", "/settings scope server")
    topic = telegram.thread(room, "Tides")
    await telegram.post(topic, "ana", URL)
    await answered(telegram, room, "ben", URL, "Tides")
    await telegram.post(topic, "admin", None, forum_topic_edited={"name": "Currents"})
    await telegram.post(topic, "ana", f"{URL}8")
    await answered(telegram, room, "ben", f"{URL}8", "Currents")


async def test_settings_says_when_the_bot_may_not_delete(bot, telegram):
    room = telegram.room()
    saved = await telegram.command(room, "admin", "/settings original replace")
    assert "don't have that permission" in saved.text
    await telegram.let_moderate(room)
    saved = await telegram.command(room, "admin", "/settings original replace")
    assert "don't have that permission" not in saved.text


@pytest.mark.slow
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
    await bot.settled()
    assert bot.count("sighting") == 3  # the link after "mode off" waited for it


@pytest.mark.slow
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
