"""Nothing lost and nothing doubled: gaps, crashes and the account's rate limit."""

import asyncio

import pytest
from aiohttp import web

from adapters.matrix import client, sync
from tests.matrix_adapter.conftest import TRACKED, URL
from tests.support.platform import eventually


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(sync, "EVENTS_FOR_A_ROOM", 2)
    monkeypatch.setattr(client, "PAGE", 3)


async def test_a_gap_holds_up_no_other_room_and_survives_a_restart(small_pages, matrix, bot):
    flooded, quiet = matrix.room(), matrix.room()
    await bot.start()
    await bot.stop()
    posts = [await matrix.post(flooded, "ana", f"https://news.example/{n}") for n in range(9)]

    async def hang_on_second_page(request, pass_on):
        if request.path.endswith("/messages") and bot.count("sighting"):
            await asyncio.Event().wait()
        return await pass_on()

    matrix.relay.intercept = hang_on_second_page
    await bot.start()
    for number in (9, 10, 11):  # each in a sync of its own, behind the gap
        posts.append(await matrix.post(flooded, "ana", f"https://news.example/{number}"))
        await matrix.answer(quiet, await matrix.post(quiet, "ben", TRACKED + str(number)))
    assert bot.count("sighting") < 3 + 3 + 1

    await bot.stop()
    matrix.relay.intercept = None
    await bot.start()
    await bot.settled(12 + 3)
    stored = [row for (row,) in bot.query("SELECT permalink FROM post ORDER BY sequence")]
    jumps = [matrix.jump(flooded, post) for post in posts]
    assert [row for row in stored if row in jumps] == jumps


async def test_a_room_that_falls_behind_fetches_what_it_missed(matrix, bot):
    slow, quick = matrix.room(), matrix.room()
    await bot.start()
    gate = asyncio.Event()

    async def hold_look_ups(request, pass_on):
        if slow.id in request.path and "/event/" in request.path:
            await gate.wait()
        return await pass_on()

    matrix.relay.intercept = hold_look_ups
    await matrix.edit(slow, await matrix.post(slow, "ana", "soon"), URL)
    for number in range(3):
        await matrix.post(slow, "ana", f"https://news.example/{number}")
        await bot.caught_up(quick)
    assert bot.count("sighting") == 0
    gate.set()
    await bot.settled(4)


async def test_what_came_before_a_join_inside_a_gap_is_not_answered(small_pages, matrix, bot):
    await bot.start()
    await bot.stop()
    room = matrix.create()
    await matrix.post(room, "ana", "https://news.example/before?utm_source=x")
    matrix.server.call(matrix.token, "POST", "join", room.id)
    for number in range(4):
        await matrix.post(room, "ana", f"https://news.example/{number}")
    await bot.start()
    await bot.caught_up(room)
    assert bot.count("sighting") == 4 and not bot.count("link WHERE url LIKE '%before%'")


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
    matrix.server.limit(matrix.user, per_second=2, burst=1)
    await bot.start()
    await eventually(lambda: matrix.sent)
    post = await matrix.post(quiet, "ben", TRACKED)
    await eventually(lambda: bot.count("sighting"))
    ahead = len(matrix.sent)
    assert matrix.sent.index(await matrix.answer(quiet, post)) <= ahead + 2 < 8
    sends = [request for request in matrix.relay.requests if "send" in request]
    assert len(matrix.sent) < len(sends) <= 3 * len(matrix.sent) + 2


async def test_a_token_that_the_server_cannot_resume_from_is_given_up(matrix, bot, room, caplog):
    left = matrix.room()
    await matrix.answer(left, await matrix.post(left, "ana", TRACKED))
    await bot.stop()
    matrix.as_owner(left, "POST", "kick", body={"user_id": matrix.user})

    async def reject_once(request, pass_on):
        if "since" not in request.query:
            return await pass_on()
        matrix.relay.intercept = None
        return web.json_response({"errcode": "M_UNKNOWN"}, status=400)

    matrix.relay.intercept = reject_once
    await bot.start()
    await matrix.answer(room, await matrix.post(room, "ana", TRACKED))
    assert "cannot resume" in caplog.text
    assert bot.count("channel WHERE removed_at IS NOT NULL")  # although no sync told of the kick


async def test_an_event_that_the_server_cannot_serve_is_passed_over(matrix, bot, room, monkeypatch):
    monkeypatch.setattr(client, "FAILURES_TO_GIVE_UP", 2)
    broken = await matrix.post(room, "eve", "words")

    async def fail_on_it(request, pass_on):
        return web.Response(status=500) if request.path.endswith(broken) else await pass_on()

    matrix.relay.intercept = fail_on_it
    await matrix.edit(room, broken, "other words")
    await matrix.answer(room, await matrix.post(room, "ana", TRACKED))
