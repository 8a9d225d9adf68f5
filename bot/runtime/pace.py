"""Holds each chat to a share of one core.

Turns bound how much of a chat's work runs at once. But that work could still keep a thread busy
all the time, and another chat's post, which needs the thread many times, would crawl.
"""

import asyncio
from time import monotonic

from cachetools import LRUCache

BURST = 0.05  # seconds of CPU that a quiet chat may use without a pause
MAX_CHATS = 1024


class Pace:
    def __init__(self, share: float) -> None:
        self._share = share
        # When each chat will have earned, at its share, all that it has used.
        self._earned_at = LRUCache[str, float](MAX_CHATS)

    def charge(self, chat: str, seconds: float) -> None:
        start = max(self._earned_at.get(chat, 0.0), monotonic())
        self._earned_at[chat] = start + seconds / self._share

    def delay(self, chat: str) -> float:
        """How long the chat must rest before it goes on."""
        return max(0.0, self._earned_at.get(chat, 0.0) - BURST / self._share - monotonic())

    async def rest(self, chat: str) -> None:
        if delay := self.delay(chat):
            await asyncio.sleep(delay)
