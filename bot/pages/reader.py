"""Visits a link: out of its redirectors, along the publisher's redirects, to the page.

Any step can fail, and what was learned before it still counts. A shortener that leads to a page
that is slow, walled or not ours to fetch gives the publisher's link all the same.
"""

import asyncio
import logging
import re
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self
from urllib.parse import urlsplit

from bot.links import LinkError, Rules
from bot.model import Page, Reading
from bot.pages.cache import Cache
from bot.pages.guard import Networks
from bot.pages.landing import Landings, is_dead_end, is_section
from bot.pages.process import FetcherProcess, Hop
from bot.runtime.limits import Limit, current_chat
from bot.stories.addresses import address_key, is_home_page, site
from bot.stories.keys import cleaned
from bot.stories.secrecy import Kind, kind_of

MAX_REDIRECTS = 5
MAX_SECONDS = 10.0
CACHE_SIZE = 2048  # hops of ordinary size
HOP_BYTES = 2048  # a larger hop counts as several
SUCCESS_SECONDS = 3600
FAILURE_SECONDS = 60  # for what will not pass, such as a 404

_GIFT = re.compile("gift|unlock|token|share", re.IGNORECASE)  # a canonical would drop it

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Visit:
    """How far a visit has come."""

    url: str  # where it is now, cleaned
    link: str | None  # the first address that is no redirector, cleaned
    seconds_left: float
    resolved_url: str | None = None  # `link` as a redirector gave it
    landing_url: str | None = None  # `url` as the publisher's redirect gave it
    end: Hop = field(default_factory=Hop)


class Reader:
    """The `PageReader`. Use with `async with`. Pages are fetched and parsed in another process."""

    def __init__(
        self, rules: Rules, *, proxy: str | None = None, allow: Networks = (), language: str = "en"
    ) -> None:
        self._rules = rules
        self._fetcher = FetcherProcess(proxy, allow, language)
        self._landings = Landings()
        self._judges = Limit(per_chat=1, total=sys.maxsize)
        # By hop, not by link, so that every way to one page shares one request for it.
        self._hops = Cache(_lifetime, CACHE_SIZE, _weight)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._hops.close()
        await self._fetcher.close()

    def warm(self) -> None:
        """Start the process now, in the background, rather than at the first visit."""
        self._fetcher.start()

    async def read(self, url: str) -> Reading:
        try:
            visit = _Visit(url, None if self._rules.is_redirector(url) else url, MAX_SECONDS)
            with suppress(LinkError):
                await self._follow(visit)
            async with self._judging():
                reading = self._reading(visit)
            return replace(reading, failed=visit.end.failed)
        except Exception as error:  # its message could hold the URL
            log.warning("Reading a page failed with %s", type(error).__name__)
            return Reading()

    async def _follow(self, visit: _Visit) -> None:
        for redirects in range(MAX_REDIRECTS + 1):
            async with self._judging():
                if kind_of(visit.url, self._rules) is not Kind.ORDINARY:
                    return
            # Chats share no hop. One could otherwise fix what another is told about a page, make
            # it wait behind a flood, or tell from a quick answer what was posted there.
            address = visit.url.partition("#")[0]
            key = f"{current_chat()} {address}"
            hop = await self._hops.get(key, partial(self._fetch, address, visit))
            if not hop.target:
                visit.end = hop
                return
            async with self._judging():
                target = _with_fragment_of(visit.url, hop.target)
                url = self._rules.clean(target).url
                if redirects == MAX_REDIRECTS or _is_wrong_turn(visit, url):
                    return
                visit.url = url
                if visit.link:
                    visit.landing_url = target
                elif not self._rules.is_redirector(url):
                    visit.link, visit.resolved_url = url, target

    @asynccontextmanager
    async def _judging(self) -> AsyncIterator[None]:
        """For work on addresses that a site chose: one of 8 kB can take some milliseconds."""
        async with self._judges.slot():
            await asyncio.sleep(0)  # so that other work runs between any two steps of a flood
            yield

    async def _fetch(self, url: str, visit: _Visit) -> Hop:
        hop = await self._fetcher.fetch(url, visit.seconds_left, self._rules.is_redirector(url))
        visit.seconds_left -= hop.seconds
        # A shortener's own page is a notice or an advertisement.
        if not hop.target and self._rules.is_shortener(url):
            return Hop(failed=hop.failed)
        return hop

    def _reading(self, visit: _Visit) -> Reading:
        page, link, landing_url = visit.end.page, visit.link, visit.landing_url
        declared_url = visit.end.canonical if page else None
        if urlsplit(visit.url).fragment.startswith(("/", "!")):
            # The server never saw the route, so these describe the whole app.
            page = declared_url = None
        if not link:
            return Reading(page=page, declared_url=declared_url)
        if visit.url == link or is_home_page(link):
            landing_url = None
        elif not (visit.end.ok and self._landings.is_meant(link, visit.url, page)):
            return Reading(visit.resolved_url)
        if canonical := self._own_canonical(visit.end, visit.url):
            if site(link) == site(visit.url) and not _GIFT.search(urlsplit(link).query):
                return Reading(canonical, landing_url, page, declared_url)
            landing_url = canonical
        return Reading(visit.resolved_url, landing_url, page, declared_url)

    def _own_canonical(self, hop: Hop, url: str) -> str | None:
        """An AMP page's canonical, if it is another page of the same site."""
        link = cleaned(hop.canonical, self._rules) if hop.amp else None
        own = link.url if link else None
        if not own or site(own) != site(url) or is_home_page(own) or is_dead_end(own):
            return None
        # A page that exists only as AMP names itself, less the query that it was opened with.
        path, _, query = url.partition("#")[0].partition("?")
        is_itself = own == url or (own == path and "amp" not in query.lower())
        return None if is_itself else hop.canonical


def _lifetime(hop: Hop) -> float:
    return 0 if hop.failed else SUCCESS_SECONDS if hop.ok else FAILURE_SECONDS


def _weight(key: str, hop: Hop) -> int:
    page = hop.page or Page()
    texts = key, hop.target, hop.canonical, page.title, page.summary, page.picture
    return 1 + sum(map(sys.getsizeof, texts)) // HOP_BYTES


def _is_wrong_turn(visit: _Visit, target: str) -> bool:
    """Whether a redirect gives up on the page that was asked for."""
    if is_home_page(target):
        return not (visit.link and is_home_page(visit.link))
    if address_key(target) == address_key(visit.url):
        return False
    # An aggregator sends an expired story to its own front section.
    if not visit.link and site(target) == site(visit.url) and is_section(visit.url, target):
        return True
    return is_dead_end(target)


def _with_fragment_of(origin: str, target: str) -> str:
    """As in a browser, a fragment outlives a redirect that brings none of its own."""
    return target if "#" in target else target + "".join(origin.partition("#")[1:])
