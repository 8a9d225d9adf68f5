"""Has what a shard did not hear read from history: Discord replays nothing to a new session.

A shard's cursor is the time until which it has heard everything. A gap becomes fetches before the
cursor moves past it, and the inbox stores in order, so a crash loses no post.
"""

import asyncio
from contextlib import suppress

from adapters.discord.history import ACTIVE_CHANNELS
from adapters.discord.permissions import is_absent
from adapters.discord.posts import PLATFORM
from adapters.discord.shard import Shard, shard_for
from bot.model import MINUTE, Event, Fetch, Left, MaybeDeleted, now, whole_chat
from bot.ports import Inbox

MARGIN = 30 * MINUTE  # for a wrong clock, a lagging gateway and edits to recent posts
SAVE_EVERY = 30  # seconds


class CatchUp:
    def __init__(self, shard: Shard, inbox: Inbox) -> None:
        self._shard = shard
        self._inbox = inbox
        self._is_first_session = False  # ever, so that nothing was missed before it
        self._new_session = asyncio.Event()
        self._heard_before = 0  # until when, before the new session

    async def load(self) -> None:
        saved = await self._inbox.cursor(_cursor_name(self._shard.number))
        # A shard that is new since the last start takes over servers that the old ones heard.
        saved = saved or await self._inbox.cursor(_cursor_name(0))
        self._shard.heard_until = int(saved or now())
        self._is_first_session = not saved

    async def save(self) -> None:
        """First before connecting, so that no post is heard without a cursor to fall back on."""
        cursor = {_cursor_name(self._shard.number): str(self._shard.heard_until)}
        await self._inbox.accept([], cursor)

    async def run(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(SAVE_EVERY):
                    await self._new_session.wait()
            if self._new_session.is_set():
                self._new_session.clear()
                await self._close_gap(since=self._heard_before - MARGIN)
            else:
                await self.save()

    def session_began(self) -> None:
        if not self._new_session.is_set():  # or else an earlier gap takes this one in
            self._heard_before = self._shard.heard_until
            self._new_session.set()

    async def outage_began(self, guild_id: int) -> None:
        """The fetch fails, and so is asked for again, until the server is back."""
        await self._inbox.accept([_server_since(guild_id, self._shard.heard_until - MARGIN)])

    async def _close_gap(self, since: int) -> None:
        """Notice which servers removed the bot in it, and have it read everywhere else."""
        shard, known = self._shard, await self._inbox.chats()
        ours = [chat for chat in known if shard_for(chat, shard.shard_count or 1) == shard.number]
        events: list[Event] = [Left(chat) for chat in ours if is_absent(shard, chat)]
        if not self._is_first_session:
            events += [_server_since(guild.id, since) for guild in shard.guilds]
            for dm in (chat for chat in ours if chat.private):  # which Discord does not list
                events += [Fetch(dm, since=since), MaybeDeleted(dm)]
        self._is_first_session = False
        await self._inbox.accept(events)


def _server_since(guild_id: int, since: int) -> Fetch:
    server = whole_chat(PLATFORM, str(guild_id))
    return Fetch(server, ACTIVE_CHANNELS, since=since, whole_chat=True)


def _cursor_name(shard_number: int) -> str:
    return f"discord.heard.{shard_number}"
