"""Keeps track of who can read what in each server, and tells the core when that changes.

One cursor a shard holds a digest of each server's permissions as the core last judged by them. So a
change during downtime is noticed at the next start, and servers without one cost nothing.
"""

import json

import discord

from adapters.discord import internals
from adapters.discord.audience import (
    CONNECT,
    HISTORY,
    READING,
    VIEW,
    ChannelRules,
    Layout,
    Overwrite,
)
from adapters.discord.permissions import is_voice
from adapters.discord.posts import PLATFORM
from adapters.discord.shard import OBFUSCATED, SPOILER_CHANNEL, Shard
from bot.model import AccessChanged, Channel, whole_chat
from bot.ports import Inbox


def may_cite(shard: Shard, source: Channel, shown_in: Channel) -> bool:
    if source.id == shown_in.id:
        return True
    if source.chat != shown_in.chat or (source.parent and not source.public_thread):
        return False
    if not source.id.isdecimal():  # the core keeps a server's defaults under a name of its own
        return False
    # Out of a session, the permissions may have changed unheard.
    layout = _layout(shard, source.chat) if shard.live else None
    # A thread is seen by those who see its channel, or by fewer.
    return layout is not None and layout.reveals_nothing(
        int(source.parent or source.id), int(shown_in.parent or shown_in.id)
    )


def all_see_history(shard: Shard, channel: Channel) -> bool:
    """Whether all who can see a channel can read its earlier posts."""
    layout, place = _layout(shard, channel.chat), int(channel.parent or channel.id)
    return layout is None or place not in layout.channels or layout.shows_history(place)


def _layout(shard: Shard, chat: str) -> Layout | None:
    if not (guild := shard.guild_of(chat)):
        return None
    if guild.id not in shard.layouts:
        granted = {
            role.id: role.permissions.value & READING
            for role in sorted(guild.roles, key=lambda role: role.id)
            if not role.permissions.administrator and not _is_own(shard, role)
        }
        places = sorted(guild.channels, key=lambda place: place.id)
        rules = {place.id: known for place in places if (known := _rules(shard, place))}
        shard.layouts[guild.id] = Layout(granted.pop(guild.id, 0), granted, rules)
    return shard.layouts[guild.id]


def _is_own(shard: Shard, role: discord.Role) -> bool:
    """Nobody else can be given the bot's role, and the bot is not one of the audience."""
    return bool(role.tags and shard.user and role.tags.bot_id == shard.user.id)


def _rules(shard: Shard, place: discord.abc.GuildChannel) -> ChannelRules | None:
    """None for a channel that the bot cannot view, whose audience is unknown.

    Discord replaces its overwrites with one that shuts everyone out. Believing that would make any
    private post look safe to show there, and slash commands still work in such a channel.
    """
    flags = shard.channel_flags.get(place.id, 0)
    if flags & OBFUSCATED:
        return None
    roles: dict[int, Overwrite] = {}
    members: dict[int, Overwrite] = {}
    own_id = shard.user and shard.user.id
    for id, is_role, allow, deny in sorted(internals.overwrites_of(place)):
        if (allow | deny) & READING and id != own_id:
            (roles if is_role else members)[id] = Overwrite(allow & READING, deny & READING)
    return ChannelRules(
        needs=VIEW | HISTORY | (CONNECT if is_voice(place) else 0),
        veiled=bool(getattr(place, "nsfw", False) or flags & SPOILER_CHANNEL),
        everyone=roles.pop(place.guild.id, Overwrite()),
        roles=roles,
        members=members,
    )


class AccessWatch:
    def __init__(self, shard: Shard, inbox: Inbox) -> None:
        self._shard = shard
        self._inbox = inbox
        self._cursor_name = f"discord.access.{shard.number}"
        self._digests: dict[str, str] = {}  # by server
        self._put_off: set[int] = set()  # servers that changed during a replay

    async def load(self) -> None:
        self._digests = json.loads(await self._inbox.cursor(self._cursor_name) or "{}")

    def has_seen(self, chat: str) -> bool:
        return chat in self._digests

    async def forget_servers_left(self) -> None:
        kept = {chat: d for chat, d in self._digests.items() if self._shard.get_guild(int(chat))}
        if kept != self._digests:
            self._digests = kept
            await self._inbox.accept([], self._cursor())

    async def check(self, guild: discord.Guild) -> None:
        """Call this whenever a server's permissions may have changed."""
        chat = str(guild.id)
        self._shard.layouts.pop(guild.id, None)
        if not self._inbox.serves(chat):
            return
        if not self._shard.live:  # judged now, every answer would lose its citations
            self._put_off.add(guild.id)
            return
        layout = _layout(self._shard, chat)
        if layout and self._digests.get(chat) != (digest := layout.digest()):
            self._digests[chat] = digest
            await self._inbox.accept([AccessChanged(whole_chat(PLATFORM, chat))], self._cursor())

    async def check_put_off(self) -> None:
        guild_ids, self._put_off = self._put_off, set()
        for guild in filter(None, map(self._shard.get_guild, guild_ids)):
            await self.check(guild)

    async def check_channel(self, place: discord.abc.GuildChannel) -> None:
        """Cheaper than `check` for the hundreds of updates that reordering channels sends."""
        known = self._shard.layouts.get(place.guild.id)
        if not known or known.channels.get(place.id) != _rules(self._shard, place):
            await self.check(place.guild)

    def _cursor(self) -> dict[str, str]:
        return {self._cursor_name: json.dumps(self._digests)}
