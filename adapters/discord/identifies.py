"""Rations new gateway sessions: past 1,000 identifies in a day, Discord resets the bot's token."""

import asyncio
import logging
import time

from bot.model import DAY, SECOND, now
from bot.ports import Inbox

log = logging.getLogger(__name__)

DAILY = 900  # for all shards together, wherever they run
BURST = 60  # quick restarts that cost no wait
SPACING_SECONDS = 5  # Discord takes one identify in this time


def ration(paid_until: int, at: int, shard_count: int) -> tuple[int, int]:
    """Return when a shard may identify, and its new `paid_until`.

    Each identify costs some time, and a shard may be in debt for a few of them.
    """
    allowance = max(2, DAILY // shard_count)
    burst = min(BURST, allowance // 2)
    cost = DAY // (allowance - burst)
    paid_until = min(max(paid_until, at), at + burst * cost)  # the clock may have been set back
    return max(at, paid_until - (burst - 1) * cost), paid_until + cost


class Identifies:
    """The debt is a cursor, so a crash loop is slowed like a reconnect loop."""

    def __init__(self, inbox: Inbox, shard_count: int) -> None:
        self._inbox = inbox
        self._shard_count = shard_count
        self._spacing = asyncio.Lock()
        self._next = 0.0

    async def take(self, shard_id: int) -> None:
        name = f"discord.identifies.{shard_id}"
        saved = int(await self._inbox.cursor(name) or 0)
        allowed_at, paid_until = ration(saved, now(), self._shard_count)
        if (wait := (allowed_at - now()) / SECOND) > 0:
            log.warning("Discord: too many new sessions lately; waiting %.0f s for another.", wait)
            await asyncio.sleep(wait)
        await self._inbox.accept([], {name: str(paid_until)})
        async with self._spacing:
            await asyncio.sleep(self._next - time.monotonic())
            self._next = time.monotonic() + SPACING_SECONDS
