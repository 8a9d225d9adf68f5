"""Every scenario runs on every platform, and in the pseudo-language.

That is English with marks round each translated word. `Sent` takes the marks off, and any word of
ours without them fails the scenario. The bot runs in the test's process, unless the test has the
mark `process`.
"""

from pathlib import Path

import pytest

from bot.wording.languages import PSEUDO
from tests.support.discord import Discord
from tests.support.matrix import Matrix
from tests.support.pseudo import Proofreader
from tests.support.telegram import Telegram

PLATFORMS = Telegram, Discord, Matrix


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses among them
def pytest_collection_modifyitems(items):
    """Each scenario starts a whole bot, so `make quick` plays only those of the main job."""
    for item in items:
        if item.path.parent == Path(__file__).parent and item.path.name != "test_scenarios.py":
            item.add_marker(pytest.mark.slow)


def pytest_generate_tests(metafunc):
    """The mark `needs` names the features without which a platform can't play a scenario."""
    if "platform" in metafunc.fixturenames:
        needed = {name for mark in metafunc.definition.iter_markers("needs") for name in mark.args}
        able = [kind for kind in PLATFORMS if needed <= kind.features]
        assert able, f"no platform has all of {needed}"
        metafunc.parametrize("platform", able, indirect=True, ids=lambda kind: kind.name)


@pytest.fixture
async def platform(request):
    async with request.param() as stand_in:
        yield stand_in


class Bot:
    """`dejalink run`, talking to one stand-in platform."""

    def __init__(self, dejalink, platform, web):
        self.dejalink, self.platform = dejalink, platform
        self.proofreader = Proofreader(platform, web)
        self.speak(PSEUDO)

    def speak(self, language):
        """From the next start on. People's apps are set to it too."""
        self.language = self.platform.language = language

    async def start(self, **env):
        language = {"DEJALINK_DEFAULT_LANGUAGE": self.language}
        await self.dejalink.start(**self.platform.env | language | env)
        await self.platform.connected()

    async def restart(self, **env):
        assert await self.dejalink.stop() == 0
        await self.start(**env)

    async def settled(self, sightings):
        """Wait until this many are stored and every answer is out: what is unsaid stays so."""
        await self.dejalink.settled(sightings)


@pytest.fixture
async def bot(dejalink, platform, web):
    yield (bot := Bot(dejalink, platform, web))
    if dejalink.log_file.exists():
        assert "Traceback" not in dejalink.log and "  File " not in dejalink.log
    if bot.language == PSEUDO:
        assert bot.proofreader.unmarked() == {}


@pytest.fixture
async def room(platform, bot):
    """A channel, with the bot running."""
    room = platform.room()
    await bot.start()
    return room
