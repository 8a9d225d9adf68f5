"""Carries the library's calls over aiohttp, for a fraction of the CPU that httpx takes."""

import asyncio
import json
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from telegram.error import NetworkError, TelegramError, TimedOut
from telegram.request import BaseRequest, RequestData

from bot.model import UserError

_CONNECTIONS = 256  # a call that hangs holds one; other chats must still find theirs
_KEEP_ALIVE_SECONDS = 50  # saves most answers a TLS handshake
_CONNECT_SECONDS = 5
_FORM = {"Content-Type": "application/x-www-form-urlencoded", "User-Agent": BaseRequest.USER_AGENT}


class Transport(BaseRequest):
    """Use with `async with`. It sends no files."""

    def __init__(self, root: str) -> None:
        self._proxy = _proxy_for(root)
        self._uses_tls = any(url.startswith("https:") for url in (root, self._proxy or ""))

    @property
    def read_timeout(self) -> None:
        return None  # each call names its own

    async def initialize(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=_CONNECTIONS,
                keepalive_timeout=_KEEP_ALIVE_SECONDS,
                # The library's own trust: SSL_CERT_FILE, else SSL_CERT_DIR, else certifi's list.
                ssl=httpx.create_ssl_context() if self._uses_tls else True,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=_FORM,
            proxy=self._proxy,
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
        )

    async def shutdown(self) -> None:
        if hasattr(self, "_session"):  # it is also called if `initialize` failed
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
        body = request_data.url_encoded_parameters().encode() if request_data else b""
        try:
            async with (
                asyncio.timeout(read_timeout),
                self._session.request(method, url, data=body, allow_redirects=False) as response,
            ):
                return response.status, await response.read()
        except TimeoutError:
            raise TimedOut from None
        except aiohttp.ClientError as error:  # its text may hold the address, and so the token
            raise NetworkError(type(error).__name__) from None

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


def _proxy_for(root: str) -> str | None:
    """Read once: aiohttp's `trust_env` does it in a thread for every call, and skips ALL_PROXY."""
    address, proxies = urlsplit(root), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(address.netloc):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    if not proxy.startswith(("http://", "https://")):
        raise UserError(
            "Telegram can be reached only through an http:// or https:// proxy. "
            f"Change {address.scheme.upper()}_PROXY or ALL_PROXY."
        )
    return proxy
