"""Calls to the homeserver, as plain JSON, with its failures turned into the core's errors.

matrix-nio's own client is not used for this. It moves its sync token on before the events are
handled, leaves gaps unfilled, and logs the content of any event that fails its schemas.
"""

import json
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import aiohttp

from adapters.proxies import proxy_for
from bot.ports import Refused, TryLater
from bot.text import printable

Json = dict[str, Any]

SECONDS_FOR_A_CALL = 30.0

_DEEPEST = 50
_STRING_OR_BRACKET = re.compile(rb'"(?:[^"\\]|\\.)*+"|[\[\]{}]')


def object_at(value: object, *keys: str) -> Json:
    """Members write most of an event, so any part of it may be missing or of the wrong type."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def list_at(value: Json, key: str) -> list[Any]:
    return found if isinstance(found := value.get(key), list) else []


def text_at(value: Json, key: str) -> str:
    """Without lone surrogates, which JSON can spell and UTF-8 cannot."""
    found = value.get(key)
    return found.encode(errors="replace").decode() if isinstance(found, str) else ""


class Rejected(Refused):
    def __init__(self, status: int, body: Json) -> None:
        self.status = status
        self.body = body
        self.code = printable(text_at(body, "errcode"), 40)  # its sentence could quote a post
        super().__init__(f"{status} {self.code}".strip())


class Unavailable(TryLater):
    """No answer, or a fault of the server's."""


class Limited(TryLater):
    def __init__(self, seconds: float | None) -> None:
        super().__init__("rate limit", seconds=seconds)


class SignedOut(Unavailable):
    """To the core it is a passing fault: the answer goes out after the next sign-in."""

    def __init__(self, keeps_device: bool) -> None:
        super().__init__("signed out")
        self.keeps_device = keeps_device


class MatrixApi:
    def __init__(self, homeserver: str) -> None:
        self._homeserver = homeserver
        self._http: aiohttp.ClientSession | None = None
        self.token: str | None = None

    async def close(self) -> None:
        if self._http:
            await self._http.close()
            self._http = None

    async def get(self, *path: str, query: Mapping[str, str] | None = None) -> Json:
        return await self.call("GET", *path, query=query)

    async def post(self, *path: str, body: Json) -> Json:
        return await self.call("POST", *path, body=body)

    async def put(self, *path: str, body: Json) -> Json:
        return await self.call("PUT", *path, body=body)

    async def call(
        self,
        method: str,
        *path: str,
        body: Json | None = None,
        query: Mapping[str, str] | None = None,
        version: str = "v3",
        seconds: float = SECONDS_FOR_A_CALL,
    ) -> Json:
        async with self._request(method, version, path, seconds, body, query) as response:
            return _outcome(response, await response.read())

    async def download(self, address: str, most_bytes: int) -> bytes:
        """The file at an mxc:// address, through our own server."""
        path = "media", "download", *address.split("/")[-2:]
        async with self._request("GET", "v1", path, SECONDS_FOR_A_CALL) as response:
            data = bytearray()
            async for part in response.content.iter_any():
                data += part
                if len(data) > most_bytes:
                    raise Refused("the file is too large")
            if response.status != HTTPStatus.OK:
                raise Rejected(response.status, {})
            return bytes(data)

    @asynccontextmanager
    async def _request(
        self,
        method: str,
        version: str,
        path: tuple[str, ...],
        seconds: float,
        body: Json | None = None,
        query: Mapping[str, str] | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        # Each room has only a few calls under way. In one pool, slow rooms would stop the rest.
        self._http = self._http or aiohttp.ClientSession(
            proxy=proxy_for(self._homeserver, "Matrix"),
            connector=aiohttp.TCPConnector(limit=0),
            headers={"User-Agent": "dejalink"},
        )
        # The old token stays while a new one is asked for, so that other calls fail as `SignedOut`.
        token = None if path == ("login",) else self.token
        parts = (quote(part, safe="") for part in path)
        try:
            async with self._http.request(
                method,
                "/".join([self._homeserver, "_matrix/client", version, *parts]),
                params=query,
                json=body,
                headers={"Authorization": f"Bearer {token}"} if token else None,
                timeout=aiohttp.ClientTimeout(total=seconds),
                # Files may be kept elsewhere. Another redirect would take the password along.
                allow_redirects=path[0] == "media",
            ) as response:
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(f"no answer from the homeserver: {type(error).__name__}") from None


def decode(raw: bytes) -> object:
    """One member's event must not make a whole sync unreadable, by its nesting or a huge number."""
    depth, position, kept = 0, 0, []
    try:
        return json.loads(raw, parse_int=_integer)
    except RecursionError:
        for token in _STRING_OR_BRACKET.finditer(raw):
            if token[0] in (b"[", b"{") and (depth := depth + 1) == _DEEPEST:
                kept.append(raw[position : token.start()] + b"null")
            elif token[0] in (b"]", b"}") and (depth := depth - 1) == _DEEPEST - 1:
                position = token.end()
        return json.loads(b"".join(kept) + raw[position:], parse_int=_integer)


def _integer(digits: str) -> int:
    return int(digits[:20])


def _outcome(response: aiohttp.ClientResponse, raw: bytes) -> Json:
    try:
        body = object_at(decode(raw))
    except ValueError:
        if response.status == HTTPStatus.OK:
            raise Rejected(response.status, {"errcode": "not JSON"}) from None
        body = {}
    if response.status == HTTPStatus.OK:
        return body
    if response.status == HTTPStatus.TOO_MANY_REQUESTS:
        header, asked = response.headers.get("Retry-After", ""), body.get("retry_after_ms")
        if isinstance(asked, int):
            raise Limited(asked / 1000)
        raise Limited(int(header) if header.isdecimal() else None)
    if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise Unavailable(f"the homeserver answered with status {response.status}")
    if body.get("errcode") == "M_UNKNOWN_TOKEN":
        raise SignedOut(keeps_device=body.get("soft_logout") is True)
    raise Rejected(response.status, body)
