"""Holds each space to a share of one core.

Turns bound how much of a space's work runs at once. But that work could still keep a thread busy
all the time, and another space's post, which needs the thread many times, would crawl.
"""

import asyncio
from time import monotonic

from cachetools import LRUCache

BURST = 0.05  # seconds of CPU that a quiet space may use without a pause
MAX_SPACES = 1024


class Pace:
    def __init__(self, share: float) -> None:
        self._share = share
        # When each space will have earned, at its share, all that it has used.
        self._earned_at = LRUCache[str, float](MAX_SPACES)

    def charge(self, space: str, seconds: float) -> None:
        start = max(self._earned_at.get(space, 0.0), monotonic())
        self._earned_at[space] = start + seconds / self._share

    def delay(self, space: str) -> float:
        """How long the space must rest before it goes on."""
        return max(0.0, self._earned_at.get(space, 0.0) - BURST / self._share - monotonic())

    async def rest(self, space: str) -> None:
        if delay := self.delay(space):
            await asyncio.sleep(delay)
