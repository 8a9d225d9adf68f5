"""Sorts what a call to Discord can raise into the core's two kinds: try later, or give up."""

import asyncio
from collections.abc import Awaitable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

import aiohttp
import discord

from bot.ports import Refused, TryLater

T = TypeVar("T")

UNKNOWN_CHANNEL = 10003
UNKNOWN_MESSAGE = 10008
MISSING_ACCESS = 50001
THREAD_ARCHIVED = 50083
BRIEF_SECONDS = 3
# discord.py takes an event's fields on trust, so this is how it fails on one that is odd.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError)

Kinds = Mapping[int, type[Refused]]


@contextmanager
def translated(kinds: Kinds | None = None) -> Iterator[None]:
    """`kinds` has the refusals to tell apart, by Discord's error code.

    Only numbers are passed on: a library's message can quote an address with a token in it.
    """
    try:
        yield
    except discord.RateLimited as error:
        raise TryLater(error.retry_after) from None
    except discord.HTTPException as error:
        if error.status == 429 or error.status >= 500:
            raise TryLater from None
        kind = (kinds or {}).get(error.code, Refused)
        raise kind(f"Discord answered {error.status}, code {error.code}") from None
    except (OSError, aiohttp.ClientError):
        raise TryLater from None


async def briefly(call: Awaitable[T], kinds: Kinds | None = None) -> T:
    """For a look-up that is not worth discord.py's 25 s of retries.

    The call is left to finish, since one cut short can leave the rate limiter locked.
    """
    task = asyncio.ensure_future(call)
    # Reading a late error keeps asyncio from logging it.
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    with translated(kinds):
        await asyncio.wait([task], timeout=BRIEF_SECONDS)
        if not task.done():
            raise TryLater
        return task.result()


async def only_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """An aiohttp middleware that gives up at the first doubt whether a request took effect.

    discord.py would repeat it after a server error, and aiohttp after a lost connection.
    """
    with translated():
        response = await send(request)
    if response.status >= 500:
        response.close()
        raise TryLater
    return response
