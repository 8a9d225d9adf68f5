"""Pauses that grow while something keeps failing."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from bot.ports import TryLater
from bot.runtime.clock import Clock

T = TypeVar("T")

ATTEMPTS = 6


@dataclass(slots=True)
class Backoff:
    first: float = 0.5
    longest: float = 60.0
    failures: int = 0  # in a row

    def next(self, asked: float | None = None) -> float:
        """Count a failure, and return the seconds to wait: those `asked` for, if any were."""
        pause = min(self.first * 2.0 ** min(self.failures, 30), self.longest)
        self.failures += 1
        return asked or pause

    def reset(self) -> None:
        self.failures = 0


async def patiently(call: Callable[[], Awaitable[T]], clock: Clock | None = None) -> T:
    """For a call that is not stored, such as a command's reply. The last failure is raised."""
    backoff = Backoff()
    while backoff.failures < ATTEMPTS - 1:
        try:
            return await call()
        except TryLater as error:
            await (clock or Clock()).sleep(backoff.next(error.seconds))
    return await call()
