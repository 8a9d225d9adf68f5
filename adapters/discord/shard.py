"""One gateway connection's events, turned into calls on the core.

No handler waits before it has queued its event: that is what keeps them in order.
"""

import logging
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Generic, TypeVar

import discord

from adapters.discord.catchup import CatchUp
from adapters.discord.errors import briefly
from adapters.discord.inbox import Inbox
from adapters.discord.interactions import Interactions
from adapters.discord.messages import channel_of, is_post, post_of
from adapters.discord.posts import channel_at
from bot.chat.service import Service
from bot.model import Post, now
from bot.ports import Refused, TryLater
from bot.runtime.backoff import patiently

log = logging.getLogger(__name__)

T = TypeVar("T")

REMEMBERED = 10_000


class Recent(OrderedDict[int, T], Generic[T]):
    """Forgets its oldest entries, so that memory stays flat."""

    def __setitem__(self, key: int, value: T) -> None:
        super().__setitem__(key, value)
        if len(self) > REMEMBERED:
            self.popitem(last=False)


def shard_for(guild_id: int, shard_count: int) -> int:
    return (guild_id >> 22) % shard_count


class Shard(discord.Client):
    def __init__(
        self, number: int, count: int, service: Service, on_change: Callable[[], None]
    ) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, messages=True, message_content=True),
            shard_id=number,
            shard_count=count,
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            member_cache_flags=discord.MemberCacheFlags.none(),
            max_ratelimit_timeout=30,
        )
        self.number = number
        self.service = service
        self.live = False  # in a session, with nothing left to replay
        self.heard_at = 0  # the last sign of life while live
        self.listening_since: int | None = None  # without a gap
        self.found_deleted: Recent[bool] = Recent()  # of the messages from before that
        self.inbox = Inbox()
        self.catch_up = CatchUp(self)
        self.interactions = Interactions(self)
        self._count = count
        self._on_change = on_change
        self._changed: Recent[None] = Recent()  # edited or deleted since the last gap
        self._parents: Recent[str | None] = Recent()
        self._overflowing = False

    def covers(self, guild_id: int) -> bool:
        return shard_for(guild_id, self._count) == self.number

    def set_live(self, live: bool) -> None:
        self.live = live
        self._on_change()

    def heard(self) -> None:
        if self.live:
            self.heard_at = now()

    def has_changed(self, post: Post) -> bool:
        """Whether a post from history was edited or deleted live, perhaps after it was fetched."""
        return post.message_id in self._changed

    async def is_private(self, space: str) -> bool:
        """Discord does not list a bot's DMs, and their ids look like those of servers."""
        return await self.service.note(_private_note(space)) is not None

    async def remember_private(self, space: str) -> None:
        if not await self.is_private(space):
            await self.service.set_note(_private_note(space), "1")
            await self.service.presence(space, True)

    def _after_gap(self) -> None:
        self.listening_since = now()
        self.found_deleted.clear()
        self._changed.clear()

    # Sessions and servers

    async def on_connect(self) -> None:
        log.info("Discord: shard %d is connected; servers: %d.", self.number, len(self.guilds))
        self._after_gap()
        self.catch_up.missed_everywhere()
        self.set_live(True)

    async def on_resumed(self) -> None:
        self.set_live(True)

    async def on_guild_unavailable(self, guild: discord.Guild) -> None:
        self.catch_up.missed_in(guild)

    async def on_guild_available(self, guild: discord.Guild) -> None:
        if self.is_ready():  # new, or back from an outage
            self._after_gap()
        # It may have been joined while we were down, or while the session was starting.
        self.inbox.put(partial(self.service.presence, str(guild.id), True))
        self.catch_up.wake()

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self.on_guild_available(guild)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self.inbox.put(partial(self.service.presence, str(guild.id), False))

    async def on_guild_channel_delete(self, place: discord.abc.GuildChannel) -> None:
        self.inbox.put(partial(self.service.channel_deleted, channel_of(place, place.guild.id)))

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        thread = channel_at(event.guild_id, event.thread_id, event.parent_id)
        self.inbox.put(partial(self.service.channel_deleted, thread))

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if not interaction.guild_id and interaction.channel_id:
            self.inbox.put(partial(self.remember_private, str(interaction.channel_id)))
        await self.interactions.handle(interaction)

    # Messages

    async def on_message(self, message: discord.Message) -> None:
        self._receive(message, changed=False)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        self._receive(event.message, changed=True)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        self._deleted(event.guild_id, event.channel_id, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        self._deleted(event.guild_id, event.channel_id, sorted(event.message_ids))

    def _receive(self, message: discord.Message, changed: bool) -> None:
        if not is_post(self, message):
            return
        place = message.channel
        uncached = isinstance(place, discord.PartialMessageable)
        guild_id = message.guild.id if message.guild else getattr(place, "guild_id", None)
        post = post_of(message, channel_of(place, guild_id))
        if post.links or changed:
            self._queue(partial(self._store, post, uncached), [message.id] if changed else [])

    def _deleted(self, guild_id: int | None, channel_id: int, ids: list[int]) -> None:
        self._queue(partial(self.service.deleted, channel_at(guild_id, channel_id), ids), ids)

    def _queue(self, job: Callable[[], Awaitable[None]], changed: Collection[int]) -> None:
        if self.inbox.full:
            if not self._overflowing:
                log.warning("Discord: too many events are waiting; history will fill the gap.")
            self._overflowing = True
            self._after_gap()
            self.catch_up.missed_everywhere()
            return
        self._overflowing = False
        self._changed.update(dict.fromkeys(changed))
        self.inbox.put(job)

    async def _store(self, post: Post, uncached: bool) -> None:
        channel = post.channel
        if channel.private:
            await self.remember_private(channel.space)
        elif uncached:
            parent = await self._parent(int(channel.id))
            post = replace(post, channel=replace(channel, parent=parent))
        await self.service.post(post)

    async def _parent(self, channel_id: int) -> str | None:
        """A thread that the gateway has not announced must still follow its channel's settings."""
        if channel_id not in self._parents:
            try:
                place = await patiently(lambda: briefly(self.fetch_channel(channel_id)))
            except TryLater:
                return None
            except Refused:
                place = None
            parent = str(place.parent_id) if isinstance(place, discord.Thread) else None
            self._parents[channel_id] = parent
        return self._parents[channel_id]


def _private_note(space: str) -> str:
    return f"discord.dm.{space}"
