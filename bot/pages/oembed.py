"""Asks a site's oEmbed endpoint about a page that it may not serve. `oembed.toml` lists them."""

import json
import re
import tomllib
from pathlib import Path
from urllib.parse import quote, urlsplit

from bot.model import Page
from bot.pages.metadata import MAX_PICTURE, MAX_SITE_NAME, MAX_SUMMARY, MAX_TITLE, absolute
from bot.stories.titles import is_generic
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

    def text(key: str, limit: int) -> str | None:
        value = answer.get(key) if isinstance(answer, dict) else None
        return (printable(value, limit) or None) if isinstance(value, str) else None

    title, site_name = text("title", MAX_TITLE), text("provider_name", MAX_SITE_NAME)
    if not title or title == site_name or is_generic(title):
        return None
    picture = absolute(text("thumbnail_url", MAX_PICTURE + 1), url)
    return Page(
        title,
        site_name,
        text("summary", MAX_SUMMARY),  # the New York Times' addition to the format
        picture if picture and len(picture) <= MAX_PICTURE else None,
    )
