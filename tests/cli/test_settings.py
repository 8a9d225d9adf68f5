import codecs
import os

import pytest

from bot.environment import read_environment
from bot.errors import UserError
from bot.settings import Settings, load_settings, unknown_variables
from tests.test_architecture import ROOT

DOTENV = "DEJALINK_DEFAULT_MODE=always\n# Пометка\nTELEGRAM_BOT_TOKEN=1:abc\n"


@pytest.fixture
def dotenv(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", {})
    return tmp_path / ".env"


@pytest.mark.parametrize(
    "saved",
    [
        DOTENV.encode(),
        codecs.BOM_UTF8 + DOTENV.encode(),
        DOTENV.replace("\n", "\r\n").encode(),
        b'export DEJALINK_DEFAULT_MODE ="Always" # x\nDISCORD_BOT_TOKEN=\nTELEGRAM_BOT_TOKEN=1:abc',
    ],
    ids=["plain", "byte order mark", "CRLF", "as typed"],
)
def test_dotenv_as_people_save_it(dotenv, saved):
    dotenv.write_bytes(saved)
    settings = load_settings(read_environment())
    assert (settings.default_mode, settings.secrets) == ("always", ["1:abc"])


@pytest.mark.parametrize(
    ("saved", "cause"),
    [(DOTENV.encode("utf-16"), "UTF-8"), (b"A=1\n\nTELEGRAM_BOT_TOKEN 1:abc\n", "line 3")],
)
def test_an_unreadable_dotenv_names_the_cause(dotenv, saved, cause):
    dotenv.write_bytes(saved)
    with pytest.raises(UserError, match=cause):
        read_environment()


def test_the_environment_wins_over_dotenv(dotenv, monkeypatch):
    dotenv.write_text(DOTENV)
    monkeypatch.setenv("DEJALINK_DEFAULT_MODE", "repeats")
    assert load_settings(read_environment()).default_mode == "repeats"


def test_the_example_file_lists_every_variable_and_sets_none(dotenv):
    example = (ROOT / ".env.example").read_text()
    dotenv.write_text(example)
    assert read_environment().keys() <= os.environ.keys()
    assert all(f"{field.alias}=" in example for field in Settings.model_fields.values())


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DEJALINK_DEFAULT_MODE", "sometimes"),
        ("DEJALINK_DATABASE_URL", "mysql://user:secret@host/name"),
        ("DEJALINK_DATABASE_URL", "sqlite:///."),
        ("DEJALINK_DATABASE_URL", "sqlite://my.db"),
        ("DEJALINK_FETCH_ALLOW", "intranet"),
        ("DEJALINK_FETCH_PROXY", "user:secret@proxy"),
        ("DEJALINK_RETENTION_DAYS", "-1"),
        ("DEJALINK_RULES", "missing.toml"),
        ("DEJALINK_DISCORD_SHARDS", "0-3"),
        ("TELEGRAM_BOT_TOKEN", "Bot secret"),
    ],
)
async def test_a_wrong_setting_gets_one_line_that_names_it(dejalink, name, value):
    done = await dejalink.cli("chat", **{name: value})
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and name in line and "secret" not in line


async def test_a_login_in_the_homeservers_address_is_refused(dejalink):
    account = {"MATRIX_USER": "@dejalink:localhost", "MATRIX_PASSWORD": "secret"}
    done = await dejalink.cli(
        "chat", MATRIX_HOMESERVER="http://dejalink:secret@localhost", **account
    )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and "MATRIX_HOMESERVER" in line and "secret" not in line


async def test_run_without_a_token_says_how_to_get_one(dejalink):
    done = await dejalink.cli("run")
    assert done.returncode == 2 and "@BotFather" in done.stderr


def test_a_misspelt_variable_gets_a_suggestion():
    (advice,) = unknown_variables({"DEJALINK_DEFAULT_MOD": "always", "DEJALINK_RULES": "a.toml"})
    assert "DEJALINK_DEFAULT_MODE?" in advice
