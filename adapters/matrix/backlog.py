"""Works through each room's events on a task of its own, so that no room waits for another."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import dataclass, field

from adapters.matrix.client import Client
from adapters.matrix.config import server_of
from adapters.matrix.events import ENCRYPTED, MESSAGE, REDACTION, Event, dated
from adapters.matrix.membership import Membership
from adapters.matrix.progress import Cursor, Progress
from adapters.matrix.rooms import STATE_TYPES, Room
from adapters.matrix.timeline import Timeline
from bot.ports import Refused

log = logging.getLogger(__name__)

TYPES = (MESSAGE, ENCRYPTED, REDACTION, *STATE_TYPES)


@dataclass(slots=True)
class Stretch:
    """A room's events between two syncs: first those that must be fetched, then those that came."""

    room: Room
    start: Cursor
    end: str
    received_at: int
    gap_until: str | None = None
    events: list[Event] = field(default_factory=list)


class Backlog:
    def __init__(
        self,
        client: Client,
        timeline: Timeline,
        membership: Membership,
        progress: Progress,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self._client = client
        self._timeline = timeline
        self._membership = membership
        self._progress = progress
        self._behind = progress.position.behind
        self._tasks = tasks
        self._next: dict[str, Stretch | None] = {}  # for each room that is being worked on
        self.latest = 0  # the time of the newest event so far

    def add(self, stretch: Stretch) -> None:
        room_id = stretch.room.id
        if room_id not in self._next:
            self._behind[room_id] = stretch.start
            self._tasks.create_task(self._work(room_id))
        elif waiting := self._next[room_id]:
            # A room that falls behind holds no events in memory. The server has them.
            stretch = Stretch(
                stretch.room, waiting.start, stretch.end, stretch.received_at, stretch.end
            )
        self._next[room_id] = stretch

    async def _work(self, room_id: str) -> None:
        at = 0
        while stretch := self._next[room_id]:
            self._next[room_id] = None
            self._behind[room_id] = stretch.start._replace(at=max(at, stretch.start.at))
            if stretch.gap_until:
                await _contained(room_id, self._fill_gap(stretch))
            await self._handle(stretch, stretch.events, stretch.end)
            await _contained(room_id, self._timeline.unlock(stretch.room))
            await _contained(room_id, self._membership.check(stretch.room))
            at = self._behind[room_id].at
        del self._next[room_id], self._behind[room_id]
        self._progress.changed()

    async def _fill_gap(self, stretch: Stretch) -> None:
        pages = self._client.pages(stretch.room.id, TYPES, stretch.start.token, stretch.gap_until)
        async for events, end in pages:
            await self._handle(stretch, events, end or self._behind[stretch.room.id].token)

    async def _handle(self, stretch: Stretch, events: list[Event], end: str) -> None:
        """The room's cursor moves on only once the core has stored these events."""
        room = stretch.room
        _, at, member = self._behind[room.id]
        for event in dated(events, server_of(room.bot), at, stretch.received_at):
            at = max(at, event.at)
            self.latest = max(self.latest, min(at, stretch.received_at))
            if membership := event.membership_of(room.bot):
                member = membership == "join"
            if member:
                await _contained(room.id, self._timeline.handle(room, event))
                await asyncio.sleep(0)  # an event with nothing to store has not let others run
        self._behind[room.id] = Cursor(end, at, member)
        self._progress.changed()


async def _contained(room_id: str, work: Awaitable[None]) -> None:
    """No event may stop the ones after it."""
    try:
        await work
    except Refused as error:
        log.warning("Matrix: the server would not give some events of %s (%s).", room_id, error)
    except Exception:
        log.exception("Matrix: could not handle an event of %s.", room_id)
