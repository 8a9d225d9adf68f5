"""Nothing lost and nothing doubled: gaps, crashes and the account's rate limit."""

import asyncio
import itertools
import json
import sqlite3
from contextlib import closing

import pytest
from aiohttp import web

from adapters.matrix import client, sync
from bot.chat.inbox.rows import encode
from bot.model import DAY, HOUR, Fetch, now, whole_chat
from tests.matrix_adapter.conftest import OTHER, TRACKED, URL
from tests.support.platform import eventually


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(sync, "EVENTS_FOR_A_ROOM", 2)
    monkeypatch.setattr(client, "PAGE", 3)


async def test_a_gap_holds_up_no_other_room_and_survives_a_restart(small_pages, matrix, bot):
    flooded, quiet = matrix.room(), matrix.room()
    await bot.start()
    await bot.stop()
    posts = [await matrix.post(flooded, "ana", f"https://news.example/{n}") for n in range(4)]

    pages = itertools.count()

    async def hang_on_second_page(request, pass_on):
        if request.path.endswith("/messages") and next(pages):
            await asyncio.Event().wait()
        return await pass_on()

    matrix.relay.intercept = hang_on_second_page
    await bot.start()
    posts.append(await matrix.post(flooded, "ana", OTHER))  # in a later sync, behind the gap
    await matrix.answer(quiet, await matrix.post(quiet, "ben", TRACKED))
    await eventually(lambda: bot.count("sighting") == 2 + 1)  # the first page began with a join

    await bot.stop()
    matrix.relay.intercept = None
    await bot.start()
    await bot.settled(5 + 1)
    stored = [row for (row,) in bot.query("SELECT permalink FROM post ORDER BY sequence")]
    jumps = [matrix.jump(flooded, post) for post in posts]
    assert [row for row in stored if row in jumps] == jumps


async def test_a_slow_call_holds_up_only_its_room(matrix, bot):
    slow, quick = matrix.room(), matrix.room()
    await bot.start()
    gate = asyncio.Event()

    async def hold_look_ups(request, pass_on):
        if slow.id in request.path and "/event/" in request.path:
            await gate.wait()
        return await pass_on()

    matrix.relay.intercept = hold_look_ups
    await matrix.edit(slow, await matrix.post(slow, "ana", "soon"), URL)
    await matrix.post(slow, "ana", OTHER)
    await matrix.command(quick, "admin", "/settings")
    assert bot.count("sighting") == 0
    gate.set()
    await bot.settled(2)


async def test_what_came_before_a_join_inside_a_gap_is_not_answered(small_pages, matrix, bot):
    await bot.start()
    await bot.stop()
    room = matrix.create()
    await matrix.post(room, "ana", "https://news.example/before?utm_source=x")
    matrix.server.call(matrix.token, "POST", "join", room.id)
    for number in range(3):
        await matrix.post(room, "ana", f"https://news.example/{number}")
    await bot.start()
    await bot.caught_up(room)
    assert bot.count("sighting") == 3 and not bot.count("link WHERE url LIKE '%before%'")


async def test_an_answer_whose_confirmation_was_lost_is_corrected_and_not_doubled(
    matrix, bot, room
):
    async def lose_confirmations(request, pass_on):
        answer = await pass_on()
        return web.Response(status=504) if "/send/" in request.path else answer

    matrix.relay.intercept = lose_confirmations
    post = await matrix.post(room, "ana", TRACKED)
    answer = await matrix.answer(room, post)
    await matrix.edit(room, post, "https://news.example/other?utm_source=x")
    await eventually(lambda: bot.count("link WHERE url LIKE '%other'"))
    await bot.stop()
    matrix.relay.intercept = None
    await bot.start()
    await eventually(lambda: answer.links == ["https://news.example/other"])
    assert matrix.sent == [answer]


async def test_rooms_take_turns_at_the_accounts_rate_limit(matrix, bot):
    flooded, quiet = matrix.room(), matrix.room()
    await bot.start()
    await bot.stop()
    for _ in range(8):
        await matrix.post(flooded, "ana", "!dejalink help")
    matrix.server.limit(matrix.user, per_second=3, burst=1)
    await bot.start()
    await eventually(lambda: matrix.sent)
    post = await matrix.post(quiet, "ben", TRACKED)
    await eventually(lambda: bot.count("sighting"))
    ahead = len(matrix.sent)
    assert matrix.sent.index(await matrix.answer(quiet, post)) <= ahead + 2 < 8
    sends = [request for request in matrix.relay.requests if "send" in request]
    assert len(matrix.sent) < len(sends) <= 3 * len(matrix.sent) + 2


async def test_a_token_that_the_server_cannot_resume_from_is_given_up(matrix, bot, room):
    left = matrix.room()
    await matrix.answer(left, await matrix.post(left, "ana", TRACKED))
    answer = await matrix.answer(room, post := await matrix.post(room, "eve", f"{OTHER}?utm_id=x"))
    await bot.settled(2)
    await bot.stop()
    await matrix.delete(room, post)
    matrix.as_owner(left, "POST", "kick", body={"user_id": matrix.user})

    async def reject_once(request, pass_on):
        if "since" not in request.query:
            return await pass_on()
        matrix.relay.intercept = None
        return web.json_response({"errcode": "M_UNKNOWN"}, status=400)

    matrix.relay.intercept = reject_once
    await bot.start()
    await matrix.answer(room, await matrix.post(room, "ana", TRACKED))
    assert "cannot resume" in bot.log
    assert bot.count("channel WHERE removed_at IS NOT NULL")  # although no sync told of the kick
    await eventually(lambda: answer.deleted)


async def test_an_event_that_the_server_cannot_serve_is_passed_over(matrix, bot, room, monkeypatch):
    monkeypatch.setattr("bot.chat.inbox.workers.GIVE_WAY_AFTER", 2)
    broken = await matrix.post(room, "eve", "words")

    async def fail_on_it(request, pass_on):
        return web.Response(status=500) if request.path.endswith(broken) else await pass_on()

    matrix.relay.intercept = fail_on_it
    await matrix.edit(room, broken, "other words")
    await matrix.answer(room, await matrix.post(room, "ana", TRACKED))


async def test_edits_in_a_gap_keep_their_place(small_pages, matrix, bot, room):
    await bot.stop()
    post = await matrix.post(room, "ana", "soon")
    await matrix.edit(room, post, URL)
    await matrix.post(room, "ana", "words")
    gate = asyncio.Event()

    async def hold_pages(request, pass_on):
        if request.path.endswith("/messages"):
            await gate.wait()
        return await pass_on()

    matrix.relay.intercept = hold_pages
    await bot.start()
    await matrix.edit(room, post, "never mind")
    await eventually(lambda: bot.count("inbox") == 2)
    gate.set()
    await bot.caught_up(room)
    assert bot.count("sighting") == 0


async def test_long_messages_are_read_by_their_room_and_not_by_the_sync(matrix, bot, room):
    await matrix.answer(room, await matrix.post(room, "ana", f"{TRACKED} {'word ' * 5000}"))
    assert ("GET", "rooms", room.id, "messages") in matrix.relay.requests


async def test_what_an_older_release_left_unread_is_read(matrix, bot, room):
    """Its rooms that were behind and its locked messages, as the migration writes them."""
    await bot.stop()
    start = matrix.server.call(matrix.token, "GET", "sync")["next_batch"]
    await matrix.post(room, "ana", URL)
    until = matrix.server.call(matrix.token, "GET", "sync", since=start)["next_batch"]
    chat, at = whole_chat("matrix", room.id), now()
    refs = (
        ({"start": start, "until": until, "at": at, "member": True}, None),
        ({"event": "$recent", "session": "Unknown", "at": at - HOUR}, at),
        ({"event": "$old", "session": "Unknown", "at": at - DAY - 1}, at),
    )
    with closing(sqlite3.connect(bot.dejalink.database)) as database, database:
        position = json.dumps({"synced": [until, at, True]})
        database.execute("UPDATE cursor SET value = ? WHERE name LIKE '%position%'", [position])
        for ref, due_at in refs:
            row = encode(Fetch(chat, json.dumps(ref), in_order=due_at is None))
            database.execute(
                "INSERT INTO inbox (platform, chat, event, due_at, failures) VALUES (?,?,?,?,0)",
                ["matrix", room.id, row, due_at],
            )
    await bot.start()
    await bot.settled(1)
    ((waiting, due_at),) = bot.query("SELECT event, due_at FROM inbox")
    assert "$recent" in waiting and due_at >= at + HOUR // 4  # junk is looked at ever more rarely
    assert not any("event" in request for request in matrix.relay.requests)  # no key, so no call
