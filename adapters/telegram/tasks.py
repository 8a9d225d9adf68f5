"""Work that runs side by side, and in order where it shares a chat."""

import asyncio
import logging
import traceback
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable
from typing import Any, TypeVar

from bot.ports import Refused, TryLater

log = logging.getLogger(__name__)

T = TypeVar("T")
Work = Callable[[], Awaitable[object]]

MAX_WAITING_PER_CHAT = 20  # a minute of what a group may be sent
MAX_WAITING = 2000


class Tasks:
    """Use with `async with`, which cancels what is left."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()
        self._last: dict[Hashable, asyncio.Task[None]] = {}
        self._waiting: Counter[Hashable] = Counter()

    async def __aenter__(self) -> "Tasks":
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running)

    def start(self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(coroutine)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    def in_turn(self, lanes: Iterable[Hashable], work: Work) -> asyncio.Task[None]:
        """Run after all that was put in any of these lanes before. A failure is only logged."""
        mine = set(lanes)
        task = self.start(_after([self._last[lane] for lane in mine if lane in self._last], work))
        self._last.update(dict.fromkeys(mine, task))

        def leave(_: object) -> None:
            for lane in mine:
                if self._last.get(lane) is task:
                    del self._last[lane]

        task.add_done_callback(leave)
        return task

    def instead(self, lane: Hashable, work: Work) -> None:
        """Cancel what is in the lane, and run this."""
        if earlier := self._last.pop(lane, None):
            earlier.cancel()
        self.in_turn((lane,), work)

    def if_room(self, chat: Hashable, work: Work) -> None:
        """Run now, unless a flood has left too much waiting. A failure is only logged."""
        if self._waiting[chat] >= MAX_WAITING_PER_CHAT or self._waiting.total() >= MAX_WAITING:
            log.warning("Dropped a reply in Telegram chat %s: too many are waiting.", chat)
            return
        self._waiting[chat] += 1

        def leave(_: object) -> None:
            self._waiting -= Counter([chat])

        self.in_turn((), work).add_done_callback(leave)


async def _after(earlier: list[asyncio.Task[None]], work: Work) -> None:
    if earlier:
        await asyncio.wait(earlier)
    try:
        await work()
    except (Refused, TryLater) as error:
        log.warning("A call to Telegram failed: %r", error)
    except Exception as error:
        log_skipped(error)


def log_skipped(error: Exception) -> None:
    """Say where, and not what: an error's text may quote the message."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    log.warning(
        "Skipped a Telegram update that could not be handled (%s in %s, line %s).",
        *(type(error).__name__, place.name, place.lineno),
    )
