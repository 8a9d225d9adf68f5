import asyncio
import logging
from functools import partial

import pytest

from bot import app
from bot.pages.reader import Reader
from bot.settings import load_settings
from tests.support.chat import built_in_rules
from tests.support.matrix import Matrix
from tests.support.platform import eventually
from tests.support.synapse import PASSWORD

URL = "https://news.example/tides?id=7"
TRACKED = f"{URL}&utm_source=x"
OTHER = "https://news.example/other"


@pytest.fixture
async def matrix():
    async with Matrix() as platform:
        yield platform


class Bot:
    """The whole bot inside the test's process, which spares the start of a new one."""

    def __init__(self, dejalink, matrix):
        self._dejalink, self._matrix = dejalink, matrix
        self.count, self.query = dejalink.count, dejalink.query
        self.by_password = {"MATRIX_ACCESS_TOKEN": None, "MATRIX_PASSWORD": PASSWORD}
        self.task = None

    def settings(self, **env):
        env = self._dejalink.env | self._matrix.env | env
        return load_settings({name: value for name, value in env.items() if value})

    @property
    def keys(self):
        (folder,) = (self._dejalink.folder / "matrix").iterdir()
        return folder

    def launch(self, **env):
        self.task = asyncio.create_task(app.run(self.settings(**env), built_in_rules()))
        return self.task

    async def start(self, **env):
        self.launch(**env)
        await self._matrix.connected()

    async def stop(self):
        if self.task:
            self.task.cancel()
            await asyncio.wait([self.task])

    async def restart(self, **env):
        await self.stop()
        await self.start(**env)

    async def settled(self, sightings):
        await eventually(lambda: self.count("sighting") == sightings)
        await eventually(lambda: not self.count("post WHERE due_at IS NOT NULL"))

    async def caught_up(self, room):
        """A room's events are handled in order, so a command's reply shows that they all are."""
        reply = await self._matrix.command(room, "admin", "/settings")
        self._matrix.sent.remove(reply)
        await eventually(lambda: not self.count("post WHERE due_at IS NOT NULL"))


@pytest.fixture
async def bot(dejalink, matrix, monkeypatch, caplog):
    monkeypatch.setenv("SSL_CERT_FILE", dejalink.env["SSL_CERT_FILE"])
    monkeypatch.setattr(app, "Reader", partial(Reader, isolated=False))
    caplog.set_level(logging.INFO, "adapters")
    caplog.set_level(logging.INFO, "bot")
    yield (running := Bot(dejalink, matrix))
    await running.stop()
    assert not [record for record in caplog.get_records("call") if record.exc_info]


@pytest.fixture
async def room(matrix, bot):
    """A room, with the bot running."""
    room = matrix.room()
    await bot.start()
    return room
