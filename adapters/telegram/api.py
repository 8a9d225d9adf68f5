"""The connection to the Bot API, and what its errors mean."""

import asyncio
import json
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property
from typing import Any

import aiohttp
import httpx
from telegram import Bot, User
from telegram.error import (
    BadRequest,
    ChatMigrated,
    Forbidden,
    InvalidToken,
    NetworkError,
    RetryAfter,
    TelegramError,
    TimedOut,
)
from telegram.request import BaseRequest, RequestData
from telegram.warnings import PTBUserWarning

from adapters.proxies import proxy_for
from bot.errors import UserError
from bot.ports import Refused, TryLater
from bot.settings import Settings

Json = dict[str, Any]

READ_SECONDS = 30  # long, because a send that is given up on is never made again
_CONNECTIONS = 256  # a call that hangs holds one; other chats must still find theirs
_KEEP_ALIVE_SECONDS = 50  # saves most answers a TLS handshake
_CONNECT_SECONDS = 5
_FORM = {"Content-Type": "application/x-www-form-urlencoded", "User-Agent": BaseRequest.USER_AGENT}
_NO_CONNECTION = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
)

DEFAULT_API_URL = "https://api.telegram.org"
UPDATE_KINDS = (
    "message",
    "edited_message",
    "channel_post",
    "edited_channel_post",
    "callback_query",
    "inline_query",
    "my_chat_member",
    "chat_member",
)
# What reading JSON of an unexpected shape raises.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError)
FAILURES = (TelegramError, TimeoutError, *MALFORMED)

_PLAIN_WORDS = re.compile(r"(?:[A-Za-z_]+(?:'t)?:?(?: |$))+")


class NotSent(NetworkError):
    """No connection was made, so the request never left."""


class Transport(BaseRequest):
    """Carries the library's calls over aiohttp, for a fraction of the CPU that httpx takes.

    Make it in a running loop, and shut it down. It sends no files.
    """

    def __init__(self, root: str) -> None:
        proxy = proxy_for(root, "Telegram")
        uses_tls = any(url.startswith("https:") for url in (root, proxy or ""))
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=_CONNECTIONS,
                keepalive_timeout=_KEEP_ALIVE_SECONDS,
                # The library's own trust: SSL_CERT_FILE, else SSL_CERT_DIR, else certifi's list.
                ssl=httpx.create_ssl_context() if uses_tls else True,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=_FORM,
            proxy=proxy,
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
        )

    @property
    def read_timeout(self) -> float:
        return READ_SECONDS

    async def initialize(self) -> None:
        """It is ready once it is made."""

    async def shutdown(self) -> None:
        await self._session.close()

    async def do_request(
        self,
        url: str,
        method: str,
        request_data: RequestData | None = None,
        read_timeout: Any = None,
        write_timeout: Any = None,
        connect_timeout: Any = None,
        pool_timeout: Any = None,
    ) -> tuple[int, bytes]:
        if read_timeout is self.DEFAULT_NONE:  # the call names none
            read_timeout = self.read_timeout
        body = request_data.url_encoded_parameters().encode() if request_data else b""
        try:
            async with (
                asyncio.timeout(read_timeout),
                self._session.request(method, url, data=body, allow_redirects=False) as response,
            ):
                return response.status, await response.read()
        except _NO_CONNECTION as error:  # an error's text may hold the address, and so the token
            raise NotSent(type(error).__name__) from None
        except TimeoutError:
            raise TimedOut from None
        except aiohttp.ClientError as error:  # a plain NetworkError would stand for a 5xx
            raise TelegramError(type(error).__name__) from None

    @staticmethod
    def parse_json_payload(payload: bytes) -> Json:
        """The library's own logs a bad body, which can hold messages or the token."""
        try:
            body: Json = json.loads(payload.decode(errors="replace"))
        except (ValueError, RecursionError):
            raise TelegramError("the reply is not JSON") from None
        if not isinstance(body, dict) or not body.keys() & {"result", "description"}:
            raise TelegramError("the reply is not from a Bot API server")
        return body


class Api:
    """It is set up at its first use, which raises `UserError` for a bad token or proxy."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._transport: Transport | None = None
        self._me: User | None = None

    @cached_property
    def bot(self) -> Bot:
        token = self._settings.telegram_bot_token or ""
        if not re.fullmatch(r"[A-Za-z0-9:_-]+", token):
            raise UserError(
                "TELEGRAM_BOT_TOKEN holds characters that no token has. "
                "Copy it again from @BotFather."
            )
        os.environ.setdefault("PTB_TIMEDELTA", "1")  # or the library warns at every rate limit
        warnings.filterwarnings("ignore", "Please use .*do_api_request", PTBUserWarning)
        root = (self._settings.telegram_api_url or DEFAULT_API_URL).rstrip("/")
        self._transport = transport = Transport(root)
        return Bot(token, f"{root}/bot", request=transport, get_updates_request=transport)

    async def me(self) -> User:
        """The bot's own account, as it was when first asked for."""
        self._me = self._me or await self.bot.get_me()
        return self._me

    async def json(self, method: str, **parameters: Any) -> Any:
        """For a result that holds messages or members. Parameters that are None are left out.

        A typed method refuses a whole result if one part is newer than the library. One odd message
        would then block every poll, or lose the id of the answer that replies to it.
        """
        seconds = READ_SECONDS + parameters.get("timeout", 0)
        return await self.bot.do_api_request(method, parameters, read_timeout=seconds)

    def rejected_token(self) -> UserError:
        also = ", and check DEJALINK_TELEGRAM_API_URL" if self._settings.telegram_api_url else ""
        return UserError(
            f"Telegram rejected TELEGRAM_BOT_TOKEN. Get the token again from @BotFather{also}."
        )

    async def close(self) -> None:
        if self._transport:
            await self._transport.shutdown()


def describe(error: BaseException) -> str:
    """Safe to log: an error's text is cut before anything that it quotes."""
    error = _as_telegram_put_it(error)
    words = _PLAIN_WORDS.match(str(error)) if isinstance(error, TelegramError) else None
    return words[0].rstrip(": ") if words else type(error.__cause__ or error).__name__


def says(error: BaseException, *phrases: str) -> bool:
    """Telegram tells one refusal from another only in words."""
    return any(phrase in str(_as_telegram_put_it(error)).lower() for phrase in phrases)


def try_later(error: Exception, advice: str = "") -> TryLater:
    wait = error.retry_after if isinstance(error, RetryAfter) else None
    seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
    return TryLater(describe(error) + advice, seconds=seconds)


@contextmanager
def port_errors() -> Iterator[None]:
    """Turn the library's errors into the core's."""
    try:
        yield
    except (BadRequest, ChatMigrated, Forbidden, InvalidToken, *MALFORMED) as error:
        raise Refused(describe(error)) from error
    except TelegramError as error:
        raise try_later(error) from error


def _as_telegram_put_it(error: BaseException) -> BaseException:
    """`port_errors` shortens an error, and `do_api_request` rewords one about the token."""
    while isinstance(error, Refused | InvalidToken) and isinstance(error.__cause__, TelegramError):
        error = error.__cause__
    return error
