"""Turns a room's events into the core's: from a sync, from the gaps in one, and for /backfill."""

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
from adapters.matrix.membership import Membership
from adapters.matrix.messages import command_in, command_of, links_in, needs_parent
from adapters.matrix.refs import EventRef, GapRef, HistoryRef, UndoneEditRef, ref_of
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
    Fetch,
    HistoryHidden,
    Joined,
    MaybeDeleted,
    Post,
    now,
)
from bot.ports import Fetched, Refused, TryLater

log = logging.getLogger(__name__)

KEYS_MAY_TAKE = DAY
SOONEST_LOOK_FOR_A_KEY = 0.5  # seconds
SECONDS_FOR_A_PAGES_EDITS = 30.0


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
        event = await encryption.decrypt(room.id, replace(event, at=ref.at))
        if not event or event.type != MESSAGE:  # the key that came may open only later messages
            return []
        if event.replaces:
            return await self._edit(room, event, event.replaces)
        found = self._message(room, event)
        if isinstance(found, Command) and found.reply_to and needs_parent(found):
            parent = await self._unredacted(room, found.reply_to)
            if post := parent and await self._as_it_stands(room, parent):
                found = replace(found, links=post.links)
        return [found] if found else []

    async def fill_gap(self, room: Room, gap: GapRef) -> Fetched:
        page = await self._client.page(room.id, gap.start, gap.until)
        read = await self.translate(room, page.events, at=gap.at, member=gap.member)
        events = await self._in_their_place(room, read.events)
        if page.rest is None:
            return Fetched(events)
        rest = GapRef(start=page.rest, until=gap.until, at=read.at, member=read.member)
        return Fetched(events, rest.model_dump_json())

    async def backfill(self, room: Room, ref: HistoryRef, since: int) -> Fetched:
        """A room can't be opened at a date everywhere, so this walks back to it, then forwards."""
        encryption = self._client.encryption
        if ref.backwards and not ref.token:
            await encryption.accept_bundle(room.id)
        if ref.lacks_keys and not ref.token:  # said last, when all else is stored
            raise Refused("some messages are encrypted with keys that the bot was not given")
        events, token = await self._client.page(room.id, ref.token, backwards=ref.backwards)
        if ref.backwards:
            is_there = token is None or (events and all(event.at < since for event in events))
            return Fetched(rest=HistoryRef(backwards=not is_there, token=token).model_dump_json())
        posts, at, lacks_keys = [], ref.at, ref.lacks_keys
        for event in dated(events, server_of(room.bot), at, now()):
            at = max(at, event.at)
            is_wanted = event.at >= since and event.sender != room.bot
            if is_wanted and (post := await self._as_it_stands(room, event)):
                posts.append(replace(post, from_history=True, handle=None))
            elif is_wanted and not lacks_keys:
                lacks_keys = not await encryption.decrypt(room.id, event)
            await asyncio.sleep(0)  # a long message takes a while to parse
        rest = HistoryRef(backwards=False, token=token, at=at, lacks_keys=lacks_keys)
        return Fetched(posts, rest.model_dump_json() if token or lacks_keys else None)

    async def _in_their_place(self, room: Room, events: list[Event]) -> list[Event]:
        """A page's own fetches would go to the back of the queue, where an edit could come after a
        newer one. So they are made now, and only what a failing server leaves undone goes there.
        """
        done: list[Event] = []
        count = 0
        with suppress(TryLater, TimeoutError):
            async with asyncio.timeout(SECONDS_FOR_A_PAGES_EDITS):
                for event in events:
                    done += await self._fetched(room, event)
                    count += 1
        return done + events[count:]

    async def _fetched(self, room: Room, event: Event) -> list[Event]:
        ref = ref_of(event) if isinstance(event, Fetch) and event.in_order else None
        if not isinstance(ref, EventRef | UndoneEditRef):
            return [event]
        try:
            return await self.fetch(room, ref)
        except Refused as error:
            log.warning("Matrix: the server would not give an event of %s (%s).", room.id, error)
            return []

    async def _as_it_stands(self, room: Room, event: RoomEvent) -> Post | None:
        """With the latest edit that the server has bundled. None if it is no readable message."""
        decrypt = partial(self._client.encryption.decrypt, room.id)
        post = await decrypt(event)
        if not post or post.type != MESSAGE or post.replaces or post.state_key is not None:
            return None
        if edit := post.latest_edit:
            if not (edit := await decrypt(edit)):
                return None
            edit = replace(edit, at=max(post.at, min(edit.at, now())))
        return _post_of(room, post, edit if edit and edit.is_edit_of(post) else None)

    async def _translate(self, room: Room, event: RoomEvent) -> list[Event]:
        if event.state_key is not None:
            return self._state_change(room, event, event.state_key)
        if event.type == REDACTION:
            return self._redaction(room, event)
        if event.type not in (MESSAGE, ENCRYPTED) or event.sender == room.bot:
            return []
        if event.replaces:
            self._edited[room.id, event.id] = event.replaces
        if not (opened := await self._client.encryption.decrypt(room.id, event)):
            session = text_at(event.content, "session_id")[:64]
            ref = EventRef(
                event=event.id, at=event.at, session=session, sender=event.sender, missed_at=now()
            )
            return [ref.fetch(room.id, in_order=False)]
        if opened.type != MESSAGE:
            return []
        found = None if event.replaces else self._message(room, opened)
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
        opened = await self._client.encryption.decrypt(room.id, original)
        original = opened or replace(original, type=MESSAGE)  # the edit has the whole new text
        if original.type != MESSAGE:
            return []
        return [_edited_at(_post_of(room, original, edit), edit.at)]

    async def _undo(self, room: Room, ref: UndoneEditRef) -> list[Event]:
        """Only the author's edit counted, so only its redaction does."""
        edit = await self._client.event(room.id, ref.edit)
        original = await self._unredacted(room, ref.post)
        if not (edit and original and edit.sender == original.sender):
            return []
        post = await self._as_it_stands(room, original)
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
