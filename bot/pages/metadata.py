"""From the bytes of a page to its title, summary and picture, and where it points."""

import re
from dataclasses import dataclass

from ada_url import URL
from w3lib.encoding import html_to_unicode

from bot.model import Page
from bot.pages.markup import Markup, read_markup
from bot.pages.title import find_title
from bot.stories.titles import is_generic_on
from bot.text import printable

MAX_TITLE = 300
MAX_SITE_NAME = 120
MAX_SUMMARY = 500
MAX_PICTURE = 2048
MAX_ADDRESS = 8192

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


def _page(markup: Markup, url: str) -> Page | None:
    title = find_title(markup, url)
    site_name = markup.first("og:site_name")
    if title and is_generic_on(url, site_name, title):
        return None
    picture = absolute(
        markup.first("og:image", "og:image:url", "twitter:image", "twitter:image:src"), url
    )
    # A page with no title of its own has only its site's blurb for a summary.
    summary = title and markup.first("og:description", "twitter:description", "description")
    return Page(
        title=printable(title, MAX_TITLE) or None,
        site_name=printable(site_name, MAX_SITE_NAME) or None,
        summary=printable(summary, MAX_SUMMARY) or None,
        picture=picture if picture and len(picture) <= MAX_PICTURE else None,
    )
