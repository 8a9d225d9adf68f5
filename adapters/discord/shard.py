"""One gateway connection's client, and what it knows beyond discord.py's cache."""

from collections.abc import Callable
from typing import Any

import discord
from cachetools import LRUCache

from adapters.discord import internals
from adapters.discord.audience import Layout
from adapters.discord.copies import Copies
from bot.model import Channel
from bot.ports import Refused, TryLater

OBFUSCATED, SPOILER_CHANNEL = 1 << 17, 1 << 21  # flags of a channel
# Until no server has arrived for this long, discord.py reports even a join as "available".
STARTING_SECONDS = 2.0


def shard_for(channel: Channel, shard_count: int) -> int:
    return 0 if channel.private else (int(channel.chat) >> 22) % shard_count


class Shard(discord.Client):
    def __init__(self, number: int, count: int, on_change: Callable[[], None]) -> None:
        super().__init__(
            intents=discord.Intents(
                guilds=True, moderation=True, messages=True, message_content=True
            ),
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
        self.heard_until = 0  # the last sign of life while live
        # Since when every deletion was heard in each server, or with None in the DMs.
        self.listening_since: dict[int | None, int] = {}
        self.layouts: LRUCache[int, Layout] = LRUCache(256)  # by server
        self.channel_flags: dict[int, int] = {}  # which discord.py keeps only for forums
        # Those described without the optional `last_message_id`, where an empty one has null.
        self.undated_channels: set[int] = set()
        # By post whose preview we hid: how often it may yet be hidden again.
        self.hidden_previews: LRUCache[int, int] = LRUCache(1000)
        self.copies = Copies()
        self._on_change = on_change
        internals.watch_channels(self, self._see_channel)

    def set_live(self, live: bool) -> None:
        self.live = live
        self._on_change()

    def guild_of(self, chat: str) -> discord.Guild | None:
        """None for a DM, and for a server that the gateway has not described or has lost."""
        guild = self.get_guild(int(chat))
        return guild if guild and not guild.unavailable else None

    def described(self, channel: Channel) -> discord.Guild:
        """Its server, for work that cannot do without."""
        guild = self.get_guild(int(channel.chat))
        if self.live and not guild:
            raise Refused("the bot is no longer in the server")
        if not guild or guild.unavailable:
            raise TryLater("the server is in an outage, or has not been described yet")
        return guild

    def message(self, channel: Channel, message_id: str) -> discord.PartialMessage:
        return self.get_partial_messageable(int(channel.id)).get_partial_message(int(message_id))

    def _see_channel(self, channel_id: int, fields: dict[str, Any]) -> None:
        if "last_message_id" in fields:
            self.undated_channels.discard(channel_id)
        elif fields.get("type") != discord.ChannelType.category.value:
            self.undated_channels.add(channel_id)
        flags = self.channel_flags[channel_id] = fields.get("flags") or 0
        if flags & OBFUSCATED:
            fields["name"] = ""  # in place of a stock name, which must not become its title
