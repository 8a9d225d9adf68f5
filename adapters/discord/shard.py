"""One gateway connection's client, and what it knows beyond discord.py's cache."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import discord
from cachetools import LRUCache

from adapters.discord import internals
from adapters.discord.audience import Layout
from adapters.discord.errors import MALFORMED, MISSING_ACCESS, UNKNOWN_CHANNEL, briefly
from adapters.discord.messages import channel_of
from adapters.discord.posts import channel_at
from bot.model import Channel, now
from bot.ports import Refused

OBFUSCATED, SPOILER_CHANNEL = 1 << 17, 1 << 21  # flags of a channel
# Until no server has arrived for this long, discord.py reports even a join as "available".
STARTING_SECONDS = 2.0


class _OutOfReach(Refused):
    """The channel is deleted, or hidden from the bot."""


def shard_for(guild_id: int, shard_count: int) -> int:
    return (guild_id >> 22) % shard_count


class Shard(discord.Client):
    def __init__(self, number: int, count: int, on_change: Callable[[], None]) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, messages=True, message_content=True),
            shard_id=number,
            shard_count=count,
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            guild_ready_timeout=STARTING_SECONDS,
            member_cache_flags=discord.MemberCacheFlags.none(),
            max_ratelimit_timeout=30,
        )
        self.number = number
        self.live = False  # in a session, with nothing left to replay
        self.heard_at = 0  # the last sign of life while live
        # Since when each server, or with None the DMs, was heard without a gap.
        self.listening_since: dict[int | None, int] = {}
        self.layouts: LRUCache[int, Layout] = LRUCache(256)  # by server
        self.channel_flags: dict[int, int] = {}  # which discord.py keeps only for forums
        # Those described without the optional `last_message_id`, where an empty one has null.
        self.undated_channels: set[int] = set()
        self._count = count
        self._on_change = on_change
        self._watchers: dict[str, dict[object, set[int]]] = {}  # by channel
        self._look_ups: LRUCache[int, asyncio.Task[Channel | None]] = LRUCache(1000)
        internals.watch_channels(self, self._note_channel)
        internals.skip_own_messages(self)

    def covers(self, guild_id: int) -> bool:
        return shard_for(guild_id, self._count) == self.number

    def set_live(self, live: bool) -> None:
        self.live = live
        self._on_change()

    def heard(self) -> None:
        if self.live:
            self.heard_at = now()

    def guild_of(self, space: str) -> discord.Guild | None:
        """None for a DM, and for a server that the gateway has not described or has lost."""
        guild = self.get_guild(int(space))
        return guild if guild and not guild.unavailable else None

    def _note_channel(self, channel_id: int, fields: dict[str, Any]) -> None:
        if "last_message_id" in fields:
            self.undated_channels.discard(channel_id)
        elif fields.get("type") != discord.ChannelType.category.value:
            self.undated_channels.add(channel_id)
        flags = self.channel_flags[channel_id] = fields.get("flags") or 0
        if flags & OBFUSCATED:
            fields["name"] = ""  # in place of a stock name, which must not become its title

    @contextmanager
    def watching(self, channel_id: str) -> Iterator[set[int]]:
        """Collects the messages that are edited or deleted while an older copy is held."""
        watchers, key = self._watchers.setdefault(channel_id, {}), object()
        try:
            yield watchers.setdefault(key, set())
        finally:
            del watchers[key]
            if not watchers:
                del self._watchers[channel_id]

    def outdate(self, channel_id: str, message_ids: Iterable[int]) -> None:
        for outdated in self._watchers.get(channel_id, {}).values():
            outdated.update(message_ids)

    async def look_up(self, guild_id: int, channel_id: int) -> Channel | None:
        """For a thread that the gateway has not announced. None if it is out of the bot's reach.

        All who ask share one request. If it raises TryLater, the next to ask makes another.
        """
        task = self._look_ups.get(channel_id)
        if task is None or (task.done() and (task.cancelled() or task.exception())):
            task = asyncio.create_task(self._fetch_channel(guild_id, channel_id))
            self._look_ups[channel_id] = task
        return await asyncio.shield(task)

    async def _fetch_channel(self, guild_id: int, channel_id: int) -> Channel | None:
        kinds = dict.fromkeys((UNKNOWN_CHANNEL, MISSING_ACCESS), _OutOfReach)
        try:
            return channel_of(await briefly(self.fetch_channel(channel_id), kinds), guild_id)
        except _OutOfReach:
            return None
        except (Refused, discord.InvalidData, *MALFORMED):  # this API cannot tell, now or later
            return channel_at(guild_id, channel_id)
