"""The parts of headlines that come from stock: labels, formulas, and a post's author."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from bot.stories import lists
from bot.stories.folding import fold

_MOST_LABELS = 2  # on either side, as in "EXCLUSIVE: Video: …"
_LONGEST_END = 40  # characters in which a label at the end is looked for
_MOST_NAME_WORDS = 9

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


class _Stock(NamedTuple):
    labels: frozenset[str]
    formulas: re.Pattern[str]
    kinds: frozenset[str]


def without_stock_labels(title: str) -> str:
    """The headline without such as "WATCH:" before it and "[video]" after it."""
    for _ in range(_MOST_LABELS):
        if _is_label(found := _LEADING_LABEL.match(title)) and found:
            title = title[found.end() :]
        start = max(0, len(title) - _LONGEST_END)
        if _is_label(found := _TRAILING_LABEL.search(title, start)) and found:
            title = title[: found.start()].rstrip()
    return title


def _is_label(found: re.Match[str] | None) -> bool:
    return found is not None and fold(found[found.lastindex or 0]).strip() in _stock().labels


def names_only_the_author(title: str) -> bool:
    """Every post of that author has this title."""
    return "@" in title and len(title) <= _LONGEST_AUTHOR and _AUTHOR.search(title) is not None


@lru_cache(maxsize=256)
def is_formula(title: str) -> bool:
    """Whether another outlet would give a piece of its own this very title."""
    if _stock().formulas.search(fold(title)):
        return True
    guide = _GUIDE.match(title)
    if guide and _is_name(title[guide.end() :].split()):
        return True
    words = [word for word in (word.strip(_SIGNS) for word in title.split()) if word]
    return any(
        fold(" ".join(kind)) in _stock().kinds and _is_name(name)
        for size in (1, 2, 3)
        for kind, name in ((words[:size], words[size:]), (words[-size:], words[:-size]))
    )


def _is_name(words: list[str]) -> bool:
    """A product's or a work's, as opposed to a sentence: only short words are in lower case."""
    return 0 < len(words) <= _MOST_NAME_WORDS and all(
        len(word) <= 4 or not word.islower() for word in words
    )


@cache
def _stock() -> _Stock:
    listed = lists.load("stock_titles")
    return _Stock(
        labels=frozenset(map(fold, lists.phrases(listed["labels"]))),
        formulas=re.compile("|".join(listed["formulas"])),
        kinds=frozenset(map(fold, lists.phrases(listed["kinds"]))),
    )
