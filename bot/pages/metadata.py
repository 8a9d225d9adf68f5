"""From the bytes of a page to its title, summary and picture, and where it points."""

import re
from dataclasses import dataclass
from html import unescape

from ada_url import URL
from w3lib.encoding import html_to_unicode

from bot.model import Page
from bot.pages.headline import Site
from bot.pages.markup import Markup, read_markup
from bot.stories.titles import is_generic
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
    amp_canonical: str | None = None
    forward: str | None = None  # a meta refresh that takes every visitor away at once
    refresh: str | None = None  # any meta refresh, also one that waits or stands in for a script


def read_document(html: bytes, content_type: str | None, url: str) -> Document:
    markup = read_markup(html_to_unicode(content_type, html, url=url)[1])
    return Document(
        page=_page(markup, url),
        amp_canonical=absolute(markup.canonical, url) if markup.amp else None,
        forward=_refresh(markup.refresh, url, within=1),
        refresh=_refresh(markup.refresh or markup.noscript_refresh, url, within=30),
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
    meta = markup.meta
    site_name = _text(meta.get("og:site_name"), MAX_SITE_NAME)
    site = Site(url, [site_name] if site_name else [])
    titles = [meta.get("og:title"), meta.get("twitter:title"), markup.title]
    titles = [site.strip(_text(t, 1000) or "") for t in titles]
    title = next((t for t in titles if t and not is_generic(t)), None)
    if any(titles) and not title:
        return None
    picture = absolute(_first(meta, "og:image", "og:image:url", "twitter:image"), url)
    return Page(
        title=title and printable(title, MAX_TITLE),
        site_name=site_name,
        summary=_text(
            _first(meta, "og:description", "twitter:description", "description"), MAX_SUMMARY
        ),
        picture=picture if picture and len(picture) <= MAX_PICTURE else None,
    )


def _first(meta: dict[str, str], *keys: str) -> str | None:
    return next((meta[key] for key in keys if key in meta), None)


def _text(text: str | None, limit: int) -> str | None:
    return printable(unescape(text or ""), limit) or None
