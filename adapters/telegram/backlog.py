"""Keeps a flood in one chat from holding up the poll for all the others.

A poll shows only the first 100 unconfirmed updates, and an update is confirmed only once it is
stored. So when many events of one chat are waiting for the core, they are stored here together, as
they are, which takes one quick write. They keep their places in the core's order, and this copy is
read only if the bot stops before it has got to them.
"""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from bot.chat.service import Service, patiently
from pydantic import TypeAdapter

from adapters.telegram.commands import Asked
from adapters.telegram.tasks import Handling, Tasks, Work, is_put_off, log_skipped
from bot.model import Post

Event = Post | Asked

CROWD = 10  # a chat with more events than this waiting is in a flood
MAX_CHARACTERS = 4_000_000  # past this, updates stay unconfirmed until the core has stored them
_NOTE = "backlog"  # one event on each line, as JSON
_TRIM_SECONDS = 0.5


class Backlog:
    def __init__(self, service: Service, tasks: Tasks, handle: Callable[[Event], Work]) -> None:
        self._service = service
        self._tasks = tasks
        self._handle = handle
        self._waiting: dict[Handling, Event] = {}  # in the order of their arrival
        self._lines: dict[Handling, str] = {}  # those of them that are in the note
        self._saving = asyncio.Lock()

    def start(self, event: Event) -> Handling:
        """Hand an event to the core."""
        return self._start(event, self._handle(event))

    def holds(self, task: Handling) -> bool:
        return task in self._lines

    async def take_floods(self) -> None:
        """Store the waiting events of crowded chats. Ask `holds` only after this has returned."""
        counts = Counter(event.channel.chat for event in self._waiting.values())
        before, room = len(self._lines), MAX_CHARACTERS - sum(map(len, self._lines.values()))
        for task, event in self._waiting.items():
            crowded = counts[event.channel.chat] > CROWD
            if crowded and room > 0 and not (task.done() or self.holds(task)):
                with suppress(ValueError):  # it holds text that is not Unicode, and must wait
                    self._lines[task] = _line(event)
                    room -= len(self._lines[task])
        if len(self._lines) > before:
            await self._save()
            self._keep_trimming()

    async def resume(self) -> None:
        """Hand in what was left when the bot stopped. Call it before taking any update."""
        if note := await self._service.note(_NOTE):
            for line in note.split("\n"):
                try:
                    event = _codec().validate_json(line)
                except ValueError as error:
                    log_skipped(error)
                else:  # Telegram will not deliver it again, so a busy core is waited for
                    self._lines[self._start(event, patiently(partial(self._handle, event)))] = line
            self._keep_trimming()

    def _start(self, event: Event, work: Work) -> Handling:
        task = self._tasks.start(work)
        self._waiting[task] = event
        task.add_done_callback(self._waiting.pop)
        return task

    def _keep_trimming(self) -> None:
        if not self._tasks.is_running(_NOTE):
            self._tasks.start(self._trim(), _NOTE)

    async def _trim(self) -> None:
        while True:
            await asyncio.sleep(_TRIM_SECONDS)
            finished = [task for task in self._lines if task.done() and not is_put_off(task)]
            for task in finished:
                del self._lines[task]
            if finished or not self._lines:
                await self._save()
            if not self._lines:
                return

    async def _save(self) -> None:
        async with self._saving:
            await self._service.set_note(_NOTE, "\n".join(self._lines.values()))


@cache
def _codec() -> TypeAdapter[Event]:
    return TypeAdapter(Event)


def _line(event: Event) -> str:
    """A post goes without its text, which is never stored."""
    bare = replace(event, body=None) if isinstance(event, Post) else event
    return _codec().dump_json(bare, exclude_defaults=True).decode()
