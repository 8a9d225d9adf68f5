import asyncio
import itertools
import shutil
import sqlite3
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from dataclasses import replace

import pytest

from adapters.discord import gateway, internals, login
from adapters.discord.platform import DiscordPlatform
from adapters.discord.shard import Shard
from bot.chat.core import Core
from bot.chat.inbox import serving
from bot.chat.inbox.rows import encode
from bot.model import Reading
from bot.runtime import retry
from bot.runtime.database import Database
from bot.settings import load_settings
from storage.database import open_store
from tests.support.embedded import built_in_rules
from tests.support.platform import eventually

URL = "https://news.example/a?id=7"
TRACKED = f"{URL}&utm_source=x"


def settings_for(discord, **changes):
    """`changes` are settings without their prefix "discord_"."""
    changes = {f"discord_{name}": value for name, value in changes.items()}
    return load_settings(discord.env).model_copy(update=changes)


class WalledWeb:
    async def read(self, url):
        return Reading()


class Bot:
    """The adapter on the real core and database. Unlike `Embedded`, it lets a test see the errors
    that end it and exchange parts of the core."""

    def __init__(self, discord, core, database):
        self.discord, self.core, self.database = discord, core, database
        self.connection = sqlite3.connect(database, timeout=30)
        self.task = None
        self._askers = itertools.count()  # one person would run into the limit on commands

    def launch(self, **changes):
        settings = settings_for(self.discord, **changes)
        settings = settings.model_copy(update={"default_language": self.core.default_language})
        self.platform = DiscordPlatform(settings)
        self.task = asyncio.create_task(serving.serve(self.core, self.platform))
        return self.task

    async def start(self, **changes):
        self.launch(**changes)
        await self.discord.connected()

    async def restart(self, **changes):
        """With these changes to the core, if any."""
        await self.stop()
        self.core = replace(self.core, **changes)
        await self.start()

    async def stop(self):
        if self.task and not self.task.done():
            self.task.cancel()
            with suppress(asyncio.CancelledError):
                await self.task

    def column(self, sql):
        return [value for (value,) in self.connection.execute(sql)]

    async def leave_for_later(self, fetch):
        """As an earlier run, or an upgrade, would have."""
        row = fetch.channel, encode(fetch), 0
        await self.core.db.write(None, lambda store: store.queue.add(*row))

    @contextmanager
    def unable_to_store(self):
        with closing(sqlite3.connect(self.database, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield

    def posts(self):
        ids = self.column("SELECT message_id FROM post JOIN sighting ON post.id = post_id")
        return set(map(int, ids))

    async def holds(self, *message_ids):
        await eventually(lambda: self.posts() == set(message_ids))

    async def settle(self, room):
        """Wait until every event so far is handled and answered, but for fetches that failed."""
        await self.discord.command(room, f"asker{next(self._askers)}", "/help")
        await eventually(lambda: not self.column("SELECT id FROM inbox WHERE failures = 0"))
        await eventually(lambda: not self.column("SELECT id FROM post WHERE due_at IS NOT NULL"))


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Copying it takes a fraction of the time that its migrations do."""
    file = tmp_path_factory.mktemp("discord") / "empty.db"
    with open_store(f"sqlite:///{file}"):
        return file


@pytest.fixture
async def bot(discord, empty_database, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(gateway, "SPACING_SECONDS", 0)
    monkeypatch.setattr(gateway, "RECONNECT_PAUSE", 0.005)
    monkeypatch.setattr(retry, "FIRST_PAUSE", 0.005)
    monkeypatch.setattr(serving, "SWEEP_EVERY", 0.05)
    monkeypatch.setattr(serving, "SWEEP_POSTS_EVERY", 0.5)
    database = shutil.copy(empty_database, tmp_path / "dejalink.db")
    with open_store(f"sqlite:///{database}") as store, closing(Database(store)) as worker:
        core = Core(worker, WalledWeb(), built_in_rules(), allowed_chats={"*"})
        bot = Bot(discord, core, database)
        yield bot
        await bot.stop()
        bot.connection.close()
    assert not [record for record in caplog.get_records("call") if record.exc_info]


@pytest.fixture
async def room(discord, bot):
    """A channel, with the bot running."""
    room = discord.room()
    await bot.start()
    return room


@asynccontextmanager
async def listening(discord):
    """A shard with no core behind it, and a function that has it take in all that has happened."""
    internals.set_up(discord.api_url)
    async with Shard(0, 1, lambda: None) as shard:
        await login.log_in(shard, settings_for(discord))
        socket = await internals.open_socket(shard, internals.URL(discord.gateway_url), None)
        await discord.connected()
        (session,) = discord.gateway.sessions.values()

        async def take_in():
            while socket.sequence != session.sequence:
                await internals.dispatch_next_event(socket)
            shard.layouts.clear()

        shard.set_live(True)
        yield shard, take_in
        await socket.close()
