"""The connection to the Bot API, and what its errors mean."""

import asyncio
import json
import logging
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from typing import Any

import httpx
from telegram import Bot
from telegram.error import (
    BadRequest,
    ChatMigrated,
    Forbidden,
    InvalidToken,
    RetryAfter,
    TelegramError,
)
from telegram.request import HTTPXRequest

from adapters.telegram.config import Config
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
# What the library raises, besides its own errors, for JSON of an unexpected shape.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError)

_CONNECTIONS = 256  # a call that hangs holds one; other chats must still find theirs
_KEEP_ALIVE_SECONDS = 50  # saves most answers a TLS handshake
_TIMEOUT_SECONDS = 30  # long, because a send that is given up on may still arrive, and then twice
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30.0
_PLAIN_WORDS = re.compile(r"(?:[A-Za-z_]+(?:'t)?:?(?: |$))+")


class Api(Bot):
    async def raw(self, method: str, **parameters: Any) -> Any:
        """A call's result as JSON. The typed methods refuse all of it if one part is odd."""
        read_timeout = _TIMEOUT_SECONDS + parameters.get("timeout", 0)
        return await self._post(method, parameters, read_timeout=read_timeout)


class _Transport(HTTPXRequest):
    @staticmethod
    def parse_json_payload(payload: bytes) -> Json:
        """The library's own logs a bad body, which can hold messages or the token."""
        try:
            body: Json = json.loads(payload.decode(errors="replace"))
        except ValueError:
            raise TelegramError("the reply is not JSON") from None
        if not isinstance(body, dict) or not body.keys() & {"result", "description"}:
            raise TelegramError("the reply is not from a Bot API server")
        return body


@asynccontextmanager
async def open_api(config: Config) -> AsyncIterator[Api]:
    """Makes no call yet."""
    if not re.fullmatch(r"[A-Za-z0-9:_-]+", config.token):
        raise UserError(
            "TELEGRAM_BOT_TOKEN holds characters that no token has. Copy it again from @BotFather."
        )
    limits = httpx.Limits(max_connections=_CONNECTIONS, keepalive_expiry=_KEEP_ALIVE_SECONDS)
    async with _Transport(
        read_timeout=_TIMEOUT_SECONDS,
        pool_timeout=_TIMEOUT_SECONDS,
        httpx_kwargs={"limits": limits},
    ) as transport:
        root = (config.api_url or DEFAULT_API_URL).rstrip("/")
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


def asked_to_wait(error: Exception) -> float | None:
    if not isinstance(error, RetryAfter):
        return None
    wait = error.retry_after
    return wait.total_seconds() if isinstance(wait, timedelta) else wait


@contextmanager
def port_errors() -> Iterator[None]:
    """Turn the library's errors into the core's. The original stays as `__cause__`."""
    try:
        yield
    except (BadRequest, ChatMigrated, Forbidden, InvalidToken, *MALFORMED) as error:
        raise Refused(describe(error)) from error
    except TelegramError as error:
        raise TryLater(asked_to_wait(error)) from error


class Backoff:
    """Pauses that grow while Telegram is out of reach."""

    def __init__(self) -> None:
        self._pause = 0.0

    async def failed(self, error: Exception, advice: str = "") -> None:
        self._pause = min(max(2 * self._pause, _FIRST_PAUSE), _LONGEST_PAUSE)
        pause = asked_to_wait(error) or self._pause
        log.warning("Telegram: %s. %sTrying again in %g s.", describe(error), advice, pause)
        await asyncio.sleep(pause)

    def succeeded(self) -> None:
        if self._pause:
            log.info("Telegram answers again.")
        self._pause = 0.0
