"""Reads earlier posts, and finds the channels that have any: for catch-up and for /backfill."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AbstractAsyncContextManager, nullcontext, suppress

import discord

from adapters.discord.errors import translated
from adapters.discord.messages import channel_of, is_post, post_of, snowflake_at, time_of
from adapters.discord.permissions import can_read, granted
from adapters.discord.shard import Shard
from bot.model import Channel, Post
from bot.ports import Refused

PAGE = 100  # the most that Discord gives at once

Parent = discord.TextChannel | discord.ForumChannel
Talking = discord.TextChannel | discord.VoiceChannel | discord.StageChannel | discord.Thread


async def posts_since(
    shard: Shard,
    channel: Channel,
    since: int,
    turn: AbstractAsyncContextManager[None] | None = None,
) -> AsyncGenerator[Post, None]:
    """Oldest first. Each request is made inside `turn`."""
    # Without the permission, Discord gives an empty history and no error.
    if not can_read(granted(shard, channel)):
        raise Refused("no permission to read the history")
    place = shard.get_partial_messageable(int(channel.id))
    after = discord.Object(snowflake_at(since - 1))
    while True:
        # The gateway brings a newer word on whatever changes while its page is in hand.
        with shard.watching(channel.id) as outdated:
            async with turn or nullcontext():
                with translated():
                    page = [message async for message in place.history(limit=PAGE, after=after)]
            for message in page:
                if is_post(shard, message) and message.id not in outdated:
                    yield post_of(message, channel, from_history=True)
        if len(page) < PAGE:
            return
        after = discord.Object(page[-1].id)


def active_channels(shard: Shard, guild: discord.Guild, since: int) -> list[Channel]:
    """The readable channels and open threads with a message since then, the latest first."""
    places: list[Talking] = [
        *guild.text_channels,
        *guild.voice_channels,
        *guild.stage_channels,
        *guild.threads,
    ]
    places.sort(key=lambda place: place.last_message_id or 0, reverse=True)
    active = (channel_of(p, guild.id) for p in places if _is_active(shard, p, since))
    return [channel for channel in active if can_read(granted(shard, channel))]


async def archived_threads(
    shard: Shard, guild: discord.Guild, since: int
) -> AsyncIterator[Channel]:
    """Those with a message since then. Discord lists them only channel by channel."""
    parents: list[Parent] = [*guild.text_channels, *guild.forums]
    for place in parents:
        if can_read(granted(shard, channel_of(place, guild.id))):
            with suppress(Refused):
                for thread in await _archive_of(shard, place, since):
                    yield channel_of(thread, guild.id)


async def _archive_of(shard: Shard, place: Parent, since: int) -> list[discord.Thread]:
    threads = []
    with translated():
        async for thread in place.archived_threads(limit=None):  # the last to be archived first
            if thread.archive_timestamp.timestamp() * 1000 < since:
                break
            threads.append(thread)
        if isinstance(place, discord.TextChannel) and not place.is_news():
            joined = place.archived_threads(private=True, joined=True, limit=None)
            threads += [thread async for thread in joined]
    return [thread for thread in threads if _is_active(shard, thread, since)]


def _is_active(shard: Shard, place: Talking, since: int) -> bool:
    """A channel whose last message is null is empty."""
    last = place.last_message_id
    return place.id in shard.undated_channels or (last is not None and time_of(last) >= since)
