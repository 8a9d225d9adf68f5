"""Runs all store work on one thread, where spaces take turns, and waits out database faults."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from bot.model import Channel
from bot.runtime.backoff import Backoff
from bot.runtime.turns import Rota, current_space
from bot.store import Store, StoreUnavailable

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

# No work can be interrupted, so long work is cut into transactions of about this many seconds.
LONGEST_TURN = 0.025


class _Work(NamedTuple):
    context: Callable[[], AbstractContextManager[None]]
    call: Callable[[], Any]
    result: asyncio.Future[Any]


class Database:
    """Each piece of work takes the store first, and must be safe to run again."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        self._waiting: Rota[_Work] = Rota()
        self._lock = threading.Lock()  # for `_waiting` and `_busy`
        self._busy = False
        self._closing = threading.Event()
        self.healthy = True

    async def read(
        self, work: Callable[Concatenate[Store, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._queue(self._store.reading, partial(work, self._store, *args, **kwargs))

    async def write(
        self,
        channel: Channel | None,
        work: Callable[Concatenate[Store, P], T],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        """Run in one transaction that locks the channel's space or, with None, everything."""
        context = partial(self._store.writing, channel)
        return await self._queue(context, partial(work, self._store, *args, **kwargs))

    async def write_each(
        self, channel: Channel | None, work: Callable[[Store, T], R], items: Sequence[T]
    ) -> list[R]:
        """Do the work for each item, in as many transactions as it takes to keep each short."""
        results: list[R] = []

        def some(store: Store) -> list[R]:
            done, deadline = [], time.perf_counter() + LONGEST_TURN
            for index in range(len(results), len(items)):
                done.append(work(store, items[index]))
                if time.perf_counter() > deadline:
                    break
            return done

        while len(results) < len(items):
            results += await self.write(channel, some)
        return results

    def _queue(
        self, context: Callable[[], AbstractContextManager[None]], call: Callable[[], T]
    ) -> asyncio.Future[T]:
        work = _Work(context, call, asyncio.get_running_loop().create_future())
        with self._lock:
            self._waiting.put(current_space(), work)
            if not self._busy:
                self._busy = True
                self._thread.submit(self._work_off)
        return work.result

    def _work_off(self) -> None:
        while work := self._next():
            try:
                report = partial(work.result.set_result, self._until_done(work))
            except Exception as error:
                report = partial(work.result.set_exception, error)
            if not self._closing.is_set():
                work.result.get_loop().call_soon_threadsafe(_if_awaited, work.result, report)

    def _next(self) -> _Work | None:
        with self._lock:
            found = self._waiting.take()
            self._busy = found is not None
            return found[1] if found else None

    def _until_done(self, work: _Work) -> Any:
        """Retries on the thread itself, so that no later work overtakes."""
        backoff = Backoff(first=0.05, longest=5.0)
        while not (work.result.cancelled() or self._closing.is_set()):
            try:
                with work.context():
                    result = work.call()
            except StoreUnavailable as error:
                if self.healthy:
                    log.warning("Waiting for the database: %s", error)
                self.healthy = False
                self._closing.wait(backoff.next())
            else:
                if not self.healthy:
                    log.info("The database is back.")
                self.healthy = True
                return result
        raise StoreUnavailable("nobody is waiting for this any more")

    def close(self) -> None:
        self._closing.set()
        self._thread.shutdown()


def _if_awaited(result: asyncio.Future[Any], report: Callable[[], None]) -> None:
    if not result.cancelled():
        report()
