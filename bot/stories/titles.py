"""Whether a title may stand for a story, and under which key."""

import re
from functools import cache, lru_cache

from bot.stories import lists
from bot.stories.addresses import is_front_page, site
from bot.stories.folding import fold, title_key, width, without_punctuation
from bot.stories.generic import is_generic, is_wall

SHORTEST_KEY = 20
_MOST_NAME_WORDS = 5
_SHORTEST_NAME = 5  # a shorter label of a host, such as news or app, is an ordinary word

_GREEK_ACCENTS = str.maketrans("άέήίόύώΐΰ", "αεηιουωϊϋ")
_GREEK_ACCENT = re.compile("[άέήίόύώΐΰ]")

_MOST_LABELS = 2  # on either side, as in "EXCLUSIVE: Video: …"
_LONGEST_END = 40  # characters in which a label at the end is looked for
_MOST_PRODUCT_WORDS = 9

# Reuters writes "EXCLUSIVE-Ferry…" and "UPDATE 2-Ferry…".
_LEADING_LABEL = re.compile(
    r"""\W{0,4}?(?:
        [(\[（【]([^()\[\]（）【】]{1,24})[)\]）】]\s?[:|]?
      | ([\w' -]{2,24}?)(?:\s?[:：|｜]|\s[-–—·•/»]\s|[—!.]\s)
      | ([A-Z]{5,12})(?:\ \d{1,2})?-
    )\s*""",
    re.VERBOSE,
)
_TRAILING_LABEL = re.compile(
    r"(?:[(\[（【]([^()\[\]（）【】]+)[)\]）】]|(?:[|｜]|\s[-–—]\s)([^|｜–—-]+))$"
)
# As Mastodon, Misskey, X and Instagram title a post: "Ana (@ana@sea.example)", "Ana (@ana) on X".
_AUTHOR = re.compile(
    r"""(?:\(@[\w.@-]+\)|(?<!\S)@[\w.-]+@[\w.-]+)(?:\s(?:on|[-–|•·/])(?:\s\S+){1,4}|'s\s\w+)?$
    | ^(?:post|note|photo|video|reel|status)\ by\ @\S+$
    | ^@[\w.@-]+(?:\ on\ \S+)?$""",
    re.VERBOSE | re.IGNORECASE,
)
# Each outlet writes its own "How to catch eels in Harbour Master Tycoon".
_GUIDE = re.compile(r"(?:How|Where) [Tt]o (?:\S+ ){1,6}?[Ii]n (?=[A-Z])")
_LONGEST_AUTHOR = 160
_SIGNS = " :,.|-–—()[]\"'‘’“”«»"


def story_key(title: str, site_name: str | None, url: str) -> str | None:
    """The title key, if the title may match at all. `title` is without the site's name.

    Stock labels are left out. So are Greek accents, as capitals are written without them.
    """
    key = title_key(_without_stock_labels(title))
    if width(key) < SHORTEST_KEY or is_front_page(url) or key in _names(site_name, site(url)):
        return None
    if "\ufffd\ufffd" in title:  # the words that tell it apart were lost in decoding
        return None
    if is_generic(title) or _names_only_the_author(title):
        return None
    if (rest := _without_name(title, site_name, url)) != title and is_generic(rest):
        return None
    return key.translate(_GREEK_ACCENTS)


def is_generic_on(url: str, site_name: str | None, title: str) -> bool:
    """Also of a wall that names its site: "Subscribe to Harbour Post to continue reading".

    "Harbour Post release notes" is not: it names no story, but is the page's real title.
    """
    rest = _without_name(title, site_name, url)
    return is_generic(title) or (rest != title and is_wall(rest))


def accents_differ(one: str, other: str) -> bool:
    """Whether two titles with one story key both have Greek accents, but not the same ones."""
    if one.isascii() or other.isascii():
        return False
    keys = {title_key(_without_stock_labels(title)) for title in (one, other)}
    return len(keys) == 2 and all(map(_GREEK_ACCENT.search, keys))


def _without_name(title: str, site_name: str | None, url: str) -> str:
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


def _without_stock_labels(title: str) -> str:
    """The headline without such as "WATCH:" before it and "[video]" after it."""
    for _ in range(_MOST_LABELS):
        if _is_label(found := _LEADING_LABEL.match(title)) and found:
            title = title[found.end() :]
        start = max(0, len(title) - _LONGEST_END)
        if _is_label(found := _TRAILING_LABEL.search(title, start)) and found:
            title = title[: found.start()].rstrip()
    return title


def _is_label(found: re.Match[str] | None) -> bool:
    return found is not None and fold(found[found.lastindex or 0]).strip() in _stock("labels")


def _names_only_the_author(title: str) -> bool:
    """Every post of that author has this title."""
    return "@" in title and len(title) <= _LONGEST_AUTHOR and _AUTHOR.search(title) is not None


@lru_cache(maxsize=256)
def is_formula(title: str) -> bool:
    """Whether another outlet would give a piece of its own this very title."""
    if re.search("|".join(lists.entry("stock_titles", "formulas")), fold(title)):
        return True
    guide = _GUIDE.match(title)
    if guide and _is_name(title[guide.end() :].split()):
        return True
    words = [word for word in (word.strip(_SIGNS) for word in title.split()) if word]
    return any(
        fold(" ".join(kind)) in _stock("kinds") and _is_name(name)
        for size in (1, 2, 3)
        for kind, name in ((words[:size], words[size:]), (words[-size:], words[:-size]))
    )


def _is_name(words: list[str]) -> bool:
    """A product's or a work's, as opposed to a sentence: only short words are in lower case."""
    return 0 < len(words) <= _MOST_PRODUCT_WORDS and all(
        len(word) <= 4 or not word.islower() for word in words
    )


@cache
def _stock(kind: str) -> set[str]:
    return set(map(fold, lists.phrases(lists.entry("stock_titles", kind))))
