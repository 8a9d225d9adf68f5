"""Each chat's messages go out one after another, at its own rate, and delay no other chat's."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from bot.ports import TryLater
from bot.runtime.clock import Clock
from bot.runtime.retry import pause_after

RATE_WINDOW = 61.0  # seconds: over a minute, as the platform counts by when a message arrives


class SendRate:
    def __init__(self, per_minute: int | None, clock: Clock) -> None:
        self._clock = clock
        self._sending = asyncio.Lock()
        self._correcting = asyncio.Lock()
        self._recent: deque[float] = deque(maxlen=per_minute or 0)
        self._paused_until = 0.0
        self._failures = 0  # in a row

    @asynccontextmanager
    async def next_call(self, *, correction: bool) -> AsyncIterator[None]:
        """Edits and deletions queue one at a time, so a pile of them can't make answers stale."""
        async with self._correcting if correction else nullcontext(), self._sending:
            full = self._recent and len(self._recent) == self._recent.maxlen
            free_at = max(self._paused_until, self._recent[0] + RATE_WINDOW if full else 0)
            if (wait := free_at - self._clock.monotonic()) > 0:
                await self._clock.sleep(wait)
            yield

    def succeeded(self) -> None:
        self._recent.append(self._clock.monotonic())
        self._failures = 0

    def failed(self, error: TryLater) -> None:
        self._failures += 1
        self._paused_until = self._clock.monotonic() + pause_after(self._failures, error.seconds)

    @property
    def is_idle(self) -> bool:
        """Whether a new one would behave the same."""
        busy_until = max(self._paused_until, self._recent[-1] + RATE_WINDOW if self._recent else 0)
        in_use = self._sending.locked() or self._correcting.locked()
        return not in_use and busy_until < self._clock.monotonic()
