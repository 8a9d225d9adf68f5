"""Titles that name no story: walls, errors, stock pages and the taglines of platforms.

Walls are worded in endless ways from few words. So a title is a wall when it is made of nothing
but listed phrases; one word from outside the lists makes it a headline.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from bot.stories import lists
from bot.stories.folding import UNSPACED, fold, width, without_punctuation

_LONGEST_TITLE = 300
_MOST_NAME_WORDS = 4
_MOST_LEAD_WORDS = 7
_WIDEST_UNCASED_NAME = 18
_SHORTEST_UNACCENTED = 12  # shorter phrases need their accents: lỗi is an error, loi a law

# Compiled on first use, by the cache in `re`: the wide classes take milliseconds.
# The Arabic "and" is written onto the next word.
_WORD = rf"[{UNSPACED}]|\u0648|[^\s!-/:-@\[-`{{-~、。·…{UNSPACED}]+"
_SEPARATOR = rf"\s(?:[-–—/»›~]+|::)\s|[|｜·•–—]|(?<=[{UNSPACED}])[-_]|[-_](?=[{UNSPACED}])"
# What a wall fills in: a host (but not Node.js or setup.py), an IP address, a request's id
# or a path.
_PARTICULARS = (
    r"(?<![a-z0-9.-])(?:https?://)?(?:[a-z0-9-]+\.)+"
    r"(?!(?:js|ts|py|rs|sh|md|json|exe|dll|txt)\b)[a-z]{2,}(?::\d+)?(?![a-z0-9])"
    r"|\b\d{1,3}(?:\.\d{1,3}){3}\b|\b[0-9a-f]{16,}(?:-\d+)?\b|(?<!\S)/[\w.~-]\S*"
)
_QUOTED = re.compile(r"""["'][^"']+["']""")
_STATUS_CODES = [
    str(code) for code in (*range(400, 432), 451, *range(500, 531), *range(1000, 1021))
]


class _Phrases:
    """Finds whether some words are wholly cues and filler, with at least one cue."""

    def __init__(self, cues: Iterable[str], filler: Iterable[str]) -> None:
        self._is_cue = dict.fromkeys(filler, False) | dict.fromkeys(cues, True)
        self._longest = max(map(len, self._is_cue))

    def cover(self, words: list[str]) -> bool:
        cued = {0: False}  # for each place that phrases reach: whether a cue lies on the way
        for start in range(len(words)):
            if start not in cued:
                continue
            phrase = ""
            for end, word in enumerate(words[start:], start + 1):
                phrase += word
                if len(phrase) > self._longest:
                    break
                if phrase in self._is_cue:
                    cued[end] = cued.get(end, False) or cued[start] or self._is_cue[phrase]
        return cued.get(len(words), False)


class _Vocabulary:
    def __init__(self) -> None:
        languages = [lists.load(name) for name in lists.names("generic/*")]

        def phrases(kind: str) -> list[str]:
            listed = ",".join(language.get(kind, "") for language in languages)
            keys = [key for phrase in lists.phrases(listed) if (key := _joined(phrase))]
            return keys + [_unaccented(key) for key in keys if len(key) >= _SHORTEST_UNACCENTED]

        def words(kind: str) -> list[str]:
            listed = (word for language in languages for word in language.get(kind, "").split())
            return [_joined(word) for word in listed if word == word.lower()]

        walls = phrases("walls")
        self.walls = _Phrases(walls, words("filler") + words("walls") + _STATUS_CODES)
        self.labels = _Phrases(phrases("labels") + walls, words("joiners"))
        self.before_name = set(phrases("before_name"))
        self.taglines = {
            _joined(title)
            for platforms in lists.load("taglines").values()
            for name, lines in platforms.items()
            for line in ("", *lines)
            for title in (line, f"{name} {line}", f"{line} {name}")
        } - {""}


_vocabulary = cache(_Vocabulary)


def is_generic(title: str) -> bool:
    """Whether this is a known generic, error, consent, sign-in, paywall, parked or bot-wall title,
    or a platform's tagline. A headline that merely contains such words is not.
    """
    if len(title) > _LONGEST_TITLE:
        return False
    known = _vocabulary()
    if _joined(title) in known.taglines or is_wall(title) or known.labels.cover(_words(title)):
        return True
    if not re.search(_SEPARATOR, title):
        return False
    parts = [part for part in re.split(_SEPARATOR, title) if _words(part)]
    others = [part for part in parts if not is_wall(part)]
    if len(others) == len(parts):
        return False
    names = {part.strip() for part in others if not known.labels.cover(_words(part))}
    return len(names) <= 1 and all(map(_is_name, names))


def is_wall(text: str) -> bool:
    """Whether it is made wholly of the phrases of errors and walls."""
    known = _vocabulary()
    if known.walls.cover(_words(text)):
        return True
    words = text.split()
    return any(
        _is_filled_in(" ".join(words[cut:])) and _joined(" ".join(words[:cut])) in known.before_name
        for cut in range(1, min(len(words), _MOST_LEAD_WORDS + 1))
    )


def _is_filled_in(text: str) -> bool:
    """Whether this could be the name or the search term that ends a stock phrase."""
    return len(text.split()) <= 2 or _is_name(text) or _QUOTED.fullmatch(fold(text)) is not None


def _is_name(text: str) -> bool:
    """Whether this could be a site's name, as opposed to the rest of a headline."""
    words = text.split()
    if text.lower() == text.upper():
        return len(words) < _MOST_NAME_WORDS and width(text.strip()) <= _WIDEST_UNCASED_NAME
    if len(words) == 1:
        return text.isascii() or width(words[0]) <= _WIDEST_UNCASED_NAME
    lower_case = [word for word in words if word.islower()]
    return (
        len(words) - len(lower_case) <= _MOST_NAME_WORDS
        and all(len(word) <= 3 for word in lower_case)  # of, the, du
        and not words[0].islower()
    )


def _words(text: str) -> list[str]:
    """Without the particulars. In scripts that use no spaces, each character is a word."""
    return _split(re.sub(_PARTICULARS, " ", fold(text)))


def _split(folded: str) -> list[str]:
    words = map(without_punctuation, re.findall(_WORD, folded.replace("ı", "i")))
    return [word for word in words if word]


def _joined(text: str) -> str:
    return "".join(_split(fold(text)))


def _unaccented(text: str) -> str:
    """As it is written in capitals or in haste, and Arabic without its vowels and hamzas."""
    bare = re.sub("[\u0300-\u036f\u064b-\u0655]", "", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare)
