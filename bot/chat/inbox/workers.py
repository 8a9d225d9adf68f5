"""One worker for each chat takes its events in order, so no chat waits for another.

A row is deleted only once its event has been handled. After a crash it is handled again, which
every event can bear. A fetch that is not `in_order` has a due time, and gives way to all others.
"""

import asyncio
import math
from collections import OrderedDict, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeVar

from bot.chat.answering.sightings import storable_post
from bot.chat.core import Core
from bot.chat.inbox.rows import decode, encode
from bot.model import SECOND, Channel, Command, Event, Fetch, Post, whole_chat
from bot.ports import Platform, Refused, TryLater
from bot.records import Waiting
from bot.runtime.retry import pause_after
from bot.runtime.tasks import Tasks, contained, report
from bot.store import Store

T = TypeVar("T")

MOST_ROWS = 10_000  # of one chat. What may erase has twice the room, and deletions always get in.
MOST_IN_MEMORY = 1000  # events of one chat
# Failures of one fetch in a row, while the platform is heard: about half a minute, and a day.
GIVE_WAY_AFTER = 8
GIVE_UP_AFTER = 3000
CLAIM_AGAIN_AFTER = 0.05  # seconds, while another process has the chat

# Given an event and, if it has one, the id of its row, which it deletes once the event has effect.
Handler = Callable[[Event, int | None], Awaitable[None]]

Sizes = dict[tuple[str, bool], int]  # of the chats' queues, counted once in a transaction


class _InMemory(NamedTuple):
    after: int  # the id of the row before it
    work: Callable[[], Awaitable[object]]


@dataclass(slots=True)
class _Worker:
    chat: Channel
    in_memory: deque[_InMemory] = field(default_factory=deque)
    has_news: bool = True


class Workers:
    def __init__(
        self, core: Core, platform: Platform, admit: Callable[[Event], bool], handle: Handler
    ) -> None:
        self._core = core
        self._platform = platform
        self._admit = admit
        self._handle = handle
        self._workers: dict[str, _Worker] = {}
        self.tasks = Tasks()
        self.is_listening = False
        # The latest waiting events as they came, with their handles, by row id. The database's
        # thread fills it, which an OrderedDict can bear.
        self._as_accepted: OrderedDict[int, Event] = OrderedDict()

    def is_busy(self, chat: str) -> bool:
        return chat in self._workers

    def enqueue(self, store: Store, event: Event, sizes: Sizes) -> bool:
        """Add a row, unless the chat has too many. Call `wake` after the transaction."""
        gives_way = isinstance(event, Fetch) and not event.in_order
        if (queue := (event.channel.chat, gives_way)) not in sizes:
            sizes[queue] = store.queue.count(event.channel, gives_way)
        if sizes[queue] >= _room_for(event):
            return False
        sizes[queue] += 1
        # A command's links may be those of the post that it replies to, which may not be stored.
        bare = replace(event, links=()) if isinstance(event, Command) else event
        row = encode(storable_post(bare, self._core.rules) if isinstance(bare, Post) else bare)
        due_at = self._core.clock.now() if gives_way else None
        self._as_accepted[store.queue.add(event.channel, row, due_at)] = event
        if len(self._as_accepted) > MOST_ROWS:
            self._as_accepted.popitem(last=False)
        return True

    def wake(self, chat: str) -> _Worker:
        if not (worker := self._workers.get(chat)):
            worker = self._workers[chat] = _Worker(whole_chat(self._platform.name, chat))
            self.tasks.start(self._work(worker), chat=worker.chat.name)
        worker.has_news = True
        return worker

    def hold(self, event: Event, after: int) -> None:
        """Handle an event that has no row, once the rows up to this id are done."""
        in_memory = self.wake(event.channel.chat).in_memory
        if len(in_memory) < MOST_IN_MEMORY:
            in_memory.append(_InMemory(after, partial(self._handle, event, None)))

    async def in_turn(self, channel: Channel, work: Callable[[], Awaitable[T]]) -> T:
        """Do some work after the chat's waiting events, and before its later ones."""
        began, ended = asyncio.Event(), asyncio.Event()

        async def turn() -> None:
            began.set()
            await ended.wait()

        after = await self._core.db.read(lambda store: store.queue.last(channel))
        self.wake(channel.chat).in_memory.append(_InMemory(after, turn))
        try:
            await began.wait()
            return await work()
        finally:
            ended.set()

    async def sweep(self) -> None:
        """Take up the rows that a crash or another process left, and the fetches that are due."""
        name, now = self._platform.name, self._core.clock.now()
        for chat in await self._core.db.read(lambda store: store.queue.chats(name, now)):
            self.wake(chat)

    async def _work(self, worker: _Worker) -> None:
        try:
            while worker.has_news:
                worker.has_news = False
                await contained(self._take_next(worker), "take an event from the inbox")
        finally:
            del self._workers[worker.chat.chat]

    async def _take_next(self, worker: _Worker) -> None:
        db, chat, held = self._core.db, worker.chat, worker.in_memory
        while db.is_shared and not await db.read(lambda store: store.queue.claim(chat)):
            await asyncio.sleep(CLAIM_AGAIN_AFTER)
        try:
            row = await db.read(lambda store: store.queue.next(chat, self._core.clock.now()))
            if held and (row is None or row.due_at is not None or held[0].after < row.id):
                await contained(held.popleft().work(), "handle an event")
                worker.has_news = True
            elif row:
                worker.has_news |= await self._take(chat, row)
        finally:
            if db.is_shared:
                await db.read(lambda store: store.queue.release(chat))

    async def _take(self, chat: Channel, row: Waiting) -> bool:
        """False if the chat is another process's to serve."""
        try:
            event = self._as_accepted.pop(row.id, None) or decode(row.event)
            if not self._platform.info(event.channel).is_ours:
                return False
            if isinstance(event, Fetch):
                await self._fetch(row, event)
            else:
                await self._handle(event, row.id)
        except Exception as error:  # or it would stop all the events behind it, for good
            report(error, "handle an event")
            await dequeue(self._core, chat, row.id)
        return True

    async def _fetch(self, row: Waiting, fetch: Fetch) -> None:
        db, clock = self._core.db, self._core.clock
        try:
            page = await self._platform.fetch(fetch)
        except TryLater as error:
            await self._put_off(row, fetch, error)
            return

        def turn_the_page(store: Store) -> None:
            sizes: Sizes = {}
            for event in _not_yet_waiting(store, [e for e in page.events if isinstance(e, Fetch)]):
                self.enqueue(store, event, sizes)
            if page.rest is None:
                store.queue.delete(row.id)
            else:
                rest = encode(replace(fetch, ref=page.rest))
                store.queue.update(Waiting(row.id, rest, None if fetch.in_order else clock.now()))

        for event in page.events:
            if not isinstance(event, Fetch) and self._admit(event):
                await contained(self._handle(event, None), "handle an event")
        await db.write_progress(fetch.channel, turn_the_page)

    async def _put_off(self, row: Waiting, fetch: Fetch, error: TryLater) -> None:
        """An outage is waited out. What a working server fails to give must not stop its chat."""
        failures, clock = row.failures + 1, self._core.clock
        if error.seconds or not self.is_listening:
            failures = min(failures, GIVE_WAY_AFTER - 2)
        elif failures >= GIVE_UP_AFTER:
            raise Refused(str(error))
        pause = pause_after(failures, error.seconds)
        keeps_place = row.due_at is None and failures < GIVE_WAY_AFTER
        due_at = None if keeps_place else clock.now() + round(pause * SECOND)
        failed = row._replace(due_at=due_at, failures=failures)
        await self._core.db.write_progress(fetch.channel, lambda store: store.queue.update(failed))
        await clock.sleep(pause if keeps_place else 0)


async def dequeue(core: Core, channel: Channel, row_id: int | None) -> None:
    if row_id:
        await core.db.write(channel, lambda store: store.queue.delete(row_id))


def _not_yet_waiting(store: Store, fetches: list[Fetch]) -> list[Fetch]:
    """Or every restart of a crash loop would add a reading of each channel to those that wait."""
    since: dict[tuple[str, str], float] = {}
    for waiting in map(decode, store.queue.giving_way(fetches[0].channel) if fetches else ()):
        if isinstance(waiting, Fetch) and not waiting.whole_chat:
            key = waiting.channel.id, waiting.ref
            since[key] = min(waiting.since, since.get(key, math.inf))
    return [
        each
        for each in fetches
        if each.in_order
        or each.whole_chat
        or each.since < since.get((each.channel.id, each.ref), math.inf)
    ]


def _room_for(event: Event) -> float:
    match event:
        case Command(name="forget") | Fetch(in_order=True) | Post(edited_at=int()):
            return 2 * MOST_ROWS
        case Post() | Command() | Fetch():
            return MOST_ROWS
    return math.inf
