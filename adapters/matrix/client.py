"""The account's rooms: reading their events, and sending events within the account's rate limit."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from json import dumps
from typing import NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache

from adapters.matrix.api import Json, Limited, MatrixApi, Rejected, Unavailable, list_at, text_at
from adapters.matrix.encryption import Encryption
from adapters.matrix.rooms import ENCRYPTED, TYPES, Room, RoomEvent, parse, parse_all
from bot.ports import Refused

PAGE = 100
# A longer wait is left to the core, which knows whether the event is still wanted by then.
LONGEST_WAIT = 30.0
# A call that takes longer, as when a large room gets a new key, is made again out of turn.
SECONDS_FOR_A_TURN = 3.0


class EventPage(NamedTuple):
    events: list[RoomEvent]
    rest: str | None  # the token to go on from, if there is more


class Standing(NamedTuple):
    """A message whose redaction the bot would have heard of."""

    sender: str = ""
    thread: str | None = None  # the root's id


class MatrixClient:
    def __init__(self, api: MatrixApi, user: str) -> None:
        self.api = api
        self.user = user
        self.keys: Encryption | None = None  # while it is signed in
        self.rooms: dict[str, Room] = {}  # those it has joined
        self.left: LRUCache[str, Room] = LRUCache(100)  # their last events may be still unread
        self.standing: LRUCache[tuple[str, str], Standing] = LRUCache(10_000)  # by room and id
        self._sending: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()  # by room
        self._turn = asyncio.Lock()  # taken only while the rate limit is felt

    @property
    def encryption(self) -> Encryption:
        if self.keys is None:
            raise Unavailable("signed out")
        return self.keys

    def room(self, room_id: str) -> Room:
        if room_id not in self.rooms:
            raise Refused("the bot is not in the room")
        return self.rooms[room_id]

    def as_last_seen(self, room_id: str) -> Room:
        known = self.rooms.get(room_id) or self.left.get(room_id)
        return known or Room(room_id, self.user, joined=False)

    async def event(self, room_id: str, event_id: str) -> RoomEvent | None:
        """As it was first sent, or emptied if it is redacted. None if the bot may not see it."""
        try:
            return parse(await self.api.get("rooms", room_id, "event", event_id))
        except Rejected:
            return None

    async def stands(self, room_id: str, event_id: str) -> Standing | None:
        """None if it is surely redacted. The server is asked once, unless the bot saw it come."""
        if not (known := self.standing.get((room_id, event_id))):
            event = await self.event(room_id, event_id)
            if event and event.redacted_by:
                return None
            known = Standing(event.sender, event.thread) if event else Standing()
            self.standing[room_id, event_id] = known
        return None if self.as_last_seen(room_id).has_redacted_all_of(known.sender) else known

    def doubt(self, room_id: str, sender: str | None = None) -> list[str]:
        """Return the messages that were known to stand, and must now be asked about again."""
        in_room = [event_id for room, event_id in self.standing if room == room_id]
        ids = [each for each in in_room if sender in (None, self.standing[room_id, each].sender)]
        for event_id in ids:
            del self.standing[room_id, event_id]
        return ids

    async def is_pinned(self, room_id: str, event_id: str) -> bool:
        try:
            pins = await self.api.get("rooms", room_id, "state", "m.room.pinned_events", "")
        except Rejected as error:
            return error.code != "M_NOT_FOUND"
        return event_id in list_at(pins, "pinned")

    async def related(self, room_id: str, event_id: str, kind: str, sender: str) -> list[RoomEvent]:
        """One sender's edits of an event, or reactions to it. Only the latest hundred are read."""
        path = "rooms", room_id, "relations", event_id, kind
        found = await self.api.call("GET", *path, query={"limit": str(PAGE)}, version="v1")
        return [event for event in parse_all(list_at(found, "chunk")) if event.sender == sender]

    async def page(
        self, room_id: str, start: str | None, until: str | None = None, *, backwards: bool = False
    ) -> EventPage:
        """Without `start`, from the room's beginning or, backwards, from its end."""
        query = {"dir": "b" if backwards else "f", "limit": str(PAGE)}
        query["filter"] = dumps({"types": TYPES})
        query |= {name: token for name, token in (("from", start), ("to", until)) if token}
        found = await self.api.get("rooms", room_id, "messages", query=query)
        end = text_at(found, "end") or None
        return EventPage(parse_all(list_at(found, "chunk")), None if end in (start, until) else end)

    async def send(self, room_id: str, kind: str, content: Json, transaction: str) -> str:
        """Return the event's id. The server takes a transaction once, and repeats its answer."""
        call = partial(self._put, room_id, kind, content, transaction)
        return text_at(await self._within_limit(room_id, call), "event_id")

    async def redact(self, room_id: str, event_id: str) -> None:
        path = "rooms", room_id, "redact", event_id, f"redact-{event_id}"
        await self._within_limit(room_id, partial(self.api.put, *path, body={}))

    async def _put(self, room_id: str, kind: str, content: Json, transaction: str) -> Json:
        room = self.room(room_id)
        if room.encrypted:
            kind, content = ENCRYPTED, await self.encryption.encrypt(room, kind, content)
        return await self.api.put("rooms", room_id, "send", kind, transaction, body=content)

    async def _within_limit(self, room_id: str, call: Callable[[], Awaitable[Json]]) -> Json:
        """The limit is for the whole account, so once it is reached the rooms take turns.

        A room has one event under way at a time. However many more it has, another room's event
        waits for only that one. In its turn a call learns how long to wait, and is then made again.
        """
        async with self._sending.setdefault(room_id, asyncio.Lock()):
            if not self._turn.locked():
                with suppress(Limited):
                    return await call()
            with suppress(TimeoutError):
                async with self._turn:
                    try:
                        return await asyncio.wait_for(call(), SECONDS_FOR_A_TURN)
                    except Limited as error:
                        if not error.seconds or error.seconds > LONGEST_WAIT:
                            raise
                        await asyncio.sleep(error.seconds)
                    return await asyncio.wait_for(call(), SECONDS_FOR_A_TURN)
            return await call()
