import pytest

from tests.support.process import Dejalink
from tests.support.web import Web


@pytest.fixture
async def web():
    async with Web() as stand_in:
        yield stand_in


@pytest.fixture
async def installed(tmp_path, telegram, web):
    async with Dejalink(tmp_path, **telegram.env, **web.env) as dejalink:
        yield dejalink


@pytest.fixture
async def bot(installed, telegram):
    await installed.start()
    await telegram.connected()
    yield installed
    assert "Traceback" not in installed.log
