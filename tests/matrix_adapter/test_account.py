"""Signing in, and what the operator is told when that goes wrong."""

import shutil
import sys

import pytest

from bot.app import platforms
from bot.model import UserError
from bot.settings import load_settings
from tests.matrix_adapter.conftest import TRACKED
from tests.support.matrix_element import Element
from tests.support.platform import eventually
from tests.support.postgres import free_port
from tests.support.synapse import PASSWORD

ACCOUNT = {"MATRIX_HOMESERVER": "https://home.example", "MATRIX_USER": "@bot:home.example"}


async def doctor(bot, **env):
    (platform,) = platforms(bot.settings(**env))
    return await platform.diagnose()


async def refusal(bot, caplog, **env):
    """The one line with which the bot stops. The doctor says the same."""
    caplog.clear()
    assert await bot.launch(**env) is False
    (line,) = (record.message for record in caplog.records if record.levelname == "ERROR")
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


async def test_without_the_extra_one_line_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "vodozemac", None)
    (platform,) = platforms(load_settings(ACCOUNT | {"MATRIX_PASSWORD": "x"}))
    (finding,) = await platform.diagnose()
    assert not finding.ok and "[matrix]" in finding.detail
    with pytest.raises(UserError, match=r"\[matrix\]"):
        await platform.serve(None)


async def test_wrong_credentials_and_addresses(matrix, bot, caplog):
    for env, named in (
        ({"MATRIX_ACCESS_TOKEN": "syt_wrong"}, "MATRIX_ACCESS_TOKEN"),
        (bot.by_password | {"MATRIX_PASSWORD": "wrong"}, "MATRIX_PASSWORD"),
        ({"MATRIX_USER": "@other:localhost"}, matrix.user),
        ({"MATRIX_HOMESERVER": f"{matrix.server.url}/element"}, "MATRIX_HOMESERVER"),
    ):
        assert named in await refusal(bot, caplog, **env)
    (finding,) = await doctor(bot, MATRIX_HOMESERVER=f"http://127.0.0.1:{free_port()}")
    assert not finding.ok and "Could not reach" in finding.detail


async def test_the_doctor_and_the_bot_share_one_sign_in(matrix, bot):
    assert all(finding.ok for finding in await doctor(bot, **bot.by_password))
    await bot.start(**bot.by_password)
    assert "is cross-signed" in (await doctor(bot, **bot.by_password))[-1].detail
    assert matrix.relay.requests.count(("POST", "login")) == 1


async def test_a_session_that_is_ended_is_replaced_while_the_bot_runs(matrix, bot):
    room = matrix.room()
    await bot.start(**bot.by_password)
    matrix.server.call(matrix.token, "POST", "logout", "all")
    await matrix.answer(room, await matrix.post(room, "ana", TRACKED))
    await matrix.answer(room, await matrix.post(room, "ben", TRACKED))
    assert matrix.relay.requests.count(("POST", "login")) == 2


async def test_lost_or_damaged_keys_get_a_way_out(matrix, bot, room, caplog):
    await bot.stop()
    (bot.keys / "keys.db").write_bytes(b"not a database" * 100)
    assert await bot.launch() is False and "delete it to start as a new device" in caplog.text
    shutil.rmtree(bot.keys)
    for _ in range(2):
        assert "new token" in await refusal(bot, caplog)

    token = matrix.server.log_in(matrix.user)["access_token"]
    await bot.start(MATRIX_ACCESS_TOKEN=token)
    assert "takes MATRIX_PASSWORD" in caplog.text
    await matrix.answer(room, await matrix.post(room, "ana", TRACKED))
    await bot.restart(MATRIX_ACCESS_TOKEN=token, MATRIX_PASSWORD=PASSWORD)
    assert all(finding.ok for finding in await doctor(bot, MATRIX_ACCESS_TOKEN=token))


async def test_one_time_keys_are_restocked_even_after_an_older_backup_is_restored(
    matrix, bot, room
):
    def stock():
        counts = matrix.server.call(matrix.token, "POST", "keys", "upload")["one_time_key_counts"]
        return counts["signed_curve25519"]

    def use_one():
        body = {"one_time_keys": {matrix.user: {matrix.device: "signed_curve25519"}}}
        matrix.server.call(matrix.token, "POST", "keys", "claim", body=body)

    await bot.stop()
    backup = (bot.keys / "keys.db").read_bytes()
    for uses in (1, 15):
        (bot.keys / "keys.db").write_bytes(backup)
        for _ in range(uses):
            use_one()
        await bot.start()
        await eventually(lambda: stock() == 50)
        await bot.stop()


async def test_a_second_process_is_kept_from_the_keys(bot, room, caplog):
    first = bot.task
    assert await bot.launch() is False and "Another dejalink" in caplog.text
    bot.task = first


async def test_an_identity_in_use_is_replaced_only_once_its_client_signs_out(matrix, bot, caplog):
    async with Element(matrix.server) as person:
        env = bot.by_password | {"MATRIX_USER": person.user}
    await bot.start(**env)
    await eventually(lambda: "Sign that session out" in caplog.text)
    assert not (await doctor(bot, **env))[-1].ok
    matrix.server.call(person.token, "POST", "logout")
    await bot.restart(**env)
    assert (await doctor(bot, **env))[-1].ok
