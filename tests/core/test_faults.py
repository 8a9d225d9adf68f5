"""Crashes, refusals, floods and a failing database."""

import asyncio
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace

import psycopg
import pytest

from bot.chat.answering import deliver, schedule
from bot.model import Deleted
from bot.ports import Refused, TryLater
from bot.runtime.limits import acting_for, current_chat
from tests.support.chat import (
    ELSEWHERE,
    ROOM,
    FakePlatform,
    FakeReader,
    open_chat,
    plain,
)
from tests.support.platform import eventually

LINK = "https://news.example/tides"
OTHER = "https://news.example/ferries"
TRACKED = f"{LINK}?utm_source=x"
MANY_ROOMS = [
    replace(ROOM, id=f"room {number}", chat=f"s{number}")
    for number in range(3 * deliver.STEPS_AT_ONCE)
]


async def test_unfinished_posts_are_finished_on_start(database_url):
    platform, web = FakePlatform(), FakeReader()
    web.hold(LINK)
    async with open_chat(database_url, platform=platform, reader=web) as chat:
        post = await chat.post("ana", TRACKED, wait=False)
    assert platform.messages == {}
    async with open_chat(database_url, platform=platform) as chat:
        await chat.settled()
        assert chat.answer(post) == f"{LINK} · trackers removed · new here"


async def test_a_backlog_leaves_few_answers_for_a_crash_to_repeat(chat, tmp_path, monkeypatch):
    monkeypatch.setattr(deliver, "SLOW_CALL", 60)
    send, unstored = chat.platform.answer, []

    async def watched_send(*arguments):
        answer_id = await send(*arguments)
        with closing(sqlite3.connect(tmp_path / "dejalink.db")) as disk:
            (stored,) = disk.execute("SELECT count(answer_id) FROM post").fetchone()
        unstored.append(len(chat.platform.messages) - stored)
        return answer_id

    chat.platform.answer = watched_send
    await asyncio.gather(*(chat.post("ana", TRACKED, room) for room in MANY_ROOMS))
    assert len(unstored) == len(MANY_ROOMS)
    assert max(unstored) <= deliver.STEPS_AT_ONCE


async def test_calls_that_hang_in_many_chats_hold_up_no_other(chat):
    send, hanging, recovered = chat.platform.answer, [], asyncio.Event()

    async def hanging_send(to, *arguments):
        if to.channel.id != ELSEWHERE.id:
            hanging.append(to)
            await recovered.wait()
        return await send(to, *arguments)

    chat.platform.answer = hanging_send
    for room in MANY_ROOMS:
        await chat.post("ana", TRACKED, room, wait=False)
    await eventually(lambda: len(hanging) == len(MANY_ROOMS))
    quiet = await chat.post("ben", TRACKED, ELSEWHERE, wait=False)
    await eventually(lambda: chat.answer(quiet))
    recovered.set()
    await chat.settled()
    assert len(chat.platform.messages) == len(MANY_ROOMS) + 1


async def test_rate_limits_and_server_errors_are_retried(chat):
    chat.platform.failures += [TryLater(seconds=0.01), TryLater()]
    assert chat.answer(await chat.post("ana", TRACKED)) == f"{LINK} · trackers removed · new here"


async def test_a_refusal_is_not_retried_and_loses_no_sighting(chat):
    chat.platform.failures.append(Refused("no permission"))
    assert chat.answer(await chat.post("ana", TRACKED)) is None
    assert "ana's post" in chat.answer(await chat.post("ben", LINK))


async def test_an_answer_that_cannot_be_edited_is_left_and_can_be_later(chat):
    post = await chat.post("ana", TRACKED)
    chat.platform.failures.append(Refused("archived"))
    await chat.edit(post, f"{OTHER}?fbclid=1")
    assert chat.answer(post) == f"{LINK} · trackers removed · new here"
    await chat.edit(post, "nothing")
    assert chat.answer(post) is None


@pytest.mark.slow
async def test_a_flood_is_recorded_whole_drops_stale_answers_and_delays_no_other_chat(chat):
    chat.platform.per_minute = 20
    flood = schedule.JOBS_FOR_A_CHAT + 20
    for number in range(flood):
        await chat.post("ana", f"{LINK}/{number}?utm_source=x", wait=False)
    await eventually(lambda: len(chat.platform.messages) == 20 and chat.clock.is_waited_on(30))
    quiet = await chat.post("ben", TRACKED, ELSEWHERE, wait=False)
    await eventually(lambda: chat.answer(quiet))
    assert await chat.count("sighting") == flood + 1

    chat.clock.advance(deliver.STALE / 1000 + 1)
    await chat.settled()
    assert len(chat.platform.messages) == 21
    assert len(chat.web.asked) == flood + 1


async def test_a_rate_limit_is_waited_out_for_as_long_as_the_platform_asks(chat):
    chat.platform.failures.append(TryLater(seconds=90))
    post = await chat.post("ana", TRACKED, wait=False)
    await eventually(lambda: chat.clock.is_waited_on(80) or chat.answer(post))
    assert chat.answer(post) is None
    chat.clock.advance(90)
    await eventually(lambda: chat.answer(post))


async def test_a_post_that_changed_while_its_answer_waited_is_judged_again(chat):
    chat.platform.failures.append(TryLater(seconds=90))
    post = await chat.post("ana", TRACKED, wait=False)
    await eventually(lambda: chat.clock.is_waited_on(80))
    await chat.accept(Deleted(ROOM, (post.message_id,)))
    chat.clock.advance(90)
    await chat.settled()
    assert chat.platform.nonces == []


async def test_our_own_deletion_of_an_answer_does_not_pass_for_a_persons(chat):
    delete = chat.platform.delete

    async def delete_and_report(channel, answer_id):
        await delete(channel, answer_id)
        await chat.accept(Deleted(channel, (answer_id,)))

    chat.platform.delete = delete_and_report
    post = await chat.post("ana", TRACKED)
    await chat.edit(post, "never mind")
    await chat.edit(post, TRACKED)
    assert chat.answer(post)


async def test_an_answer_that_cannot_be_deleted_is_emptied(chat):
    post = await chat.post("ana", TRACKED)
    chat.platform.failures.append(Refused("too old"))
    await chat.edit(post, "never mind")
    assert chat.answer(post) == "Answer removed."


async def test_a_chat_that_has_gone_quiet_takes_no_memory(chat):
    def paced():
        registry = chat.core.metrics.registry
        return registry.get_sample_value("dejalink_chats_paced", {"platform": "test"})

    chat.platform.per_minute = 20
    await chat.post("ana", TRACKED)
    assert paced() == 1
    chat.clock.advance(120)
    await chat.settled()
    assert paced() == 0


async def test_a_fault_in_a_periodic_job_is_logged_and_the_job_goes_on(chat, caplog):
    first, second = await chat.post("ana", LINK), await chat.post("ben", LINK)
    info = chat.platform.info

    def fails_once(channel):
        if current_chat():
            return info(channel)
        chat.platform.info = info
        raise ZeroDivisionError

    chat.platform.info = fails_once
    await chat.accept(Deleted(ROOM, (first.message_id,)))
    await eventually(lambda: "Could not look for pending posts" in caplog.text)
    await eventually(lambda: chat.clock.advance(1) or chat.answer(second) is None)


async def test_a_fast_clock_is_named_in_the_log(chat, caplog):
    post = chat.compose("ana", TRACKED)
    chat.clock.advance(11 * 60)
    await chat.deliver(post)
    await chat.deliver(replace(post, message_id="99"))
    assert caplog.text.count("clock is fast") == 1
    assert "11 minutes" in caplog.text


async def test_the_database_serves_a_quiet_chat_before_the_rest_of_a_flood(chat):
    served, held = [], threading.Event()

    async def ask(name):
        with acting_for(name):
            await chat.core.db.read(lambda _: held.wait() and served.append(name))

    asking = asyncio.gather(*map(ask, ["flood"] * 20 + ["quiet"]))
    await asyncio.sleep(0)
    held.set()
    await asking
    assert served.index("quiet") <= 2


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


async def test_a_new_answer_does_not_wait_behind_a_pile_of_edits(chat):
    first, *_ = [await chat.post("ana", LINK) for _ in range(20)]
    edit = chat.platform.edit

    async def limited_edit(*arguments):
        chat.platform.edit = edit
        raise TryLater(seconds=90)

    chat.platform.edit = limited_edit
    await chat.accept(Deleted(ROOM, (first.message_id,)))
    await eventually(lambda: chat.clock.is_waited_on(80))
    judged, fits = asyncio.Event(), chat.platform.fits
    chat.platform.fits = lambda to, text: (OTHER in plain(text) and judged.set()) or fits(to, text)
    send, edits_before = chat.platform.answer, []

    async def watched_send(*arguments):
        edits_before.append(sum(message.edits for message in chat.platform.messages.values()))
        return await send(*arguments)

    chat.platform.answer = watched_send
    await chat.post("ben", f"{OTHER}?fbclid=x", wait=False)
    await judged.wait()
    chat.clock.advance(90)
    await chat.settled()
    assert edits_before in ([0], [1])
    assert sum(message.edits for message in chat.platform.messages.values()) == 18
