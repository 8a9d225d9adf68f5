"""Crashes, refusals, floods and a failing database."""

import asyncio
import sqlite3
from contextlib import closing
from dataclasses import replace

import psycopg

from bot.chat.answering import deliver as delivery
from bot.chat.answering import pacing as lanes
from bot.chat.answering import schedule as scheduler
from bot.ports import Refused, TryLater
from tests.support.chat import (
    ELSEWHERE,
    ROOM,
    FakeOutlet,
    FakeReader,
    open_chat,
)
from tests.support.platform import eventually

LINK = "https://news.example/tides"
OTHER = "https://news.example/ferries"
TRACKED = f"{LINK}?utm_source=x"
MANY_ROOMS = [replace(ROOM, id=f"room {number}") for number in range(3 * delivery.STEPS_AT_ONCE)]


async def test_unfinished_posts_are_finished_on_start(database_url):
    outlet, web = FakeOutlet(), FakeReader()
    web.hold(LINK)
    async with open_chat(database_url, outlet=outlet, reader=web) as chat:
        post = await chat.post("ana", TRACKED, wait=False)
    assert outlet.messages == {}
    async with open_chat(database_url, outlet=outlet) as chat:
        await chat.settled()
        assert chat.answer(post) == f"{LINK} · new here"


async def test_a_backlog_leaves_few_answers_for_a_crash_to_repeat(chat, tmp_path, monkeypatch):
    monkeypatch.setattr(delivery, "SLOW_CALL", 60)
    send, unstored = chat.outlet.send, []

    async def watched_send(*arguments):
        answer_id = await send(*arguments)
        with closing(sqlite3.connect(tmp_path / "dejalink.db")) as disk:
            (stored,) = disk.execute("SELECT count(answer_id) FROM post").fetchone()
        unstored.append(len(chat.outlet.messages) - stored)
        return answer_id

    chat.outlet.send = watched_send
    await asyncio.gather(*(chat.post("ana", TRACKED, room) for room in MANY_ROOMS))
    assert len(unstored) == len(MANY_ROOMS)
    assert max(unstored) <= delivery.STEPS_AT_ONCE


async def test_calls_that_hang_in_many_chats_hold_up_no_other(chat):
    send, hanging, recovered = chat.outlet.send, [], asyncio.Event()

    async def hanging_send(channel, *arguments):
        if channel.id != ELSEWHERE.id:
            hanging.append(channel)
            await recovered.wait()
        return await send(channel, *arguments)

    chat.outlet.send = hanging_send
    for room in MANY_ROOMS:
        await chat.post("ana", TRACKED, room, wait=False)
    await eventually(lambda: len(hanging) == len(MANY_ROOMS))
    quiet = await chat.post("ben", TRACKED, ELSEWHERE, wait=False)
    await eventually(lambda: chat.answer(quiet))
    recovered.set()
    await chat.settled()
    assert len(chat.outlet.messages) == len(MANY_ROOMS) + 1


async def test_rate_limits_and_server_errors_are_retried(chat):
    chat.outlet.failures += [TryLater(0.01), TryLater()]
    assert chat.answer(await chat.post("ana", TRACKED)) == f"{LINK} · new here"


async def test_a_refusal_is_not_retried_and_loses_no_sighting(chat):
    chat.outlet.failures.append(Refused("no permission"))
    assert chat.answer(await chat.post("ana", TRACKED)) is None
    assert "ana's post" in chat.answer(await chat.post("ben", LINK))


async def test_an_answer_that_cannot_be_edited_is_left_and_can_be_later(chat):
    post = await chat.post("ana", TRACKED)
    chat.outlet.failures.append(Refused("archived"))
    await chat.edit(post, f"{OTHER}?fbclid=1")
    assert chat.answer(post) == f"{LINK} · new here"
    await chat.edit(post, "nothing")
    assert chat.answer(post) is None


async def test_a_flood_is_recorded_whole_drops_stale_answers_and_delays_no_other_chat(
    chat, monkeypatch
):
    chat.outlet.per_minute = 20
    flood = scheduler.JOBS_PER_CHANNEL + 50
    for number in range(flood):
        await chat.post("ana", f"{LINK}/{number}?utm_source=x", wait=False)
    await eventually(lambda: len(chat.outlet.messages) == 20)
    quiet = await chat.post("ben", TRACKED, ELSEWHERE, wait=False)
    await eventually(lambda: chat.answer(quiet))
    assert await chat.count("sighting") == flood + 1
    assert len(chat.outlet.messages) == 21

    monkeypatch.setattr(delivery, "STALE", 0)
    monkeypatch.setattr(lanes, "MINUTE", 0)
    await chat.service.scheduler.stop()  # ends the wait for the next minute
    chat.service.scheduler.look_for_more()
    await chat.settled()
    assert len(chat.outlet.messages) == 21
    assert len(chat.web.asked) == flood + 1


async def test_a_locked_database_delays_work_and_loses_none(chat, tmp_path):
    await chat.rows("PRAGMA busy_timeout = 10")
    with closing(sqlite3.connect(tmp_path / "dejalink.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        posting = asyncio.gather(chat.post("ana", LINK), chat.post("ben", LINK))
        await eventually(lambda: not chat.core.db.healthy)
    _, second = await posting
    assert "ana's post" in chat.answer(second)


async def test_a_full_database_delays_work_and_loses_none(chat):
    connection = await chat.core.db.read(lambda store: store.session.connection.connection)
    await chat.rows("PRAGMA max_page_count = 1")
    posting = asyncio.create_task(chat.post("ana", f"{TRACKED}&pad={'x' * 6000}"))
    await eventually(lambda: not chat.core.db.healthy)
    connection.execute("PRAGMA max_page_count = 100000")
    await posting
    assert await chat.count("sighting") == 1


async def test_an_unreachable_database_delays_work_and_loses_none(postgres):
    async with open_chat(postgres.new_database()) as chat:
        await chat.post("ana", LINK)
        postgres.stop()
        try:
            posting = asyncio.create_task(chat.post("ben", LINK))
            await eventually(lambda: not chat.core.db.healthy)
        finally:
            postgres.start()
        assert "ana's post" in chat.answer(await posting)


async def test_a_read_only_database_delays_work_and_loses_none(postgres):
    url = postgres.new_database()
    setting = f"ALTER DATABASE {url.rpartition('/')[2]} SET default_transaction_read_only"
    with psycopg.connect(url, autocommit=True) as operator:
        async with open_chat(url) as chat:
            operator.execute(f"{setting} = on")
            await chat.rows("SELECT set_config('default_transaction_read_only', 'on', false)")
            posting = asyncio.create_task(chat.post("ana", TRACKED))
            await eventually(lambda: not chat.core.db.healthy)
            operator.execute(f"{setting} = off")
            assert chat.answer(await posting)


async def test_a_new_answer_does_not_wait_behind_a_pile_of_edits(chat, monkeypatch):
    monkeypatch.setattr(scheduler, "JOBS_PER_CHANNEL", 8)
    monkeypatch.setattr(scheduler, "BACKLOG_PER_CHANNEL", 4)
    first, *_ = [await chat.post("ana", LINK) for _ in range(20)]
    edit, allowed, begun = chat.outlet.edit, asyncio.Semaphore(0), []

    async def slow_edit(*arguments):
        begun.append(arguments)
        await allowed.acquire()
        await edit(*arguments)

    chat.outlet.edit = slow_edit
    await chat.service.deleted(ROOM, [first.message_id])
    await eventually(lambda: begun)
    new = await chat.post("ben", f"{OTHER}?fbclid=x", wait=False)
    lane = chat.service.scheduler.delivery._lane(ROOM)
    await eventually(lambda: len(lane._turn._waiters or ()) == 1)
    allowed.release()
    await eventually(lambda: chat.answer(new))
    assert sum(message.edits for message in chat.outlet.messages.values()) == 1
    chat.outlet.edit = edit
    allowed.release()
