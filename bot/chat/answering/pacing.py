"""One lane for each chat: its answers go out in turn, at its own pace, and delay no other's."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from bot.ports import TryLater
from bot.runtime.backoff import back_off

MINUTE = 61.0  # a little over, as the platform counts by when a message arrives


class Lane:
    def __init__(self, per_minute: int | None) -> None:
        self._turn = asyncio.Lock()
        self._corrections = asyncio.Lock()
        self._recent: deque[float] = deque(maxlen=per_minute or 0)
        self._paused_until = 0.0
        self._failures = 0

    @asynccontextmanager
    async def turn(self, *, correction: bool) -> AsyncIterator[None]:
        """Edits and deletions queue one at a time, so a pile of them can't make answers stale."""
        async with self._corrections if correction else nullcontext(), self._turn:
            full = self._recent and len(self._recent) == self._recent.maxlen
            free_at = max(self._paused_until, self._recent[0] + MINUTE if full else 0)
            if (wait := free_at - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            yield

    def succeeded(self) -> None:
        self._recent.append(time.monotonic())
        self._failures = 0

    def failed(self, error: TryLater) -> None:
        self._paused_until = time.monotonic() + back_off(error, self._failures)
        self._failures += 1

    @property
    def is_idle(self) -> bool:
        """Whether a new lane would behave the same."""
        busy_until = max(self._paused_until, self._recent[-1] + MINUTE if self._recent else 0)
        in_use = self._turn.locked() or self._corrections.locked()
        return not in_use and busy_until < time.monotonic()
