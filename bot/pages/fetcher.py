"""Fetches and parses one address. Chats take turns at hosts, at connections and at the parser."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TypeVar
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from bot.pages import oembed
from bot.pages.client import (
    MAX_CONNECTIONS,
    MAX_CONNECTIONS_PER_HOST,
    SHARE_OF_CONNECTIONS,
    Client,
)
from bot.pages.guard import Networks
from bot.pages.hop import Hop
from bot.pages.metadata import absolute, read_document
from bot.runtime.limits import Limit, current_chat

T = TypeVar("T")

HOST_SHARES = 4  # how many chats can have their whole share of one host at once
PARSERS = 4  # threads; a chat gets one
MAX_PARSE_SECONDS = 5.0


class ParserStuck(Exception):
    """Its thread can't be stopped, other than by ending the process."""


class Fetcher:
    """Create it inside the event loop."""

    def __init__(self, proxy: str | None, allow: Networks, language: str) -> None:
        self._client = Client(proxy, allow, language)
        self._hosts: WeakValueDictionary[str, Limit] = WeakValueDictionary()  # those in use
        self._connections = Limit(per_chat=SHARE_OF_CONNECTIONS, total=MAX_CONNECTIONS)
        self._parsing = Limit(
            per_chat=1, total=MAX_CONNECTIONS
        )  # a chat rests here, holding no thread
        self._parsers = Limit(per_chat=1, total=PARSERS)
        self._threads = ThreadPoolExecutor(PARSERS, "parser")

    def start(self) -> None:
        """Load what the parser loads on first use, so that no post waits for that."""
        page = b"<title>Tides turn early | Harbour Post</title>"
        read_document(page, "text/html", "https://news.example/tides")

    async def close(self) -> None:
        await self._client.close()
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def fetch(self, url: str, seconds: float, is_redirector: bool) -> Hop:
        """The site has `seconds` to answer. Waiting for a turn uses none of them."""
        host = self._hosts.setdefault(
            urlsplit(url).hostname or "",
            Limit(per_chat=MAX_CONNECTIONS_PER_HOST, total=MAX_CONNECTIONS_PER_HOST * HOST_SHARES),
        )
        # The turn lasts until the page is parsed, which bounds the bodies held in memory.
        async with host.slot(), self._connections.slot():
            await self._client.pace.rest(current_chat())
            if is_redirector or not (endpoint := oembed.endpoint_for(url)):
                return await self._page(url, seconds, is_redirector)
            described = await self._description(endpoint, seconds / 2)
            if described.ok:
                return described
            hop = await self._page(url, seconds - described.seconds, is_redirector)
        return replace(
            hop,
            failed=hop.failed or (described.failed and not (hop.page and hop.page.title)),
            seconds=hop.seconds + described.seconds,
            cost=hop.cost + described.cost,
        )

    async def _description(self, endpoint: str, seconds: float) -> Hop:
        response = await self._client.get(endpoint, seconds, json=True)
        page, cost = await self._parse(lambda: oembed.read_description(response.html, endpoint))
        failed, cost = response.failed and not page, response.cost + cost
        return Hop(bool(page), failed, page=page, seconds=response.seconds, cost=cost)

    async def _page(self, url: str, seconds: float, is_redirector: bool) -> Hop:
        response = await self._client.get(url, seconds)
        hop = partial(Hop, seconds=response.seconds, cost=response.cost)
        if target := absolute(response.location, url):
            return hop(True, target=target)
        if not response.html:
            return hop(response.ok, response.failed)
        document, cost = await self._parse(
            lambda: read_document(response.html, response.content_type, url)
        )
        hop = partial(hop, cost=response.cost + cost)
        target = document.refresh if is_redirector else document.forward
        if target and target.partition("#")[0] != url:
            return hop(True, target=target)
        page = document.page
        if response.failed and page and not page.title:  # it may be in the part that never came
            return hop(failed=True)
        return hop(
            ok=page is not None,
            page=page,
            canonical=document.canonical,
            amp=document.amp_canonical is not None,
        )

    async def _parse(self, parse: Callable[[], T]) -> tuple[T, float]:
        """The result, and the seconds of CPU that it took."""

        def timed() -> tuple[T, float]:
            start = time.thread_time()
            return parse(), time.thread_time() - start

        async with self._parsing.slot():
            await self._client.pace.rest(current_chat())
            try:
                async with self._parsers.slot(), asyncio.timeout(MAX_PARSE_SECONDS):
                    result = await asyncio.get_running_loop().run_in_executor(self._threads, timed)
            except TimeoutError:
                raise ParserStuck from None
            self._client.pace.charge(current_chat(), result[1])
            return result
