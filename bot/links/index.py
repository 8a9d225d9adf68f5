"""Finds the rules for a link by its host, so that the cost doesn't grow with their number."""

import re
from collections.abc import Callable, Iterable
from fnmatch import translate
from functools import cached_property

from bot.links.parse import Link
from bot.links.rule import Rule

_COUNTRY_ENDING = r"(?:com|(?:(?:com?|net?|org)\.)?[a-z][a-z])"
_ANY_DIGIT = str.maketrans("0123456789", "#" * 10)


class Names:
    """Names, prefixes that end in * and `name=value` pairs, each with the rule that lists it.

    A # stands for a digit: no name, value or path segment can hold a real one.
    """

    def __init__(self, listed: Iterable[tuple[str, str]]) -> None:
        self.rules = dict(listed)
        self._prefixes = tuple(word[:-1] for word in self.rules if word.endswith("*"))
        self._with_value = {word.partition("=")[0] for word in self.rules if "=" in word}
        self._has_digits = any("#" in word for word in self.rules)

    def rule_for(self, name: str, pair: str) -> str | None:
        if name in self.rules:
            return self.rules[name]
        if name in self._with_value:
            name = pair.lower()
        if name.startswith(self._prefixes):
            name = next(filter(name.startswith, self._prefixes)) + "*"
        elif self._has_digits and name not in self.rules:
            name = name.translate(_ANY_DIGIT)
        return self.rules.get(name)


class Policy:
    """What all the rules that apply to a link say, taken together."""

    def __init__(self, rules: tuple[Rule, ...]) -> None:
        self.strip = Names((word, rule.name) for rule in rules for word in rule.strip)
        self.keep = Names((word, rule.name) for rule in rules for word in rule.keep)
        self.strip_path = Names((word, rule.name) for rule in rules for word in rule.strip_path)
        self.wrappers = [rule for rule in rules if rule.decode]
        self.roles = {rule.role for rule in rules if rule.role}
        self.fragments = {rule.fragment for rule in rules}
        self.depends_on_query = any(rule.when or rule.decode for rule in rules)
        self._fragment_rules = [rule for rule in rules if rule.strip_fragment]

    def rule_for_fragment(self, fragment: str) -> str | None:
        """The rule that takes this whole fragment for a tracker."""
        for name, matches in self._fragment_trackers:
            if fragment and matches(fragment.lower()) and "*" not in self.keep.rules:
                return name
        return None

    @cached_property
    def _fragment_trackers(self) -> list[tuple[str, Callable[[str], object]]]:
        return [
            (rule.name, re.compile("|".join(map(translate, rule.strip_fragment))).match)
            for rule in self._fragment_rules
        ]


class _Entry:
    """A rule, and those of its places that are filed under one key."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.places: list[str] = []

    @cached_property
    def covers(self) -> Callable[[str], object]:
        """Takes a host and path. Compiled only when a link first comes near."""
        return re.compile("|".join(map(_pattern, self.places))).match


class Index:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self._everywhere: list[Rule] = []
        self._by_label: dict[str, list[_Entry]] = {"*": []}
        self._by_parameter: dict[str, list[_Entry]] = {}
        self._policies: dict[frozenset[Rule], Policy] = {}
        for rule in rules:
            for place in rule.on:
                self._file(rule, place)

    def _file(self, rule: Rule, place: str) -> None:
        """A place is filed under its host's longest label, or else the parameter it waits for."""
        host = place.partition("/")[0].lstrip("=")
        if host == "*" and rule.when:
            table, keys = self._by_parameter, [min(group) for group in rule.when_groups]
        elif place == "*":
            self._everywhere.append(rule)
            return
        else:
            table, keys = self._by_label, [max(host.split(".")[:-1] or [host], key=len)]
        for key in keys:
            entries = table.setdefault(key, [])
            if not entries or entries[-1].rule is not rule:
                entries.append(_Entry(rule))
            entries[-1].places.append(place)

    def policy_for(self, link: Link, names: list[str]) -> Policy:
        """`names` are those of the link's query."""
        place = link.host + link.path.lower()
        entries = self._by_label["*"].copy()
        for label in link.host.split("."):
            if label in self._by_label:
                entries += self._by_label[label]
        for name in self._by_parameter.keys() & names:
            entries += self._by_parameter[name]
        rules = frozenset([e.rule for e in entries if e.covers(place) and e.rule.accepts(names)])
        if not (policy := self._policies.get(rules)):
            in_order = sorted(rules, key=lambda rule: rule.name)
            policy = self._policies[rules] = Policy((*self._everywhere, *in_order))
        return policy


def _pattern(place: str) -> str:
    host, slash, path = place.partition("/")
    if host == "*":
        start = "[^/]*+"
    else:
        start = re.escape(host.lstrip("=")).replace(r"\*", _COUNTRY_ENDING)
        start = start if host.startswith("=") else r"(?:[^./]*+\.)*?" + start
    # fnmatch builds patterns that don't backtrack, however many * a path has.
    return start + (translate(slash + path) if slash else "/")
