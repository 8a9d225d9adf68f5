"""The core's one source of time, so that a test can move it."""

import asyncio
import time
from contextlib import suppress

from bot.model import now


class Clock:
    def now(self) -> int:
        """Milliseconds since the Unix epoch, to compare with the times of posts."""
        return now()

    def monotonic(self) -> float:
        """Seconds that never run backwards, to measure waits."""
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def wait(self, event: asyncio.Event, seconds: float) -> None:
        """Until the event is set, or the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await event.wait()
