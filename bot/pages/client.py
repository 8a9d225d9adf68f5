"""One guarded HTTP request, within limits of time, size and concurrency."""

import asyncio
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from string import punctuation
from urllib.parse import quote

import aiohttp
import yarl
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.http import HttpProcessingError

from bot.pages.guard import Networks, may_dial, may_request

MAX_BODY = 2**20  # after decompression
MAX_HEADER = 2**15  # aiohttp's own 8 kB is too little for big sites' security policies
MAX_CONNECTIONS = 64
MAX_CONNECTIONS_PER_HOST = 6

HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; dejalink/0.1; link preview bot)",
    "Accept": "text/html,application/xhtml+xml,*/*;q=0.1",
}
_HTML = ("text/html", "application/xhtml+xml")
_REDIRECTS = (301, 302, 303, 307, 308)
# OSError covers time-outs and TLS; ValueError, a host that cannot be encoded.
_FAILURES = (aiohttp.ClientError, HttpProcessingError, OSError, ValueError)


@dataclass(frozen=True, slots=True)
class Response:
    ok: bool = False  # a 2xx status
    location: str | None = None  # of a redirect, as given
    content_type: str | None = None
    html: bytes = b""


class Client:
    """Keeps no cookies and follows no redirects. Create it inside the event loop."""

    def __init__(self, proxy: str | None, allow: Networks) -> None:
        self._proxied = bool(proxy)
        self._allow = allow
        self._resolver = _Resolver()
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=MAX_CONNECTIONS,
                limit_per_host=MAX_CONNECTIONS_PER_HOST,
                force_close=True,  # idle connections would count against neither limit
                resolver=self._resolver,
                socket_factory=None if proxy else self._guarded_socket,
                ssl=ssl.create_default_context(),  # reads SSL_CERT_FILE now, not at import
            ),
            proxy=proxy or None,
            headers=HEADERS,
            cookie_jar=aiohttp.DummyCookieJar(),
            max_line_size=MAX_HEADER,
            max_field_size=MAX_HEADER,
        )

    async def close(self) -> None:
        await self._session.close()
        await self._resolver.close()

    async def get(self, url: str, seconds: float) -> Response:
        """A refusal or a failure is an empty response. A body cut short is as much as came."""
        if not may_request(url, self._allow, proxied=self._proxied):
            return Response()
        with suppress(*_FAILURES):
            async with self._session.get(
                yarl.URL(url, encoded=True),
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=seconds, ceil_threshold=float("inf")),
            ) as response:
                if response.status in _REDIRECTS:
                    return Response(location=_location(response))
                ok = 200 <= response.status < 300
                if ok and response.content_type in _HTML:
                    content_type = response.headers["Content-Type"]
                    return Response(ok, None, content_type, await _body(response))
                return Response(ok)
        return Response()

    def _guarded_socket(self, candidate: aiohttp.AddrInfoType) -> socket.socket:
        # Unlike a resolver, this hook also sees IP literals, and no second look-up follows it.
        family, kind, protocol, _, address = candidate
        if not may_dial(str(address[0]), int(address[1]), self._allow):
            raise PermissionError("not a public web address")
        return socket.socket(family, kind, protocol)


def _location(response: aiohttp.ClientResponse) -> str:
    """With any bytes beyond ASCII escaped as they came, whatever their charset."""
    location = response.headers.get("Location", "")
    return quote(location, safe=punctuation, errors="surrogateescape")


async def _body(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    with suppress(*_FAILURES):
        while len(body) < MAX_BODY and (chunk := await response.content.read(2**16)):
            body += chunk
    return bytes(body[:MAX_BODY])


class _Resolver(AbstractResolver):
    """Looks names up on threads of its own.

    A few names that never resolve would fill the event loop's small pool, and with it hold up
    every other host and the chat platforms.
    """

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(MAX_CONNECTIONS, "resolver")

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await asyncio.get_running_loop().run_in_executor(
            self._threads, socket.getaddrinfo, host, port, family, socket.SOCK_STREAM
        )
        return [
            ResolveResult(
                hostname=host, host=str(address[0]), port=port, family=kind, proto=proto, flags=0
            )
            for kind, _, proto, _, address in found
        ]

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
