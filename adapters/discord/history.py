"""Asks Discord for what the gateway did not tell: posts, unknown threads, and deletions.

A fetch's `ref` is one of the words below, followed by where to go on from. With none, it is a
channel's posts from the start, or for a whole server its channels and its archives of threads.
"""

import asyncio
import random
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar

import discord
from cachetools import LRUCache

from adapters.discord.calls import (
    GONE,
    MALFORMED,
    MISSING_ACCESS,
    UNKNOWN_CHANNEL,
    Spacing,
    translated,
    within,
)
from adapters.discord.messages import channel_of, is_post, post_of, snowflake_at, time_of
from adapters.discord.permissions import can_read, granted
from adapters.discord.posts import channel_at
from adapters.discord.shard import Shard
from bot.model import MINUTE, SECOND, Channel, Fetch, Post, now
from bot.ports import Fetched, Gone, Refused, TryLater

T = TypeVar("T")

ACTIVE_CHANNELS = "active"  # a server's channels and open threads, after a gap
POSTS_AFTER = "after"  # a message's id
PUBLIC_ARCHIVE = "public"  # a channel's archived threads, before a time
PRIVATE_ARCHIVE = "private"  # those that the bot has joined, before a thread's id
ONE_POST = "post"  # its id; it was heard in a channel that the gateway has not described

PAGE = 100  # the most that Discord gives at once
PAGES_AT_ONCE = 4
# Discord archives a thread after an hour's quiet at the least, and catch-up adds half an hour.
NO_THREAD_ARCHIVED = 90 * MINUTE
# Seconds. The chat's other events wait for a fetch.
PAGE_SECONDS = 10
LOOK_UP_SECONDS = 3
EXISTS_WAIT = 3  # an answer may be waiting
EXISTS_SPACING = 1 / 20  # of Discord's 50 calls a second, this leaves most to the answers
SECONDS_FOR_A_TURN = 1
BUSY_PAUSE = (1, 30)  # drawn at random, so that those turned away do not all come back at once

Talking = discord.TextChannel | discord.VoiceChannel | discord.StageChannel | discord.Thread


class History:
    def __init__(self) -> None:
        # After a gap every chat asks at once, and must leave Discord's global rate limit to the
        # answers. DMs are many and mostly quiet, so servers do not wait behind them.
        self._server_turns = asyncio.Semaphore(PAGES_AT_ONCE)
        self._private_turns = asyncio.Semaphore(1)
        self._looked_up: LRUCache[str, Channel] = LRUCache(1000)

    async def fetch(self, shard: Shard, fetch: Fetch) -> Fetched:
        kind, _, position = fetch.ref.partition(" ")
        if kind == ONE_POST:
            return await self._one_post(shard, fetch, position)
        if not shard.live:  # what it knows of the channels may be out of date
            raise TryLater("the shard is off the gateway")
        if kind in (PUBLIC_ARCHIVE, PRIVATE_ARCHIVE):
            return await self._archive(shard, fetch, kind, position)
        if fetch.whole_chat:
            guild = shard.described(fetch.channel)
            is_short = kind == ACTIVE_CHANNELS and now() - fetch.since < NO_THREAD_ARCHIVED
            archives = [] if is_short else _archives(shard, guild, fetch.since)
            return Fetched(_active_channels(shard, guild, fetch.since) + archives)
        return await self._posts(shard, fetch, int(position or snowflake_at(fetch.since - 1)))

    async def _posts(self, shard: Shard, fetch: Fetch, after: int) -> Fetched:
        """Oldest first."""
        channel = fetch.channel
        if channel.private:  # one that an upgrade left to be read has only its id
            channel = channel_at(None, int(channel.id))
        # Without the permission, Discord gives an empty history and no error.
        if not can_read(granted(shard, channel)):
            raise Refused("no permission to read the history")
        place = shard.get_partial_messageable(int(channel.id))
        page = await self._page(channel, place.history(limit=PAGE, after=discord.Object(after)))
        posts = [post_of(shard, m, channel, from_history=True) for m in page if is_post(shard, m)]
        return Fetched(posts, f"{POSTS_AFTER} {page[-1].id}" if len(page) == PAGE else None)

    async def _archive(self, shard: Shard, fetch: Fetch, kind: str, position: str) -> Fetched:
        """A fetch for each archived thread of one channel that has a message since then."""
        guild = shard.described(fetch.channel)
        parent = guild.get_channel(int(fetch.channel.id))
        if kind == PRIVATE_ARCHIVE and isinstance(parent, discord.TextChannel):
            last = discord.Object(int(position)) if position else None
            listed = parent.archived_threads(private=True, joined=True, limit=PAGE, before=last)
        elif isinstance(parent, discord.TextChannel | discord.ForumChannel):
            before = datetime.fromisoformat(position) if position else None
            listed = parent.archived_threads(limit=PAGE, before=before)
        else:
            return Fetched()  # deleted meanwhile
        page: list[discord.Thread] = []
        with suppress(Refused):
            page = await self._page(fetch.channel, listed)
        threads = [each for each in page if _is_active(shard, each, fetch.since)]
        fetches = [Fetch(channel_of(each, guild.id), since=fetch.since) for each in threads]
        if len(page) < PAGE:
            return Fetched(fetches)
        if kind == PRIVATE_ARCHIVE:
            return Fetched(fetches, f"{kind} {page[-1].id}")
        archived_at = page[-1].archive_timestamp  # the last to be archived come first
        is_too_old = archived_at < datetime.fromtimestamp(fetch.since / SECOND, UTC)
        return Fetched(fetches, None if is_too_old else f"{kind} {archived_at.isoformat()}")

    async def _page(self, channel: Channel, items: AsyncIterator[T]) -> list[T]:
        async def read() -> list[T]:
            return [item async for item in items]

        turns = self._private_turns if channel.private else self._server_turns
        try:
            async with asyncio.timeout(SECONDS_FOR_A_TURN):
                await turns.acquire()
        except TimeoutError:
            raise TryLater("other chats are reading", seconds=random.uniform(*BUSY_PAUSE)) from None
        try:
            return await within(PAGE_SECONDS, read())
        except MALFORMED as error:
            raise Refused(f"the page could not be read ({type(error).__name__})") from None
        finally:
            turns.release()

    async def _one_post(self, shard: Shard, fetch: Fetch, message_id: str) -> Fetched:
        """It may be in a thread, whose channel's settings say whether it may be stored at all."""
        try:
            channel = await self._look_up(shard, fetch.channel)
            if isinstance(fetch.handle, Post):
                return Fetched([replace(fetch.handle, channel=channel)])
            message = await within(LOOK_UP_SECONDS, shard.message(channel, message_id).fetch())
            return Fetched([post_of(shard, message, channel, from_history=True)])
        except Refused:  # deleted, or hidden from the bot
            return Fetched()
        except TryLater:
            if not fetch.in_order:
                raise
            # The whole server must not wait for it. Later, it is read as it stands then.
            return Fetched([Fetch(fetch.channel, fetch.ref)])

    async def _look_up(self, shard: Shard, channel: Channel) -> Channel:
        if channel.id not in self._looked_up:
            out_of_reach = dict.fromkeys((UNKNOWN_CHANNEL, MISSING_ACCESS), Gone)
            try:
                request = shard.fetch_channel(int(channel.id))
                place = await within(LOOK_UP_SECONDS, request, out_of_reach)
                self._looked_up[channel.id] = channel_of(place, int(channel.chat))
            except Gone:
                raise
            except (Refused, discord.InvalidData, *MALFORMED):  # this API cannot tell, now or later
                self._looked_up[channel.id] = channel
        return self._looked_up[channel.id]


def _active_channels(shard: Shard, guild: discord.Guild, since: int) -> list[Fetch]:
    """The readable channels and open threads with a message since then, the latest first."""
    voices: list[Talking] = [*guild.voice_channels, *guild.stage_channels]
    places: list[Talking] = [*guild.text_channels, *voices, *guild.threads]
    places.sort(key=lambda place: place.last_message_id or 0, reverse=True)
    active = (channel_of(p, guild.id) for p in places if _is_active(shard, p, since))
    return [Fetch(channel, since=since) for channel in active if can_read(granted(shard, channel))]


def _archives(shard: Shard, guild: discord.Guild, since: int) -> list[Fetch]:
    """Discord lists archived threads only channel by channel."""
    parents: list[discord.abc.GuildChannel] = [*guild.text_channels, *guild.forums]
    fetches = []
    for place in parents:
        if can_read(granted(shard, channel := channel_of(place, guild.id))):
            has_private = place.type is discord.ChannelType.text
            kinds = [PUBLIC_ARCHIVE, PRIVATE_ARCHIVE] if has_private else [PUBLIC_ARCHIVE]
            # As part of the whole chat, it is listed even where the channel itself is `off`.
            fetches += [Fetch(channel, kind, since=since, whole_chat=True) for kind in kinds]
    return fetches


def _is_active(shard: Shard, place: Talking, since: int) -> bool:
    """A channel whose last message is null is empty."""
    last = place.last_message_id
    return place.id in shard.undated_channels or (last is not None and time_of(last) >= since)


class Deletions:
    """Only a post from before the bot began to listen can have gone unheard."""

    def __init__(self) -> None:
        # By message, and by the time since which its deletion would have been heard.
        self._asked: LRUCache[tuple[str, int], asyncio.Task[bool]] = LRUCache(10_000)
        self._spacing = Spacing(EXISTS_SPACING)

    async def exists(self, shard: Shard, channel: Channel, message_id: str) -> bool:
        since = shard.listening_since.get(None if channel.private else int(channel.chat), now())
        if time_of(int(message_id)) >= since or not can_read(granted(shard, channel)):
            return True
        asked = self._asked.get(key := (message_id, since))
        if asked is None or (asked.done() and asked.exception()):
            asked = self._asked[key] = asyncio.create_task(self._ask(shard, channel, message_id))
        return await within(EXISTS_WAIT, asked)

    async def _ask(self, shard: Shard, channel: Channel, message_id: str) -> bool:
        await self._spacing.wait()
        try:
            with translated(GONE):
                await shard.message(channel, message_id).fetch()
        except Refused as error:  # only Discord's own code says that it has gone, not any 404
            return not isinstance(error, Gone)
        return True
