"""Does a job once for everyone who asks at the same time, and remembers the result a while."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import monotonic
from typing import Generic, TypeVar

from cachetools import TLRUCache

T = TypeVar("T")


@dataclass(slots=True)
class _Job(Generic[T]):
    task: asyncio.Task[T]
    askers: int = 0


class Cache(Generic[T]):
    """`lifetime` is in seconds, and 0 keeps nothing. `size` is the most that all results weigh."""

    def __init__(
        self,
        load: Callable[..., Awaitable[T]],
        lifetime: Callable[[T], float],
        size: int,
        weight: Callable[[str, T], int],
    ) -> None:
        self._load = load
        self._results = TLRUCache[str, tuple[str, T]](
            size,
            ttu=lambda _, entry, now: now + lifetime(entry[1]),
            timer=lambda: monotonic(),
            getsizeof=lambda entry: weight(*entry),
        )
        self._jobs: dict[str, _Job[T]] = {}

    async def get(self, key: str, *arguments: object) -> T:
        """The first to ask has `load` called with the key and its arguments."""
        if entry := self._results.get(key):
            return entry[1]
        if key not in self._jobs:
            self._jobs[key] = _Job(asyncio.create_task(self._fill(key, arguments)))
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
        tasks = [job.task for job in self._jobs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _fill(self, key: str, arguments: tuple[object, ...]) -> T:
        result = await self._load(key, *arguments)
        self._results[key] = key, result
        return result
