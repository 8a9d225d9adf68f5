"""What the commands that open the database have in common. Slow to import."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

from bot.app import open_core
from bot.chat.core import Core
from bot.environment import configured_rules, read_environment
from bot.model import UserError
from bot.records import StoredChannel
from bot.runtime.database import Database
from bot.runtime.logs import start_logging
from bot.settings import load_settings
from bot.store import Store
from bot.text import printable
from storage.database import open_snapshot

T = TypeVar("T")

CHANNELS_LISTED = 20


def with_core(work: Callable[[Core], Awaitable[T]], *, rekey: bool = True) -> T:
    environment = read_environment()
    settings, rules = load_settings(environment), configured_rules(environment)
    start_logging(settings.secrets)

    async def opened() -> T:
        async with open_core(settings, rules, rekey=rekey) as core:
            return await work(core)

    return asyncio.run(opened())


def with_snapshot(work: Callable[[Database], Awaitable[T]]) -> T:
    """For a command that only reads."""
    settings = load_settings(read_environment())
    start_logging(settings.secrets)
    with open_snapshot(settings.database_url) as store:

        async def opened() -> T:
            with closing(Database(store)) as db:
                return await work(db)

        return asyncio.run(opened())


def progress_bar() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)


def channels_with_posts(store: Store) -> list[StoredChannel]:
    return [stored for stored in store.channels.all() if store.sightings.latest(stored.id, 0, 1)]


def list_names(channels: list[StoredChannel]) -> str:
    more = len(channels) - CHANNELS_LISTED
    names = ", ".join(stored.channel.name for stored in channels[:CHANNELS_LISTED])
    return f"{names} and {more:,} more" if more > 0 else names or "none yet"


def channel_named(store: Store, name: str) -> StoredChannel:
    """By its full name, or by the platform's id alone."""
    for stored in store.channels.all():
        if name in (stored.channel.name, stored.channel.id):
            return stored
    known = list_names(channels_with_posts(store))
    raise UserError(f"There is no channel {printable(name, 80)}. Stored channels: {known}.")
