"""How updates arrive, by polling and by webhook, and what happens when that goes wrong."""

import asyncio
import io
import signal
import socket
import sqlite3
from contextlib import closing, contextmanager

import aiohttp
import pytest

from adapters.telegram import membership, updates
from tests.support.platform import eventually
from tests.support.postgres import free_port
from tests.support.telegram import SECRET, SECRET_HEADER, WEBHOOK_URL
from tests.support.telegram_api import TOKEN, ApiError
from tests.telegram_adapter.conftest import TelegramBot, platform_for

pytestmark = pytest.mark.slow  # restarts, outages and bursts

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


@pytest.fixture
async def watched(installed):
    """Waits until /health says whether Telegram is heard."""
    installed.env["DEJALINK_HEALTH_LISTEN"] = str(port := free_port())

    async def until_healthy(wanted):
        while True:
            async with aiohttp.request("GET", f"http://127.0.0.1:{port}/health") as response:
                if (await response.json())["telegram"] is wanted:
                    return
            await asyncio.sleep(0.01)

    return until_healthy


@pytest.fixture
def long_forget(telegram, monkeypatch):
    """Gives a /forget that goes on until its event is set."""
    monkeypatch.setattr(membership, "LOOKUP_SECONDS", 600)

    async def begin(room, text):
        telegram.held["getChatMember", room.chat_id] = release = asyncio.Event()
        return await telegram.post(room, "ana", text), release

    return begin


@pytest.mark.process
@pytest.mark.parametrize("by_webhook", [False, True], ids=["polling", "webhook"])
async def test_an_update_is_confirmed_only_once_it_is_stored(dejalink, telegram, by_webhook):
    dejalink.env |= telegram.webhook_env() if by_webhook else telegram.env
    await dejalink.start()
    await still_answers(telegram)
    room = telegram.room()
    with locked(dejalink.database):
        post = await telegram.post(room, "ana", TRACKED)
        with pytest.raises(AssertionError):
            await telegram.confirmed(timeout=0.3)
        await dejalink.stop(signal.SIGKILL)
    await dejalink.start()
    await telegram.answer(room, post)
    await telegram.confirmed()
    assert dejalink.count("sighting") == 2


@pytest.mark.parametrize("text", ["/settings mode always", "/help"])
async def test_a_command_that_comes_again_after_a_restart_runs_once(either, telegram, text):
    room = telegram.room()
    first = await telegram.command(room, "admin", text)
    update = telegram.last_update
    await either.settled()
    await either.restart()
    telegram.push(update)
    later = await telegram.command(room, "admin", text)
    await either.settled()
    assert telegram.sent == [first, later]


async def test_update_ids_may_start_again(installed, telegram):
    async def a_poll_ends_empty():
        polls = len(telegram.calls["getUpdates"])
        await eventually(lambda: len(telegram.calls["getUpdates"]) > polls + 2)

    telegram.long_polling = False
    await installed.start()
    room = telegram.room()
    for pause in (a_poll_ends_empty, installed.restart, installed.settled):
        telegram.restart_update_ids()
        await telegram.command(room, "ana", "/help")
        assert telegram.last_update["update_id"] == 1
        await pause()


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


async def test_a_simpler_server_works_and_is_not_hammered(installed, telegram, monkeypatch):
    telegram.long_polling = False
    for method in ("setMyCommands", "getChatMember", "getChatAdministrators", "deleteMessage"):
        telegram.broken[method] = ApiError(404, "Not Found")
    await installed.start()
    await still_answers(telegram)
    assert "/stories" in (await telegram.command(telegram.room(), "ana", "/help")).text
    monkeypatch.setattr(updates, "REST_SECONDS", 600)
    polls = len(telegram.calls["getUpdates"])
    await asyncio.sleep(0.05)
    assert len(telegram.calls["getUpdates"]) <= polls + 2
    assert all("edited_message" in call["allowed_updates"] for call in telegram.calls["getUpdates"])


async def test_outages_and_rivals_are_waited_out_until_the_token_is_revoked(installed, telegram):
    telegram.broken["getMe"] = ApiError(502, "")
    await installed.launch()
    await eventually(lambda: telegram.calls["getMe"])
    telegram.broken.clear()
    await still_answers(telegram)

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
    await eventually(lambda: "Telegram rejected TELEGRAM_BOT_TOKEN" in installed.log)
    assert TOKEN not in installed.log


async def test_polling_deletes_only_a_webhook_that_this_database_set(installed, telegram):
    await installed.start(**telegram.webhook_env())
    await eventually(lambda: installed.count("cursor WHERE name = 'telegram webhook'"))
    await installed.stop()
    telegram.listeners.clear()
    await installed.start()
    await still_answers(telegram)
    await installed.stop()
    telegram.set_webhook(WEBHOOK_URL)  # by the bot in production
    await installed.launch()
    await eventually(installed._serving.done)
    assert await installed.stop() == 2 and "/deleteWebhook" in installed.log
    assert telegram.webhook["url"] == WEBHOOK_URL


async def test_a_webhook_is_set_once_its_name_resolves(installed, telegram):
    fault = "Bad Request: bad webhook: Failed to resolve host: Temporary failure in name resolution"
    telegram.broken["setWebhook"] = ApiError(400, fault)
    await installed.launch(**telegram.webhook_env())
    await eventually(lambda: "If that lasts, check" in installed.log, 5)
    telegram.broken.clear()
    await still_answers(telegram)


async def test_a_webhook_that_is_set_while_polling_is_left_alone(installed, watched, telegram):
    await installed.start()
    await still_answers(telegram)
    await installed.settled()
    telegram.set_webhook(WEBHOOK_URL)
    await eventually(lambda: "webhook is active" in installed.log)
    await watched(False)
    assert telegram.webhook["url"] == WEBHOOK_URL


async def test_a_webhook_that_is_taken_away_is_noticed(installed, watched, telegram, monkeypatch):
    monkeypatch.setattr(updates, "WATCH_SECONDS", 0.02)
    await installed.start(**telegram.webhook_env())
    await watched(True)
    telegram.set_webhook("https://another.example/")
    await watched(False)
    telegram.webhook = {}
    await still_answers(telegram)
    await watched(True)


async def test_a_long_forget_and_chatter_stall_no_other_chat(bot, telegram, long_forget):
    room = telegram.room()
    command, release = await long_forget(room, "/forget me")
    for _ in range(100):  # all that a poll shows
        await telegram.post(room, "ben", "no link")
    await still_answers(telegram)
    await telegram.confirmed()
    assert not telegram.answers(room, command)
    release.set()
    await telegram.answer(room, command, "Forgotten")


async def test_a_burst_after_an_opt_out_never_reaches_the_disk(bot, telegram, long_forget):
    def on_disk():
        return b"".join(file.read_bytes() for file in bot.folder.glob("dejalink.db*"))

    room = telegram.room()
    command, release = await long_forget(room, "/forget me always")
    for number in range(30):
        await telegram.post(room, "ana", f"https://opted-out.example/{number}")
        await telegram.post(room, "ben", f"confidential https://kept.example/{number}")
    await telegram.confirmed()
    waiting = on_disk()
    release.set()
    await telegram.answer(room, command, "Forgotten")
    await bot.settled(30)
    for files in (waiting, on_disk()):
        assert b"kept.example/29" in files
        assert b"opted-out" not in files and b"confidential" not in files


async def test_what_was_confirmed_while_it_waited_outlives_a_stop(bot, telegram, long_forget):
    room = telegram.room()
    command, release = await long_forget(room, "/forget me")
    post = await telegram.post(room, "ben", TRACKED)
    await telegram.confirmed()
    await bot.stop()
    release.set()
    await bot.start()
    await telegram.answer(room, command, "Forgotten")
    await telegram.answer(room, post, URL)


async def test_bots_behind_one_webhook_answer_once(installed, telegram, postgres):
    installed.env["DEJALINK_DATABASE_URL"] = postgres.new_database()
    async with TelegramBot(installed.folder, telegram, **installed.env) as second:
        for each in (installed, second):
            await each.start(**telegram.webhook_env())
        telegram.twice = True
        room = telegram.room()
        posts = [await telegram.post(room, person, TRACKED) for person in ("ana", "ben", "cy")]
        reply = await telegram.command(room, "admin", "/settings mode always")
        for post in posts[1:]:
            assert telegram.jump(room, posts[0]) in (await telegram.answer(room, post)).links
        await telegram.confirmed()
        await still_answers(telegram)
    answered = sorted(sent.reply_to for sent in telegram.sent if sent.room == room)
    assert answered == [*posts, reply.reply_to]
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
        await eventually(lambda: "Change DEJALINK_TELEGRAM_WEBHOOK_LISTEN" in installed.log)
    await installed.stop()
    telegram.broken["setWebhook"] = ApiError(
        400, "Bad Request: bad webhook: IPv6-only addresses are not allowed"
    )
    await installed.launch(**env)
    await eventually(lambda: "Telegram refused the webhook" in installed.log)


async def test_doctor_says_how_to_fix_and_changes_nothing(telegram):
    async def problems(token=TOKEN, **env):
        async with platform_for(telegram, **env | {"TELEGRAM_BOT_TOKEN": token}) as platform:
            findings = await platform.doctor()
        assert TOKEN not in repr(findings)
        return " ".join(finding.detail for finding in findings if not finding.ok)

    assert await problems() == ""
    assert "@BotFather" in await problems("1:wrong")
    assert "characters that no token has" in await problems(f"{TOKEN}#")
    telegram.webhook = {"url": WEBHOOK_URL, "last_error_message": "Connection refused"}
    assert await problems(**telegram.webhook_env()) == ""
    telegram.webhook["pending_update_count"] = 3
    assert "Connection refused" in await problems(**telegram.webhook_env())
    telegram.privacy_mode = True
    telegram.broken["getWebhookInfo"] = ApiError(404, "Not Found")
    assert "turn privacy mode off" in await problems(DEJALINK_ALLOWED_CHATS="*")
    assert set(telegram.calls) == {"getMe", "getWebhookInfo"}
    await telegram.close()
    assert "DEJALINK_TELEGRAM_API_URL" in await problems()
