import asyncio
import logging
from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from bot.app import open_core, platforms
from bot.links import load_rules
from bot.settings import load_settings
from tests.support.chat import FakeReader
from tests.support.inprocess import InProcess
from tests.support.platform import eventually


class Embedded:
    """The adapter and the real core in the test's own loop, which saves starting a process."""

    def __init__(self, installation, telegram, caplog):
        self.env = installation.env | telegram.env
        self.count, self.query = installation.count, installation.query
        self._telegram, self._caplog = telegram, caplog
        self._stack = AsyncExitStack()
        self.pages = FakeReader()

    async def launch(self, **env):
        settings = load_settings(self.env | env)
        core = await self._stack.enter_async_context(open_core(settings, load_rules()))
        self.core = replace(core, reader=self.pages)
        (platform,) = platforms(settings)
        self.serving = asyncio.create_task(platform.serve(self.core))
        self._stack.push_async_callback(asyncio.wait, [self.serving])
        self._stack.callback(self.serving.cancel)

    async def start(self, **env):
        await self.launch(**env)
        await self._telegram.connected()

    async def stop(self):
        await self._stack.aclose()

    async def settled(self):
        """Wait until every update is stored and every answer is out: what is unsaid stays so."""
        await self._telegram.confirmed()
        await eventually(lambda: not self.count("post WHERE due_at IS NOT NULL"))

    @property
    def connected(self):
        """What /health reports."""
        return bool(self.core.metrics.connected.labels("telegram").collect()[0].samples[0].value)

    @property
    def log(self):
        return self._caplog.text


@pytest.fixture
async def process(tmp_path, telegram):
    async with InProcess(tmp_path, **telegram.env) as dejalink:
        yield dejalink


@pytest.fixture
async def installed(process, telegram, caplog):
    caplog.set_level(logging.INFO)
    bot = Embedded(process, telegram, caplog)
    yield bot
    await bot.stop()
    assert not [record for record in caplog.get_records("call") if record.exc_info]


@pytest.fixture
async def bot(installed):
    await installed.start()
    return installed
