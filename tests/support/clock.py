"""A clock that runs like the real one, and can also be put forward."""

import asyncio

from bot.runtime.clock import Clock


class MovableClock(Clock):
    def __init__(self):
        self._ahead = 0.0
        self._sleepers = {}  # the event that wakes each, and when

    def now(self):
        return super().now() + round(self._ahead * 1000)

    def monotonic(self):
        return super().monotonic() + self._ahead

    def advance(self, seconds):
        self._ahead += seconds
        for woken, at in self._sleepers.items():
            if at <= self.monotonic():
                woken.set()

    def is_waited_on(self, at_least):
        """Whether something is asleep for this many more seconds, or longer."""
        return any(at - self.monotonic() >= at_least for at in self._sleepers.values())

    async def sleep(self, seconds):
        self._sleepers[woken := asyncio.Event()] = self.monotonic() + seconds
        try:
            await super().wait(woken, seconds)
        finally:
            del self._sleepers[woken]

    async def wait(self, event, seconds):
        if event.is_set():
            return
        either = [asyncio.ensure_future(each) for each in (event.wait(), self.sleep(seconds))]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in either:
                task.cancel()
