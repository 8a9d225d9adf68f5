"""Reads from history what a shard did not hear: Discord replays nothing to a new session.

One note a shard says until when everything was heard and stored, and which spaces are still owed
a reading, from when. It is written behind the events before it, so a crash loses no post. Each
space is read by a task of its own, and those take turns at their requests.
"""

import asyncio
import json
import logging
from contextlib import aclosing, suppress

from bot.chat.service import Backoff, Service

from adapters.discord.errors import MALFORMED
from adapters.discord.history import active_channels, posts_since
from adapters.discord.messages import is_described
from adapters.discord.posts import channel_at
from adapters.discord.shard import Shard
from bot.model import MINUTE, Channel, Post, now
from bot.ports import Refused, TryLater

log = logging.getLogger(__name__)

MARGIN = 30 * MINUTE  # for a wrong clock, a lagging gateway and edits to recent posts
NOTE_SECONDS = 30
FIRST_PAUSE = 1.0
REQUESTS_AT_ONCE = 4


class CatchUp:
    def __init__(self, shard: Shard, service: Service) -> None:
        self._shard = shard
        self._service = service
        self._until = 0
        self._owed: dict[str, int] = {}  # space: since when it must be read
        self._reading: dict[str, int] = {}  # the same, for readings under way
        # By space, the channels that the gateway does not list: DMs and unannounced threads.
        self._unlisted: dict[str, set[Channel]] = {}
        self._readers: dict[str, asyncio.Task[None]] = {}
        # DMs are many and mostly quiet, so servers do not queue behind them.
        self._server_turn = asyncio.Semaphore(REQUESTS_AT_ONCE)
        self._private_turn = asyncio.Semaphore(1)
        self._first_session = False  # ever, so that nothing was missed before it
        self._new_session = asyncio.Event()
        self._private_since: int | None = None

    async def load(self) -> None:
        """Before connecting, so that no post is ever heard without a note to fall back on."""
        note = await self._service.note(_note_name(self._shard.number))
        # A shard that is new since the last start takes over servers that the old ones heard.
        note = note or await self._service.note(_note_name(0))
        self._until, self._owed = json.loads(note) if note else (now(), {})
        self._first_session = not note

    async def save(self) -> None:
        owed = self._reading | self._owed
        owed |= {space: min(since, owed[space]) for space, since in self._reading.items()}
        await self._service.set_note(
            _note_name(self._shard.number), json.dumps([self._until, owed])
        )

    async def run(self) -> None:
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(NOTE_SECONDS):
                        await self._new_session.wait()
                if self._new_session.is_set():
                    self._new_session.clear()
                    await self._survey()
                    continue
                heard_at = self._shard.heard_at
                await self._service.handled()
                if heard_at > self._until and not self._new_session.is_set():
                    self._until = heard_at
                await self.save()
        finally:
            for reader in self._readers.values():
                reader.cancel()

    def missed_everywhere(self) -> None:
        """A new session has begun."""
        if not self._first_session:
            self._private_since = self._until - MARGIN
            for guild in self._shard.guilds:
                self.missed_in(str(guild.id))
        self._first_session = False
        self._new_session.set()

    def missed_in(self, space: str) -> None:
        self._owe(space, self._until - MARGIN)

    def missed(self, post: Post) -> None:
        """One that was heard, but could not be stored."""
        self._unlisted.setdefault(post.channel.chat, set()).add(post.channel)
        # Editing an old post must not have years read again.
        self._owe(post.channel.chat, max(post.posted_at, self._until - MARGIN))

    def resume(self, space: str) -> None:
        """Read what is owed in a space, if it can be read now and is not being read."""
        if space in self._owed and space not in self._readers and self._can_read(space):
            self._readers[space] = asyncio.create_task(self._read_while_owed(space))

    def _owe(self, space: str, since: int) -> None:
        if self._service.allows(space):
            self._owed[space] = min(since, self._owed.get(space, since))
            self.resume(space)

    def _can_read(self, space: str) -> bool:
        is_private = any(channel.private for channel in self._unlisted.get(space, ()))
        return is_private or self._shard.guild_of(space) is not None

    async def _survey(self) -> None:
        """Find the DMs, which Discord does not list, and the servers that removed the bot."""
        shard, since = self._shard, self._private_since
        known, private = await self._service.spaces(), await self._service.private_spaces()
        if shard.number == 0 and since is not None:
            for space in filter(self._service.allows, private):
                self._unlisted[space] = {channel_at(None, int(space))}
                self._owe(space, since)
        for space in list(self._owed):
            if not (self._can_read(space) or shard.get_guild(int(space))):
                del self._owed[space]
                self._unlisted.pop(space, None)
        for space in known - private:
            if shard.covers(int(space)) and not shard.get_guild(int(space)):
                await self._service.presence(space, False)

    async def _read_while_owed(self, space: str) -> None:
        backoff = Backoff(FIRST_PAUSE, NOTE_SECONDS)
        try:
            while space in self._owed and self._can_read(space):
                since = self._reading[space] = self._owed.pop(space)
                guild = self._shard.guild_of(space)
                listed = active_channels(self._shard, guild, since) if guild else []
                names = {channel.id for channel in listed}
                unlisted = [c for c in self._unlisted.pop(space, ()) if c.id not in names]
                failed = {c for c in listed + unlisted if not await self._read(c, since)}
                if failed:
                    log.warning("Discord: history could not be read in %s; will retry.", space)
                    self._unlisted.setdefault(space, set()).update(failed)
                    self._owe(space, since)
                del self._reading[space]
                await asyncio.sleep(backoff.next() if failed else 0)
        finally:
            del self._readers[space]

    async def _read(self, channel: Channel, since: int) -> bool:
        """False if it is to be tried again."""
        turn = self._private_turn if channel.private else self._server_turn
        try:
            if not (known := await self._with_parent(channel)):
                return True
            async with aclosing(posts_since(self._shard, known, since, turn)) as posts:
                async for post in posts:
                    if post.links or post.edited_at:
                        await self._service.post(post)
        except TryLater:
            return False
        except (Refused, *MALFORMED) as error:
            log.info("Discord: no history from %s (%s).", channel.name, type(error).__name__)
        return True

    async def _with_parent(self, channel: Channel) -> Channel | None:
        if is_described(channel):
            return channel
        return await self._shard.look_up(int(channel.chat), int(channel.id))


def _note_name(shard_id: int) -> str:
    return f"discord.heard.{shard_id}"
