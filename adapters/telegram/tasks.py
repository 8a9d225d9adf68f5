"""The adapter's background work: contained when it fails, and cancelled when the bot stops."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Self, TypeVar

from bot.ports import Refused, TryLater

log = logging.getLogger(__name__)

T = TypeVar("T")
Work = Coroutine[Any, Any, object]
Handling = asyncio.Task[bool]  # False if the work was put off with `TryLater`


class Tasks:
    """Use with `async with`. Tasks take their first steps in the order of their starts."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()
        self._named: dict[Hashable, asyncio.Task[Any]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running)

    def start(self, work: Work, name: Hashable = None) -> Handling:
        """A failure is only logged. A running task of the same name is cancelled."""
        self.cancel(name)
        task = self._watch(_contained(work), name)
        task.add_done_callback(lambda _: work.close())  # it may be cancelled before it begins
        return task

    def shared(self, name: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> asyncio.Task[T]:
        """The running task of that name, or a new one. Whoever awaits it gets its failure."""
        return self._named.get(name) or self._watch(work(), name)

    def is_running(self, name: Hashable) -> bool:
        return name in self._named

    def cancel(self, name: Hashable) -> None:
        if task := self._named.pop(name, None):
            task.cancel()

    def _watch(self, work: Coroutine[Any, Any, T], name: Hashable) -> asyncio.Task[T]:
        def forget(_: object) -> None:
            self._running.discard(task)
            if self._named.get(name) is task:
                del self._named[name]

        task = asyncio.create_task(work)
        task.add_done_callback(forget)
        self._running.add(task)
        if name is not None:
            self._named[name] = task
        return task


def is_put_off(handling: Handling | None) -> bool:
    """Whether it ended undone, so that Telegram must deliver its update again."""
    return bool(handling and handling.done() and (handling.cancelled() or not handling.result()))


def log_skipped(error: Exception) -> None:
    """Say where, and not what: an error's text may quote the message."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    log.warning(
        "Skipped a Telegram update that could not be handled (%s in %s, line %s).",
        *(type(error).__name__, place.name, place.lineno),
    )


async def _contained(work: Work) -> bool:
    try:
        await work
    except Refused as error:
        log.warning("Telegram refused a call: %s.", error)
    except TryLater:
        log.warning("Telegram, or one of its chats, is too busy for now.")
        return False
    except Exception as error:
        log_skipped(error)
    return True
