"""Does a job once for everyone who asks at the same time, and remembers the result a while."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import monotonic
from typing import Generic, TypeVar

from cachetools import TLRUCache

from bot.runtime.tasks import Tasks

T = TypeVar("T")


@dataclass(slots=True)
class _Job(Generic[T]):
    task: asyncio.Task[T]
    askers: int = 0


class Cache(Generic[T]):
    """`lifetime` is in seconds, and 0 keeps nothing. `size` is the most that all results weigh."""

    def __init__(
        self, lifetime: Callable[[T], float], size: int, weight: Callable[[str, T], int]
    ) -> None:
        self._results = TLRUCache[str, tuple[str, T]](
            size,
            ttu=lambda _, entry, now: now + lifetime(entry[1]),
            timer=lambda: monotonic(),
            getsizeof=lambda entry: weight(*entry),
        )
        self._jobs: dict[str, _Job[T]] = {}
        self._tasks = Tasks()

    async def get(self, key: str, load: Callable[[], Awaitable[T]]) -> T:
        """Only the first to ask has its `load` called."""
        if entry := self._results.get(key):
            return entry[1]
        if key not in self._jobs:
            self._jobs[key] = _Job(self._tasks.start(self._fill(key, load)))
        job = self._jobs[key]
        job.askers += 1
        try:
            # One asker's cancellation must not reach the others. The last one's ends the job.
            return await asyncio.shield(job.task)
        finally:
            job.askers -= 1
            if not job.askers or job.task.done():
                job.task.cancel()
                if self._jobs.get(key) is job:
                    del self._jobs[key]

    async def close(self) -> None:
        await self._tasks.stop()

    async def _fill(self, key: str, load: Callable[[], Awaitable[T]]) -> T:
        result = await load()
        self._results[key] = key, result
        return result
