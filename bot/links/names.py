"""Matches a parameter, by name and value, against the words that rules list."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cache

from bot.links.parse import unescape
from bot.links.shapes import SHAPES

# A # stands for a digit: no name, value or path segment can hold a real one.
_DIGITS = "0123456789"
_ANY_DIGIT = str.maketrans(_DIGITS, "#" * 10)
_AS_FNMATCH = str.maketrans({"#": "[0-9]", "[": "[[]"})


class _Values:
    """Whole values, patterns with * ? or #, and shapes."""

    def __init__(self, words: list[str]) -> None:
        self._whole = frozenset(words)
        self._shapes = [SHAPES[word] for word in words if word in SHAPES]
        patterns = [word for word in words if not {"*", "?", "#"}.isdisjoint(word)]
        # fnmatch builds patterns that don't backtrack, however many * they have.
        any_of = "|".join(translate(pattern.translate(_AS_FNMATCH)) for pattern in patterns)
        self._pattern = re.compile(any_of) if patterns else None

    def include(self, value: str) -> bool:
        lowered = value.lower()
        if lowered in self._whole or (self._pattern and self._pattern.match(lowered)):
            return True
        for fits in self._shapes:  # noqa: SIM110 (any() takes twice as long)
            if fits(unescape(value)):
                return True
        return False


@cache
def _values(words: str) -> _Values:
    """Built when a link first has the name, and then shared by all policies."""
    return _Values(words.split(" "))


class Names:
    """Names, prefixes that end in * and `name=value` pairs, each with the rule that lists it.

    A name may have several values, separated by spaces. `base` holds more names: the long list that
    applies on every site is shared, because a copy for each policy would crowd the CPU's cache.
    """

    def __init__(self, listed: Iterable[tuple[str, str]], base: "Names | None" = None) -> None:
        self._base = base
        self.rules: dict[str, str] = {}
        self._by_value: dict[str, dict[str, str]] = {}  # name, then rule, then its values
        self._stems: dict[str, tuple[str, ...]] = {}  # what precedes a * or #, by first character
        for word, rule in listed:
            if "=" in word:
                name, _, values = word.partition("=")
                by_rule = self._by_value.setdefault(name, {})
                by_rule[rule] = f"{by_rule[rule]} {values}" if rule in by_rule else values
            else:
                self.rules[word] = rule
                if word[-1] == "*" or "#" in word:
                    stem = word.removesuffix("*").partition("#")[0]
                    for first in _DIGITS if word[0] == "#" else word[0]:
                        self._stems[first] = (*self._stems.get(first, ()), stem)
        self._all = self.rules.get("*")

    def rule_for(self, name: str, pair: str) -> str | None:
        if name in self.rules:
            return self.rules[name]
        base = self._base
        if base and name in base.rules:
            return base.rules[name]
        if name in self._by_value:
            _, has_value, value = pair.partition("=")
            for rule, values in self._by_value[name].items():
                # A name with no "=" after it counts only where the empty value is listed.
                if _values(values).include(value) if has_value else "" in values.split(" "):
                    return rule
        stems = self._stems.get(name[:1])
        if stems and name.startswith(stems):
            words = [f"{stem}*" for stem in stems if name.startswith(stem)]
            for word in (*words, name.translate(_ANY_DIGIT)):
                if word in self.rules:
                    return self.rules[word]
        return self._all or (base.rule_for(name, pair) if base else None)
