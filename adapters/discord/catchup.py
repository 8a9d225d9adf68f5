"""Has what a shard did not hear read from history: Discord replays nothing to a new session.

A shard's cursor is the time until which it has heard everything. A gap becomes fetches before the
cursor moves past it, and the inbox stores in order, so a crash loses no post.
"""

import asyncio

from adapters.discord.history import ACTIVE_CHANNELS
from adapters.discord.posts import PLATFORM
from adapters.discord.shard import Shard
from bot.model import MINUTE, Event, Fetch, Left, now, whole_chat
from bot.ports import Inbox

MARGIN = 30 * MINUTE  # for a wrong clock, a lagging gateway and edits to recent posts
SAVE_EVERY = 30  # seconds


class CatchUp:
    def __init__(self, shard: Shard, inbox: Inbox) -> None:
        self._shard = shard
        self._inbox = inbox
        self._is_first_session = False  # ever, so that nothing was missed before it
        self._moving_on = asyncio.Lock()  # keeps the cursor behind a new session's fetches

    async def load(self) -> None:
        saved = await self._inbox.cursor(_cursor_name(self._shard.number))
        # A shard that is new since the last start takes over servers that the old ones heard.
        saved = saved or await self._inbox.cursor(_cursor_name(0))
        self._shard.heard_until = int(saved or now())
        self._is_first_session = not saved

    async def save(self) -> None:
        """First before connecting, so that no post is heard without a cursor to fall back on."""
        async with self._moving_on:
            cursor = {_cursor_name(self._shard.number): str(self._shard.heard_until)}
            await self._inbox.accept([], cursor)

    async def keep_saving(self) -> None:
        while True:
            await asyncio.sleep(SAVE_EVERY)
            await self.save()

    async def session_began(self) -> None:
        """Read the gap before it everywhere, and notice which servers removed the bot in it."""
        shard, since = self._shard, self._shard.heard_until - MARGIN
        had_gap, self._is_first_session = not self._is_first_session, False
        async with self._moving_on:
            known = await self._inbox.chats()
            events: list[Event] = [
                Left(channel)
                for channel in known
                if not channel.private
                and shard.covers(int(channel.chat))
                and not shard.get_guild(int(channel.chat))
            ]
            if had_gap:
                events += [_server_since(guild.id, since) for guild in shard.guilds]
            if had_gap and shard.number == 0:  # it gets the DMs, which Discord does not list
                events += [Fetch(channel, since=since) for channel in known if channel.private]
            await self._inbox.accept(events)

    async def outage_began(self, guild_id: int) -> None:
        """The fetch fails, and so is asked for again, until the server is back."""
        await self._inbox.accept([_server_since(guild_id, self._shard.heard_until - MARGIN)])


def _server_since(guild_id: int, since: int) -> Fetch:
    server = whole_chat(PLATFORM, str(guild_id))
    return Fetch(server, ACTIVE_CHANNELS, since=since, whole_chat=True)


def _cursor_name(shard_number: int) -> str:
    return f"discord.heard.{shard_number}"
