"""From the bytes of a page to its title, summary and picture, and where it points."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ada_url import URL
from w3lib.encoding import html_to_unicode

from bot.model import Page
from bot.pages.headline import MAX_LOOKED_AT, SiteNames, is_headline, is_in_slug, without_labels
from bot.pages.markup import Markup, read_markup
from bot.stories.addresses import is_home_page, site
from bot.stories.titles import is_generic_on
from bot.text import printable

MAX_TITLE = 300
MAX_SITE_NAME = 120
MAX_SUMMARY = 500
MAX_PICTURE = 2048
MAX_ADDRESS = 8192
MAX_THINGS = 32  # read from each JSON-LD script

_REFRESH = re.compile(
    r"""(\d{1,4})(?:\.\d*)?[\s;,]+(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Document:
    page: Page | None  # None for a wall or an error page
    forward: str | None = None  # a meta refresh that takes every visitor away at once
    refresh: str | None = None  # any meta refresh, also one that waits or stands in for a script
    canonical: str | None = None  # its rel=canonical, AMP or not
    amp: bool = False


def read_document(html: bytes, content_type: str | None, url: str) -> Document:
    markup = read_markup(html_to_unicode(content_type, html, url=url)[1])
    return Document(
        page=_page(markup, url),
        forward=_refresh(markup.refresh, url, within=1),
        refresh=_refresh(markup.refresh or markup.noscript_refresh, url, within=30),
        canonical=absolute(markup.canonical, url),
        amp=markup.amp,
    )


def absolute(reference: str | None, base: str) -> str | None:
    """As a browser would follow it, if it is a web address of tolerable length."""
    if not reference:
        return None
    try:
        url = URL(reference, base).href
    except ValueError:
        return None
    return url if url.startswith(("http:", "https:")) and len(url) <= MAX_ADDRESS else None


def _refresh(content: str | None, url: str, within: int) -> str | None:
    found = _REFRESH.match(content or "")
    if not found or int(found[1]) > within:
        return None
    return absolute(found[2] or found[3] or found[4], url)


def bounded_page(title: str, site_name: str, summary: str, picture: str | None) -> Page:
    return Page(
        title=printable(title, MAX_TITLE) or None,
        site_name=printable(site_name, MAX_SITE_NAME) or None,
        summary=printable(summary, MAX_SUMMARY) or None,
        picture=picture if picture and len(picture) <= MAX_PICTURE else None,
    )


def _page(markup: Markup, url: str) -> Page | None:
    site_name = markup.first("og:site_name")
    title = _title(markup, site_name, url)
    if title and is_generic_on(url, site_name, title):
        return None
    picture = markup.first("og:image", "og:image:url", "twitter:image", "twitter:image:src")
    # A page with no title of its own has only its site's blurb for a summary.
    summary = title and markup.first("og:description", "twitter:description", "description")
    return bounded_page(title, site_name, summary, absolute(picture, url))


def _title(markup: Markup, site_name: str, url: str) -> str:
    """Empty if the page has none but its site's name, and generic only if it has no other."""
    things = list(_things(markup.linked_data))
    given = markup.first("og:title"), markup.first("twitter:title"), markup.title
    apps = map(markup.first, ("application-name", "apple-mobile-web-app-title"))
    names = [
        site_name,
        *(name for name in apps if not is_headline(name, given, url)),
        *map(markup.unescaped, _site_names(things)),
        *(text for text, href in markup.headings if _is_home(href, url)),  # the site's logo
    ]
    publisher = SiteNames(url, names)

    def bare(*texts: str) -> list[str]:
        stripped = (publisher.strip(printable(text, MAX_LOOKED_AT)) for text in texts)
        return list(filter(None, stripped))

    stated = [markup.unescaped(_string(thing, "headline")) for thing in things]
    stated = bare(*list(filter(None, stated))[:2])
    titles = bare(*given) or stated
    title = next((title for title in titles if not is_generic_on(url, site_name, title)), None)
    if not title:
        return titles[0] if titles else ""
    shown = bare(*(text for text, _ in markup.headings))
    title = _completed(title, titles + stated + shown)
    if title in shown:
        return title
    # Many blogs give the <h1> to their own name. An <h2> can be anything, so the slug must agree.
    shown += [text for text in markup.subheadings if is_in_slug(text, url)]
    others = [other for other in titles + stated + shown if other != title]
    return without_labels(title, others, url)


def _completed(title: str, others: list[str]) -> str:
    """The whole of a title that the site cut short."""
    start = title.rstrip(".… ")
    if not title.endswith(("...", "…")):
        return title
    return next((o for o in others if o.startswith(start) and len(o) > len(title)), title)


def _is_home(href: str, url: str) -> bool:
    return href == "/" or (site(href) == site(url) and is_home_page(href))


def _things(scripts: list[str]) -> Iterator[dict[str, Any]]:
    """The outermost objects of JSON-LD. Deeper ones describe other pages, such as related ones."""
    for script in scripts:
        try:
            data = json.loads(script, strict=False)
        except (ValueError, RecursionError):
            continue
        if isinstance(data, dict):
            data = data.get("@graph", data)
        for thing in data[:MAX_THINGS] if isinstance(data, list) else [data]:
            if isinstance(thing, dict):
                yield thing


def _site_names(things: list[dict[str, Any]]) -> Iterator[str]:
    for thing in things:
        yield _string(thing.get("publisher"), "name")
        if thing.get("@type") in ("WebSite", "NewsMediaOrganization"):
            yield _string(thing, "name")
            yield _string(thing, "alternateName")


def _string(thing: object, key: str) -> str:
    value = thing.get(key) if isinstance(thing, dict) else None
    return value[:MAX_LOOKED_AT] if isinstance(value, str) else ""
