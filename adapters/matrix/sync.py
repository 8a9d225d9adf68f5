"""The sync loop: keeps the rooms' state up to date, and passes their events to the backlog."""

import asyncio
import logging
from http import HTTPStatus
from json import dumps
from uuid import uuid4

from bot.chat.service import Backoff, Service

from adapters.matrix.api import Json, Rejected, SignedOut, list_at, object_at, text_at
from adapters.matrix.backlog import TYPES, Backlog, Stretch
from adapters.matrix.client import Client
from adapters.matrix.events import Event, parse_all
from adapters.matrix.membership import DIRECT, Membership
from adapters.matrix.progress import Cursor, Progress
from adapters.matrix.rooms import STATE_TYPES, Room
from bot.model import SECOND, now
from bot.ports import TryLater

log = logging.getLogger(__name__)

SECONDS_TO_WAIT = 30  # for news; the server then answers with none
SECONDS_TO_ANSWER = 300  # the first sync of an account in large rooms is slow
EVENTS_FOR_A_ROOM = 20  # the rest of a flood is fetched by that room's own task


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


class Sync:
    def __init__(
        self, client: Client, service: Service, membership: Membership, progress: Progress
    ) -> None:
        self._client = client
        self._service = service
        self._membership = membership
        self._progress = progress
        self._filter = _new_filter()

    async def start(self) -> Json:
        """Learn the rooms' state, and return the sync that has what happened since the last run.

        Nothing may be sent before this, as it is not known which rooms are encrypted.
        """
        await self._progress.load()
        position = self._progress.position
        present = await self._fetch(None)
        self._apply(present)
        try:
            missed = await self._fetch(position.synced.token) if position.synced else None
        except Rejected as error:
            log.warning("Matrix: the server cannot resume (%s), so the bot starts from now.", error)
            missed = None
        if missed is None:
            position.synced = Cursor(present["next_batch"], now())
            missed = present | {"rooms": {}}
            await self._progress.save()
        await self._membership.roll_call()
        invitations = {"invite": object_at(present, "rooms", "invite")}
        invitations["invite"] |= object_at(missed, "rooms", "invite")
        return missed | {"rooms": object_at(missed, "rooms") | invitations}

    async def run(self, sync: Json, backlog: Backlog, tasks: asyncio.TaskGroup) -> None:
        position = self._progress.position
        assert position.synced
        end = position.synced.token
        for room_id, cursor in list(position.behind.items()):
            backlog.add(Stretch(self._room(room_id), cursor, end, now(), end))
        keys_came = True  # perhaps just before the last run ended
        while True:
            unlocked = await self._unlocked(
                await self._client.encryption.receive(sync) or keys_came
            )
            # Without an await, so that rooms are marked as behind before the token passes them.
            start = Cursor(end, max(position.synced.at, backlog.latest))
            end, keys_came = sync["next_batch"], False
            stretches = {each: Stretch(self._room(each), start, end, now()) for each in unlocked}
            for room, update in self._apply(sync):
                stretches[room.id] = _stretch(room, update, start, end)
            for room_id, stretch in stretches.items():
                if not stretch.room.joined or self._service.allows(room_id):
                    backlog.add(stretch)
            position.synced = Cursor(end, start.at)

            for room_id, invitation in object_at(sync, "rooms", "invite").items():
                tasks.create_task(self._membership.invited(room_id, invitation))
            sync = await self._fetch(end, SECONDS_TO_WAIT)

    async def _unlocked(self, keys_came: bool) -> set[str]:
        """The rooms with a message that could not be read before, and now can."""
        self._progress.give_up_on_old_keys(now())
        if not (keys_came and self._progress.locked):
            return set()
        wanted = {
            (room_id, each.session_id)
            for room_id, waiting in self._progress.locked.items()
            for each in waiting.values()
        }
        return {room_id for room_id, _ in await self._client.encryption.known(wanted)}

    def _room(self, room_id: str) -> Room:
        return self._client.rooms.get(room_id) or Room(room_id, self._client.config.user, False)

    def _apply(self, sync: Json) -> list[tuple[Room, Json]]:
        """State takes effect at once, however far behind the room's messages are."""
        self._membership.note_direct_chats(sync)
        updated = []
        for section in ("leave", "join"):
            for room_id, update in object_at(sync, "rooms", section).items():
                room = self._room(room_id)
                room.joined = section == "join"
                room.direct = self._membership.is_direct(room_id)
                for event in _events(update, "state") + _events(update, "timeline"):
                    room.apply(event)
                if room.joined:
                    self._client.rooms[room_id] = room
                else:
                    self._client.rooms.pop(room_id, None)
                updated.append((room, update))
        return updated

    async def _fetch(self, since: str | None, seconds: int = 0) -> Json:
        """Raises only if the server knows the account, or the token to resume from, no longer."""
        query = {"filter": self._filter, "set_presence": "offline"}
        query |= {"since": since} if since else {}
        backoff = Backoff(longest=30.0)
        while True:
            wait = 0 if backoff.failures else seconds  # so as to know at once that it is back
            query["timeout"] = str(wait * SECOND)
            try:
                sync = await self._client.api.call(
                    "GET", "sync", query=query, seconds=2 * wait or SECONDS_TO_ANSWER
                )
            except (TryLater, Rejected) as error:
                resuming = since and not seconds
                unknown = isinstance(error, Rejected) and error.status == HTTPStatus.BAD_REQUEST
                if isinstance(error, SignedOut) or (resuming and unknown):
                    raise
                if not backoff.failures:
                    log.warning("Matrix: could not sync (%s). It will be tried again.", error)
                self._set_connected(False)
                await asyncio.sleep(backoff.next(getattr(error, "seconds", None)))
            else:
                if backoff.failures:
                    log.info("Matrix: connected again.")
                self._set_connected(True)
                return sync

    def _set_connected(self, connected: bool) -> None:
        self._client.connected = connected
        self._service.connected(connected)


def _events(update: Json, section: str) -> list[Event]:
    return parse_all(list_at(object_at(update, section), "events"))


def _stretch(room: Room, update: Json, start: Cursor, end: str) -> Stretch:
    def has_join(events: list[Event]) -> bool:
        return any(event.membership_of(room.bot) == "join" for event in events)

    timeline, events = object_at(update, "timeline"), _events(update, "timeline")
    if has_join(events):  # whatever is missing came before it
        return Stretch(room, start._replace(member=False), end, now(), None, events)
    gap_until = text_at(timeline, "prev_batch") if timeline.get("limited") else None
    member = not (gap_until and has_join(_events(update, "state")))
    return Stretch(room, start._replace(member=member), end, now(), gap_until, events)
