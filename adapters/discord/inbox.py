"""Hands events to the core one at a time, in the order in which they came."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")

LIMIT = 10_000


class Inbox:
    def __init__(self) -> None:
        self._jobs: asyncio.Queue[tuple[Callable[[], Awaitable[Any]], asyncio.Future[Any]]]
        self._jobs = asyncio.Queue()

    @property
    def full(self) -> bool:
        """Messages must then be left out. The few other events are still taken."""
        return self._jobs.qsize() >= LIMIT

    def put(self, job: Callable[[], Awaitable[T]]) -> asyncio.Future[T | None]:
        """The result is None if the job failed."""
        result = asyncio.get_running_loop().create_future()
        self._jobs.put_nowait((job, result))
        return result

    def passed(self) -> asyncio.Future[None]:
        """Done once everything that is waiting now has been handled."""
        return self.put(lambda: asyncio.sleep(0))

    async def run(self) -> None:
        while True:
            job, result = await self._jobs.get()
            value = await contained(job())
            if not result.cancelled():
                result.set_result(value)


async def contained(work: Awaitable[T]) -> T | None:
    """A fault in one event must not stop those behind it."""
    try:
        return await work
    except Exception:
        log.exception("Discord: an event could not be handled.")
        return None
