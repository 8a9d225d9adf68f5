"""Matches a parameter, by name and value, against the words that rules list."""

import re
from collections.abc import Callable, Iterable
from fnmatch import translate
from functools import cache, cached_property

from bot.links.parse import unescape
from bot.links.shapes import SHAPES

# A # stands for a digit: no name, value or path segment can hold a real one.
_ANY_DIGIT = str.maketrans("0123456789", "#" * 10)
_AS_FNMATCH = str.maketrans({"#": "[0-9]", "[": "[[]"})


class Values:
    """Whole values, patterns with * ? or #, and shapes."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = frozenset(words)
        self._shapes = [SHAPES[word] for word in self._words if word in SHAPES]

    @cached_property
    def _fits_pattern(self) -> Callable[[str], object]:
        """fnmatch builds patterns that don't backtrack, however many * they have."""
        patterns = [word.translate(_AS_FNMATCH) for word in self._words if set("*?#") & set(word)]
        return re.compile("|".join(map(translate, patterns)) or "(?!)").match

    def include(self, pair: str) -> bool:
        _, has_value, value = pair.partition("=")
        lowered = value.lower()
        if lowered in self._words:
            return True
        return bool(has_value) and (
            any(fits(unescape(value)) for fits in self._shapes) or bool(self._fits_pattern(lowered))
        )


@cache
def _values(words: str) -> Values:
    return Values(words.split(" "))


class Names:
    """Names, prefixes that end in * and `name=value` pairs, each with the rule that lists it.

    A name may have several values, separated by spaces.
    """

    def __init__(self, listed: Iterable[tuple[str, str]]) -> None:
        self.rules: dict[str, str] = {}
        self._by_value: dict[str, list[tuple[str, str]]] = {}
        for word, rule in listed:
            if "=" in word:
                name, _, values = word.partition("=")
                self._by_value.setdefault(name, []).append((values, rule))
            else:
                self.rules[word] = rule
        self._prefixes = tuple(name[:-1] for name in self.rules if name[-1] == "*")
        self._numbered = tuple(name.partition("#")[0] for name in self.rules if "#" in name)

    def rule_for(self, name: str, pair: str) -> str | None:
        if name in self.rules:
            return self.rules[name]
        if name in self._by_value:
            for values, rule in self._by_value[name]:
                if _values(values).include(pair):
                    return rule
        if name.startswith(self._prefixes):
            return self.rules[next(filter(name.startswith, self._prefixes)) + "*"]
        if name.startswith(self._numbered):
            return self.rules.get(name.translate(_ANY_DIGIT))
        return None
