"""Reads a room a page at a time: what a sync left out, and what /backfill asks for."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace

from adapters.matrix.client import MatrixClient
from adapters.matrix.events import Timeline
from adapters.matrix.refs import EventRef, GapRef, HistoryRef, UndoneEditRef, ref_of
from adapters.matrix.rooms import Room, dated, server_of
from bot.model import Event, Fetch, now
from bot.ports import Fetched, Refused, TryLater

log = logging.getLogger(__name__)

SECONDS_FOR_A_PAGES_EDITS = 30.0


class RoomHistory:
    def __init__(self, client: MatrixClient, timeline: Timeline) -> None:
        self._client = client
        self._timeline = timeline

    async def fill_gap(self, room: Room, gap: GapRef) -> Fetched:
        page = await self._client.page(room.id, gap.start, gap.until)
        read = await self._timeline.translate(room, page.events, at=gap.at, member=gap.member)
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
            if is_wanted and (post := await self._timeline.as_it_stands(room, event)):
                posts.append(replace(post, from_history=True, handle=None))
            elif is_wanted and not lacks_keys:
                lacks_keys = not await encryption.can_read(room.id, event)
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
            return await self._timeline.fetch(room, ref)
        except Refused as error:
            log.warning("Matrix: the server would not give an event of %s (%s).", room.id, error)
            return []
