"""One shard's events, turned into calls on the core.

discord.py starts a task for each event, in order. A handler calls the core before it waits for
anything else, which keeps that order.
"""

import logging
from dataclasses import replace

import discord
from bot.chat.service import Service

from adapters.discord.access import AccessWatch
from adapters.discord.catchup import CatchUp
from adapters.discord.commands import give_hint, handle_interaction
from adapters.discord.messages import channel_of, is_described, is_post, mentions_bot, post_of
from adapters.discord.permissions import can_send, granted
from adapters.discord.posts import channel_at
from adapters.discord.shard import Shard
from bot.model import HOUR, Channel, Post, now
from bot.ports import TryLater

log = logging.getLogger(__name__)

# People add the bot to their server, and only then start it.
GREET_WITHIN = HOUR


class Events:
    def __init__(self, shard: Shard, service: Service, menu_labels: dict[str, str]) -> None:
        self.shard = shard
        self.catch_up = CatchUp(shard, service)
        self.access = AccessWatch(shard, service)
        self._service = service
        self._menu_labels = menu_labels
        for name in vars(Events):
            if name.startswith("on_"):
                shard.event(getattr(self, name))

    # Sessions and servers

    async def on_connect(self) -> None:
        shard = self.shard
        log.info("Discord: shard %d is connected; servers: %d.", shard.number, len(shard.guilds))
        shard.listening_since = {None: now()}
        shard.layouts.clear()
        self.access.forget_servers_left()
        self.catch_up.missed_everywhere()
        shard.set_live(True)

    async def on_resumed(self) -> None:
        self.shard.set_live(True)
        await self.access.check_put_off()

    async def on_guild_unavailable(self, guild: discord.Guild) -> None:
        self.shard.listening_since.pop(guild.id, None)
        self.shard.layouts.pop(guild.id, None)
        self.catch_up.missed_in(str(guild.id))

    async def on_guild_available(self, guild: discord.Guild) -> None:
        """At the start of a session, or after an outage."""
        joined_at = guild.me and guild.me.joined_at
        is_recent = joined_at and now() - joined_at.timestamp() * 1000 < GREET_WITHIN
        await self._arrive(guild, just_added=bool(is_recent))

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self._arrive(guild, just_added=True)

    async def _arrive(self, guild: discord.Guild, just_added: bool) -> None:
        space = str(guild.id)
        self.shard.listening_since[guild.id] = now()
        self.shard.layouts.pop(guild.id, None)
        self.catch_up.resume(space)
        if just_added and not self.access.has_seen(space) and (hall := self._where_to_greet(guild)):
            # A server that never chose a language has this one.
            chose = guild.preferred_locale is not discord.Locale.american_english
            await self._service.joined(hall, guild.preferred_locale.value if chose else None)
        else:
            await self._service.presence(space, True)
        await self.access.check(guild)

    def _where_to_greet(self, guild: discord.Guild) -> Channel | None:
        """Where the bot can write, then where all can read, then where Discord greets members."""

        def merits(place: discord.TextChannel) -> tuple[bool, ...]:
            channel = channel_of(place, guild.id)
            return (
                can_send(granted(self.shard, channel), channel),
                place.permissions_for(guild.default_role).view_channel,
                place == guild.system_channel,
                place != guild.rules_channel and not place.is_news(),
            )

        best = max(guild.text_channels, key=merits, default=None)
        return channel_of(best, guild.id) if best else None

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self.shard.listening_since.pop(guild.id, None)
        self.access.forget_servers_left()
        await self._service.presence(str(guild.id), False)

    # Channels and permissions

    async def on_guild_channel_create(self, place: discord.abc.GuildChannel) -> None:
        self.shard.layouts.pop(place.guild.id, None)  # no answer can depend on it yet

    async def on_guild_channel_update(self, _: object, place: discord.abc.GuildChannel) -> None:
        await self.access.check_channel(place)

    async def on_guild_channel_delete(self, place: discord.abc.GuildChannel) -> None:
        self.shard.layouts.pop(place.guild.id, None)
        await self._service.channel_deleted(channel_of(place, place.guild.id))
        await self.access.check(place.guild)

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        thread = channel_at(event.guild_id, event.thread_id, event.parent_id)
        await self._service.channel_deleted(thread)

    async def on_guild_role_create(self, role: discord.Role) -> None:
        await self.access.check(role.guild)

    async def on_guild_role_update(self, before: discord.Role, role: discord.Role) -> None:
        if before.permissions != role.permissions:
            await self.access.check(role.guild)

    async def on_guild_role_delete(self, role: discord.Role) -> None:
        await self.access.check(role.guild)

    async def on_guild_update(self, _: object, guild: discord.Guild) -> None:
        await self.access.check(guild)  # it lists the roles anew

    # Messages and commands

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        await handle_interaction(self._service, interaction, self._menu_labels)

    async def on_message(self, message: discord.Message) -> None:
        if not is_post(self.shard, message):
            return
        post = _post(message)
        if post.links:
            await self._store(post)
        elif not post.automated and (post.channel.private or mentions_bot(self.shard, message)):
            await give_hint(self._service, self.shard, post)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        if is_post(self.shard, event.message):
            # A pin or a preview brings back a post of any age, which has not come in late.
            post = _post(event.message, from_history=event.message.edited_at is None)
            self.shard.outdate(post.channel.id, [event.message_id])
            if post.links or post.edited_at:
                await self._store(post)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._deleted(channel_at(event.guild_id, event.channel_id), [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._deleted(channel_at(event.guild_id, event.channel_id), sorted(event.message_ids))

    async def _deleted(self, channel: Channel, message_ids: list[int]) -> None:
        self.shard.outdate(channel.id, message_ids)
        await self._service.deleted(channel, message_ids)

    async def _store(self, post: Post) -> None:
        channel = post.channel
        try:
            if is_described(channel) or not self._service.allows(channel.chat):
                await self._service.post(post)
                return
            # It may be a thread, whose channel's settings say whether it may be stored at all.
            with self.shard.watching(channel.id) as outdated:
                known = await self.shard.look_up(int(channel.chat), int(channel.id))
            if known and post.message_id not in outdated:
                await self._service.post(replace(post, channel=known))
        except TryLater:
            self.catch_up.missed(post)


def _post(message: discord.Message, from_history: bool = False) -> Post:
    place = message.channel
    guild_id = message.guild.id if message.guild else getattr(place, "guild_id", None)
    return post_of(message, channel_of(place, guild_id), from_history)
