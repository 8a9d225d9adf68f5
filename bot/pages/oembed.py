"""Asks a site's oEmbed endpoint about a page that it may not serve. `oembed.toml` lists them."""

import json
import re
import tomllib
from pathlib import Path
from urllib.parse import quote, urlsplit

from bot.model import Page
from bot.pages.metadata import MAX_PICTURE, absolute, bounded_page
from bot.stories.generic import is_generic
from bot.text import printable

_PROVIDERS = [
    (tuple(f".{host}" for host in row["hosts"]), re.compile(row["path"]), row["endpoint"])
    for row in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).values()
]


def endpoint_for(url: str) -> str | None:
    """The address that describes this page, if its site has one."""
    parts = urlsplit(url)
    for hosts, path, endpoint in _PROVIDERS:
        if f".{parts.hostname}".endswith(hosts) and path.match(parts.path):
            return f"{endpoint}{quote(url, safe='')}"
    return None


def read_description(body: bytes, url: str) -> Page | None:
    """None unless it has a title of the page's own."""
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        return None
    if not isinstance(answer, dict):
        return None
    keys = "title", "provider_name", "summary", "thumbnail_url"  # "summary" is the New York Times'
    title, name, summary, picture = (v if isinstance(v := answer.get(k), str) else "" for k in keys)
    page = bounded_page(title, name, summary, absolute(printable(picture, MAX_PICTURE + 1), url))
    is_own = page.title and page.title != page.site_name and not is_generic(page.title)
    return page if is_own else None
