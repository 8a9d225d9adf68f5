"""How updates arrive, by polling and by webhook, and what happens when that goes wrong."""

import asyncio
import io
import signal
import socket
import sqlite3
import time
from contextlib import closing, contextmanager

import aiohttp
import pytest
from adapters.telegram.app import Config, diagnose

from adapters.telegram import backlog, webhook
from bot.chat import service
from bot.model import UserError
from tests.support.platform import eventually
from tests.support.telegram import SECRET, SECRET_HEADER, WEBHOOK_URL
from tests.support.telegram_api import TOKEN, ApiError
from tests.telegram_adapter.conftest import Embedded

URL = "https://news.example/a?id=7"
TRACKED = f"{URL}&utm_source=x"


async def still_answers(telegram):
    room = telegram.room()
    await telegram.answer(room, await telegram.post(room, "ana", TRACKED), URL)


@contextmanager
def locked(database):
    with closing(sqlite3.connect(database, isolation_level=None, timeout=30)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


@pytest.fixture(params=["polling", "webhook"])
async def either(request, installed, telegram):
    installed.env |= telegram.webhook_env() if request.param == "webhook" else {}
    await installed.start()
    return installed


@pytest.mark.parametrize("by_webhook", [False, True], ids=["polling", "webhook"])
async def test_an_update_is_confirmed_only_once_it_is_stored(process, telegram, web, by_webhook):
    process.env |= web.env
    process.env |= telegram.webhook_env() if by_webhook else {}
    await process.start()
    await still_answers(telegram)
    room = telegram.room()
    with locked(process.database):
        post = await telegram.post(room, "ana", TRACKED)
        # A later update that needs no database shows that the bot has taken this one.
        await telegram.inline("ben", "")
        with pytest.raises(AssertionError):
            await telegram.confirmed(timeout=0.1)
        await process.stop(signal.SIGKILL)
    await process.start()
    await telegram.answer(room, post)
    await telegram.confirmed()
    assert process.count("sighting") == 2
    assert await process.stop() == 0


async def test_an_update_that_a_busy_chat_puts_off_comes_again(either, telegram, monkeypatch):
    monkeypatch.setattr(service, "MAX_WAITING", 1)
    telegram.in_order = False
    room = telegram.room()
    telegram.held["getChatMember", room.chat_id] = release = asyncio.Event()
    await telegram.post(room, "ana", "/forget me")
    await eventually(lambda: telegram.calls["getChatMember"])
    post = await telegram.post(room, "ben", TRACKED)
    await eventually(lambda: "too busy" in either.log)
    release.set()
    await telegram.answer(room, post, URL)


async def test_a_malformed_update_blocks_nothing_and_is_not_quoted(either, telegram):
    chat = telegram.chats[telegram.room().chat_id].info
    good = {"message_id": 9, "date": 1, "chat": chat, "text": "confidential"}
    for update in [
        {"message": {"text": "confidential"}},
        {"message": "confidential"},
        {"message": good | {"date": "confidential"}},
        {"message": good | {"chat": chat | {"id": "confidential"}}},
        {"message": good | {"entities": [{"type": "url", "offset": 900, "length": -3}]}},
        {"edited_message": None},
        {"callback_query": {"id": "1"}},
        {"inline_query": {"query": 5}},
        {"my_chat_member": {"chat": chat}},
        {"kind_of_the_future": good},
    ]:
        telegram.push(update)
    await still_answers(telegram)
    await telegram.confirmed()
    assert "Skipped a Telegram update" in either.log
    assert "confidential" not in either.log


async def test_a_simpler_server_works_and_is_not_hammered(installed, telegram):
    telegram.long_polling = False
    for method in ("setMyCommands", "getChatMember", "getChatAdministrators", "deleteMessage"):
        telegram.broken[method] = ApiError(404, "Not Found")
    await installed.start()
    await still_answers(telegram)
    assert "/stories" in (await telegram.command(telegram.room(), "ana", "/help")).text
    before, began = len(telegram.calls["getUpdates"]), time.monotonic()
    await eventually(lambda: len(telegram.calls["getUpdates"]) > before + 6)
    assert time.monotonic() - began > 0.3
    assert all("edited_message" in call["allowed_updates"] for call in telegram.calls["getUpdates"])


async def test_outages_and_rivals_are_waited_out_until_the_token_is_revoked(installed, telegram):
    telegram.broken["getMe"] = ApiError(502, "")
    telegram.webhook = {"url": WEBHOOK_URL}
    await installed.launch()
    await eventually(lambda: telegram.calls["getMe"])
    telegram.broken.clear()
    await still_answers(telegram)
    assert telegram.webhook == {}

    telegram.broken["getUpdates"] = ApiError(409, "Conflict: terminated by other getUpdates")
    telegram.push({})
    await eventually(lambda: "Another program" in installed.log)
    await telegram.close()
    await eventually(lambda: "ClientConnectorError" in installed.log)
    telegram.broken.clear()
    await telegram.open(telegram.port)
    await still_answers(telegram)

    telegram.token = "another"
    telegram.push({})
    with pytest.raises(UserError, match="TELEGRAM_BOT_TOKEN"):
        await asyncio.wait_for(installed.serving, 30)
    assert TOKEN not in installed.log


async def test_a_webhook_that_is_set_while_polling_is_left_alone(bot, telegram):
    await still_answers(telegram)
    await bot.settled()
    telegram.set_webhook(WEBHOOK_URL)
    await eventually(lambda: "webhook is active" in bot.log)
    assert (telegram.webhook["url"], bot.connected) == (WEBHOOK_URL, False)


async def test_a_webhook_that_is_taken_away_is_noticed(installed, telegram, monkeypatch):
    monkeypatch.setattr(webhook, "WATCH_SECONDS", 0.02)
    await installed.start(**telegram.webhook_env())
    await eventually(lambda: installed.connected)
    telegram.set_webhook("https://another.example/")
    await eventually(lambda: not installed.connected)
    telegram.webhook = {}
    await still_answers(telegram)
    await eventually(lambda: installed.connected)


async def test_polls_behind_an_unfinished_update_each_bring_all_the_rest(bot, telegram):
    asking, release = telegram.room(), asyncio.Event()
    telegram.held["getChatMember", asking.chat_id] = release
    await telegram.post(asking, "admin", "/settings mode off")
    await eventually(lambda: telegram.calls["getChatMember"])
    polls = len(telegram.calls["getUpdates"])
    for _ in range(2):
        await still_answers(telegram)
    assert telegram.updates[0]["message"]["text"] == "/settings mode off"
    assert len(telegram.calls["getUpdates"]) - polls < 10
    assert telegram.short_batches <= 1  # a stall of this machine can bring two polls together
    release.set()
    await telegram.confirmed()


async def test_a_flood_holds_up_no_other_chat_and_outlives_a_stop(bot, telegram):
    def stored():
        return bot.query("SELECT value FROM note WHERE name = 'telegram backlog'")[0][0]

    room = telegram.room()
    telegram.held["getChatMember", room.chat_id] = release = asyncio.Event()
    await telegram.post(room, "admin", "/settings ignore ignored.example")
    for number in range(120):  # more than a poll shows
        await telegram.post(room, "ana", f"confidential {URL}{number} https://ignored.example/a")
    last = await telegram.post(room, "ben", "/help confidential")
    await still_answers(telegram)
    await telegram.confirmed()
    assert bot.count("sighting") == 1
    assert f"{URL}119" in stored() and "confidential" not in stored()

    await bot.stop()
    release.set()
    await bot.start()
    await telegram.answer(room, last, "/stories")
    assert bot.count("sighting") == 121
    await eventually(lambda: stored() == "")


async def test_a_flood_past_the_backlogs_size_stays_unconfirmed(bot, telegram, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_CHARACTERS", 1000)
    room = telegram.room()
    telegram.held["getChatMember", room.chat_id] = release = asyncio.Event()
    await telegram.post(room, "ana", "/forget me")
    for number in range(20):
        await telegram.post(room, "ben", f"{URL}{number}")
    await still_answers(telegram)
    await eventually(lambda: len(telegram.updates) < 22)
    assert len(telegram.updates) > 10
    release.set()
    await telegram.confirmed()
    await eventually(lambda: bot.count("sighting") == 21)


async def test_bots_behind_one_webhook_answer_once(installed, process, telegram, caplog):
    second = Embedded(process, telegram, caplog)
    for each in (installed, second):
        await each.start(**telegram.webhook_env())
    telegram.twice = True
    room = telegram.room()
    posts = [await telegram.post(room, person, TRACKED) for person in ("ana", "ben", "cy")]
    for post in posts[1:]:
        assert telegram.jump(room, posts[0]) in (await telegram.answer(room, post)).links
    await installed.settled()
    for each in (installed, second):
        await each.stop()
    assert sorted(sent.reply_to for sent in telegram.sent) == posts
    assert installed.count("sighting") == 3
    assert telegram.webhook["url"] == WEBHOOK_URL


async def test_the_webhook_takes_only_updates_with_the_secret(installed, telegram):
    await installed.start(**telegram.webhook_env())
    async with aiohttp.ClientSession() as client:

        async def status(body, secret=SECRET):
            headers = {SECRET_HEADER: secret} if secret else {}
            url = telegram.listeners[0]
            async with client.post(url, data=io.BytesIO(body), headers=headers) as response:
                return response.status

        update = b'{"update_id": 999}'
        assert [await status(update, s) for s in (None, "wrong", "é", SECRET)] == [
            403,
            403,
            403,
            200,
        ]
        assert [await status(body) for body in (b"{", b"[]", b"\xff", b"[" * 99_999)] == [400] * 4
        assert await status(update + b" " * 2**20) == 413
    telegram.twice = True
    await telegram.command(telegram.room(), "ana", "/help")
    await still_answers(telegram)
    assert len(telegram.sent) == 2


async def test_a_webhook_that_cannot_work_gets_one_clear_line(installed, telegram):
    env = telegram.webhook_env()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = {"DEJALINK_TELEGRAM_WEBHOOK_LISTEN": f"127.0.0.1:{taken.getsockname()[1]}"}
        await installed.launch(**env | listen)
        with pytest.raises(UserError, match="DEJALINK_TELEGRAM_WEBHOOK_LISTEN"):
            await installed.serving
    await installed.stop()
    telegram.broken["setWebhook"] = ApiError(
        400, "Bad Request: bad webhook: failed to resolve host"
    )
    await installed.launch(**env)
    with pytest.raises(UserError, match="failed to resolve host"):
        await installed.serving


async def test_doctor_says_how_to_fix_and_changes_nothing(telegram):
    async def problems(token=TOKEN, **more):
        findings = await diagnose(Config(token, telegram.url, **more))
        assert TOKEN not in repr(findings)
        return " ".join(finding.detail for finding in findings if not finding.ok)

    assert await problems() == ""
    assert "@BotFather" in await problems("1:wrong")
    assert "characters that no token has" in await problems(f"{TOKEN}\n#")
    telegram.webhook = {"url": WEBHOOK_URL, "last_error_message": "Connection refused"}
    assert await problems(webhook_url=WEBHOOK_URL) == ""
    telegram.webhook["pending_update_count"] = 3
    assert "Connection refused" in await problems(webhook_url=WEBHOOK_URL)
    telegram.privacy_mode = True
    telegram.broken["getWebhookInfo"] = ApiError(404, "Not Found")
    assert "turn privacy mode off" in await problems()
    assert set(telegram.calls) == {"getMe", "getWebhookInfo"}
    await telegram.close()
    assert "DEJALINK_TELEGRAM_API_URL" in await problems()
