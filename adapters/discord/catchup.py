"""Reads from history what a shard did not hear: Discord replays nothing to a new session.

One note a shard says until when everything was heard and stored. It moves only when nothing is
left to read, and is written behind the events before it, so a crash at any moment loses no post.
A server that cannot be read for now keeps an earlier time of its own and holds up no other.
"""

import asyncio
import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import discord

from adapters.discord.errors import translated
from adapters.discord.inbox import contained
from adapters.discord.messages import channel_of, history, time_of
from adapters.discord.permissions import can_read, granted
from adapters.discord.posts import channel_at
from bot.model import MINUTE, Channel, now
from bot.ports import Refused, TryLater

if TYPE_CHECKING:
    from adapters.discord.shard import Shard

log = logging.getLogger(__name__)

MARGIN = 30 * MINUTE  # for a wrong clock, a lagging gateway and edits to recent posts
NOTE_SECONDS = 30
READERS = 4


class CatchUp:
    def __init__(self, shard: "Shard") -> None:
        self._shard = shard
        self._service = shard.service
        self._until = 0
        self._owed: dict[str, int] = {}  # space: since when it must be read
        self._first_session = False  # ever, so that nothing was missed before it
        self._behind = False
        self._wake = asyncio.Event()

    async def load(self) -> None:
        """Before connecting, so that no post is ever heard without a note to fall back on."""
        note = await self._service.note(_note_name(self._shard.number))
        # A shard that is new since the last start takes over servers that the old ones heard.
        note = note or await self._service.note(_note_name(0))
        self._until, self._owed = json.loads(note) if note else (now(), {})
        self._first_session = not note

    def save(self) -> asyncio.Future[None]:
        state = json.dumps([self._until, self._owed])
        name = _note_name(self._shard.number)
        return self._shard.inbox.put(partial(self._service.set_note, name, state))

    def missed_everywhere(self) -> None:
        # A second gap before the first was looked at is a real one.
        self._first_session &= not self._behind
        self._behind = True
        self._wake.set()

    def missed_in(self, guild: discord.Guild) -> None:
        self._owed.setdefault(str(guild.id), self._until)

    def wake(self) -> None:
        self._wake.set()

    async def run(self) -> None:
        await self._wake.wait()  # for the first session
        delay = 1
        while True:
            self._wake.clear()
            if self._behind:
                await self._shard.inbox.passed()
                await self._owe_all()
            complete = await self._read_owed()
            if not self._behind:
                self._until = self._shard.heard_at or self._until
                await self.save()
            delay = 1 if complete else min(2 * delay, NOTE_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(NOTE_SECONDS if complete else delay):
                    await self._wake.wait()

    async def _owe_all(self) -> None:
        """Also tells the core of the servers that removed the bot meanwhile."""
        first, self._first_session, self._behind = self._first_session, False, False
        shard, known = self._shard, await self._service.spaces()
        spaces = {str(guild.id) for guild in shard.guilds}  # those in an outage too
        for space in known - spaces:
            if await shard.is_private(space):
                if shard.number == 0:
                    spaces.add(space)
            elif shard.covers(int(space)) and not shard.get_guild(int(space)):
                await self._service.presence(space, False)
        if not first:
            self._owed = {space: self._owed.get(space, self._until) for space in spaces}

    async def _read_owed(self) -> bool:
        """False if something is to be tried again."""
        waiting: list[tuple[int, Channel, int]] = []
        for space in list(self._owed):
            guild = self._shard.get_guild(int(space))
            if guild and guild.unavailable:
                continue
            since = self._owed.pop(space)
            if guild:
                waiting += [(last, channel, since) for last, channel in self._active(guild, since)]
            elif await self._shard.is_private(space):
                waiting.append((since, channel_at(None, int(space)), since))
        waiting.sort(key=lambda entry: entry[0])  # the latest first: they may still get an answer
        failed: set[str] = set()

        async def reader() -> None:
            while waiting:
                _, channel, since = waiting.pop()
                if not await self._read(channel, since):
                    failed.add(channel.space)
                    self._owed[channel.space] = since

        await asyncio.gather(*(reader() for _ in range(READERS)))
        if failed:
            log.warning("Discord: history could not be read in %d places; will retry.", len(failed))
        return not failed

    def _active(self, guild: discord.Guild, since: int) -> Iterator[tuple[int, Channel]]:
        """The readable channels that may have had a message, with its time or 0."""
        for place in (*guild.channels, *guild.threads):
            if isinstance(place, discord.CategoryChannel | discord.ForumChannel):
                continue
            last = time_of(place.last_message_id) if place.last_message_id else 0
            channel = channel_of(place, guild.id)
            if (not last or last >= since - MARGIN) and can_read(granted(self._shard, channel)):
                yield last, channel

    async def _read(self, channel: Channel, since: int) -> bool:
        try:
            with translated():
                async for post in history(self._shard, channel, since - MARGIN):
                    if (post.links or post.edited_at) and not self._shard.has_changed(post):
                        await contained(self._service.post(post))
        except TryLater:
            return False
        except (Refused, AttributeError, LookupError, TypeError, ValueError) as error:
            log.info("Discord: no history from %s (%s).", channel.name, type(error).__name__)
        return True


def _note_name(shard_id: int) -> str:
    return f"discord.heard.{shard_id}"
