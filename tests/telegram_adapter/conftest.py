from contextlib import asynccontextmanager

import pytest

from adapters.telegram import inline, membership, updates
from adapters.telegram.platform import TelegramPlatform
from bot.runtime import retry
from bot.settings import load_settings
from tests.support.embedded import Embedded


class TelegramBot(Embedded):
    def __init__(self, folder, telegram, **env):
        super().__init__(folder, **telegram.env | env)
        self._telegram = telegram

    async def launch(self, **env):
        await super().start(**env)

    async def start(self, **env):
        await self.launch(**env)
        await self._telegram.connected()

    async def restart(self):
        await self.stop()
        await self.start()

    async def settled(self, sightings=None):
        await self._telegram.confirmed()
        await super().settled(sightings)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(membership, "UPGRADE_SECONDS", 0.1)
    monkeypatch.setattr(inline, "TYPING_SECONDS", 0)
    monkeypatch.setattr(membership, "ROLL_CALL_PAUSE", 0)
    monkeypatch.setattr(updates, "REST_SECONDS", 0.01)
    monkeypatch.setattr(retry, "FIRST_PAUSE", 0.01)


@pytest.fixture
async def installed(tmp_path, telegram, web):
    async with TelegramBot(tmp_path, telegram, **web.env) as bot:
        yield bot
    assert not bot.log_file.exists() or "Traceback" not in bot.log


@pytest.fixture
async def bot(installed):
    await installed.start()
    return installed


@asynccontextmanager
async def platform_for(telegram, **env):
    """The adapter alone, with no core behind it."""
    platform = TelegramPlatform(load_settings(telegram.env | env))
    try:
        yield platform
    finally:
        await platform.close()


@pytest.fixture
async def platform(telegram):
    async with platform_for(telegram) as platform:
        yield platform
