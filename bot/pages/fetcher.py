"""Fetches and parses one address. Chats take turns at hosts, at connections and at the parser."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TypeVar
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from bot.pages import oembed
from bot.pages.client import WebClient
from bot.pages.connections import MAX_CONNECTIONS, SHARE_OF_CONNECTIONS
from bot.pages.guard import Networks
from bot.pages.metadata import absolute, read_document
from bot.pages.process import Hop
from bot.runtime.limits import Limit

T = TypeVar("T")

# Requests to one host: in all, and for one chat. A slow host leaves the chat room for others.
MAX_PER_HOST, SHARE_OF_HOST = 24, 6
PARSERS = 4  # threads; a chat gets one
MAX_PARSE_SECONDS = 5.0


class ParserStuck(Exception):
    """Its thread can't be stopped, other than by ending the process."""


class Fetcher:
    """Create it inside the event loop."""

    def __init__(self, proxy: str | None, allow: Networks, language: str) -> None:
        self._client = WebClient(proxy, allow, language)
        self._hosts: WeakValueDictionary[str, Limit] = WeakValueDictionary()  # those in use
        self._connections = Limit(per_chat=SHARE_OF_CONNECTIONS, total=MAX_CONNECTIONS)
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
            urlsplit(url).hostname or "", Limit(per_chat=SHARE_OF_HOST, total=MAX_PER_HOST)
        )
        # The turn lasts until the page is parsed, which bounds the bodies held in memory.
        async with host.slot(), self._connections.slot():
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
        )

    async def _description(self, endpoint: str, seconds: float) -> Hop:
        response = await self._client.get(endpoint, seconds, json=True)
        page = await self._parse(lambda: oembed.read_description(response.html, endpoint))
        failed = response.failed and not page
        return Hop(ok=bool(page), failed=failed, page=page, seconds=response.seconds)

    async def _page(self, url: str, seconds: float, is_redirector: bool) -> Hop:
        response = await self._client.get(url, seconds)
        hop = partial(Hop, seconds=response.seconds)
        if target := absolute(response.location, url):
            return hop(ok=True, target=target)
        if not response.html:
            return hop(ok=response.ok, failed=response.failed)
        document = await self._parse(
            lambda: read_document(response.html, response.content_type, url)
        )
        target = document.refresh if is_redirector else document.forward
        if target and target.partition("#")[0] != url:
            return hop(ok=True, target=target)
        page = document.page
        if response.failed and page and not page.title:  # it may be in the part that never came
            return hop(failed=True)
        return hop(ok=page is not None, page=page, canonical=document.canonical, amp=document.amp)

    async def _parse(self, parse: Callable[[], T]) -> T:
        try:
            async with self._parsers.slot(), asyncio.timeout(MAX_PARSE_SECONDS):
                return await asyncio.get_running_loop().run_in_executor(self._threads, parse)
        except TimeoutError:
            raise ParserStuck from None
