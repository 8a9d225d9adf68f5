"""Links that people post again on purpose."""

import re
from collections import defaultdict
from functools import cache

from bot.stories import lists
from bot.stories.addresses import site, split


def never_repeats(url: str) -> bool:
    """Whether this is a GIF, a meeting or invite link, a chat permalink or a daily game."""
    paths = _exempt_paths()
    return any(
        paths[host].match(split(url).path) for host in lists.listed_as(site(url)) if host in paths
    )


@cache
def _exempt_paths() -> dict[str, re.Pattern[str]]:
    paths = defaultdict(list)
    for entries in lists.load("exemptions").values():
        for entry in entries:
            host, slash, path = entry.partition("/")
            paths[host].append(slash + path)
    return {host: re.compile(f"(?:{'|'.join(some)})(?:/|$)") for host, some in paths.items()}
