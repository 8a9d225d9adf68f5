"""Background work that is never left unwatched: a failure is logged, and a stop ends it all."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from typing import Any, TypeVar

from bot.ports import Refused, TryLater
from bot.runtime.clock import Clock
from bot.runtime.limits import acting_for, current_chat

log = logging.getLogger(__name__)

T = TypeVar("T")


class Tasks:
    def __init__(self) -> None:
        self._running: dict[asyncio.Task[Any], tuple[Hashable, ...]] = {}
        self._counts: Counter[Hashable] = Counter()

    def __len__(self) -> int:
        return len(self._running)

    def count(self, label: Hashable) -> int:
        """How many are running for the chat of this name, or under this label."""
        return self._counts[label]

    def start(
        self, work: Coroutine[Any, Any, T], *labels: Hashable, chat: str | None = None
    ) -> asyncio.Task[T]:
        """On behalf of the `chat`, or else of the current one."""
        chat = current_chat() if chat is None else chat
        with acting_for(chat):
            task = asyncio.create_task(work)
        self._running[task] = labels = chat, *labels
        for label in labels:
            self._counts[label] += 1
        task.add_done_callback(self._ended)
        return task

    def _ended(self, task: asyncio.Task[Any]) -> None:
        for label in self._running.pop(task):
            self._counts[label] -= 1
            if not self._counts[label]:
                del self._counts[label]

    async def finished(self, within: float | None = None) -> None:
        """Wait for what is running now."""
        if self._running:
            await asyncio.wait([*self._running], timeout=within)

    async def idle(self) -> None:
        """Wait until nothing is running."""
        while self._running:
            await self.finished()

    async def stop(self, after: float = 0) -> None:
        """Cancel what has not ended `after` so many seconds."""
        if after:
            await self.finished(within=after)
        while self._running:
            for task in self._running:
                task.cancel()
            await self.finished()


def report(error: Exception, what: str) -> None:
    if isinstance(error, Refused | TryLater):
        log.warning("Could not %s: %r.", what, error)
    else:
        log.error("Could not %s.", what, exc_info=error)


async def contained(work: Awaitable[T], what: str) -> T | None:
    """None if it failed. A fault in one piece of work must not stop those behind it."""
    try:
        return await work
    except Exception as error:
        report(error, what)
        return None


async def repeat(
    clock: Clock,
    what: str,
    work: Callable[[], Awaitable[object]],
    every: float,
    sooner: asyncio.Event | None = None,
) -> None:
    """Run a periodic job now, then `every` so many seconds or when `sooner` is set."""
    sooner = sooner or asyncio.Event()
    while True:
        sooner.clear()
        await contained(work(), what)
        await clock.sleep(every / 25)  # however often it is asked for
        await clock.wait(sooner, every)
