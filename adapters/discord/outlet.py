"""What the core can have done on Discord: answers, reactions, reposts and history."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress

import discord
from cachetools import LRUCache

from adapters.discord import access, history, permissions, render, sending
from adapters.discord.errors import UNKNOWN_CHANNEL, UNKNOWN_MESSAGE, briefly, only_once, translated
from adapters.discord.messages import Body, time_of
from adapters.discord.permissions import granted
from adapters.discord.posts import PLATFORM, with_links
from adapters.discord.sending import Target
from adapters.discord.shard import Shard, shard_for
from bot.model import Channel, Post
from bot.ports import Ability, AnswerGone, Caveat, Extras, PostGone, Refused, TryLater
from bot.text import Message, Text

REPEAT = "🔁"
_POST_GONE = {UNKNOWN_MESSAGE: PostGone, UNKNOWN_CHANNEL: PostGone}


class DiscordOutlet(Extras):
    """Permissions are checked first: Discord blocks an address that collects many refusals."""

    platform = PLATFORM

    def __init__(self, shards: Mapping[int, Shard], shard_count: int, invite_url: str) -> None:
        self.invite_url = invite_url
        self._shards = shards
        self._shard_count = shard_count
        # By message, and by the time since which its deletion would have been heard.
        self._found_deleted: LRUCache[tuple[int, int | None], bool] = LRUCache(10_000)

    def serves(self, channel: Channel) -> bool:
        return self._number(channel) in self._shards

    def messages_per_minute(self, channel: Channel) -> int | None:
        return None

    def fits(self, text: Text) -> bool:
        return render.fits(text)

    def abilities(self, channel: Channel | None) -> Ability:
        if channel is None or not self.serves(channel):
            return permissions.ALL_ABILITIES
        return permissions.abilities(granted(self._shard(channel), channel), channel)

    async def caveats(self, channel: Channel) -> Sequence[Caveat]:
        return permissions.caveats(self._shard(channel), channel)

    def reveals_nothing(self, source: Channel, shown_in: Channel) -> bool:
        return self.serves(source) and access.reveals_nothing(self._shard(source), source, shown_in)

    # The bot's own messages

    async def send(self, channel: Channel, text: Text, reply_to: int | None, nonce: str) -> int:
        shard, post = self._shard(channel), Target(reply_to)
        content, previews = render.render(text), any(line.preview for line in text)
        return await sending.send_text(shard, channel, content, post, nonce, previews)

    async def announce(self, channel: Channel, reply: Message) -> None:
        await sending.send_reply(self._shard(channel), channel, reply)

    async def edit(self, channel: Channel, answer_id: int, text: Text) -> None:
        shard = self._able(Ability.EDIT, channel)
        content, previews = render.render(text), any(line.preview for line in text)
        try:
            await sending.edit_text(shard, channel, answer_id, content, previews)
        except sending.Archived:
            # Left as it is, it could name someone who was forgotten, or a channel now hidden.
            await self.delete(channel, answer_id)
            raise AnswerGone("it could not be edited in an archived thread") from None

    async def delete(self, channel: Channel, answer_id: int) -> None:
        with suppress(AnswerGone), translated({UNKNOWN_MESSAGE: AnswerGone}):
            await self._message(Ability.DELETE, channel, answer_id).delete()

    # Members' posts

    async def react(self, channel: Channel, message_id: int, nonce: str) -> int:
        with translated(_POST_GONE):
            await self._message(Ability.REACT, channel, message_id).add_reaction(REPEAT)
        return message_id

    async def unreact(self, channel: Channel, reaction_id: int) -> None:
        post, me = self._message(Ability.DELETE, channel, reaction_id), self._shard(channel).user
        assert me
        with suppress(PostGone), translated(_POST_GONE):
            await post.remove_reaction(REPEAT, me)

    async def hide_preview(self, channel: Channel, message_id: int) -> None:
        shard, body = self._able(Ability.HIDE_PREVIEW, channel), {"flags": sending.NO_PREVIEWS}
        with translated(_POST_GONE):
            await sending.call_on(shard, channel, message_id, "PATCH", json=body)

    async def repost(self, post: Post, links: Mapping[str, str], byline: Text, nonce: str) -> int:
        channel, body = post.channel, post.body
        shard = self._able(Ability.REPLACE, channel)
        if not isinstance(body, Body) or not (words := with_links(body.content, links)):
            raise Refused("the post cannot be written again as it was")
        content = f"{render.render(byline)}\n{words}".strip()
        if render.length(content) > render.MAX_LENGTH:
            raise Refused("the post is too long to be written again")
        target = Target(post.reply_to, needed=False)
        return await sending.send_text(shard, channel, content, target, nonce, body.previews)

    async def remove(self, channel: Channel, message_id: int) -> None:
        # A second attempt would find the post gone by our own doing, and blame someone else.
        shard = self._able(Ability.REPLACE, channel)
        with translated(_POST_GONE):
            await sending.call_on(shard, channel, message_id, "DELETE", middlewares=[only_once])

    # History

    async def is_deleted(self, channel: Channel, message_id: int) -> bool:
        if not self.serves(channel):
            return False
        shard = self._shard(channel)
        since = shard.listening_since.get(None if channel.private else int(channel.chat))
        if since and time_of(message_id) >= since:
            return False
        key = message_id, since
        if key not in self._found_deleted and Ability.HISTORY in self.abilities(channel):
            self._found_deleted[key] = await self._is_gone(channel, message_id)
        return self._found_deleted.get(key, False)

    async def _is_gone(self, channel: Channel, message_id: int) -> bool:
        try:
            await briefly(self._message(Ability.HISTORY, channel, message_id).fetch(), _POST_GONE)
        except (Refused, TryLater) as error:
            return isinstance(error, PostGone)  # by Discord's own code, not just any 404
        return False

    def history(self, channel: Channel, since: int) -> AsyncIterator[Post]:
        return history.posts_since(self._shard(channel), channel, since)

    async def channels_in(self, space: str, since: int) -> AsyncIterator[Channel]:
        shard = self._shards.get(shard_for(int(space), self._shard_count))
        if not (shard and (guild := shard.guild_of(space))):
            raise TryLater
        for channel in history.active_channels(shard, guild, since):
            yield channel
        async for channel in history.archived_threads(shard, guild, since):
            yield channel

    def _number(self, channel: Channel) -> int:
        return 0 if channel.private else shard_for(int(channel.chat), self._shard_count)

    def _shard(self, channel: Channel) -> Shard:
        if not self.serves(channel):
            raise Refused("the channel is on another process's shard")
        return self._shards[self._number(channel)]

    def _able(self, ability: Ability, channel: Channel) -> Shard:
        """The channel's shard, if the bot's permissions there allow this."""
        allowed = granted(shard := self._shard(channel), channel)
        if not (allowed.view_channel and ability in permissions.abilities(allowed, channel)):
            raise Refused("a permission is missing")
        return shard

    def _message(
        self, ability: Ability, channel: Channel, message_id: int
    ) -> discord.PartialMessage:
        place = self._able(ability, channel).get_partial_messageable(int(channel.id))
        return place.get_partial_message(message_id)
