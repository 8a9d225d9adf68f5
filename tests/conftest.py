"""The fixtures that all folders share, and which tests are slow without saying so."""

import gc
import os

import pytest

from tests.support.discord import Discord
from tests.support.embedded import Embedded
from tests.support.forked import Forked
from tests.support.matrix import Matrix
from tests.support.postgres import Postgres, find_binaries
from tests.support.process import Dejalink
from tests.support.telegram import Telegram
from tests.support.web import Web

os.environ["XDG_CONFIG_HOME"] = os.devnull  # no test may find the settings of whoever runs it


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported stays to the end, so the garbage collector need never go through it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses among them
def pytest_collection_modifyitems(items):
    for item in items:
        if _starts_a_program(item):
            item.add_marker(pytest.mark.slow)


def _starts_a_program(item):
    """PostgreSQL, Synapse, or `dejalink` as a real process."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return (
        item.get_closest_marker("process")
        or not {"postgres", "matrix"}.isdisjoint(item.fixturenames)
        or parameters.get("database_url") == "postgres"
        or any(value is Matrix for value in parameters.values())
    )


@pytest.fixture(scope="session")
def postgres():
    binaries = find_binaries()
    if not binaries:
        (pytest.fail if os.environ.get("REQUIRE_POSTGRES") else pytest.skip)(
            "PostgreSQL's server is not installed"
        )
    with Postgres(binaries) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/dejalink.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
async def web():
    async with Web() as stand_in:
        yield stand_in


@pytest.fixture
async def telegram():
    async with Telegram() as stand_in:
        yield stand_in


@pytest.fixture
async def discord():
    async with Discord() as stand_in:
        yield stand_in


@pytest.fixture
async def matrix():
    async with Matrix() as platform:
        yield platform


@pytest.fixture
async def dejalink(request, tmp_path, web):
    """An installation. It runs in the test's process, unless the test has the mark `process`."""
    kind = Embedded
    if mark := request.node.get_closest_marker("process"):
        kind = Forked if mark.kwargs.get("forked") else Dejalink
    async with kind(tmp_path, **web.env) as installation:
        yield installation
