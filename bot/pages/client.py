"""One guarded HTTP request, within limits of time and size."""

import errno
import socket
import ssl
from dataclasses import dataclass
from string import punctuation
from urllib.parse import quote

import aiohttp
import yarl
from aiohttp.http import HttpProcessingError
from aiohttp.http_exceptions import ContentEncodingError

from bot.pages.connections import PageRequest, Pool, Resolver, current_request
from bot.pages.guard import Networks, may_dial, may_request

MAX_BODY = 2**20  # after decompression
MAX_HEADER = 2**15  # aiohttp's own 8 kB is too little for big sites' security policies
MAX_CONTENT_TYPE = 200

HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; dejalink/0.3; link preview bot)",
    "Accept": "text/html,application/xhtml+xml,*/*;q=0.1",
}
_HTML = ("text/html", "application/xhtml+xml")
_REDIRECTS = (301, 302, 303, 307, 308)
# OSError covers time-outs and TLS; ValueError, a host that cannot be encoded.
_FAILURES = (aiohttp.ClientError, HttpProcessingError, OSError, ValueError)


@dataclass(slots=True)
class Response:
    ok: bool = False  # a 2xx status
    location: str | None = None  # of a redirect, as given
    content_type: str | None = None
    html: bytes = b""  # the body, or as much of it as came
    failed: bool = False  # by a fault that may pass, before the body or in it
    seconds: float = 0.0


class WebClient:
    """Keeps no cookies and follows no redirects. Create it inside the event loop."""

    def __init__(self, proxy: str | None, allow: Networks, language: str = "en") -> None:
        self._proxied = bool(proxy)
        self._allow = allow
        self._resolver = Resolver()
        languages = "en" if language == "en" else f"{language.replace('_', '-')}, en;q=0.5"
        self._session = aiohttp.ClientSession(
            connector=Pool(
                resolver=self._resolver,
                use_dns_cache=False,  # with it, one chat would wait for another's look-up
                socket_factory=None if proxy else self._guarded_socket,
                ssl=ssl.create_default_context(),  # reads SSL_CERT_FILE now, not at import
            ),
            proxy=proxy or None,
            headers=HEADERS | {"Accept-Language": languages},
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            max_line_size=MAX_HEADER,
            max_field_size=MAX_HEADER,
        )

    async def close(self) -> None:
        await self._session.close()
        await self._resolver.close()

    async def get(self, url: str, seconds: float, *, json: bool = False) -> Response:
        """Only HTML is read, unless `json` is asked for. Nothing that a site does raises."""
        if not may_request(url, self._allow, proxied=self._proxied):
            return Response()
        result, body = Response(), bytearray()
        current_request.set(request := PageRequest(seconds))
        headers = {"Accept": "application/json"} if json else None
        try:
            async with (
                request.deadline,
                self._session.get(
                    yarl.URL(url, encoded=True), headers=headers, allow_redirects=False
                ) as response,
            ):
                result.ok = 200 <= response.status < 300
                result.failed = _is_passing_status(response.status)
                if response.status in _REDIRECTS:
                    result.location = _location(response)
                # Not `response.content_type`, which takes seconds over a header of 30 kB.
                result.content_type = response.headers.get("Content-Type", "")[:MAX_CONTENT_TYPE]
                is_html = result.content_type.partition(";")[0].strip().lower() in _HTML
                if result.ok and (json or is_html):
                    await _read(response.content, body)
        except _FAILURES as error:
            result.failed = _is_passing(error) and not request.is_oversized
        result.html, result.seconds = bytes(body), request.seconds
        return result

    def _guarded_socket(self, candidate: aiohttp.AddrInfoType) -> socket.socket:
        # Unlike a resolver, this hook also sees IP literals, and no second look-up follows it.
        family, kind, protocol, _, address = candidate
        if not may_dial(str(address[0]), int(address[1]), self._allow):
            raise PermissionError(errno.EACCES, "not a public web address")
        return socket.socket(family, kind, protocol)


def _location(response: aiohttp.ClientResponse) -> str:
    """With any bytes beyond ASCII escaped as they came, whatever their charset."""
    location = response.headers.get("Location", "")
    return quote(location, safe=punctuation, errors="surrogateescape")


async def _read(content: aiohttp.StreamReader, body: bytearray) -> None:
    while len(body) < MAX_BODY and (piece := await content.read(min(2**16, MAX_BODY - len(body)))):
        body += piece


def _is_passing_status(status: int) -> bool:
    return status in (408, 429) or status >= 500


def _is_passing(error: Exception) -> bool:
    """Whether the same request could succeed a little later."""
    match error:
        case aiohttp.ClientResponseError():  # a proxy's refusal, or 400 for what is not HTTP
            return _is_passing_status(error.status)
        case aiohttp.ClientProxyConnectionError():
            return True
        case aiohttp.ClientSSLError() | ValueError() | HttpProcessingError():
            return False
        case aiohttp.ClientPayloadError():
            return not isinstance(error.__cause__, ContentEncodingError)
        case aiohttp.ClientConnectorDNSError():
            return error.errno == socket.EAI_AGAIN
        case OSError():
            return error.errno != errno.EACCES  # the guard's refusal
    return True
