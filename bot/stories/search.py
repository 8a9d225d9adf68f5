"""Finds words in what is known of a link, whatever their case and accents."""

import re
import unicodedata
from collections.abc import Callable
from urllib.parse import unquote

from bot.records import Skimmed

# Accents, Hebrew and Arabic vowel signs, and what is invisible inside a word.
_LEFT_OUT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0655\u0670\u0640\u00ad\u200b-\u200f]")
# Letters that Unicode does not take apart, and those that Arabic and Persian write differently.
_ALIKE = dict(zip("øłđðıيك", "olddiیک", strict=True)) | {"æ": "ae", "œ": "oe"}
_INSIDE_A_WORD = re.compile(r"[-.,:/_'’‘\"“”„«»!?()]+")


def _unaccented(text: str) -> str:
    text = text.casefold()
    if text.isascii():
        return text
    text = _LEFT_OUT.sub("", unicodedata.normalize("NFKD", text))
    for letter, plain in _ALIKE.items():
        text = text.replace(letter, plain)
    return text


def finder(words: str) -> Callable[[Skimmed], bool]:
    """Whether a link has all the words. With no words, every link does."""
    patterns = []
    for word in _unaccented(words).split():
        # "covid-19" also finds "Covid 19", and "o'brien" either apostrophe.
        pieces = [piece for piece in _INSIDE_A_WORD.split(word) if piece] or [word]
        patterns.append(re.compile(r"[\W_]?".join(map(re.escape, pieces))))
    if not patterns:
        return lambda _: True
    first, *others = patterns

    def has_them(link: Skimmed) -> bool:
        text = _unaccented(f"{link.words}\n{unquote(link.url.partition('://')[2])}")
        return bool(first.search(text)) and all(pattern.search(text) for pattern in others)

    return has_them
