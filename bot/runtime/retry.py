"""Trying again, with pauses that grow while something keeps failing."""

import logging
from collections.abc import Awaitable, Callable
from itertools import count
from typing import TypeVar

from bot.ports import TryLater
from bot.runtime.clock import Clock

log = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 30.0


def pause_after(failures: int, asked: float | None = None) -> float:
    """The seconds to wait after so many failures in a row: those `asked` for, if any were."""
    return asked or min(FIRST_PAUSE * 2.0 ** min(failures - 1, 30), LONGEST_PAUSE)


async def retry(
    call: Callable[[], Awaitable[T]],
    *,
    attempts: int | None = 7,
    report_as: str | None = None,
    clock: Clock | None = None,
) -> T:
    """Call again after each `TryLater`. The last of the `attempts` raises it; None has no last.

    With `report_as`, such as a platform's name, the operator is told of each failure.
    """
    failures = count(1)
    while True:
        try:
            return await call()
        except TryLater as error:
            if (failed := next(failures)) == attempts:
                raise
            pause = pause_after(failed, error.seconds)
            if report_as:
                log.warning("%s: %s. Trying again in %g s.", report_as, error, pause)
        await (clock or Clock()).sleep(pause)
