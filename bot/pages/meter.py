"""What the request in hand has used. aiohttp can't pass this to a resolver or a connection."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Meter:
    def __init__(self, seconds: float) -> None:
        self.limit = asyncio.timeout(seconds)
        self.cost = 0.0  # seconds of CPU on the event loop
        self.is_oversized = False
        self._seconds = seconds
        self._clock = asyncio.get_running_loop().time

    @property
    def seconds(self) -> float:
        """The time that has passed, other than in pauses."""
        return self._seconds - ((self.limit.when() or 0) - self._clock())

    @contextmanager
    def paused(self) -> Iterator[None]:
        left = self._seconds - self.seconds
        self.limit.reschedule(None)
        try:
            yield
        finally:
            self.limit.reschedule(self._clock() + left)


current_meter: ContextVar[Meter] = ContextVar("meter")
