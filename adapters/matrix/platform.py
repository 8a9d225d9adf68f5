"""Matrix as a platform: signs in, listens, and does in a room what the core asks."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from adapters.matrix import render
from adapters.matrix.account import SignIn
from adapters.matrix.api import Json, MatrixApi, Rejected, SignedOut
from adapters.matrix.client import MatrixClient
from adapters.matrix.doctor import diagnose
from adapters.matrix.events import Repostable, Timeline
from adapters.matrix.membership import Membership, may_invite, say_who_may_invite
from adapters.matrix.messages import PREFIX
from adapters.matrix.refs import GapRef, HistoryRef, JoinRef, LeaveRef, ref_of
from adapters.matrix.rooms import ENCRYPTED, MESSAGE, PLATFORM
from adapters.matrix.sync import SyncLoop
from bot.model import Channel, Fetch, Finding, Post
from bot.ports import (
    Ability,
    Caveat,
    ChannelInfo,
    Fetched,
    Gone,
    Inbox,
    Platform,
    Probe,
    Refused,
    Target,
)
from bot.runtime.tasks import Tasks
from bot.settings import Settings
from bot.text import Message, Text

REPEAT = "🔁"
_REACTION = "m.reaction"


class MatrixPlatform(Platform):
    name = PLATFORM
    abilities = Ability.HISTORY | Ability.REACT | Ability.REPLACE
    command_prefix = f"{PREFIX} "
    nonce_lasts = 24 * 3600.0  # as long as Synapse keeps a device's transaction ids
    keeps_first_text = True

    def __init__(self, settings: Settings, keys_folder: Path) -> None:
        self._settings = settings
        self._keys_folder = keys_folder
        self._api = MatrixApi(settings.matrix_homeserver or "")
        self._client = MatrixClient(self._api, settings.matrix_user or "")
        self._inbox: Inbox | None = None
        self._sync: SyncLoop | None = None
        self._membership = Membership(self._client, settings, self._serves)
        self._timeline = Timeline(self._client, self._membership)

    async def run(self, inbox: Inbox) -> None:
        client, self._inbox = self._client, inbox
        self._sync = self._sync or SyncLoop(client, inbox, self._membership, self._timeline)
        if client.keys is None:
            client.keys = await SignIn(self._api, self._settings, self._keys_folder).with_keys()
            say_who_may_invite(self._settings)
        upkeep = Tasks()
        upkeep.start(client.keys.keep_up())
        try:
            await self._sync.run()
        except SignedOut:
            self._close_keys()  # the next sign-in may be another device's
            raise
        finally:
            await upkeep.stop()

    async def close(self) -> None:
        self._close_keys()
        await self._api.close()

    async def doctor(self) -> list[Finding]:
        return await diagnose(self._api, self._settings, self._keys_folder)

    def info(self, channel: Channel) -> ChannelInfo:
        """With no send rate: each server has its own, for the whole account."""
        abilities = Ability.HISTORY
        if room := self._client.rooms.get(channel.id):
            if room.may_send(room.bot, ENCRYPTED if room.encrypted else _REACTION):
                abilities |= Ability.REACT
            if room.may_redact_others(room.bot):
                abilities |= Ability.REPLACE
        return ChannelInfo(abilities=abilities)

    def fits(self, to: Target, text: Text) -> bool:
        most = render.MAX_REPLY_BYTES if to.command else render.MAX_BYTES
        return render.size(render.render(text)) <= most

    def may_invite(self, user_id: str) -> bool:
        return may_invite(self._settings, user_id)

    async def caveats(self, channel: Channel) -> Sequence[Caveat]:
        room = self._client.rooms.get(channel.id)
        return (Caveat.ENCRYPTED,) if room and room.encrypted else ()

    async def fetch(self, fetch: Fetch) -> Fetched:
        room = self._client.as_last_seen(fetch.channel.chat)
        match ref := ref_of(fetch):
            case GapRef():
                return await self._timeline.fill_gap(room, ref)
            case HistoryRef():  # a room is the one channel of its chat
                return await self._timeline.backfill(room, ref, fetch.since)
            case JoinRef():
                return Fetched(await self._membership.join(room.id, ref))
            case LeaveRef():
                await self._membership.leave(ref.leave)
                return Fetched()
            case _:
                return Fetched(await self._timeline.fetch(room, ref))

    async def exists(self, channel: Channel, probe: Probe) -> bool:
        return await self._client.stands(channel.id, probe.message_id) is not None

    async def is_current(self, post: Post) -> bool:
        """It asks the server, since the sync may be behind."""
        client, room_id, post_id = self._client, post.channel.id, post.message_id or ""
        with suppress(Rejected):
            return not (
                await client.is_pinned(room_id, post_id)
                or await client.related(room_id, post_id, "m.replace", post.author.id)
            )
        return False

    async def send(self, to: Target, message: Message, nonce: str) -> str:
        channel, send = to.channel, self._client.send
        content = placed = render.render(message.text)
        if parent := to.command.message_id if to.command else to.reply_to:
            # The server would accept an answer to a redacted post, and so bring its link back.
            standing = await self._client.stands(channel.id, parent)
            if not (standing or to.command):
                raise Gone("the post was redacted")
            placed = render.in_reply(content, parent, standing.thread if standing else None)
        if to.command:
            return await send(channel.id, MESSAGE, placed, f"reply-{nonce}")
        answer_id = await send(channel.id, MESSAGE, placed, f"answer-{nonce}")
        await self._correct(channel, answer_id, content)
        return answer_id

    async def edit(self, channel: Channel, message_id: str, message: Message) -> None:
        await self._edit(channel, message_id, render.render(message.text))

    async def delete(self, channel: Channel, message_id: str) -> None:
        client = self._client
        if not (event := await client.event(channel.id, message_id)):
            raise Refused("the message cannot be seen")
        if event.redacted_by == client.user:  # by an attempt that only seemed to fail
            return
        if event.redacted_by:
            raise Gone("the message was redacted")
        await self._redact_edits(channel, event.id)
        await client.redact(channel.id, event.id)

    async def react(self, channel: Channel, message_id: str, nonce: str) -> str:
        client = self._client
        relation = {"rel_type": "m.annotation", "event_id": message_id, "key": REPEAT}
        content = {"m.relates_to": relation}
        try:
            return await client.send(channel.id, _REACTION, content, f"reaction-{nonce}")
        except Rejected as error:
            if error.code == "M_DUPLICATE_ANNOTATION":  # ours, from before a crash
                own = await client.related(channel.id, message_id, "m.annotation", client.user)
                if own:
                    return own[0].id
            raise

    async def unreact(self, channel: Channel, reaction_id: str) -> None:
        await self._client.redact(channel.id, reaction_id)

    async def repost(self, post: Post, links: Mapping[str, str], byline: Text, nonce: str) -> str:
        assert isinstance(post.handle, Repostable)
        if not self._client.room(post.channel.id).may_redact_others(self._client.user):
            raise Refused("no permission to redact")
        content = render.repost(*post.handle, links, byline)
        if render.size(content) > render.MAX_REPLY_BYTES:
            raise Refused("the message is too long to repost")
        return await self._client.send(post.channel.id, MESSAGE, content, f"repost-{nonce}")

    async def _correct(self, channel: Channel, answer_id: str, content: Json) -> None:
        """A repeated transaction brings back the first attempt's event, whatever that said."""
        if shown := await self._client.event(channel.id, answer_id):
            if shown.redacted_by:
                raise Gone("the answer was redacted")
            shown = await self._client.encryption.decrypt(channel.id, shown)
            if shown and shown.content.get("formatted_body") != content["formatted_body"]:
                with suppress(Refused):  # the core must learn its id all the same
                    await self._edit(channel, answer_id, content)

    async def _edit(self, channel: Channel, event_id: str, content: Json) -> None:
        edit = render.as_edit(content, event_id)
        latest = await self._client.send(channel.id, MESSAGE, edit, uuid4().hex)
        await self._redact_edits(channel, event_id, but=latest)

    async def _redact_edits(self, channel: Channel, event_id: str, but: str = "") -> None:
        """Each holds the whole text, and outlives both later edits and the message's redaction."""
        client = self._client
        with suppress(Rejected):
            for edit in await client.related(channel.id, event_id, "m.replace", client.user):
                if edit.id != but:
                    await client.redact(channel.id, edit.id)

    def _serves(self, room_id: str) -> bool:
        return self._inbox is not None and self._inbox.serves(room_id)

    def _close_keys(self) -> None:
        if keys := self._client.keys:
            self._client.keys = None
            keys.close()
