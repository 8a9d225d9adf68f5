"""Keeps track of who can read what in each server, and tells the core when that changes.

One note a shard holds a digest of each server's permissions as the core last judged by them. So a
change during downtime is noticed at the next start, and servers without one cost nothing.
"""

import asyncio
import json

import discord
from bot.chat.service import Service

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
from adapters.discord.shard import OBFUSCATED, SPOILER_CHANNEL, Shard
from bot.chat.service import Service
from bot.model import Channel


def reveals_nothing(shard: Shard, source: Channel, shown_in: Channel) -> bool:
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


def _layout(shard: Shard, space: str) -> Layout | None:
    if not (guild := shard.guild_of(space)):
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
    def __init__(self, shard: Shard, service: Service) -> None:
        self._shard = shard
        self._service = service
        self._note = f"discord.access.{shard.number}"
        self._told: dict[str, str] = {}  # each server's digest, as the core was last told
        self._stored: dict[str, str] = {}  # and as it has stored
        self._unsaved = asyncio.Event()
        self._put_off: set[int] = set()  # servers that changed during a replay

    async def load(self) -> None:
        self._stored = json.loads(await self._service.note(self._note) or "{}")
        self._told = dict(self._stored)

    async def run(self) -> None:
        while True:
            await self._unsaved.wait()
            self._unsaved.clear()
            await self._service.set_note(self._note, json.dumps(self._stored))

    def has_seen(self, space: str) -> bool:
        return space in self._told

    def forget_servers_left(self) -> None:
        for space in [space for space in self._told if not self._shard.get_guild(int(space))]:
            del self._told[space]
            self._stored.pop(space, None)
            self._unsaved.set()

    async def check(self, guild: discord.Guild) -> None:
        """Call this whenever a server's permissions may have changed."""
        space = str(guild.id)
        self._shard.layouts.pop(guild.id, None)
        if not self._service.allows(space):
            return
        if not self._shard.live:  # judged now, every answer would lose its citations
            self._put_off.add(guild.id)
            return
        layout = _layout(self._shard, space)
        if layout and self._told.get(space) != (digest := layout.digest()):
            self._told[space] = digest
            await self._service.access_changed(space)
            if space in self._told:
                self._stored[space] = digest
                self._unsaved.set()

    async def check_put_off(self) -> None:
        guilds, self._put_off = map(self._shard.get_guild, self._put_off), set()
        await asyncio.gather(*map(self.check, filter(None, guilds)))

    async def check_channel(self, place: discord.abc.GuildChannel) -> None:
        """Cheaper than `check` for the hundreds of updates that reordering channels sends."""
        known = self._shard.layouts.get(place.guild.id)
        if not known or known.channels.get(place.id) != _rules(self._shard, place):
            await self.check(place.guild)
