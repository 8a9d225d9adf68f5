"""Sorts what a call to Discord can raise into the core's two kinds: try later, or give up."""

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import aiohttp
import discord

from bot.ports import AnswerGone, Refused, TryLater

T = TypeVar("T")

UNKNOWN_MESSAGE = 10008
BRIEF_SECONDS = 3


@contextmanager
def translated() -> Iterator[None]:
    """Only numbers are passed on: a library's message can quote an address with a token in it."""
    try:
        yield
    except discord.RateLimited as error:
        raise TryLater(error.retry_after) from None
    except discord.HTTPException as error:
        if error.status == 429 or error.status >= 500:
            raise TryLater from None
        kind = AnswerGone if error.code == UNKNOWN_MESSAGE else Refused
        raise kind(f"Discord answered {error.status}, code {error.code}") from None
    except (OSError, aiohttp.ClientError):
        raise TryLater from None


async def briefly(call: Awaitable[T]) -> T:
    """For a look-up that is not worth discord.py's 25 s of retries.

    The call is left to finish, since one cut short can leave the rate limiter locked.
    """
    task = asyncio.ensure_future(call)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())  # nobody may ask
    with translated():
        await asyncio.wait([task], timeout=BRIEF_SECONDS)
        if not task.done():
            raise TryLater
        return task.result()
