"""Posts, edits, redactions, threads and commands, on real Synapse."""

import json

from aiohttp import web

from tests.matrix_adapter.conftest import OTHER, TRACKED, URL
from tests.support.matrix_markup import written
from tests.support.platform import eventually


async def test_a_threads_posts_count_in_their_room_and_are_answered_in_the_thread(
    matrix, bot, room
):
    first = await matrix.post(room, "ana", URL)
    thread = matrix.thread(room)
    await bot.settled(1)
    await bot.stop()
    repeat = await matrix.post(thread, "ben", URL)
    await bot.start()
    answer = await matrix.answer(thread, repeat, "ana's post")
    assert answer.links == [matrix.jump(room, first), URL]
    content = matrix.events[answer.id]["content"]
    assert (content["msgtype"], content["m.mentions"]) == ("m.notice", {})
    assert "2 times" in (await matrix.command(thread, "ben", "/stories")).text


async def test_only_the_author_edits_and_a_redacted_edit_is_undone(matrix, bot, room):
    post = await matrix.post(room, "ana", TRACKED)
    answer = await matrix.answer(room, post)
    forged = await matrix.edit(room, post, "https://evil.example/?utm_source=x", person="ben")
    await bot.caught_up(room)
    await matrix.delete(room, forged)
    relation = {"rel_type": "m.replace", "event_id": post}
    matrix.send(room, "ana", written("* x") | {"m.new_content": "x", "m.relates_to": relation})
    await bot.caught_up(room)
    assert (answer.links, answer.edits, bot.count("sighting")) == ([URL], 0, 1)
    assert not bot.count("post WHERE edited_at IS NOT NULL")

    edit = await matrix.edit(room, post, f"{OTHER}?utm_source=x")
    await eventually(lambda: answer.links == [OTHER])
    await matrix.delete(room, edit)
    await eventually(lambda: answer.links == [URL])


async def test_a_redacted_post_takes_its_answer_and_that_answers_edits_along(matrix, bot, room):
    post = await matrix.post(room, "ana", TRACKED)
    answer = await matrix.answer(room, post)
    await matrix.edit(room, post, f"{OTHER}?utm_source=x")
    await eventually(lambda: answer.edits)
    await matrix.delete(room, post)
    await eventually(lambda: answer.deleted)
    await matrix.edit(room, post, "https://back.example/?utm_source=x")
    await bot.caught_up(room)
    assert bot.count("sighting") == 0
    ours = [event["content"] for event in matrix.timeline(room) if event["sender"] == matrix.user]
    assert "news.example" not in json.dumps(ours)


async def test_a_redacted_answer_stays_away(matrix, bot, room):
    post = await matrix.post(room, "ana", TRACKED)
    answer = await matrix.answer(room, post)
    await bot.settled(1)
    await matrix.delete(room, answer.id)
    await matrix.edit(room, post, f"{OTHER}?utm_source=x")
    await bot.caught_up(room)
    assert (matrix.sent, answer.edits) == ([answer], 0)


async def test_malformed_and_huge_events_stop_nothing(matrix, bot, room):
    html = {"format": "org.matrix.custom.html"}
    no_message = {"rel_type": "m.replace", "event_id": matrix.send(room, "eve", {}, kind="x")}
    for content in (
        written("confidential") | html | {"formatted_body": "<div><a " * 7000},
        written("confidential") | html | {"formatted_body": ["x"]},
        written("confidential") | {"m.relates_to": {"m.in_reply_to": {"event_id": ["x"]}}},
        written("confidential") | {"m.relates_to": no_message, "m.new_content": written(TRACKED)},
        written("!dejalink " + "x" * 60_000),
    ):
        matrix.send(room, "eve", content)
    for content in ({}, {"algorithm": 1, "session_id": {}, "ciphertext": "confidential"}):
        matrix.send(room, "eve", content, kind="m.room.encrypted")
    matrix.as_owner(room, "PUT", "state", "m.room.message", "x", body=written(TRACKED))
    garbage = {"algorithm": "m.olm.v1.curve25519-aes-sha2", "sender_key": "x", "ciphertext": {}}
    body = {"messages": {matrix.user: {"*": garbage}}}
    matrix.server.call(matrix.token, "PUT", "sendToDevice", "m.room.encrypted", "1", body=body)

    assert "new here" in (await matrix.answer(room, await matrix.post(room, "ana", TRACKED))).text
    assert "confidential" not in bot.log


async def test_a_post_backdated_by_another_server_is_not_first(matrix, bot, room):
    eve = matrix.server.member("eve")

    async def as_if_remote(request, pass_on):
        answer = await pass_on()
        return web.Response(body=answer.body.replace(eve.encode(), b"@eve:far.example"))

    first = await matrix.post(room, "ana", URL)
    await bot.settled(1)
    matrix.relay.intercept = as_if_remote
    await bot.restart()
    forged = await matrix.post(room, "eve", URL, seconds_ago=3600)
    assert (await matrix.answer(room, forged, "ana's post")).links[0] == matrix.jump(room, first)
    assert matrix.answers(room, first) == []


async def test_a_post_is_replaced_in_its_thread(matrix, bot, room):
    await matrix.command(room, "admin", "/settings original replace")
    await matrix.let_moderate(room)
    thread = matrix.thread(room)
    post = await matrix.post(thread, "ana", f"@room ||see|| [this]({TRACKED})")
    await eventually(lambda: not matrix.stands(room, post))
    copy = matrix.sent[-1]
    assert (copy.room, copy.links, copy.spoilers) == (thread, [URL], ["see"])
    assert "ana" in copy.text and "utm_source" not in json.dumps(matrix.events[copy.id])
    assert matrix.events[copy.id]["content"]["m.mentions"] == {}


async def test_backfill_reads_history_that_was_never_answered(matrix, bot):
    room = matrix.create()
    first = await matrix.post(room, "ana", "https://news.example/typo")
    await matrix.edit(room, first, TRACKED)
    await matrix.post(room, "ana", f"!dejalink check {OTHER}")
    await bot.start()
    matrix.invite_bot(room)
    (greeting,) = await eventually(lambda: matrix.sent)
    await bot.caught_up(room)
    assert (matrix.sent, bot.count("sighting")) == ([greeting], 0)

    await matrix.command(room, "admin", "/backfill")
    await bot.settled(1)
    answer = await matrix.answer(room, await matrix.post(room, "ben", URL))
    assert answer.links == [matrix.jump(room, first), URL]
