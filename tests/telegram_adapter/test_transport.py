"""The way to the Bot API: proxies, certificates and timeouts."""

import asyncio
import os
import ssl
from contextlib import asynccontextmanager

import pytest
import trustme
from aiohttp import web
from telegram.error import NetworkError, TimedOut

from adapters.telegram.api import Api
from bot.errors import UserError
from bot.settings import load_settings
from tests.support.telegram_api import BOT, TOKEN


@pytest.fixture(autouse=True)
def no_inherited_settings(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


@pytest.fixture
async def server():
    """Starts servers that answer every request with what they were asked."""
    runners = []

    async def answer(request):
        asked = [request.raw_path, request.headers.get("Proxy-Authorization")]
        return web.json_response({"ok": True, "result": asked})

    async def start(context=None):
        runners.append(runner := web.ServerRunner(web.Server(answer)))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
        return f"127.0.0.1:{runner.addresses[0][1]}"

    yield start
    for runner in runners:
        await runner.cleanup()


@asynccontextmanager
async def open_api(root):
    api = Api(load_settings({"TELEGRAM_BOT_TOKEN": TOKEN, "DEJALINK_TELEGRAM_API_URL": root}))
    try:
        yield api
    finally:
        await api.close()


async def get_me(root):
    async with open_api(root) as api:
        return await api.json("getMe")


@pytest.mark.parametrize(("name", "scheme"), [("HTTP_PROXY", "http://"), ("all_proxy", "")])
async def test_the_proxy_variables_are_honoured(telegram, server, monkeypatch, name, scheme):
    monkeypatch.setenv(name, f"{scheme}ana:secret@{await server()}")
    through_proxy = [f"{telegram.url}/bot{TOKEN}/getMe", "Basic YW5hOnNlY3JldA=="]
    assert await get_me(telegram.url) == through_proxy
    monkeypatch.setenv("NO_PROXY", "other.example, 127.0.0.1")
    assert (await get_me(telegram.url))["id"] == BOT["id"]


async def test_a_socks_proxy_is_named_and_not_gone_around(telegram, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{telegram.port}")
    with pytest.raises(UserError, match="ALL_PROXY"):
        await get_me(telegram.url)


async def test_a_certificate_must_be_trusted(server, monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    root = f"https://{await server(context)}"
    with pytest.raises(NetworkError, match=r"^ClientConnectorCertificateError$"):
        await get_me(root)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    assert await get_me(root) == [f"/bot{TOKEN}/getMe", None]


async def test_a_typed_call_has_the_default_timeout(telegram, monkeypatch):
    chat_id = telegram.room().chat_id
    async with open_api(telegram.url) as api:
        assert (await api.bot.send_message(chat_id, "hello")).text == "hello"
        monkeypatch.setattr("adapters.telegram.api.READ_SECONDS", 0.01)
        telegram.held["sendMessage", chat_id] = asyncio.Event()
        with pytest.raises(TimedOut):
            await api.bot.send_message(chat_id, "hello")


async def test_no_call_warns_the_operator(telegram, recwarn):
    await get_me(telegram.url)
    assert not [each for each in recwarn if "do_api_request" in str(each.message)]
