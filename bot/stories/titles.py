"""Whether a title may stand for a story, and under which key."""

import re
from functools import lru_cache

from bot.stories.addresses import is_front_page, site
from bot.stories.folding import fold, title_key, width, without_punctuation
from bot.stories.generic import is_generic, is_wall
from bot.stories.stock_titles import names_only_the_author, without_stock_labels

__all__ = ["is_generic", "story_key", "title_key"]

SHORTEST_KEY = 20
_MOST_NAME_WORDS = 5
_SHORTEST_NAME = 5  # a shorter label of a host, such as news or app, is an ordinary word

_GREEK_ACCENTS = str.maketrans("άέήίόύώΐΰ", "αεηιουωϊϋ")
_GREEK_ACCENT = re.compile("[άέήίόύώΐΰ]")


def story_key(title: str, site_name: str | None, url: str) -> str | None:
    """The title key, if the title may match at all. `title` is without the site's name.

    Stock labels are left out. So are Greek accents, as capitals are written without them.
    """
    key = title_key(without_stock_labels(title))
    if width(key) < SHORTEST_KEY or is_front_page(url) or key in _names(site_name, site(url)):
        return None
    if "\ufffd\ufffd" in title:  # the words that tell it apart were lost in decoding
        return None
    if is_generic(title) or names_only_the_author(title):
        return None
    if (rest := without_name(title, site_name, url)) != title and is_generic(rest):
        return None
    return key.translate(_GREEK_ACCENTS)


def is_generic_on(url: str, site_name: str | None, title: str) -> bool:
    """Also of a wall that names its site: "Subscribe to Harbour Post to continue reading".

    "Harbour Post release notes" is not: it names no story, but is the page's real title.
    """
    rest = without_name(title, site_name, url)
    return is_generic(title) or (rest != title and is_wall(rest))


def accents_differ(one: str, other: str) -> bool:
    """Whether two titles with one story key both have Greek accents, but not the same ones."""
    if one.isascii() or other.isascii():
        return False
    keys = {title_key(without_stock_labels(title)) for title in (one, other)}
    return len(keys) == 2 and all(map(_GREEK_ACCENT.search, keys))


def without_name(title: str, site_name: str | None, url: str) -> str:
    """The title less the site's name, wherever that stands, or less words that spell its host."""
    if site_name and site_name in title:
        return title.replace(site_name, " ")
    names, words = _names(site_name, site(url)), title.split()
    keys = [without_punctuation(fold(word)) for word in words]
    for start in range(len(words)):
        for end in range(min(start + _MOST_NAME_WORDS, len(words)), start, -1):
            if len(name := "".join(keys[start:end])) >= _SHORTEST_NAME and name in names:
                return " ".join(words[:start] + words[end:])
    return title


@lru_cache(maxsize=1024)
def _names(site_name: str | None, host: str) -> set[str]:
    """The keys of the site's name, and of its host, whole or in part."""
    labels = host.split(".")[-5:]
    hosts = (
        "".join(labels[start:end]) for end in range(1, len(labels) + 1) for start in range(end)
    )
    names = {title_key(name) for name in (site_name or "", *hosts)}
    return {lead + name for name in names for lead in ("", "the", "www", "httpswww", "https")}
