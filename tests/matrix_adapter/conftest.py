import pytest

from bot.settings import load_settings
from tests.support.synapse import PASSWORD

URL = "https://news.example/tides?id=7"
TRACKED = f"{URL}&utm_source=x"
OTHER = "https://news.example/other"
BY_PASSWORD = {"MATRIX_ACCESS_TOKEN": "", "MATRIX_PASSWORD": PASSWORD}


class Bot:
    """An installation, signed in to Synapse."""

    def __init__(self, dejalink, matrix):
        self.dejalink, self._matrix = dejalink, matrix
        self.count, self.query, self.settled = dejalink.count, dejalink.query, dejalink.settled
        self.stop = dejalink.stop

    def _env(self, changes):
        return {name: value for name, value in (self._matrix.env | changes).items() if value}

    def settings(self, **env):
        return load_settings(self.dejalink.env | self._env(env))

    @property
    def log(self):
        return self.dejalink.log

    @property
    def keys(self):
        (folder,) = (self.dejalink.folder / "matrix").iterdir()
        return folder

    async def start(self, **env):
        await self.dejalink.start(**self._env(env))
        await self._matrix.connected()

    async def restart(self, **env):
        await self.stop()
        await self.start(**env)

    async def caught_up(self, room):
        """A room's events are handled in order, so a command's reply shows that they all are."""
        reply = await self._matrix.command(room, "admin", "/settings")
        self._matrix.sent.remove(reply)
        await self.settled()


@pytest.fixture
async def bot(dejalink, matrix):
    yield Bot(dejalink, matrix)
    assert not dejalink.log_file.exists() or "Traceback" not in dejalink.log


@pytest.fixture
async def room(matrix, bot):
    """A room, with the bot running."""
    room = matrix.room()
    await bot.start()
    return room
