"""Calls to Discord: spacing them, waiting for them, and whether to try one again or give up."""

import asyncio
import time
from collections.abc import Awaitable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

import aiohttp
import discord

from bot.ports import Gone, Refused, TryLater
from bot.runtime.limits import Limit

T = TypeVar("T")

UNKNOWN_CHANNEL = 10003
UNKNOWN_MESSAGE = 10008
MISSING_ACCESS = 50001
THREAD_ARCHIVED = 50083
NEEDS_TWO_FACTOR = 60003
# discord.py takes an event's fields on trust, so this is how it fails on one that is odd.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError)

BAD_CERTIFICATE = (
    "the server's certificate is not trusted; check this machine's clock and root certificates, "
    "or name your proxy's authority in SSL_CERT_FILE"
)

Kinds = Mapping[int, type[Refused]]
GONE: Kinds = {UNKNOWN_MESSAGE: Gone, UNKNOWN_CHANNEL: Gone}


@contextmanager
def translated(kinds: Kinds | None = None) -> Iterator[None]:
    """`kinds` has the refusals to tell apart, by Discord's error code.

    Only numbers are passed on: a library's message can quote an address with a token in it.
    """
    try:
        yield
    except discord.RateLimited as error:
        raise TryLater("rate limited", seconds=error.retry_after) from None
    except discord.HTTPException as error:
        if error.status == 429 or error.status >= 500:
            raise TryLater(f"the API answered {error.status}") from None
        kind = (kinds or {}).get(error.code, Refused)
        raise kind(f"Discord answered {error.status}, code {error.code}") from None
    except aiohttp.ClientConnectorCertificateError:
        raise TryLater(BAD_CERTIFICATE) from None
    except (OSError, aiohttp.ClientError):
        raise TryLater("the API cannot be reached") from None


async def within(seconds: float, call: Awaitable[T], kinds: Kinds | None = None) -> T:
    """For a read that others wait for, which is not worth discord.py's 25 s of retries.

    The call is left to finish, since one cut short can leave the rate limiter locked.
    """
    task = asyncio.ensure_future(call)
    # Reading a late error keeps asyncio from logging it.
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    with translated(kinds):
        await asyncio.wait([task], timeout=seconds)
        if not task.done():
            raise TryLater("the API is slow")
        return task.result()


class Spacing:
    """Keeps calls of one kind some seconds apart. The chats take turns."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._turns = Limit(per_chat=1, total=1)
        self._next = 0.0

    async def wait(self) -> None:
        async with self._turns.slot():
            await asyncio.sleep(self._next - time.monotonic())
            self._next = time.monotonic() + self._seconds
