"""Finds the rules for a link by its host, so that the cost doesn't grow with their number."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cached_property

from bot.links.parse import Link
from bot.links.rule import Rule

_SECOND_LEVELS = frozenset({"co", "com", "net", "org", "ne"})


class Names:
    """Names, and prefixes that end in *, each with the rule that lists it."""

    def __init__(self, listed: Iterable[tuple[str, str]]) -> None:
        self._rules = dict(listed)
        self._prefixes = tuple(name[:-1] for name in self._rules if name.endswith("*"))

    def __bool__(self) -> bool:
        return bool(self._rules)

    def rule_for(self, name: str) -> str | None:
        rule = self._rules.get(name)
        if rule is None and name.startswith(self._prefixes):
            return self._rules[next(filter(name.startswith, self._prefixes)) + "*"]
        return rule


class Policy:
    """What all the rules that apply to a link say, taken together."""

    def __init__(self, rules: tuple[Rule, ...]) -> None:
        self.strip = Names((name, rule.name) for rule in rules for name in rule.strip)
        self.keep = Names((name, rule.name) for rule in rules for name in rule.keep)
        self.strip_path = Names((name, rule.name) for rule in rules for name in rule.strip_path)
        self.wrappers = [rule for rule in rules if rule.decode]
        self.roles = {rule.role for rule in rules if rule.role}
        fragments = {rule.fragment for rule in rules}
        self.fragment_is_state = "state" in fragments
        self.fragment_is_anchor = "anchor" in fragments


class _Place:
    """A rule on one host, and the paths that it covers there."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.paths: list[str] = []

    @cached_property
    def _path_pattern(self) -> re.Pattern[str]:
        # fnmatch builds patterns that don't backtrack, however many * a path has.
        return re.compile("|".join(map(translate, self.paths)))

    @cached_property
    def _groups(self) -> list[set[str]]:
        return [set(group.split("+")) for group in self.rule.when]

    def covers(self, path: str, names: set[str]) -> bool:
        if self.rule.when and not any(map(names.issuperset, self._groups)):
            return False
        return "/*" in self.paths or self._path_pattern.match(path) is not None


class Index:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self._everywhere: list[Rule] = []
        # A rule for any host that waits for a parameter is filed under "?" and that name.
        self._places: dict[str, list[_Place]] = {}
        self._policies: dict[tuple[Rule, ...], Policy] = {}
        for rule in rules:
            if rule.on == ("*",) and not rule.when:
                self._everywhere.append(rule)
            else:
                self._file(rule)

    def _file(self, rule: Rule) -> None:
        for where in rule.on:
            host, slash, path = where.partition("/")
            keys = [host]
            if host == "*" and rule.when:
                keys = ["?" + group.partition("+")[0] for group in rule.when]
            for key in keys:
                places = self._places.setdefault(key, [])
                if not places or places[-1].rule is not rule:
                    places.append(_Place(rule))
                places[-1].paths.append(slash + path or "/*")

    def policy_for(self, link: Link, names: list[str]) -> Policy:
        """`names` are those of the link's query."""
        path, present = link.path.lower(), set(names)
        keys = _host_keys(link.host) + ["?" + name for name in names]
        found = {
            place.rule: None
            for key in dict.fromkeys(filter(self._places.__contains__, keys))
            for place in self._places[key]
            if place.covers(path, present)
        }
        rules = tuple(found)
        if rules not in self._policies:
            self._policies[rules] = Policy((*self._everywhere, *rules))
        return self._policies[rules]


def _host_keys(host: str) -> list[str]:
    """Every way in which a rule can name the host: www.amazon.co.uk is also amazon.*."""
    keys = ["*", "=" + host]
    stem, _, ending = host.rpartition(".")
    if len(ending) == 2:
        shorter, _, second_level = stem.rpartition(".")
        if second_level in _SECOND_LEVELS:
            stem = shorter
    elif ending != "com":
        stem = ""
    while host:
        keys.append(host)
        host = host.partition(".")[2]
    while stem:
        keys.append(stem + ".*")
        stem = stem.partition(".")[2]
    return keys
