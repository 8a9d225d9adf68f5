"""What the request in hand has used. aiohttp can't pass this to a resolver or a connection."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from bot.runtime.limits import current_chat
from bot.runtime.pace import Pace


class Meter:
    def __init__(self, seconds: float, pace: Pace) -> None:
        self.limit = asyncio.timeout(seconds)
        self.cost = 0.0  # seconds of CPU on the event loop
        self.is_oversized = False
        self._seconds = seconds
        self._pace = pace
        self._chat = current_chat()
        self._clock = asyncio.get_running_loop().time

    @property
    def seconds(self) -> float:
        """The time that has passed, other than in pauses."""
        return self._seconds - ((self.limit.when() or 0) - self._clock())

    @property
    def delay(self) -> float:
        """How long to rest before more is decoded."""
        return self._pace.delay(self._chat)

    def charge(self, seconds: float) -> None:
        self.cost += seconds
        self._pace.charge(self._chat, seconds)

    @contextmanager
    def charging(self) -> Iterator[None]:
        """For work that awaits nothing."""
        start = time.thread_time()
        try:
            yield
        finally:
            self.charge(time.thread_time() - start)

    @contextmanager
    def paused(self) -> Iterator[None]:
        left = self._seconds - self.seconds
        self.limit.reschedule(None)
        try:
            yield
        finally:
            self.limit.reschedule(self._clock() + left)


current_meter: ContextVar[Meter] = ContextVar("meter")
