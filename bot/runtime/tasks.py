"""Background work that is never left unwatched: a failure is logged, and a stop ends it all."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Coroutine
from typing import Any, TypeVar

from bot.ports import Refused, TryLater
from bot.runtime.clock import Clock
from bot.runtime.turns import current_space

log = logging.getLogger(__name__)

T = TypeVar("T")


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    async def finished(self, within: float | None = None) -> None:
        """Wait for what is running now."""
        if self._running:
            await asyncio.wait(self._running, timeout=within)

    async def stop(self) -> None:
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running)


async def contained(work: Awaitable[T], what: str) -> T | None:
    """None if it failed. A fault in one piece of work must not stop those behind it."""
    try:
        return await work
    except (Refused, TryLater) as error:
        log.warning("Could not %s: %r.", what, error)
    except Exception:
        log.exception("Could not %s.", what)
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


class InOrder(Tasks):
    """Runs each space's work in the order in which it was added, and spaces side by side."""

    def __init__(self) -> None:
        super().__init__()
        self.waiting: Counter[str] = Counter()
        self._last: dict[str, asyncio.Task[Any]] = {}

    def caught_up(self) -> asyncio.Task[None]:
        """Ends after all the work that has been added so far for the current space."""
        return self.add([current_space()], "wait", lambda: asyncio.sleep(0))

    def add(
        self, spaces: Collection[str], what: str, work: Callable[[], Awaitable[T]]
    ) -> asyncio.Task[T | None]:
        earlier = [self._last[space] for space in spaces if space in self._last]

        async def in_turn() -> T | None:
            if earlier:
                await asyncio.wait(earlier)
                earlier.clear()  # or each task would keep all before it in memory
            return await contained(work(), what)

        def leave(_: object) -> None:
            for space in spaces:
                self.waiting[space] -= 1
                if not self.waiting[space]:
                    del self.waiting[space], self._last[space]

        task = self.start(in_turn())
        self.waiting.update(spaces)
        self._last.update(dict.fromkeys(spaces, task))
        task.add_done_callback(leave)
        return task
