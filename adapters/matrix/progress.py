"""How far the bot has read, kept in two notes so that a restart loses nothing."""

import asyncio
import logging
from typing import NamedTuple

from bot.chat.service import Service
from pydantic import BaseModel

from adapters.matrix.api import text_at
from adapters.matrix.events import Event
from bot.model import DAY

log = logging.getLogger(__name__)

MOST_LOCKED_IN_A_ROOM = 500
KEYS_MAY_TAKE = DAY


class Cursor(NamedTuple):
    """A place in the server's stream of events."""

    token: str
    at: int  # no event after this place can be older
    member: bool = True  # False before the bot's join, where messages are not its business


class Locked(NamedTuple):
    """An encrypted message whose key has not come yet."""

    session_id: str
    at: int


class _Position(BaseModel):
    synced: Cursor | None = None
    behind: dict[str, Cursor] = {}  # rooms whose events up to `synced` are not all stored yet


class _AllLocked(BaseModel):
    rooms: dict[str, dict[str, Locked]] = {}


class Progress:
    def __init__(self, service: Service, user: str) -> None:
        self._service = service
        self._names = f"position of {user}", f"locked messages of {user}"
        self._saved: dict[str, str | None] = {}
        self._changed = asyncio.Event()
        self.position = _Position()
        self._locked = _AllLocked()

    async def load(self) -> None:
        self._saved = {name: await self._service.note(name) for name in self._names}
        position, locked = (note or "{}" for note in self._saved.values())
        self.position = _Position.model_validate_json(position)
        self._locked = _AllLocked.model_validate_json(locked)

    @property
    def locked(self) -> dict[str, dict[str, Locked]]:
        """For each room, by the event's id."""
        return self._locked.rooms

    def lock(self, room_id: str, event: Event) -> None:
        waiting = self.locked.setdefault(room_id, {})
        waiting[event.id] = Locked(text_at(event.content, "session_id")[:64], event.at)
        if len(waiting) == 1:
            log.info("Matrix: waiting for the key to a message in %s.", room_id)
        if len(waiting) > MOST_LOCKED_IN_A_ROOM:
            del waiting[next(iter(waiting))]

    def give_up_on_old_keys(self, now: int) -> None:
        for room_id, waiting in list(self.locked.items()):
            while waiting and waiting[oldest := next(iter(waiting))].at < now - KEYS_MAY_TAKE:
                del waiting[oldest]
            if not waiting:
                del self.locked[room_id]

    def changed(self) -> None:
        self._changed.set()

    async def keep_saving(self) -> None:
        while await self._changed.wait():
            self._changed.clear()
            await self.save()

    async def save(self) -> None:
        """The locked messages go first, as nothing else has them once the position is past."""
        notes = self.position.model_dump_json(), self._locked.model_dump_json()
        for name, note in reversed(list(zip(self._names, notes, strict=True))):
            if note != self._saved[name]:
                await self._service.set_note(name, note)
                self._saved[name] = note
