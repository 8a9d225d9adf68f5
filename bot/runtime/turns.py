"""Fairness: spaces take turns at everything that they share.

Work is done on behalf of one space, which the service names with `acting_for` as an event comes
in. Tasks inherit that name, so the database thread, the page reader, commands and sends all know
whose work is waiting. Each serves the waiting spaces in rotation, so a flood queues behind itself.
"""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import Generic, TypeVar

T = TypeVar("T")

_space: ContextVar[str] = ContextVar("space", default="")


def current_space() -> str:
    """Empty for the operator's and the process's own work, which takes turns like any space."""
    return _space.get()


@contextmanager
def acting_for(space: str) -> Iterator[None]:
    token = _space.set(space)
    try:
        yield
    finally:
        _space.reset(token)


def intake_of(space: str) -> str:
    """A space's events have turns of their own. On Telegram every chat's updates come in one
    stream, which must not wait for the answers to one chat's earlier posts."""
    return f"{space} intake"


class Rota(Generic[T]):
    """A queue that is first in, first out within a space, and goes round the spaces."""

    def __init__(self) -> None:
        self._queues: dict[str, deque[T]] = {}  # the space whose turn is next comes first

    def __bool__(self) -> bool:
        return bool(self._queues)

    def put(self, space: str, item: T) -> None:
        self._queues.setdefault(space, deque()).append(item)

    def take(self, may_go: Callable[[str], bool] = lambda _: True) -> tuple[str, T] | None:
        space = next(filter(may_go, self._queues), None)
        if space is None:
            return None
        queue = self._queues.pop(space)
        item = queue.popleft()
        if queue:
            self._queues[space] = queue
        return space, item


class Turns:
    """Lets `at_once` pieces of work run together, and at most `share` of them for one space."""

    def __init__(self, at_once: int, share: int) -> None:
        self._free = at_once
        self._share = share
        self._held: Counter[str] = Counter()
        self._waiting: Rota[asyncio.Future[None]] = Rota()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        space = current_space()
        granted = asyncio.get_running_loop().create_future()
        self._waiting.put(space, granted)
        self._grant()
        try:
            await granted
            yield
        finally:
            if not granted.cancelled():
                self._free += 1
                self._held[space] -= 1
                if not self._held[space]:
                    del self._held[space]
                self._grant()

    def _grant(self) -> None:
        while self._free and (found := self._waiting.take(lambda s: self._held[s] < self._share)):
            space, granted = found
            if not granted.cancelled():
                self._free -= 1
                self._held[space] += 1
                granted.set_result(None)
