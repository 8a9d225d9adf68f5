"""Copies of a page in web archives."""

import re
from functools import cache
from urllib.parse import unquote

from bot.stories import lists
from bot.stories.addresses import site, split

# Archives take the original with or without its scheme, and some merge the two slashes.
_ORIGINAL = re.compile(r"(?:https?:/+)?((?:[\w-]+\.)+[A-Za-z]{2,}(?::\d+)?(?:[/?].*)?)")


def original_of(url: str) -> str | None:
    """The address, not yet cleaned, of the page that this is a copy of, if the address names it."""
    start = lists.look_up(site(url), _archives())
    if start is None:
        return None
    address = split(url)
    path = f"{address.path}?{address.query}".removesuffix("?")
    if not (found := re.match(start, path)):
        return None
    rest = path[found.end() :]
    original = _ORIGINAL.fullmatch(rest if "/" in rest else unquote(rest))
    return f"https://{original[1].replace(':80/', '/', 1)}" if original else None


@cache
def _archives() -> dict[str, str]:
    return lists.by_host(lists.load("archives"))
