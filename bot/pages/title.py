"""Chooses a page's title from all that the page declares."""

import json
from collections.abc import Iterator
from typing import Any

from bot.pages.headline import MAX_TITLE, SiteNames, is_headline, is_in_slug, without_labels
from bot.pages.markup import Heading, Markup
from bot.stories.addresses import is_home_page, site
from bot.stories.titles import is_generic_on
from bot.text import printable

MAX_THINGS = 32  # read from each JSON-LD script


def find_title(markup: Markup, url: str) -> str:
    """Empty if the page has none but its site's name, and generic only if it has no other."""
    things = list(_things(markup.linked_data))
    logos = [heading for heading in markup.headings if _links_home(heading, url)]
    given = markup.first("og:title"), markup.first("twitter:title"), markup.title
    apps = map(markup.first, ("application-name", "apple-mobile-web-app-title"))
    names = [
        markup.first("og:site_name"),
        *(name for name in apps if not is_headline(name, given, url)),
        *map(markup.unescaped, _site_names(things)),
        *(logo.text for logo in logos),
    ]
    publisher = SiteNames(url, names)

    def bare(*texts: str) -> list[str]:
        return [found for text in texts if (found := publisher.strip(printable(text, MAX_TITLE)))]

    stated = [markup.unescaped(_string(thing, "headline")) for thing in things]
    stated = bare(*list(filter(None, stated))[:2])
    titles = bare(*given) or stated
    site_name = markup.first("og:site_name")
    title = next((title for title in titles if not is_generic_on(url, site_name, title)), None)
    if not title:
        return titles[0] if titles else ""
    shown = bare(*(heading.text for heading in markup.headings))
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


def _links_home(heading: Heading, url: str) -> bool:
    """Such a heading is the site's logo."""
    href = heading.href or ""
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
    return value[:MAX_TITLE] if isinstance(value, str) else ""
