"""Asks Discord how a post stands now: whether it is still there, and whether it has changed."""

import asyncio

from cachetools import LRUCache

from adapters.discord.errors import GONE, translated, within
from adapters.discord.messages import Body, is_only_text, time_of
from adapters.discord.permissions import can_read, granted
from adapters.discord.shard import Shard
from bot.model import Channel, Post, now
from bot.ports import Gone, Refused
from bot.runtime.limits import Limit

# Seconds
SPACING = 1 / 20  # of Discord's 50 calls a second, this leaves most to the answers
EXISTS_WAIT = 3  # an answer may be waiting
IS_CURRENT_WAIT = 10


class Deletions:
    """Only a post from before the bot began to listen can have gone unheard."""

    def __init__(self) -> None:
        # By message, and by the time since which its deletion would have been heard.
        self._asked: LRUCache[tuple[str, int], asyncio.Task[bool]] = LRUCache(10_000)
        self._turns = Limit(per_chat=1, total=1)

    async def exists(self, shard: Shard, channel: Channel, message_id: str) -> bool:
        since = shard.listening_since.get(None if channel.private else int(channel.chat), now())
        if time_of(int(message_id)) >= since or not can_read(granted(shard, channel)):
            return True
        asked = self._asked.get(key := (message_id, since))
        if asked is None or (asked.done() and asked.exception()):
            asked = self._asked[key] = asyncio.create_task(self._ask(shard, channel, message_id))
        return await within(EXISTS_WAIT, asked)

    async def _ask(self, shard: Shard, channel: Channel, message_id: str) -> bool:
        async with self._turns.slot():
            await asyncio.sleep(SPACING)
        try:
            with translated(GONE):
                await shard.message(channel, message_id).fetch()
        except Refused as error:  # only Discord's own code says that it has gone, not any 404
            return not isinstance(error, Gone)
        return True


async def is_current(shard: Shard, post: Post) -> bool:
    """The gateway may not have told of a pin or an edit yet, so the message is read again."""
    if not (post.message_id and isinstance(post.handle, Body)):
        return False
    try:
        message = await within(
            IS_CURRENT_WAIT, shard.message(post.channel, post.message_id).fetch()
        )
    except Refused:
        return False
    return is_only_text(message) and message.content == post.handle.content
