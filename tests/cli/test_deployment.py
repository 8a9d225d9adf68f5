"""What the package and the files in `deploy/` rely on."""

import asyncio
import re
import socket
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import chain

import pytest
from packaging.requirements import Requirement

from bot.settings import load_settings
from tests.test_architecture import ROOT, imports, trees

OURS = ("bot", "adapters", "storage")


def spelled_alike(name):
    return re.sub(r"[-_.]+", "-", name).lower()


@pytest.mark.slow
def test_every_package_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    required = project["dependencies"] + [
        each for name in extras.keys() - {"dev", "bench"} for each in extras[name]
    ]
    declared = {spelled_alike(re.match(r"[\w.-]+", each)[0]) for each in required}
    modules = {name.partition(".")[0] for module in trees() for name in imports(module)}
    providers = packages_distributions()
    assert not [
        module
        for module in modules - sys.stdlib_module_names - set(OURS)
        if declared.isdisjoint(map(spelled_alike, providers.get(module, [module])))
    ]


def test_every_declared_package_is_pinned_to_a_version_that_it_allows():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = dict(re.findall(r"^(\S+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE))
    declared = chain(project["dependencies"], *project["optional-dependencies"].values())
    for package in (each for each in map(Requirement, declared) if each.name != "dejalink"):
        assert pins[spelled_alike(package.name)] in package.specifier


def test_the_container_listens_where_its_ports_are_published():
    compose = (ROOT / "deploy" / "compose.yaml").read_text()
    settings = load_settings(dict(re.findall(r"(DEJALINK_\w+): (\S+)", compose)))
    published = {("0.0.0.0", int(port)) for port in re.findall(r"- 127.0.0.1:\d+:(\d+)", compose)}
    assert {settings.health_listen, settings.telegram_webhook_listen} == published


@pytest.mark.process
async def test_a_database_that_is_down_is_not_taken_for_a_wrong_setting(dejalink, telegram):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        down = f"postgresql://test@127.0.0.1:{unanswered.getsockname()[1]}/dejalink"
        done = await dejalink.cli(
            "run", "--hold-on-error", **telegram.env, DEJALINK_DATABASE_URL=down
        )
    assert done.returncode == 1 and "Cannot open the database" in done.stderr


# A signal that another thread takes does not wake the main one, just like a signal that comes as
# it falls asleep. Only the first can be brought about at will.
STOPPED_THROUGH_A_THREAD = """
import signal, sys, threading, time
from bot.cli import main

def stop():
    sys.stdin.read()
    time.sleep(0.1)
    signal.raise_signal(signal.SIGTERM)

threading.Thread(target=stop, daemon=True).start()
main()
"""


@pytest.mark.process
async def test_a_wrong_setting_can_hold_the_process_until_it_is_stopped(dejalink):
    dejalink.process = process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", STOPPED_THROUGH_A_THREAD, "run", "--hold-on-error"),
        stdin=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        env=dejalink.env,
        cwd=dejalink.folder,
    )
    said = await asyncio.wait_for(process.stderr.readuntil(b"start again."), 60)
    assert b"No token" in said and process.returncode is None
    process.stdin.close()
    assert await asyncio.wait_for(process.wait(), 30) == 2
