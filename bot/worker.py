"""Runs store work on one thread, in order, and waits out database faults."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Concatenate, ParamSpec, TypeVar

from bot.model import Channel
from bot.store import Store, StoreUnavailable

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

LONGEST_PAUSE = 5.0


class Worker:
    """Each piece of work takes the store first, and must be safe to run again."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        self._turn = asyncio.Lock()  # held through retries, so that nothing overtakes
        self.healthy = True

    async def read(
        self, work: Callable[Concatenate[Store, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._run(self._store.reading, lambda: work(self._store, *args, **kwargs))

    async def write(
        self,
        channel: Channel | None,
        work: Callable[Concatenate[Store, P], T],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        """Run in one transaction that locks the channel's space or, with None, everything."""
        return await self._run(
            lambda: self._store.writing(channel), lambda: work(self._store, *args, **kwargs)
        )

    async def _run(
        self, context: Callable[[], AbstractContextManager[None]], work: Callable[[], T]
    ) -> T:
        def attempt() -> T:
            with context():
                return work()

        loop = asyncio.get_running_loop()
        async with self._turn:
            pause = 0.05
            while True:
                try:
                    result = await loop.run_in_executor(self._thread, attempt)
                except StoreUnavailable as error:
                    if self.healthy:
                        log.warning("Waiting for the database: %s", error)
                    self.healthy = False
                    await asyncio.sleep(pause)
                    pause = min(pause * 2, LONGEST_PAUSE)
                else:
                    if not self.healthy:
                        log.info("The database is back.")
                    self.healthy = True
                    return result

    def close(self) -> None:
        self._thread.shutdown()
