"""Turns a room's events into the core's: posts, commands, deletions, and fetches for the rest."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache

from adapters.matrix.api import Json, object_at, text_at
from adapters.matrix.client import MatrixClient, Standing
from adapters.matrix.commands import command_in, command_of, needs_parent
from adapters.matrix.internals import KeyMissing
from adapters.matrix.membership import Membership
from adapters.matrix.messages import links_in
from adapters.matrix.refs import EventRef, UndoneEditRef
from adapters.matrix.rooms import (
    ENCRYPTED,
    ENCRYPTION,
    MEMBER,
    MESSAGE,
    REDACTION,
    TOMBSTONE,
    Room,
    RoomEvent,
    dated,
    server_of,
)
from bot.model import (
    DAY,
    SECOND,
    Command,
    Deleted,
    Event,
    HistoryHidden,
    Joined,
    MaybeDeleted,
    Post,
    now,
)
from bot.ports import TryLater

log = logging.getLogger(__name__)

KEYS_MAY_TAKE = DAY
SOONEST_LOOK_FOR_A_KEY = 0.5  # seconds


class Repostable(NamedTuple):
    """A post's handle: what it takes to write the message again."""

    content: Json
    original: RoomEvent


class TimelinePart(NamedTuple):
    events: list[Event]
    at: int  # no later event can be older
    member: bool  # whether the bot was in the room after the last one


class Timeline:
    def __init__(self, client: MatrixClient, membership: Membership) -> None:
        self._client = client
        self._membership = membership
        # A redacted edit no longer says which post it changed.
        self._edited: LRUCache[tuple[str, str], str] = LRUCache(10_000)

    async def translate(
        self, room: Room, events: Sequence[RoomEvent], *, at: int, member: bool
    ) -> TimelinePart:
        """It makes no call to the server, since every room waits for a sync to be translated."""
        found: list[Event] = []
        for event in dated(events, server_of(room.bot), at, now()):
            at = max(at, event.at)
            if membership := event.membership_of(room.bot):
                member = membership == "join"
            if not member:
                continue
            try:
                found += await self._translate(room, event)
            except TryLater:
                raise
            except Exception:  # no event may stop the ones after it
                log.exception("Matrix: could not read an event of %s.", room.id)
            await asyncio.sleep(0)  # a long message takes a while to parse
        return TimelinePart(found, at, member)

    async def fetch(self, room: Room, ref: EventRef | UndoneEditRef) -> list[Event]:
        """What `translate` had to leave for later. It may have been redacted meanwhile."""
        if isinstance(ref, UndoneEditRef):
            return await self._undo(room, ref)
        encryption = self._client.encryption
        if ref.session is not None and not await encryption.has_key(
            room.id, ref.session, ref.sender
        ):
            if (waited := now() - (ref.missed_at or ref.at)) > KEYS_MAY_TAKE:
                return []
            # Pauses that grow with the wait keep what junk can cost to some 50 looks a message.
            pause = max(waited / SECOND / 4, SOONEST_LOOK_FOR_A_KEY)
            raise TryLater("the key has not come", seconds=pause)
        if not (event := await self._unredacted(room, ref.event)):
            return []
        with suppress(KeyMissing):  # the key that came opens only later messages
            event = await encryption.decrypt(room.id, replace(event, at=ref.at))
        if event.type != MESSAGE:
            return []
        if event.replaces:
            return await self._edit(room, event, event.replaces)
        found = self._message(room, event)
        if isinstance(found, Command) and found.reply_to and needs_parent(found):
            parent = await self._unredacted(room, found.reply_to)
            if post := parent and await self.as_it_stands(room, parent):
                found = replace(found, links=post.links)
        return [found] if found else []

    async def as_it_stands(self, room: Room, event: RoomEvent) -> Post | None:
        """With the latest edit that the server has bundled. None if it is no readable message."""
        decrypt = partial(self._client.encryption.decrypt, room.id)
        with suppress(KeyMissing):
            original = await decrypt(event)
            if original.type != MESSAGE or original.replaces or original.state_key is not None:
                return None
            if edit := original.latest_edit:
                edit = replace(await decrypt(edit), at=max(original.at, min(edit.at, now())))
            return _post_of(room, original, edit if edit and edit.is_edit_of(original) else None)
        return None

    async def _translate(self, room: Room, event: RoomEvent) -> list[Event]:
        if event.state_key is not None:
            return self._state_change(room, event, event.state_key)
        if event.type == REDACTION:
            return self._redaction(room, event)
        if event.type not in (MESSAGE, ENCRYPTED) or event.sender == room.bot:
            return []
        if event.replaces:
            self._edited[room.id, event.id] = event.replaces
        try:
            event = await self._client.encryption.decrypt(room.id, event)
        except KeyMissing:
            session = text_at(event.content, "session_id")[:64]
            ref = EventRef(
                event=event.id, at=event.at, session=session, sender=event.sender, missed_at=now()
            )
            return [ref.fetch(room.id, in_order=False)]
        if event.type != MESSAGE:
            return []
        found = None if event.replaces else self._message(room, event)
        if event.replaces or (isinstance(found, Command) and needs_parent(found)):
            return [EventRef(event=event.id, at=event.at).fetch(room.id, in_order=True)]
        return [found] if found else []

    def _state_change(self, room: Room, event: RoomEvent, user: str) -> list[Event]:
        if event.membership_of(room.bot) == "join":
            self._client.doubt(room.id)  # it may have been here before, and heard nothing since
            return [*self._membership.arrived(room), MaybeDeleted(room.channel)]
        if event.type == TOMBSTONE:
            return self._membership.upgraded(room, event)
        if event.type == ENCRYPTION:
            return [Joined(room.channel, greet=False)]
        if event.type == MEMBER and event.asks_to_redact:
            heard = self._client.doubt(room.id, user)
            gone = tuple(heard) if room.has_redacted_all_of(user) else ()
            return [Deleted(room.channel, gone), MaybeDeleted(room.channel, user)]
        until = room.hidden_until(event)
        return [HistoryHidden(room.channel, user, until)] if until else []

    def _message(self, room: Room, event: RoomEvent) -> Post | Command | None:
        found: Post | Command
        if typed := command_in(room, event.content, event.reply_to is not None):
            found = command_of(room, event, *typed)
        elif (post := _post_of(room, event)).links:
            found = post
        elif room.channel.private and event.content.get("msgtype") == "m.text":
            found = command_of(room, event, "hint", "")
        else:
            return None
        self._client.standing[room.id, event.id] = Standing(event.sender, event.thread)
        return found

    def _redaction(self, room: Room, redaction: RoomEvent) -> list[Event]:
        if not (target := room.redacted_in(redaction)):
            return []
        self._client.standing.pop((room.id, target), None)
        found: list[Event] = [Deleted(room.channel, (target,))]
        post = self._edited.pop((room.id, target), None)
        if post and redaction.sender != room.bot:  # the bot redacts the post itself next
            undone = UndoneEditRef(edit=target, post=post, at=redaction.at)
            found.append(undone.fetch(room.id, in_order=True))
        return found

    async def _edit(self, room: Room, edit: RoomEvent, post_id: str) -> list[Event]:
        original = await self._unredacted(room, post_id)
        if not (original and edit.is_edit_of(original)):
            return []
        try:
            original = await self._client.encryption.decrypt(room.id, original)
        except KeyMissing:  # the edit has the whole new text
            original = replace(original, type=MESSAGE)
        if original.type != MESSAGE:
            return []
        return [_edited_at(_post_of(room, original, edit), edit.at)]

    async def _undo(self, room: Room, ref: UndoneEditRef) -> list[Event]:
        """Only the author's edit counted, so only its redaction does."""
        edit = await self._client.event(room.id, ref.edit)
        original = await self._unredacted(room, ref.post)
        if not (edit and original and edit.sender == original.sender):
            return []
        post = await self.as_it_stands(room, original)
        return [_edited_at(post, ref.at)] if post else []

    async def _unredacted(self, room: Room, event_id: str) -> RoomEvent | None:
        event = await self._client.event(room.id, event_id)
        return event if event and not event.redacted_by else None


def _post_of(room: Room, original: RoomEvent, edit: RoomEvent | None = None) -> Post:
    """The events are decrypted. An edit changes the words, and never the place in a thread."""
    content = object_at(edit.content, "m.new_content") if edit else original.content
    is_reply = original.reply_to is not None
    kinds = content.get("msgtype"), original.content.get("msgtype")
    return Post(
        room.channel,
        original.id,
        room.author(original.sender),
        original.at,
        () if command_in(room, content, is_reply) else links_in(content, is_reply),
        edited_at=edit.at if edit else None,
        reply_to=original.reply_to,
        automated="m.notice" in kinds,
        permalink=room.permalink(original),
        handle=Repostable(content, original) if kinds == ("m.text", "m.text") else None,
    )


def _edited_at(post: Post, at: int) -> Post:
    """A fetched event has its sender's word for its time, which can't be after its edit."""
    return replace(post, posted_at=min(post.posted_at, at), edited_at=at)
