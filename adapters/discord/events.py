"""One shard's events, turned into the core's.

discord.py starts a task for each event, in order. A handler calls `accept` before it waits for
anything else, which keeps that order. Only a webhook's copy of a post may be held back.
"""

import logging
from collections.abc import Iterable
from contextlib import suppress

import discord

from adapters.discord import commands, internals
from adapters.discord.access import AccessWatch
from adapters.discord.calls import translated
from adapters.discord.catchup import CatchUp
from adapters.discord.history import ONE_POST
from adapters.discord.messages import channel_of, is_post, mentions_bot, post_of
from adapters.discord.permissions import can_send, granted
from adapters.discord.posts import PLATFORM, channel_at
from adapters.discord.shard import Shard
from bot.model import (
    HOUR,
    Channel,
    ChannelDeleted,
    Command,
    Deleted,
    Fetch,
    Joined,
    Left,
    MaybeDeleted,
    Post,
    now,
    whole_chat,
)
from bot.ports import Inbox, Refused, TryLater

log = logging.getLogger(__name__)

# People add the bot to their server, and only then start it.
GREET_WITHIN = HOUR


class Listener:
    def __init__(self, shard: Shard, inbox: Inbox, language: str) -> None:
        self.shard = shard
        self.catch_up = CatchUp(shard, inbox)
        self.access = AccessWatch(shard, inbox)
        self._inbox = inbox
        self._menu_labels = commands.labels(language)
        for name in vars(Listener):
            if name.startswith("on_"):
                shard.event(getattr(self, name))

    # Sessions and servers

    async def on_connect(self) -> None:
        shard = self.shard
        log.info("Discord: shard %d is connected; servers: %d.", shard.number, len(shard.guilds))
        shard.listening_since = {None: now()}
        shard.layouts.clear()
        self.catch_up.session_began()
        shard.set_live(True)
        await self.access.forget_servers_left()

    async def on_resumed(self) -> None:
        self.shard.set_live(True)
        await self.access.check_put_off()

    async def on_guild_unavailable(self, guild: discord.Guild) -> None:
        self.shard.listening_since.pop(guild.id, None)
        self.shard.layouts.pop(guild.id, None)
        await self.catch_up.outage_began(guild.id)

    async def on_guild_available(self, guild: discord.Guild) -> None:
        """At the start of a session, or after an outage."""
        joined_at = guild.me and guild.me.joined_at
        is_recent = joined_at and now() - joined_at.timestamp() * 1000 < GREET_WITHIN
        await self._arrive(guild, just_added=bool(is_recent))

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self._arrive(guild, just_added=True)

    async def _arrive(self, guild: discord.Guild, just_added: bool) -> None:
        chat = str(guild.id)
        self.shard.listening_since[guild.id] = now()
        self.shard.layouts.pop(guild.id, None)
        if just_added and not self.access.has_seen(chat) and (hall := self._where_to_greet(guild)):
            # A server that never chose a language has this one.
            chose = guild.preferred_locale is not discord.Locale.american_english
            language = guild.preferred_locale.value if chose else None
            joined = Joined(hall, language=language, title=guild.name)
        else:
            joined = Joined(whole_chat(PLATFORM, chat), greet=False, title=guild.name)
        await self._inbox.accept([joined, MaybeDeleted(whole_chat(PLATFORM, chat))])
        await self.access.check(guild)

    def _where_to_greet(self, guild: discord.Guild) -> Channel | None:
        """Where the bot can write, then where all can read, then where Discord greets members."""

        def merits(place: discord.TextChannel) -> tuple[bool, ...]:
            return (
                self._can_send(channel_of(place, guild.id)),
                place.permissions_for(guild.default_role).view_channel,
                place == guild.system_channel,
                place != guild.rules_channel and not place.is_news(),
            )

        best = max(guild.text_channels, key=merits, default=None)
        return channel_of(best, guild.id) if best else None

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self.shard.listening_since.pop(guild.id, None)
        await self._inbox.accept([Left(whole_chat(PLATFORM, str(guild.id)))])
        await self.access.forget_servers_left()

    async def on_member_ban(self, guild: discord.Guild, user: discord.abc.Snowflake) -> None:
        """Discord does not promise to report the posts that go with a ban."""
        self.shard.listening_since[guild.id] = now()
        await self._inbox.accept([MaybeDeleted(whole_chat(PLATFORM, str(guild.id)), str(user.id))])

    # Channels and permissions

    async def on_guild_channel_create(self, place: discord.abc.GuildChannel) -> None:
        self.shard.layouts.pop(place.guild.id, None)  # no answer can depend on it yet

    async def on_guild_channel_update(self, _: object, place: discord.abc.GuildChannel) -> None:
        await self.access.check_channel(place)

    async def on_guild_channel_delete(self, place: discord.abc.GuildChannel) -> None:
        self.shard.layouts.pop(place.guild.id, None)
        await self._inbox.accept([ChannelDeleted(channel_of(place, place.guild.id))])
        await self.access.check(place.guild)

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        thread = channel_at(event.guild_id, event.thread_id, event.parent_id)
        await self._inbox.accept([ChannelDeleted(thread)])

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
        if interaction.type is discord.InteractionType.autocomplete:
            await commands.suggest(interaction)
        elif command := commands.command_of(self.shard, interaction, self._menu_labels):
            await self._inbox.accept([command])

    async def on_message(self, message: discord.Message) -> None:
        if not is_post(self.shard, message):
            return
        post = self._post(message)
        is_for_the_bot = post.channel.private or mentions_bot(self.shard, message)
        if post.links:
            await self._accept(message, post)
        elif is_for_the_bot and not post.automated and self._can_send(post.channel):
            hint = Command(
                post.channel,
                post.author,
                name="hint",
                argument="",
                at=post.posted_at,
                message_id=post.message_id,
                ephemeral=post.channel.private,
            )
            await self._inbox.accept([hint])

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        if is_post(self.shard, event.message):
            # A pin or a preview brings back a post of any age, which has not come in late.
            post = self._post(event.message, from_history=event.message.edited_at is None)
            if post.links or post.edited_at:
                await self._accept(event.message, post)
            # A preview that was on its way when we hid it shows all the same.
            if post.previews and self.shard.hidden_previews.get(event.message_id):
                self.shard.hidden_previews[event.message_id] -= 1
                with suppress(Refused, TryLater), translated():
                    await internals.hide_embeds(self.shard, event.message)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._deleted(channel_at(event.guild_id, event.channel_id), [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._deleted(channel_at(event.guild_id, event.channel_id), event.message_ids)

    async def _deleted(self, channel: Channel, message_ids: Iterable[int]) -> None:
        event = Deleted(channel, tuple(map(str, sorted(message_ids))))
        self.shard.copies.deleted(channel.id, event.message_ids)
        await self._inbox.accept([event])

    async def _accept(self, message: discord.Message, heard: Post) -> None:
        if not (post := await self.shard.copies.attributed(message, heard)):
            return
        if post.channel.private or post.channel.title is not None:
            await self._inbox.accept([post])
        else:  # only the channel's id is known, and it may be a thread
            ref = f"{ONE_POST} {post.message_id}"
            await self._inbox.accept([Fetch(post.channel, ref, in_order=True, handle=post)])

    def _can_send(self, channel: Channel) -> bool:
        return can_send(granted(self.shard, channel), channel)

    def _post(self, message: discord.Message, from_history: bool = False) -> Post:
        place = message.channel
        guild_id = message.guild.id if message.guild else getattr(place, "guild_id", None)
        return post_of(self.shard, message, channel_of(place, guild_id), from_history)
