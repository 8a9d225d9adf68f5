"""Matches a parameter, by name and value, against the words that rules list."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cache

from bot.links.parse import unescape
from bot.links.shapes import SHAPES

# A # stands for a digit: no name, value or path segment can hold a real one.
_ANY_DIGIT = str.maketrans("0123456789", "#" * 10)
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

    A name may have several values, separated by spaces.
    """

    def __init__(self, listed: Iterable[tuple[str, str]]) -> None:
        self.rules: dict[str, str] = {}
        self._by_value: dict[str, dict[str, str]] = {}  # name, then rule, then its values
        self._prefixes: dict[str, list[str]] = {}  # by their first character
        numbered = set()  # what comes before the digits in a name that has some
        for word, rule in listed:
            if "=" in word:
                name, _, values = word.partition("=")
                by_rule = self._by_value.setdefault(name, {})
                by_rule[rule] = f"{by_rule[rule]} {values}" if rule in by_rule else values
            else:
                self.rules[word] = rule
                if word[-1] == "*":
                    self._prefixes.setdefault(word[0], []).append(word[:-1])
                elif "#" in word:
                    numbered.add(word.partition("#")[0])
        self._numbered = tuple(numbered)

    def whole_names_outside(self, other: "Names") -> dict[str, str]:
        """The names and their rules, less any that the other list may match."""
        if other._prefixes or other._numbered:
            return {}
        names = self.rules.copy()
        for name in (*other.rules, *other._by_value):
            names.pop(name, None)
        return names

    def rule_for(self, name: str, pair: str) -> str | None:
        if name in self.rules:
            return self.rules[name]
        if name in self._by_value:
            _, has_value, value = pair.partition("=")
            for rule, values in self._by_value[name].items():
                # A name with no "=" after it counts only where the empty value is listed.
                if _values(values).include(value) if has_value else "" in values.split(" "):
                    return rule
        for prefix in self._prefixes.get(name[:1], ()):
            if name.startswith(prefix):
                return self.rules[prefix + "*"]
        if name.startswith(self._numbered):
            name = name.translate(_ANY_DIGIT)
        return self.rules.get(name) or self.rules.get("*")
