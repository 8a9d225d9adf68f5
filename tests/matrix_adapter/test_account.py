"""Signing in, and what the operator is told when that goes wrong."""

import asyncio
import shutil
import sys
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from bot.app import platforms
from bot.errors import UserError
from bot.settings import load_settings
from tests.matrix_adapter.conftest import BY_PASSWORD, TRACKED
from tests.support.platform import eventually
from tests.support.postgres import free_port
from tests.support.synapse import PASSWORD

ACCOUNT = {"MATRIX_HOMESERVER": "https://home.example", "MATRIX_USER": "@bot:home.example"}


@asynccontextmanager
async def adapter(bot, **env):
    (platform,) = platforms(bot.settings(**env))
    try:
        yield platform
    finally:
        await platform.close()


async def doctor(bot, **env):
    async with adapter(bot, **env) as platform:
        return await platform.doctor()


async def stops_with(bot, **env):
    """The one line with which the bot stops, before it has any use for an inbox."""
    async with adapter(bot, **env) as platform:
        with pytest.raises(UserError) as raised:
            await platform.run(None)
    return str(raised.value)


async def refusal(bot, **env):
    """The doctor says the same."""
    line = await stops_with(bot, **env)
    assert [finding.detail for finding in await doctor(bot, **env) if not finding.ok] == [line]
    return line


@pytest.mark.parametrize(
    ("env", "named"),
    [
        (ACCOUNT, "MATRIX_PASSWORD"),
        ({"MATRIX_PASSWORD": "x"}, "MATRIX_HOMESERVER"),
        (ACCOUNT | {"MATRIX_PASSWORD": "x", "MATRIX_USER": "bot"}, "MATRIX_USER"),
        (ACCOUNT | {"MATRIX_PASSWORD": "x", "DEJALINK_MATRIX_INVITERS": "@ana"}, "INVITERS"),
    ],
)
def test_incomplete_settings_name_the_variable(env, named):
    with pytest.raises(UserError, match=named):
        load_settings(env)


def test_the_password_and_the_token_are_secrets():
    settings = load_settings(ACCOUNT | {"MATRIX_PASSWORD": "p w", "MATRIX_ACCESS_TOKEN": "syt_x"})
    assert {"p w", "syt_x"} <= set(settings.secrets) and "syt_x" not in repr(settings)


async def test_without_the_extra_one_line_says_what_to_install(monkeypatch, dejalink):
    monkeypatch.setitem(sys.modules, "vodozemac", None)
    done = await dejalink.cli("run", **ACCOUNT, MATRIX_PASSWORD=PASSWORD)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and "install 'matrix-nio[e2e]" in line


async def test_wrong_credentials_and_addresses(matrix, bot):
    for env, named in (
        ({"MATRIX_ACCESS_TOKEN": "syt_wrong"}, "MATRIX_ACCESS_TOKEN"),
        (BY_PASSWORD | {"MATRIX_PASSWORD": "wrong"}, "MATRIX_PASSWORD"),
        ({"MATRIX_USER": "@other:localhost"}, matrix.user),
        ({"MATRIX_HOMESERVER": f"{matrix.server.url}/element"}, "MATRIX_HOMESERVER"),
    ):
        assert named in await refusal(bot, **env)
    (finding,) = await doctor(bot, MATRIX_HOMESERVER=f"http://127.0.0.1:{free_port()}")
    assert not finding.ok and "Could not reach" in finding.detail


async def test_a_server_with_only_oauth_is_not_called_a_wrong_address(matrix, bot):
    async def as_synapse_with_an_authentication_service(request, pass_on):
        if request.path == "/_matrix/client/v1/auth_metadata":
            return web.json_response({"issuer": "https://account.example/"})
        return web.json_response({"errcode": "M_UNRECOGNIZED"}, status=404)

    matrix.relay.intercept = as_synapse_with_an_authentication_service
    line = await refusal(bot, **BY_PASSWORD)
    assert "OAuth" in line and "MATRIX_ACCESS_TOKEN" in line


async def test_calls_go_through_the_https_proxy(bot, monkeypatch):
    asked, server = [], f"127.0.0.1:{free_port()}"

    async def refuse(reader, writer):
        asked.append(await reader.readline())
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1", 0) as proxy:
        for name in ("https_proxy", "no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        await doctor(bot, MATRIX_HOMESERVER=f"https://{server}")
    assert asked[0].startswith(f"CONNECT {server} ".encode())


async def test_the_doctor_and_the_bot_share_one_sign_in(matrix, bot):
    assert all(finding.ok for finding in await doctor(bot, **BY_PASSWORD))
    await bot.start(**BY_PASSWORD)
    assert "is cross-signed" in (await doctor(bot, **BY_PASSWORD))[-1].detail
    assert matrix.relay.requests.count(("POST", "login")) == 1


async def test_a_session_that_is_ended_is_replaced_while_the_bot_runs(matrix, bot):
    room = matrix.room()
    await bot.start(**BY_PASSWORD)
    matrix.server.call(matrix.token, "POST", "logout", "all")
    await matrix.answer(room, await matrix.post(room, "ana", TRACKED))
    await matrix.answer(room, await matrix.post(room, "ben", TRACKED))
    assert matrix.relay.requests.count(("POST", "login")) == 2


async def test_lost_or_damaged_keys_get_a_way_out(matrix, bot, room):
    await bot.stop()
    (bot.keys / "keys.db").write_bytes(b"not a database" * 100)
    assert "delete it to start as a new device" in await stops_with(bot)
    shutil.rmtree(bot.keys)
    for _ in range(2):
        assert "new token" in await refusal(bot)

    token = matrix.server.log_in(matrix.user)["access_token"]
    await bot.start(MATRIX_ACCESS_TOKEN=token)
    assert "takes MATRIX_PASSWORD" in bot.log
    await matrix.answer(room, await matrix.post(room, "ana", TRACKED))
    await bot.restart(MATRIX_ACCESS_TOKEN=token, MATRIX_PASSWORD=PASSWORD)
    assert all(finding.ok for finding in await doctor(bot, MATRIX_ACCESS_TOKEN=token))


async def test_one_time_keys_are_restocked_even_after_an_older_backup_is_restored(matrix, bot):
    def stock():
        counts = matrix.server.call(matrix.token, "POST", "keys", "upload")["one_time_key_counts"]
        return counts["signed_curve25519"]

    def use_one():
        body = {"one_time_keys": {matrix.user: {matrix.device: "signed_curve25519"}}}
        matrix.server.call(matrix.token, "POST", "keys", "claim", body=body)

    await bot.start()
    await bot.stop()
    backup = (bot.keys / "keys.db").read_bytes()
    for uses in (1, 15):
        (bot.keys / "keys.db").write_bytes(backup)
        for _ in range(uses):
            use_one()
        await bot.start()
        await eventually(lambda: stock() == 50)
        await bot.stop()


async def test_a_second_process_is_kept_from_the_keys(bot):
    await bot.start()
    assert "Another dejalink" in await stops_with(bot)


async def test_an_identity_in_use_is_replaced_only_once_its_client_signs_out(matrix, bot):
    await bot.start()  # the first device makes the identity, and then stands for a person's client
    await bot.stop()
    shutil.rmtree(bot.keys)
    matrix.server.call(
        matrix.token, "PUT", "devices", matrix.device, body={"display_name": "Phone"}
    )
    await bot.start(**BY_PASSWORD)
    assert "(Phone). Sign that session out" in bot.log
    assert not (await doctor(bot, **BY_PASSWORD))[-1].ok
    matrix.server.call(matrix.token, "POST", "logout")
    await bot.restart(**BY_PASSWORD)
    assert (await doctor(bot, **BY_PASSWORD))[-1].ok
