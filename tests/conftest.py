import os

import pytest

from tests.support.discord import Discord
from tests.support.postgres import Postgres, find_binaries
from tests.support.process import Dejalink
from tests.support.telegram import Telegram
from tests.support.web import Web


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
async def dejalink(tmp_path, web):
    async with Dejalink(tmp_path, **web.env) as installation:
        yield installation
