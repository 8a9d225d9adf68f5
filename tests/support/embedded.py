"""The whole bot inside this process, for when no signal or exit code is the point."""

import asyncio
import logging
import os
import tempfile
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from unittest.mock import patch

from bot import app
from bot.environment import configured_rules
from bot.runtime.logs import OURS
from bot.settings import load_settings
from storage.database import open_store
from tests.support.inprocess import InProcess, built_in_rules, starting_quickly


@cache
def _empty_database():
    with tempfile.TemporaryDirectory() as folder:
        with open_store(f"sqlite:///{folder}/empty.db"):
            pass
        return Path(folder, "empty.db").read_bytes()


class Embedded(InProcess):
    """`start` serves in the test's own loop, and reads pages there too."""

    _serving = None

    async def start(self, **env):
        self._changes = changes = ExitStack()
        changes.enter_context(patch.dict(os.environ))  # the settings put SSL_CERT_FILE there
        changes.enter_context(starting_quickly())
        handler = changes.enter_context(closing(logging.FileHandler(self.log_file)))
        logging.root.addHandler(handler)
        changes.callback(logging.root.removeHandler, handler)
        for logger in map(logging.getLogger, OURS):
            changes.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.INFO)
        settings = load_settings({name: v for name, v in (self.env | env).items() if v})
        if settings.database_url == f"sqlite:///{self.database}" and not self.database.exists():
            self.database.write_bytes(_empty_database())  # quicker than making its tables
        if settings.discord_bot_token:
            changes.enter_context(patch("adapters.discord.gateway.SPACING_SECONDS", 0))
        rules = configured_rules(env) if "DEJALINK_RULES" in env else built_in_rules()
        self._serving = asyncio.create_task(app.run(settings, rules))

    async def stop(self):
        serving, self._serving = self._serving, None
        with self._changes:
            serving.cancel()
            return 0 if await serving else 2

    async def __aexit__(self, *_):
        if self._serving:
            await self.stop()
