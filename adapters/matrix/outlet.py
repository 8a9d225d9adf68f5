"""Sends, edits and deletes answers, and does what else the core may ask of a room."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from uuid import uuid4

from cachetools import LRUCache

from adapters.matrix import posts, render
from adapters.matrix.api import Json, Rejected
from adapters.matrix.client import Client
from adapters.matrix.commands import PREFIX
from adapters.matrix.events import ENCRYPTED, MESSAGE, Event
from adapters.matrix.internals import KeyMissing
from adapters.matrix.rooms import PLATFORM
from adapters.matrix.sending import Sender
from bot.model import Channel, Post
from bot.ports import Ability, AnswerGone, Caveat, Extras, PostGone, Refused
from bot.text import Message, Text

REPEAT = "🔁"
_REACTION = "m.reaction"
_ALWAYS = Ability.EDIT | Ability.DELETE | Ability.HISTORY


class MatrixOutlet(Extras):
    platform = PLATFORM
    command_prefix = f"{PREFIX} "

    def __init__(self, client: Client, sender: Sender) -> None:
        self._client = client
        self._sender = sender
        # Recent posts that still stand, each with its thread's root. It saves fetching them.
        self.standing: LRUCache[tuple[str, str], str | None] = LRUCache(10_000)

    def serves(self, channel: Channel) -> bool:
        return True

    def messages_per_minute(self, channel: Channel) -> int | None:
        return None  # each server has its own limit, for the whole account: see `Sender`

    def fits(self, text: Text) -> bool:
        return render.size(render.render(text)) <= render.MAX_BYTES

    def abilities(self, channel: Channel | None) -> Ability:
        if channel is None:
            return _ALWAYS | Ability.REACT | Ability.REPLACE
        abilities = _ALWAYS
        if room := self._client.rooms.get(channel.id):
            if room.may_send(ENCRYPTED if room.encrypted else _REACTION):
                abilities |= Ability.REACT
            if room.may_redact_others:
                abilities |= Ability.REPLACE
        return abilities

    async def caveats(self, channel: Channel) -> Sequence[Caveat]:
        room = self._client.rooms.get(channel.id)
        return (Caveat.ENCRYPTED,) if room and room.encrypted else ()

    async def announce(self, channel: Channel, reply: Message) -> None:
        greeting = f"greeting-{self._client.room(channel.id).joined_by}"
        await self._sender.send(channel.id, MESSAGE, render.render(reply.text), greeting)

    async def send(self, channel: Channel, text: Text, reply_to: str | None, nonce: str) -> str:
        content = placed = render.render(text)
        if reply_to:
            # The server would accept a reply to a redacted post, and so bring its link back.
            if await self.is_deleted(channel, reply_to):
                raise PostGone("the post was redacted")
            placed = render.in_reply(content, reply_to, self.standing.get((channel.id, reply_to)))
        answer_id = await self._sender.send(channel.id, MESSAGE, placed, f"answer-{nonce}")
        with suppress(KeyMissing):
            await self._correct(channel, answer_id, content)
        return answer_id

    async def _correct(self, channel: Channel, answer_id: str, content: Json) -> None:
        """A repeated transaction brings back the first attempt's event, whatever that said."""
        if shown := await self._client.event(channel.id, answer_id):
            if shown.redacted_by:
                raise AnswerGone("the answer was redacted")
            shown = await self._client.encryption.decrypt(channel.id, shown)
            if shown.content.get("formatted_body") != content["formatted_body"]:
                with suppress(Refused):  # the core must learn its id all the same
                    await self._edit(channel, answer_id, content)

    async def edit(self, channel: Channel, answer_id: str, text: Text) -> None:
        await self._edit(channel, answer_id, render.render(text))

    async def _edit(self, channel: Channel, answer_id: str, content: Json) -> None:
        await self._sender.send(
            channel.id, MESSAGE, render.as_edit(content, answer_id), uuid4().hex
        )

    async def delete(self, channel: Channel, answer_id: str) -> None:
        answer = await self._client.event(channel.id, answer_id)
        if answer and not answer.redacted_by:
            await self._redact_with_edits(channel, answer)

    async def _redact_with_edits(self, channel: Channel, event: Event) -> None:
        """Each edit holds the whole text, and keeps it when the message is redacted."""
        with suppress(Rejected):
            for edit in await self._client.related(channel.id, event.id, "m.replace", event.sender):
                await self._sender.redact(channel.id, edit.id)
        await self._sender.redact(channel.id, event.id)

    async def is_deleted(self, channel: Channel, message_id: str) -> bool:
        if (channel.id, message_id) in self.standing:
            return False
        event = await self._client.event(channel.id, message_id)
        if event and event.redacted_by:
            return True
        self.standing[channel.id, message_id] = event.thread if event else None
        return False

    async def react(self, channel: Channel, message_id: str, nonce: str) -> str:
        relation = {"rel_type": "m.annotation", "event_id": message_id, "key": REPEAT}
        try:
            return await self._sender.send(
                channel.id, _REACTION, {"m.relates_to": relation}, f"reaction-{nonce}"
            )
        except Rejected as error:
            if error.code == "M_DUPLICATE_ANNOTATION":  # ours, from before a crash
                own = self._client.config.user
                for each in await self._client.related(channel.id, message_id, "m.annotation", own):
                    return each.id
            raise

    async def unreact(self, channel: Channel, reaction_id: str) -> None:
        await self._sender.redact(channel.id, reaction_id)

    async def repost(self, post: Post, links: Mapping[str, str], byline: Text, nonce: str) -> str:
        assert isinstance(post.body, posts.Body)
        if not self._client.room(post.channel.id).may_redact_others:
            raise Refused("no permission to redact")
        content = render.repost(*post.body, links, byline)
        if render.size(content) > render.MAX_REPLY_BYTES:
            raise Refused("the message is too long to repost")
        return await self._sender.send(post.channel.id, MESSAGE, content, f"repost-{nonce}")

    async def remove(self, channel: Channel, message_id: str) -> None:
        post = await self._client.event(channel.id, message_id)
        if post is None:
            raise Refused("the post cannot be seen")
        if not post.redacted_by:
            await self._redact_with_edits(channel, post)
        elif post.redacted_by != self._client.config.user:
            raise PostGone("the post was redacted")

    def history(self, channel: Channel, since: int) -> AsyncIterator[Post]:
        return posts.history(self._client, self._client.room(channel.id), since)

    async def channels_in(self, space: str, since: int) -> AsyncIterator[Channel]:
        yield self._client.room(space).channel
