"""The sync loop: keeps the rooms' state up to date, and hands each sync to the inbox, whole."""

import logging
from http import HTTPStatus
from json import dumps, loads
from typing import NamedTuple
from uuid import uuid4

from adapters.matrix.api import Json, Rejected, Unavailable, list_at, object_at, text_at
from adapters.matrix.client import MatrixClient
from adapters.matrix.events import Timeline, TimelinePart
from adapters.matrix.membership import DIRECT, Membership
from adapters.matrix.refs import GapRef
from adapters.matrix.rooms import STATE_TYPES, TYPES, Room, RoomEvent, parse_all
from bot.model import SECOND, Event, Joined, Left, MaybeDeleted, now
from bot.ports import OWN_ID, Inbox

log = logging.getLogger(__name__)

SECONDS_TO_WAIT = 30  # for news; the server then answers with none
SECONDS_TO_ANSWER = 300  # the first sync of an account in large rooms is slow
# All rooms wait while a sync is read. A room with more than this is read by its own worker.
EVENTS_FOR_A_ROOM = 20
CHARACTERS_FOR_A_ROOM = 20_000


class SyncPosition(NamedTuple):
    """A place in the server's stream of events."""

    token: str
    at: int  # no event after this place can be older


class SyncLoop:
    def __init__(
        self, client: MatrixClient, inbox: Inbox, membership: Membership, timeline: Timeline
    ) -> None:
        self._client = client
        self._inbox = inbox
        self._membership = membership
        self._timeline = timeline
        self._cursor = f"position of {client.user}"
        self._filter = ""
        self._position: SyncPosition | None = None  # None until the rooms' state is known

    async def run(self) -> None:
        """Ends only by raising `TryLater`. The next run goes on from there."""
        seconds = 0  # at first, so as to know at once that the server is back
        try:
            self._position = self._position or await self._start()
            while True:
                sync = await self._ask(self._position.token, seconds)
                self._position = await self._take(sync, self._position)
                self._inbox.listening()
                seconds = SECONDS_TO_WAIT
        except Rejected as error:
            if self._position and not seconds and error.status == HTTPStatus.BAD_REQUEST:
                log.warning("Matrix: the server cannot resume, so the bot starts from now.")
                await self._inbox.accept([], self._saved(None))
                self._position = None
            raise Unavailable(f"the homeserver refused a sync: {error}") from None

    async def _start(self) -> SyncPosition:
        """Learn the rooms' state, and return the place to read on from.

        Nothing may be sent before this, as it is not known which rooms are encrypted.
        """
        self._filter = _new_filter()
        saved = await self._inbox.cursor(self._cursor)
        known = await self._inbox.chats()
        present = await self._ask(None)
        self._client.rooms.clear()
        self._apply(present)
        synced = loads(saved or "{}").get("synced")
        if synced:  # the first sync from there brings the waiting keys again
            position = SyncPosition(*synced[:2])
        else:
            position = SyncPosition(present["next_batch"], now())
            await self._client.encryption.receive(present)
            self._client.standing.clear()
        events: list[Event] = []
        for channel in known:  # what may have happened at a time that no sync covers
            if not (room := self._client.rooms.get(channel.chat)):
                events.append(Left(channel))
                continue
            if room.encrypted:
                events.append(Joined(room.channel, greet=False))
            if not synced:
                events.append(MaybeDeleted(channel))
        for room in self._client.rooms.values():
            events += self._membership.departure(room)
        cursors = self._saved(position) | {OWN_ID: self._client.user}
        await self._inbox.accept(events + self._invitations(present), cursors)
        return position

    async def _take(self, sync: Json, start: SyncPosition) -> SyncPosition:
        await self._client.encryption.receive(sync)
        updates, at = self._apply(sync), start.at
        events = self._invitations(sync) + self._membership.allowed_since()
        for room, update in updates:
            if room.joined and not self._inbox.serves(room.id):
                await self._inbox.accept(self._membership.move(room))  # an upgrade is served too
            if self._inbox.serves(room.id):
                read = await self._read(room, update, start, until=sync["next_batch"])
                events += read.events
                at = max(at, min(read.at, now()))
            events += self._membership.departure(room)
        end = SyncPosition(sync["next_batch"], at)
        if events or end != start:
            await self._inbox.accept(events, self._saved(end))
        return end

    async def _read(
        self, room: Room, update: Json, start: SyncPosition, until: str
    ) -> TimelinePart:
        def has_join(events: list[RoomEvent]) -> bool:
            return any(event.membership_of(room.bot) == "join" for event in events)

        events = _events(update, "timeline")
        # With the join among them, whatever is missing came before it.
        has_gap = bool(object_at(update, "timeline").get("limited")) and not has_join(events)
        member = not has_join(_events(update, "state") if has_gap else events)
        if not has_gap and sum(map(_length, events)) <= CHARACTERS_FOR_A_ROOM:
            return await self._timeline.translate(room, events, at=start.at, member=member)
        # The events that did come are fetched again, as their dates depend on those before them.
        gap = GapRef(start=start.token, until=until, at=start.at, member=member)
        return TimelinePart([gap.fetch(room.id, in_order=True)], now(), member)

    def _invitations(self, sync: Json) -> list[Event]:
        invited = object_at(sync, "rooms", "invite").items()
        return [event for each in invited for event in self._membership.invited(*each)]

    def _apply(self, sync: Json) -> list[tuple[Room, Json]]:
        """State takes effect at once, however far behind the room's messages are."""
        client, updated = self._client, []
        self._membership.learn_direct_chats(sync)
        for section, kept_in in (("leave", client.left), ("join", client.rooms)):
            for room_id, update in object_at(sync, "rooms", section).items():
                room = client.rooms.pop(room_id, None) or Room(room_id, client.user)
                room.joined = section == "join"
                room.direct = self._membership.is_direct(room_id)
                for event in _events(update, "state") + _events(update, "timeline"):
                    room.apply(event)
                kept_in[room_id] = room
                updated.append((room, update))
        return updated

    def _saved(self, position: SyncPosition | None) -> dict[str, str]:
        return {self._cursor: dumps({"synced": position})}

    async def _ask(self, since: str | None, seconds: int = 0) -> Json:
        query = {"filter": self._filter, "set_presence": "offline"}
        query |= {"timeout": str(seconds * SECOND)} | ({"since": since} if since else {})
        return await self._client.api.call(
            "GET", "sync", query=query, seconds=2 * seconds or SECONDS_TO_ANSWER
        )


def _new_filter() -> str:
    """Synapse repeats its answer to a request that it has seen, which would show a restarted bot
    old state. The random type matches nothing, and makes this process's requests its own.
    """
    nothing = {"not_types": ["*", uuid4().hex]}
    room = {
        "timeline": {"types": TYPES, "limit": EVENTS_FOR_A_ROOM},
        "state": {"types": STATE_TYPES},
        "ephemeral": nothing,
        "account_data": nothing,
    }
    return dumps({"presence": nothing, "account_data": {"types": [DIRECT]}, "room": room})


def _events(update: Json, section: str) -> list[RoomEvent]:
    return parse_all(list_at(object_at(update, section), "events"))


def _length(event: RoomEvent) -> int:
    return sum(len(text_at(event.content, key)) for key in ("body", "formatted_body", "ciphertext"))
