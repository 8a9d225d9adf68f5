"""Does a job once for everyone who asks at the same time, and remembers the result a while."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import Generic, TypeVar

T = TypeVar("T")


class Cache(Generic[T]):
    def __init__(
        self, load: Callable[[str], Awaitable[T]], lifetime: Callable[[T], float], size: int
    ) -> None:
        self._load = load
        self._lifetime = lifetime  # in seconds
        self._size = size
        self._results: OrderedDict[str, tuple[float, T]] = OrderedDict()  # least recent first
        self._loading: dict[str, asyncio.Task[T]] = {}

    async def get(self, key: str) -> T:
        if key in self._results:
            expiry, result = self._results[key]
            if monotonic() < expiry:
                self._results.move_to_end(key)
                return result
            del self._results[key]
        if key not in self._loading:
            self._loading[key] = asyncio.create_task(self._fill(key))
        # One asker's cancellation must not reach the others.
        return await asyncio.shield(self._loading[key])

    async def close(self) -> None:
        tasks = list(self._loading.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _fill(self, key: str) -> T:
        try:
            result = await self._load(key)
        finally:
            del self._loading[key]
        self._results[key] = (monotonic() + self._lifetime(result), result)
        if len(self._results) > self._size:
            self._results.popitem(last=False)
        return result
