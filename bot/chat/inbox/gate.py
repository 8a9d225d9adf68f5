"""Makes events durable at once, and keeps what may not be stored from ever reaching the disk.

Everything that has arrived goes into one transaction, with the adapter's cursors. Each event then
has one of three fates:

- A post whose chat has nothing waiting is stored there and then, while the transaction is young.
- What may not be written down, or need not be, waits in memory: a post that the channel's settings
  or an opt-out keep out for now, and a command that only reads or that holds a credential.
- Any other event becomes a row of the inbox.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from bot.chat.answering.record import Recorded, may_store, record, taking_back
from bot.chat.answering.sightings import has_credential
from bot.chat.commands.forget import apply_opt_out
from bot.chat.commands.registry import definition_of
from bot.chat.core import Core
from bot.chat.inbox.workers import Sizes, Workers
from bot.model import Command, Event, Post, whole_chat
from bot.runtime.database import LONGEST_TRANSACTION
from bot.runtime.tasks import Tasks
from bot.store import Store
from bot.text import printable

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Batch:
    events: list[Event] = field(default_factory=list)
    cursors: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class _Admitted:
    stored: list[tuple[Post, Recorded]] = field(default_factory=list)
    in_memory: list[tuple[Event, int]] = field(default_factory=list)  # each after a row's id
    waiting: set[str] = field(default_factory=set)  # the chats whose workers have more to do
    full: set[str] = field(default_factory=set)


class Gate:
    def __init__(
        self,
        core: Core,
        platform: str,
        workers: Workers,
        on_stored: Callable[[Post, Recorded], None],
    ) -> None:
        self._core = core
        self._platform = platform
        self._workers = workers
        self._on_stored = on_stored
        self._commits = Tasks()
        self._open: tuple[_Batch, asyncio.Task[None]] | None = None  # it can still be joined
        self._committing = asyncio.Lock()

    async def accept(self, events: Sequence[Event], cursors: Mapping[str, str]) -> None:
        """Calls that come during one commit share the next, so a flood is a few transactions."""
        if self._open is None:
            batch = _Batch()
            commit = self._commits.start(self._commit(batch), chat=f"{self._platform} inbox")
            self._open = batch, commit
        batch, commit = self._open
        batch.events += events
        batch.cursors |= {f"{self._platform} {name}": value for name, value in cursors.items()}
        await asyncio.shield(commit)

    async def passed(self) -> None:
        """Wait for what has been handed in so far."""
        await self._commits.finished()

    async def stop(self) -> None:
        await self._commits.stop(after=3)  # no history would bring a deletion back

    async def _commit(self, batch: _Batch) -> None:
        write, platform = self._core.db.write, whole_chat(self._platform, "")
        async with self._committing:
            self._open = None
            try:
                admitted = await write(platform, self._admit, batch, LONGEST_TRANSACTION)
            except Exception:
                # A post that meets a bug must not take the others with it. Its worker reports it.
                admitted = await write(platform, self._admit, batch, 0.0)
        for post, recorded in admitted.stored:
            self._on_stored(post, recorded)
        for event, after in admitted.in_memory:
            self._workers.hold(event, after)
        for chat in admitted.waiting:
            self._workers.wake(chat)
        for chat in admitted.full:
            name = printable(f"{self._platform}:{chat}", 300)
            log.warning("Too many events are waiting in %s, so new ones are dropped.", name)

    def _admit(self, store: Store, batch: _Batch, seconds_young: float) -> _Admitted:
        admitted, young_until = _Admitted(), time.perf_counter() + seconds_young
        sizes: Sizes = {}
        for name, value in batch.cursors.items():
            store.cursors.put(name, value)
        for event in batch.events:
            channel = event.channel
            last_row = store.queue.last(channel)
            is_busy = channel.chat in admitted.waiting or self._workers.is_busy(channel.chat)
            is_young = time.perf_counter() < young_until
            if isinstance(event, Post) and is_young and not (last_row or is_busy):
                store.lock(channel)
                if recorded := record(store, self._core, event):
                    admitted.stored.append((event, recorded))
                continue
            admitted.waiting.add(channel.chat)
            if isinstance(event, Command):
                apply_opt_out(store, event)
            if self._stays_in_memory(store, event):
                if isinstance(event, Post) and (edit := taking_back(store, self._core, event)):
                    self._workers.enqueue(store, edit, sizes)
                admitted.in_memory.append((event, store.queue.last(channel)))
            elif not self._workers.enqueue(store, event, sizes):
                admitted.full.add(channel.chat)
        return admitted

    def _stays_in_memory(self, store: Store, event: Event) -> bool:
        """Such a post is not dropped: a command that waits before it may yet let it in."""
        if isinstance(event, Post):
            return not may_store(store, self._core, event)
        if not isinstance(event, Command):
            return False
        return not definition_of(event).in_order or has_credential(event, self._core.rules)
