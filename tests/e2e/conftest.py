import pytest

from tests.support.discord import Discord
from tests.support.matrix import Matrix
from tests.support.platform import eventually
from tests.support.telegram import Telegram


@pytest.fixture(params=[Telegram, Discord, Matrix], ids=lambda kind: kind.name)
async def platform(request):
    async with request.param() as stand_in:
        yield stand_in


class Bot:
    """`dejalink run` as a process, talking to one stand-in platform."""

    def __init__(self, dejalink, platform):
        self.dejalink, self.platform = dejalink, platform

    async def start(self, **env):
        await self.dejalink.start(**self.platform.env | env)
        await self.platform.connected()

    async def restart(self, **env):
        assert await self.dejalink.stop() == 0
        await self.start(**env)

    async def settled(self, sightings):
        """Wait until this many are stored and every answer is out: what is unsaid stays so."""
        await eventually(lambda: self.dejalink.count("sighting") == sightings)
        await eventually(lambda: not self.dejalink.count("post WHERE due_at IS NOT NULL"))


@pytest.fixture
async def bot(dejalink, platform):
    yield Bot(dejalink, platform)
    if dejalink.log_file.exists():
        assert "Traceback" not in dejalink.log and "  File " not in dejalink.log


@pytest.fixture
async def room(platform, bot):
    """A channel, with the bot running."""
    room = platform.room()
    await bot.start()
    return room
