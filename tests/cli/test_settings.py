import codecs
import os
import shlex
import subprocess
import sys
from unittest.mock import patch

import pytest

from adapters.proxies import proxy_for
from bot.environment import (
    command_line,
    needs_extra,
    read_environment,
    read_sources,
    save_settings,
    user_file,
)
from bot.errors import UserError
from bot.settings import Settings, load_settings, unknown_variables
from tests.support.process import COMMAND
from tests.test_architecture import ROOT

DOTENV = "DEJALINK_DEFAULT_MODE=always\n# Пометка\nTELEGRAM_BOT_TOKEN=1:abc\n"


@pytest.fixture
def dotenv(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", {"XDG_CONFIG_HOME": str(tmp_path / "config")})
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
    [
        (DOTENV.encode("utf-16"), "UTF-8"),
        (b"A=1\n\nTELEGRAM_BOT_TOKEN 1:abc\n", "line 3"),
        (b"MATRIX_PASSWORD=ab #c", "line 1: .* quotes"),
        (b"MATRIX_PASSWORD=a\t# c", "line 1: .* quotes"),
        (b"DEJALINK_DATABASE_URL=sqlite:////bots/no #1.db", "line 1: .* quotes"),
    ],
)
def test_an_unreadable_dotenv_names_the_cause(dotenv, saved, cause):
    dotenv.write_bytes(saved)
    with pytest.raises(UserError, match=cause):
        read_environment()


def test_the_environment_wins_over_dotenv_and_that_over_the_users_file(dotenv, monkeypatch):
    save_settings({"A": "user", "B": "user", "C": "user"})
    dotenv.write_text("A=dotenv\nB=dotenv\nC=\n")
    monkeypatch.setenv("A", "environment")
    monkeypatch.setenv("B", " ")
    assert [read_sources()[name] for name in "ABC"] == [
        ("environment", "the environment"),
        ("dotenv", str(dotenv)),
        ("user", str(user_file())),
    ]


def test_a_token_pasted_above_the_examples_empty_line_counts(dotenv):
    dotenv.write_text("TELEGRAM_BOT_TOKEN=1:abc\n" + (ROOT / ".env.example").read_text())
    assert read_environment()["TELEGRAM_BOT_TOKEN"] == "1:abc"


@pytest.mark.parametrize(
    "value", ["ab #c", " a ", "it's \\", '"$HOME" ${A} \\n', "a\r\nB=1", "ключ"]
)
def test_a_saved_value_comes_back_exactly_and_other_lines_stay(dotenv, value):
    user_file().parent.mkdir(parents=True)
    user_file().write_text("# mine\n\nMATRIX_PASSWORD=old\nGONE=1\nMATRIX_PASSWORD=\nKEPT=1 # why")
    save_settings({"MATRIX_PASSWORD": value, "GONE": None})
    assert read_environment()["MATRIX_PASSWORD"] == value
    assert user_file().read_text().startswith("# mine\n\nKEPT=1 # why\nMATRIX_PASSWORD=")
    assert [path.stat().st_mode & 0o777 for path in (user_file(), user_file().parent)] == [
        0o600,
        0o700,
    ]


def test_an_interrupted_save_leaves_the_old_file_and_nothing_else(dotenv, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    save_settings({"A": "old"})
    monkeypatch.setattr("os.fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save_settings({"A": "new"})
    assert read_environment()["A"] == "old" and [*user_file().parent.iterdir()] == [user_file()]


def test_the_users_file_cannot_name_a_database_that_depends_on_the_folder(dotenv):
    save_settings({"DEJALINK_DATABASE_URL": "sqlite:///links.db"})
    with pytest.raises(UserError, match="full path"):
        read_environment()
    save_settings({"DEJALINK_DATABASE_URL": "sqlite:////srv/links.db"})
    assert read_environment()["DEJALINK_DATABASE_URL"]


def test_a_command_is_spelt_as_it_works_here(dotenv, monkeypatch):
    monkeypatch.setenv("PATH", str(dotenv.parent))
    (on_path := dotenv.with_name("dejalink")).touch(0o700)  # another installation's
    done = subprocess.run(shlex.split(command_line("--version")), capture_output=True, check=True)
    assert b"version" in done.stdout
    on_path.unlink()
    on_path.symlink_to(COMMAND)
    assert command_line("import", "my file") == "dejalink import 'my file'"


def test_a_missing_extra_gets_a_command_for_this_python_and_its_packages(dotenv):
    command = shlex.split(needs_extra("postgres").partition("Run: ")[2])
    assert sys.executable in command and command[-1].startswith("psycopg[binary]")
    assert not any("nio" in word or "pytest" in word for word in command[1:])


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
        ("DEJALINK_RETENTION_DAYS", "1.000"),
        ("DEJALINK_DISCORD_SHARD_COUNT", "1.000"),
        ("DEJALINK_ALLOWED_CHATS", "telegam:-1"),
        ("DEJALINK_ALLOWED_CHATS", "*,telegram:-1"),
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


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("DEJALINK_ALLOWED_CHAT", "DEJALINK_ALLOWED_CHATS"),
        ("DEJALNK_ALLOWED_CHATS", "DEJALINK_ALLOWED_CHATS"),
        ("dejalink_fetch_proxy", "DEJALINK_FETCH_PROXY"),
        ("DEJALINK_PROXY", "DEJALINK_FETCH_PROXY"),
        ("DEJALINK_RETENTION", "DEJALINK_RETENTION_DAYS"),
        ("DEJALINK_OWNER", "DEJALINK_OWNERS"),
        ("DEJALINK_TELEGRAM_BOT_TOKEN", "TELEGRAM_BOT_TOKEN"),
    ],
)
def test_a_near_miss_under_our_name_stops_the_start(name, meant):
    with pytest.raises(UserError, match=rf"{name} .* mean {meant}\?"):
        load_settings({name: "1"})


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("TELEGRAM_TOKEN", "TELEGRAM_BOT_TOKEN?"),
        ("discord_token", "DISCORD_BOT_TOKEN?"),
        ("MATRIX_USERNAME", "MATRIX_USER?"),
        ("ALLOWED_CHATS", "DEJALINK_ALLOWED_CHATS?"),
        ("DEJALINK_SERVICE_PORT", "is not a setting."),  # Kubernetes sets this
    ],
)
def test_a_name_that_may_be_another_programs_only_gets_advice(name, advice):
    load_settings({name: "1"})
    (said,) = unknown_variables({name: "1"})
    assert said.endswith(advice)


def test_other_programs_variables_are_left_alone():
    names = "USER LANGUAGE HTTPS_PROXY DATABASE_URL GITHUB_TOKEN TELEGRAM_CHAT_ID DEJALINK_RULES"
    assert not unknown_variables(dict.fromkeys(names.split(), "1"))
    assert not unknown_variables({"TELEGRAM_TOKEN": "1:a", "TELEGRAM_BOT_TOKEN": "2:b"})


def test_a_proxy_in_a_settings_file_is_used():
    with patch.dict(os.environ, clear=True):
        load_settings({"HTTPS_PROXY": "http://proxy.example:3128", "no_proxy": "near.example"})
        assert proxy_for("https://far.example", "Matrix") == "http://proxy.example:3128"
        assert proxy_for("https://near.example", "Matrix") is None
