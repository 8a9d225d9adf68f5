"""Carries the library's calls over aiohttp, for a fraction of the CPU that httpx takes."""

import asyncio
import json
from typing import Any

import aiohttp
import httpx
from telegram.error import NetworkError, TelegramError, TimedOut
from telegram.request import BaseRequest, RequestData

from adapters.proxies import proxy_for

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


class NotSent(NetworkError):
    """No connection was made, so the request never left."""


class Transport(BaseRequest):
    """Make it in a running loop, and shut it down. It sends no files."""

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
    def parse_json_payload(payload: bytes) -> dict[str, Any]:
        """The library's own logs a bad body, which can hold messages or the token."""
        try:
            body: dict[str, Any] = json.loads(payload.decode(errors="replace"))
        except (ValueError, RecursionError):
            raise TelegramError("the reply is not JSON") from None
        if not isinstance(body, dict) or not body.keys() & {"result", "description"}:
            raise TelegramError("the reply is not from a Bot API server")
        return body
