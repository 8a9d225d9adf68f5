"""The connection to the Bot API, and what its errors mean."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from typing import Any

from bot.chat.service import Backoff
from telegram.error import (
    BadRequest,
    ChatMigrated,
    Forbidden,
    InvalidToken,
    RetryAfter,
    TelegramError,
)

from adapters.telegram.config import Config
from adapters.telegram.internals import Api as Api
from adapters.telegram.transport import Transport
from bot.model import UserError
from bot.ports import Refused, TryLater

log = logging.getLogger(__name__)

Json = dict[str, Any]

DEFAULT_API_URL = "https://api.telegram.org"
UPDATE_KINDS = (
    "message",
    "edited_message",
    "channel_post",
    "edited_channel_post",
    "callback_query",
    "inline_query",
    "my_chat_member",
)
# What reading JSON of an unexpected shape raises.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError)
FAILURES = (TelegramError, TimeoutError, *MALFORMED)

_PLAIN_WORDS = re.compile(r"(?:[A-Za-z_]+(?:'t)?:?(?: |$))+")


@asynccontextmanager
async def open_api(config: Config) -> AsyncIterator[Api]:
    """Makes no call yet."""
    if not re.fullmatch(r"[A-Za-z0-9:_-]+", config.token):
        raise UserError(
            "TELEGRAM_BOT_TOKEN holds characters that no token has. Copy it again from @BotFather."
        )
    os.environ.setdefault("PTB_TIMEDELTA", "1")  # or the library warns at every rate limit
    root = (config.api_url or DEFAULT_API_URL).rstrip("/")
    async with Transport(root) as transport:
        yield Api(config.token, f"{root}/bot", request=transport, get_updates_request=transport)


def rejected_token(config: Config) -> UserError:
    also = ", and check DEJALINK_TELEGRAM_API_URL" if config.api_url else ""
    return UserError(
        f"Telegram rejected TELEGRAM_BOT_TOKEN. Get the token again from @BotFather{also}."
    )


def describe(error: BaseException) -> str:
    """Safe to log: an error's text is cut before anything that it quotes."""
    words = _PLAIN_WORDS.match(str(error)) if isinstance(error, TelegramError) else None
    return words[0].rstrip(": ") if words else type(error.__cause__ or error).__name__


def says(error: BaseException | None, *phrases: str) -> bool:
    """Telegram tells one refusal from another only in words."""
    return any(phrase in str(error).lower() for phrase in phrases)


@contextmanager
def port_errors() -> Iterator[None]:
    """Turn the library's errors into the core's. The original stays as `__cause__`."""
    try:
        yield
    except (BadRequest, ChatMigrated, Forbidden, InvalidToken, *MALFORMED) as error:
        raise Refused(describe(error)) from error
    except TelegramError as error:
        raise TryLater(_asked_to_wait(error)) from error


async def wait_out(error: Exception, backoff: Backoff, advice: str = "") -> None:
    """Tell the operator that a call failed, and pause before the next attempt."""
    pause = backoff.next(_asked_to_wait(error))
    log.warning("Telegram: %s. %sTrying again in %g s.", describe(error), advice, pause)
    await asyncio.sleep(pause)


def _asked_to_wait(error: Exception) -> float | None:
    if not isinstance(error, RetryAfter):
        return None
    wait = error.retry_after
    return wait.total_seconds() if isinstance(wait, timedelta) else wait
