"""Sends, edits and deletes answers."""

from collections.abc import Mapping
from contextlib import suppress

import discord

from adapters.discord import render
from adapters.discord.errors import briefly, translated
from adapters.discord.messages import time_of
from adapters.discord.permissions import can_read, can_send, granted
from adapters.discord.posts import PLATFORM
from adapters.discord.shard import Shard, shard_for
from bot.model import Channel
from bot.ports import AnswerGone, Refused, TryLater
from bot.text import Text


class DiscordOutlet:
    """Permissions are checked first: Discord blocks an address that collects many refusals."""

    platform = PLATFORM

    def __init__(self, shards: Mapping[int, Shard], shard_count: int) -> None:
        self._shards = shards
        self._shard_count = shard_count

    def serves(self, channel: Channel) -> bool:
        return self._number(channel) in self._shards

    def messages_per_minute(self, channel: Channel) -> int | None:
        return None

    def fits(self, text: Text) -> bool:
        return render.fits(text)

    async def send(self, channel: Channel, text: Text, reply_to: int, nonce: str) -> int:
        permissions = granted(self._shard(channel), channel)
        if not can_send(permissions, channel):
            raise Refused("no permission to send messages")
        place, content = self._place(channel), render.render(text)
        # A reply to a post that has gone is refused, and should be. It also needs history.
        post = place.get_partial_message(reply_to) if can_read(permissions) else None
        with translated():
            answer = await place.send(
                content,
                reference=post,  # type: ignore[arg-type]  # None is its default
                nonce=nonce,
                silent=True,
                suppress_embeds=True,
            )
        if answer.content != content:  # the nonce brought back what was sent before a crash
            with suppress(Refused):  # the core must learn its id all the same
                await self.edit(channel, answer.id, text)
        return answer.id

    async def edit(self, channel: Channel, answer_id: int, text: Text) -> None:
        # Unlike a full message's `edit`, this one leaves previews off.
        with translated():
            await self._answer(channel, answer_id).edit(content=render.render(text))

    async def delete(self, channel: Channel, answer_id: int) -> None:
        with suppress(AnswerGone), translated():
            await self._answer(channel, answer_id).delete()

    async def is_deleted(self, channel: Channel, message_id: int) -> bool:
        if not self.serves(channel):
            return False
        shard = self._shard(channel)
        if shard.listening_since and time_of(message_id) >= shard.listening_since:
            return False
        if message_id not in shard.found_deleted and can_read(granted(shard, channel)):
            shard.found_deleted[message_id] = await self._is_gone(channel, message_id)
        return shard.found_deleted.get(message_id, False)

    async def _is_gone(self, channel: Channel, message_id: int) -> bool:
        try:
            await briefly(self._place(channel).fetch_message(message_id))
        except (Refused, TryLater) as error:
            return isinstance(error, AnswerGone)  # "unknown message", not just any 404
        return False

    def _number(self, channel: Channel) -> int:
        return 0 if channel.private else shard_for(int(channel.space), self._shard_count)

    def _shard(self, channel: Channel) -> Shard:
        if not self.serves(channel):
            raise Refused("the channel is on another process's shard")
        return self._shards[self._number(channel)]

    def _place(self, channel: Channel) -> discord.PartialMessageable:
        guild_id = None if channel.private else int(channel.space)
        return self._shard(channel).get_partial_messageable(int(channel.id), guild_id=guild_id)

    def _answer(self, channel: Channel, answer_id: int) -> discord.PartialMessage:
        if not granted(self._shard(channel), channel).view_channel:
            raise Refused("no permission to view the channel")
        return self._place(channel).get_partial_message(answer_id)
