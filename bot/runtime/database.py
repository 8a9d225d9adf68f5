"""Runs store work on one thread, in order, and waits out database faults."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from bot.model import Channel
from bot.store import Store, StoreUnavailable

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

LONGEST_PAUSE = 5.0
# Waking the event loop costs as much as a small transaction, so waiting work goes over together.
AT_ONCE = 16


class Piece(NamedTuple):
    context: Callable[[], AbstractContextManager[None]]
    work: Callable[[], Any]
    result: asyncio.Future[Any]


class Worker:
    """Each piece of work takes the store first, and must be safe to run again."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        self._waiting: deque[Piece] = deque()
        self._feeder: asyncio.Task[None] | None = None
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

    def _queue(
        self, context: Callable[[], AbstractContextManager[None]], work: Callable[[], T]
    ) -> asyncio.Future[T]:
        piece = Piece(context, work, asyncio.get_running_loop().create_future())
        self._waiting.append(piece)
        if self._feeder is None or self._feeder.done():
            self._feeder = asyncio.create_task(self._feed())
        return piece.result

    async def _feed(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            pieces = [self._waiting.popleft() for _ in range(min(AT_ONCE, len(self._waiting)))]
            outcomes = await loop.run_in_executor(self._thread, list, map(self._outcome, pieces))
            for piece, report in zip(pieces, outcomes, strict=True):
                if not piece.result.cancelled():
                    report()

    def _outcome(self, piece: Piece) -> Callable[[], None]:
        """Do the work. Only the event loop may call what is returned."""
        try:
            return partial(piece.result.set_result, self._until_done(piece))
        except Exception as error:
            return partial(piece.result.set_exception, error)

    def _until_done(self, piece: Piece) -> Any:
        """Retries on the thread itself, so that no later work overtakes."""
        pause = 0.05
        while not (piece.result.cancelled() or self._closing.is_set()):
            try:
                with piece.context():
                    result = piece.work()
            except StoreUnavailable as error:
                if self.healthy:
                    log.warning("Waiting for the database: %s", error)
                self.healthy = False
                self._closing.wait(pause)
                pause = min(pause * 2, LONGEST_PAUSE)
            else:
                if not self.healthy:
                    log.info("The database is back.")
                self.healthy = True
                return result
        raise StoreUnavailable("nobody is waiting for this any more")

    def close(self) -> None:
        self._closing.set()
        if self._feeder:
            self._feeder.cancel()
        self._thread.shutdown()
