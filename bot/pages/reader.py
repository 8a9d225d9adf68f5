"""Visits a link: out of its shells, along the publisher's redirects, to the page.

Any step can fail, and what was learned before it still counts. A shortener that leads to a page
that is slow, walled or not ours to fetch gives the publisher's link all the same.
"""

import asyncio
import logging
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from bot.links import LinkError, Rules
from bot.model import Reading
from bot.pages.cache import Cache
from bot.pages.client import Client
from bot.pages.guard import Networks
from bot.pages.landing import Landings, is_section
from bot.pages.metadata import Document, absolute, read_document
from bot.pages.signs import is_dead_end, is_single_use
from bot.stories.addresses import address_key, is_home_page, site

MAX_REDIRECTS = 5
MAX_SECONDS = 10.0
CACHE_SIZE = 2048
SUCCESS_SECONDS = 3600
FAILURE_SECONDS = 60

_GIFT = re.compile("gift|unlock|token|share", re.IGNORECASE)  # a canonical would drop it

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Hop:
    """What one address answered."""

    ok: bool = False
    target: str | None = None  # where it sends its visitors
    document: Document | None = None


@dataclass(slots=True)
class _Visit:
    """How far a visit has come."""

    url: str  # where it is now, cleaned
    link: str | None  # the first address that is no shell, cleaned
    resolved_url: str | None = None  # `link` as a shell gave it
    landing_url: str | None = None  # `url` as the publisher's redirect gave it
    end: _Hop = field(default_factory=_Hop)


class Reader:
    """The `PageReader`. Use with `async with`."""

    def __init__(self, rules: Rules, *, proxy: str | None = None, allow: Networks = ()) -> None:
        self._rules = rules
        self._proxy = proxy
        self._allow = allow
        self._landings = Landings()
        # By hop, not by link, so that every way to one page shares one request for it.
        self._hops = Cache(
            self._fetch, lambda hop: SUCCESS_SECONDS if hop.ok else FAILURE_SECONDS, CACHE_SIZE
        )

    async def __aenter__(self) -> Self:
        self._client = Client(self._proxy, self._allow)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._hops.close()
        await self._client.close()

    async def read(self, url: str) -> Reading:
        try:
            visit = _Visit(url, link=None if self._rules.is_shell(url) else url)
            with suppress(TimeoutError, LinkError):
                async with asyncio.timeout(MAX_SECONDS):
                    await self._follow(visit)
            return self._reading(visit)
        except Exception as error:  # its message could hold the URL
            log.warning("Reading a page failed with %s", type(error).__name__)
            return Reading()

    async def _follow(self, visit: _Visit) -> None:
        for redirects in range(MAX_REDIRECTS + 1):
            if self._rules.is_signed(visit.url) or is_single_use(visit.url):
                return
            hop = await self._hops.get(visit.url.partition("#")[0])
            if not hop.target:
                visit.end = hop
                return
            target = _with_fragment_of(visit.url, hop.target)
            url = self._rules.clean(target).url
            if redirects == MAX_REDIRECTS or _is_wrong_turn(visit, url):
                return
            visit.url = url
            if visit.link:
                visit.landing_url = target
            elif not self._rules.is_shell(url):
                visit.link, visit.resolved_url = url, target

    async def _fetch(self, url: str) -> _Hop:
        # Ending a little before the visit does leaves time to read what a dripping page has sent.
        response = await self._client.get(url, MAX_SECONDS * 0.95)
        if target := absolute(response.location, url):
            return _Hop(True, target)
        if not response.html:
            return _Hop(response.ok)
        document = await asyncio.to_thread(read_document, response.html, response.content_type, url)
        target = document.refresh if self._rules.is_shell(url) else document.forward
        if target and target.partition("#")[0] != url:
            return _Hop(True, target)
        # A shortener's own page is a notice or an advertisement.
        if self._rules.is_shortener(url):
            return _Hop()
        return _Hop(document.page is not None, document=document)

    def _reading(self, visit: _Visit) -> Reading:
        document = visit.end.document or Document(None)
        page, link, landing_url = document.page, visit.link, visit.landing_url
        declared_url = document.canonical if page else None
        if urlsplit(visit.url).fragment.startswith(("/", "!")):
            # The server never saw the route, so these describe the whole app.
            page = declared_url = None
        if not link:
            return Reading(page=page, declared_url=declared_url)
        if visit.url == link or is_home_page(link):
            landing_url = None
        elif not (visit.end.ok and self._landings.is_meant(link, visit.url, page)):
            return Reading(visit.resolved_url)
        if canonical := self._own_canonical(document, visit.url):
            if site(link) == site(visit.url) and not _GIFT.search(urlsplit(link).query):
                return Reading(canonical, landing_url, page, declared_url)
            landing_url = canonical
        return Reading(visit.resolved_url, landing_url, page, declared_url)

    def _own_canonical(self, document: Document, url: str) -> str | None:
        """An AMP page's canonical, if it is another page of the same site."""
        if not (canonical := document.amp_canonical):
            return None
        try:
            cleaned = self._rules.clean(canonical).url
        except LinkError:
            return None
        if site(cleaned) != site(url) or is_home_page(cleaned) or is_dead_end(cleaned):
            return None
        # A page that exists only as AMP names itself, less the query that it was opened with.
        path, _, query = url.partition("#")[0].partition("?")
        is_itself = cleaned == url or (cleaned == path and "amp" not in query.lower())
        return None if is_itself else canonical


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
