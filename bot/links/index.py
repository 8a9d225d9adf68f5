"""Finds the rules for a link by its host, so that the cost doesn't grow with their number."""

import re
from collections.abc import Callable, Iterable
from fnmatch import translate
from functools import cached_property, lru_cache

from bot.links.names import Names
from bot.links.parse import Link
from bot.links.rule import Rule

_COUNTRY_ENDING = r"(?:com|(?:(?:com?|net?|org)\.)?[a-z][a-z])"
# Links can combine rules in very many ways, and each combination has its policy.
_MAX_POLICIES = 512


class Policy:
    """What all the rules that apply to a link say, taken together."""

    def __init__(self, rules: tuple[Rule, ...]) -> None:
        self.strip = Names((word, rule.name) for rule in rules for word in rule.strip)
        self.keep = Names((word, rule.name) for rule in rules for word in rule.keep)
        self.strip_path = Names((word, rule.name) for rule in rules for word in rule.strip_path)
        self.strips_segments = any(word[0] != ";" for rule in rules for word in rule.strip_path)
        self.wrappers = [rule for rule in rules if rule.decode]
        self.roles = {rule.role for rule in rules if rule.role}
        self.fragments = {rule.fragment for rule in rules}
        self.depends_on_query = any(rule.when or rule.unless or rule.decode for rule in rules)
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
        self._by_place: dict[str, list[_Entry]] = {"*": []}
        self._by_parameter: dict[str, list[_Entry]] = {}
        self._policy = lru_cache(_MAX_POLICIES)(self._combine)
        for rule in rules:
            for place in rule.on:
                self._file(rule, place)

    def _file(self, rule: Rule, place: str) -> None:
        """A place is filed under its host's longest label.

        One on any host is filed under the parameter that it waits for, or its first path segment.
        """
        host, _, path = place.partition("/")
        if host != "*":
            labels = host.lstrip("=").split(".")
            table, keys = self._by_place, [max(labels[:-1] or labels, key=len)]
        elif rule.when:
            table, keys = self._by_parameter, [min(group) for group in rule.when_groups]
        elif place == "*" and not rule.unless:
            self._everywhere.append(rule)
            return
        else:
            segment = path.partition("/")[0]
            table, keys = (
                self._by_place,
                ["*" if re.search(r"^$|[*?[]", segment) else f"/{segment}"],
            )
        for key in keys:
            entries = table.setdefault(key, [])
            if not entries or entries[-1].rule is not rule:
                entries.append(_Entry(rule))
            entries[-1].places.append(place)

    def policy_for(self, link: Link, names: list[str]) -> Policy:
        """`names` are those of the link's query."""
        path = link.path.lower()
        by_place, by_parameter = self._by_place, self._by_parameter
        entries = by_place["*"].copy()
        for key in (*link.host.split("."), "/" + path[1:].partition("/")[0]):
            if key in by_place:
                entries += by_place[key]
        for name in by_parameter.keys() & names:
            entries += by_parameter[name]
        place = link.host + path
        return self._policy(
            frozenset([e.rule for e in entries if e.rule.accepts(names) and e.covers(place)])
        )

    def _combine(self, rules: frozenset[Rule]) -> Policy:
        return Policy((*self._everywhere, *sorted(rules, key=lambda rule: rule.name)))


def _pattern(place: str) -> str:
    host, slash, path = place.partition("/")
    if host == "*":
        start = "[^/]*+"
    else:
        start = re.escape(host.lstrip("=")).replace(r"\*", _COUNTRY_ENDING)
        start = start if host.startswith("=") else r"(?:[^./]*+\.)*?" + start
    # fnmatch builds patterns that don't backtrack, however many * a path has.
    return start + (translate(slash + path) if slash else "/")
