"""Turns the facts about a posted link into its canonical URL and keys, with no I/O."""

import hashlib
from collections.abc import Iterable

from bot.links import Cleaned, LinkError, Removal, Rules
from bot.model import PostedLink, Reading
from bot.pages.headline import without_site_name
from bot.records import Sighting
from bot.stories.addresses import address_key, site
from bot.stories.titles import is_generic, story_key, title_key
from bot.text import printable

MAX_TITLE = 500


def digest(text: str) -> int:
    """64 bits that fit a signed column."""
    hashed = hashlib.sha256(text.encode(errors="replace")).digest()
    return int.from_bytes(hashed[:8], signed=True)


def _address(url: str) -> int:
    return digest(f"address {address_key(url)}")


def _clean(url: str | None, rules: Rules) -> Cleaned | None:
    try:
        return rules.clean(url) if url else None
    except LinkError:
        return None


def derive(sighting: Sighting, rules: Rules) -> Sighting | None:
    """Fill in all that follows from the facts, or return None if the link is refused."""
    posted = _clean(sighting.posted_url, rules)
    if posted is None:
        return None
    link = _clean(sighting.resolved_url, rules) or posted
    landing = _clean(sighting.landing_url, rules)
    headline = sighting.title and story_key(sighting.title, None, link.url)
    posted_key = _address(posted.url)
    return sighting._replace(
        url=link.url,
        anchor=posted.anchor or link.anchor,
        tidied=bool(posted.removed) or link.url != posted.url,
        posted_key=posted_key,
        address_key=posted_key if link is posted else _address(link.url),
        landing_key=_address(landing.url) if landing else None,
        title_key=digest(f"title {headline}") if headline else None,
    )


def sightings_of(links: Iterable[PostedLink], rules: Rules) -> list[Sighting]:
    """One for each distinct link that can be cleaned, in order."""
    found: dict[str, Sighting] = {}
    for link in links:
        url = link.url.replace("\0", "%00")  # as browsers read it; PostgreSQL cannot store a NUL
        if seen := found.get(url):
            spoiler, quoted = seen.spoiler or link.spoiler, seen.quoted and link.quoted
            found[url] = seen._replace(spoiler=spoiler, quoted=quoted)
            continue
        new = derive(Sighting(len(found), url, link.spoiler, link.quoted), rules)
        if new and link.preview_title:
            title = _preview_headline(link.preview_title, link.preview_site, new.url)
            new = derive(new._replace(preview_title=title), rules)
        if new:
            found[url] = new
    return list(found.values())


def _preview_headline(title: str, site_name: str | None, url: str) -> str | None:
    headline = without_site_name(printable(title, MAX_TITLE), site_name, url)
    if not headline or is_generic(headline) or title_key(headline) == title_key(site_name or ""):
        return None
    return headline


def with_reading(sighting: Sighting, reading: Reading, rules: Rules) -> Sighting:
    title = reading.page.title if reading.page else None
    visited = sighting._replace(
        visited=True,
        resolved_url=reading.resolved_url,
        landing_url=reading.landing_url,
        page_title=title,
        site_wide=None if title else sighting.site_wide,
    )
    return derive(visited, rules) or visited


def removals(sighting: Sighting, rules: Rules) -> list[Removal]:
    """What lies between the link as posted and its canonical URL, in order."""
    posted = rules.clean(sighting.posted_url)
    resolved = _clean(sighting.resolved_url, rules)
    if resolved is None or resolved.url == posted.url:
        return list(posted.removed)
    hop = Removal("wrapper" if rules.is_shell(posted.url) else "amp", site(posted.url), "online")
    return [*posted.removed, hop, *resolved.removed]
