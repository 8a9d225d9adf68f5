"""What the commands that open the database have in common. Slow to import."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

from bot.app import Opener, open_core
from bot.chat.core import Core
from bot.environment import configured_rules, read_environment
from bot.errors import UserError
from bot.history.rebuild import follow_the_rules
from bot.model import Channel
from bot.records import StoredChannel
from bot.runtime.logs import start_logging
from bot.settings import load_settings
from bot.store import Store
from bot.text import printable
from storage.database import open_snapshot, open_store

T = TypeVar("T")

CHANNELS_LISTED = 20


def with_core(
    work: Callable[[Core], Awaitable[T]], *, rekey: bool = True, opener: Opener = open_store
) -> T:
    environment = read_environment()
    settings, rules = load_settings(environment), configured_rules(environment)
    start_logging(settings.secrets)

    async def command(core: Core) -> T:
        if rekey:
            await follow_the_rules(core.db, rules)
        return await work(core)

    async def opened() -> T:
        async with open_core(settings, rules, opener=opener) as core:
            return await core.db.run_command(command(core))

    return asyncio.run(opened())


def with_snapshot(work: Callable[[Core], Awaitable[T]], *, missing_ok: bool = False) -> T:
    """For a command that only reads: the database is not created, upgraded or rekeyed."""
    return with_core(work, rekey=False, opener=partial(open_snapshot, missing_ok=missing_ok))


def progress_bar() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)


def channels_with_posts(store: Store) -> list[StoredChannel]:
    return [stored for stored in store.channels.all() if store.posts.latest([stored.id], 0, 1)]


def label(channel: Channel) -> str:
    """Its name for `--channel`, and what people call it."""
    name = printable(channel.name, 300)
    return f'{name} "{printable(channel.title, 100)}"' if channel.title else name


def list_names(channels: list[StoredChannel]) -> str:
    more = len(channels) - CHANNELS_LISTED
    names = ", ".join(label(stored.channel) for stored in channels[:CHANNELS_LISTED])
    return f"{names} and {more:,} more" if more > 0 else names or "none yet"


def channel_named(store: Store, name: str) -> StoredChannel:
    """By its full name, by the platform's id alone, or by its title."""
    channels, title = store.channels.all(), name.removeprefix("#").casefold()
    for stored in channels:
        if name in (stored.channel.name, stored.channel.id):
            return stored
    found = [c for c in channels if c.channel.title and c.channel.title.casefold() == title]
    if len(found) == 1:
        return found[0]
    if found:
        raise UserError(f"Several channels have that title. Give a name: {list_names(found)}.")
    known = list_names(channels_with_posts(store))
    raise UserError(f"There is no channel {printable(name, 80)}. Stored channels: {known}.")
