"""`dejalink service`, with stand-ins for systemd's commands. The unit is run as it is written."""

import asyncio
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cli.installation import URL
from tests.support.process import Dejalink

pytestmark = pytest.mark.process


def stand_in(dejalink, name, ending="exit 0"):
    (program := Path(dejalink.env["PATH"], name)).parent.mkdir(exist_ok=True)
    program.write_text(f'#!/bin/sh\necho "{name} $*" >> "$HOME/calls"\n{ending}\n')
    program.chmod(0o700)


@pytest.fixture
def here(dejalink):
    """With an awkward folder, and a relative path in its .env."""
    home = dejalink.folder
    dejalink.env |= {"PATH": str(home / "bin"), "DEJALINK_DATABASE_URL": ""}
    dejalink.folder = home / "Ana's 100%h bot"
    dejalink.folder.mkdir()
    dejalink.database = dejalink.folder / "my.db"
    (dejalink.folder / ".env").write_text("DEJALINK_DATABASE_URL=sqlite:///my.db\n")
    dejalink.unit = home / ".config/systemd/user/dejalink.service"
    for name in "systemctl", "loginctl":
        stand_in(dejalink, name)
    return dejalink


def as_systemd_would(unit, home):
    specifiers = {"%%": "%", "%h": home}
    text = re.sub("%.", lambda found: specifiers[found[0]], unit.read_text())
    values = dict(re.findall(r"(?m)^(\w+)=(.*)", text))
    variables = Path(values["EnvironmentFile"])
    assert variables.stat().st_mode & 0o077 == 0
    service = Dejalink(values["WorkingDirectory"])
    service.env = dict(line.split("=", 1) for line in shlex.split(variables.read_text()))
    *service.command, word = shlex.split(values["ExecStart"])
    assert word == "run"
    return service


async def test_the_unit_runs_the_same_settings_and_database(here, telegram):
    done = await here.cli("service", "install", **telegram.env)
    assert done.returncode == 0 and "TELEGRAM_BOT_TOKEN" in done.stdout
    assert telegram.env["TELEGRAM_BOT_TOKEN"] not in here.unit.read_text() + done.stdout
    calls = Path(here.env["HOME"], "calls")
    for call in f"enable {here.unit}", "start dejalink.service", "loginctl enable-linger":
        assert call in calls.read_text()

    async with as_systemd_would(here.unit, here.env["HOME"]) as service:
        await service.start()
        await telegram.connected()
        post = await telegram.post(room := telegram.room(), "ana", f"{URL}&utm_source=x")
        assert "trackers removed" in (await telegram.answer(room, post)).text
        assert here.count("post") == 1
        assert "running elsewhere" in (await here.cli("service", "install", **telegram.env)).stdout

    assert (await here.cli("service", "status")).returncode == 0
    assert (await here.cli("service", "remove")).returncode == 0
    assert "disable --now dejalink.service" in calls.read_text()
    assert not [file for file in here.unit.parents[2].rglob("*") if file.is_file()]
    assert (await here.cli("service", "status")).returncode == 1 and here.count("post") == 1


async def test_installing_again_from_elsewhere_loses_no_setting(here, telegram):
    await here.cli("service", "install", **telegram.env)
    unit, other = here.unit.read_text(), {"DISCORD_BOT_TOKEN": "a.b.c"}
    assert "TELEGRAM" in (await here.cli("service", "install", **other)).stderr
    here.folder = here.folder.parent
    done = await here.cli("service", "install", **telegram.env)
    assert "DEJALINK_DATABASE_URL" in done.stderr and here.unit.read_text() == unit


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
async def test_systemd_finds_no_fault_in_it(here, tmp_path):
    await here.cli("service", "install", TELEGRAM_BOT_TOKEN="1:a")
    done = await asyncio.to_thread(
        subprocess.run,
        [shutil.which("systemd-analyze"), "--user", "verify", here.unit],
        env={"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)},
        capture_output=True,
    )
    assert done.returncode == 0 and b"dejalink.service" not in done.stderr


async def test_it_says_what_is_missing(here):
    assert "setup" in (await here.cli("service", "install")).stderr and not here.unit.exists()
    stand_in(here, "loginctl", "exit 1")
    done = await here.cli("service", "install", TELEGRAM_BOT_TOKEN="1:a")
    assert done.returncode == 2 and "sudo loginctl enable-linger" in done.stderr
    done = await here.cli("service", "install", PATH="")
    assert done.returncode == 2 and re.fullmatch(r".*No systemd.*Docker.*\n", done.stderr)
