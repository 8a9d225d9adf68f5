"""Invitations, direct chats, upgrades and kicks."""

from tests.matrix_adapter.conftest import TRACKED, URL
from tests.support.platform import eventually

REMOVED = "channel WHERE removed_at IS NOT NULL"


async def test_only_listed_people_invite_it_and_only_into_listed_rooms(matrix, bot):
    wanted, unlisted, strangers = matrix.create("ana"), matrix.create("ana"), matrix.create("eve")
    for room in (wanted, unlisted, strangers):
        matrix.invite_bot(room)
    await bot.start(
        DEJALINK_MATRIX_INVITERS=f"far.example, {matrix.server.member('ana')}",
        DEJALINK_ALLOWED_CHATS=f"matrix:{wanted.id},matrix:{strangers.id}",
    )
    (greeting,) = await eventually(lambda: matrix.sent)
    assert greeting.room == wanted and "!dejalink help" in greeting.text
    assert "encrypted" not in greeting.text
    assert not matrix.has_bot(unlisted) and not matrix.has_bot(strangers)
    assert unlisted.id in bot.log and "not in DEJALINK_MATRIX_INVITERS" in bot.log

    await bot.restart()  # with anyone on its own server as an inviter; the invitations still stand
    await eventually(lambda: len(matrix.sent) == 3)
    assert {sent.room for sent in matrix.sent} == {wanted, unlisted, strangers}


async def test_a_direct_chat_answers_every_link_and_ends_when_the_person_leaves(matrix, bot):
    await bot.start()
    chat = matrix.create("ana", preset="trusted_private_chat", is_direct=True, invite=[matrix.user])
    await eventually(lambda: matrix.sent)
    await bot.restart()
    assert (await matrix.answer(chat, await matrix.post(chat, "ana", URL))).links == [URL]
    assert "link" in (await matrix.answer(chat, await matrix.post(chat, "ana", "hello"))).text
    matrix.as_owner(chat, "POST", "leave")
    await eventually(lambda: bot.count(REMOVED))
    assert not matrix.has_bot(chat)


async def test_a_kick_starts_the_erasure_delay_and_a_return_ends_it(matrix, bot, room):
    await bot.stop()
    first = await matrix.post(room, "ana", URL)
    matrix.as_owner(room, "POST", "kick", body={"user_id": matrix.user})
    await bot.start()
    await eventually(lambda: bot.count(REMOVED))
    await matrix.post(room, "ana", "https://news.example/unheard?utm_source=x")
    matrix.invite_bot(room)
    await eventually(lambda: matrix.sent)
    answer = await matrix.answer(room, await matrix.post(room, "ben", URL))
    assert answer.links == [matrix.jump(room, first), URL]
    assert (bot.count(REMOVED), bot.count("sighting")) == (0, 2)


def upgrade(matrix, room):
    body = {"new_version": "12"}
    return matrix.adopt(matrix.as_owner(room, "POST", "upgrade", body=body)["replacement_room"])


async def test_an_upgraded_room_keeps_history_settings_and_opt_outs(matrix, bot, room):
    first = await matrix.post(room, "ana", URL)
    await matrix.command(room, "admin", "/settings window forever")
    await matrix.command(room, "cem", "/forget me always")
    matrix.sent.clear()
    new = upgrade(matrix, room)
    await eventually(lambda: not matrix.has_bot(room))

    await matrix.post(new, "cem", "https://news.example/his?utm_source=x")
    answer = await matrix.answer(new, await matrix.post(new, "ben", URL))
    assert answer.links == [matrix.jump(room, first), URL]
    assert (matrix.sent, bot.count("sighting"), bot.count(REMOVED)) == ([answer], 2, 0)
    assert "window forever" in (await matrix.command(new, "ben", "/settings")).text


async def test_a_private_successor_inherits_once_invited_and_a_pretender_never(matrix, bot):
    await bot.start()
    room = await matrix.add_bot(preset="private_chat")
    await eventually(lambda: matrix.sent)
    first = await matrix.post(room, "admin", URL)
    new = upgrade(matrix, room)
    await eventually(lambda: "Invite the bot there" in bot.log)
    matrix.as_owner(room, "POST", "leave")

    claim = {"predecessor": {"room_id": room.id}}
    pretender = await matrix.add_bot("eve", creation_content=claim)
    posted = await matrix.post(pretender, "eve", TRACKED)
    assert "new here" in (await matrix.answer(pretender, posted)).text

    await bot.restart()
    matrix.invite_bot(new)
    await eventually(lambda: not matrix.has_bot(room))
    answer = await matrix.answer(new, await matrix.post(new, "admin", TRACKED))
    assert answer.links == [URL, matrix.jump(room, first)]


async def test_a_space_is_not_greeted_and_the_log_says_what_to_do(matrix, bot):
    await bot.start()
    matrix.invite_bot(space := matrix.create(creation_content={"type": "m.space"}))
    await eventually(lambda: "Invite the bot to its rooms" in bot.log)
    await eventually(lambda: not matrix.has_bot(space))
    assert not any("send" in request for request in matrix.relay.requests)


async def test_a_room_that_everyone_has_left_is_left(matrix, bot):
    earlier, room = matrix.room(), matrix.room()
    matrix.as_owner(earlier, "POST", "leave")
    await bot.start()
    await matrix.answer(room, await matrix.post(room, "ana", TRACKED))
    matrix.call(room, "ana", "POST", "leave")
    await bot.caught_up(room)
    matrix.as_owner(room, "POST", "leave")
    await eventually(lambda: bot.count(REMOVED))
    assert not matrix.has_bot(room) and not matrix.has_bot(earlier)
