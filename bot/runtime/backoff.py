"""Waiting out a platform's rate limits and server errors."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from bot.ports import TryLater

T = TypeVar("T")

ATTEMPTS = 6


def back_off(error: TryLater, failures: int) -> float:
    """Seconds to wait after this many earlier failures in a row."""
    return error.seconds or min(0.5 * 2.0 ** min(failures, 10), 60.0)


async def patiently(call: Callable[[], Awaitable[T]]) -> T:
    """For a message that is not stored, such as a command's reply. The last failure is raised."""
    for failures in range(ATTEMPTS - 1):
        try:
            return await call()
        except TryLater as error:
            await asyncio.sleep(back_off(error, failures))
    return await call()
