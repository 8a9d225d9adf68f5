"""Finds the rules for a link by its host, so that the cost doesn't grow with their number."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from fnmatch import translate
from functools import cache, cached_property, lru_cache

from bot.links import mirrors
from bot.links.parse import ParsedLink, unescape
from bot.links.rule import Rule
from bot.links.shapes import PATHS, SHAPES

_COUNTRY_ENDING = r"(?:com|(?:(?:com?|net?|org)\.)?[a-z][a-z])"
# Links can combine rules in very many ways, and each combination has its policy.
_MAX_POLICIES = 512
_MAX_SHORTLISTS = 1024
# A # stands for a digit: no name, value or path segment can hold a real one.
_DIGITS = "0123456789"
_ANY_DIGIT = str.maketrans(_DIGITS, "#" * 10)
_AS_FNMATCH = str.maketrans({"#": "[0-9]", "[": "[[]"})


@cache
def _value_test(listed: str) -> Callable[[str], bool]:
    """For whole values, patterns with * ? or #, and shapes. Built when a link first needs it."""
    words = frozenset(listed.split(" "))
    shapes = [SHAPES[word] for word in words if word in SHAPES]
    globs = [word.translate(_AS_FNMATCH) for word in words if not {"*", "?", "#"}.isdisjoint(word)]
    # fnmatch builds patterns that don't backtrack, however many * they have.
    pattern = re.compile("|".join(map(translate, globs))) if globs else None

    def includes(value: str) -> bool:
        lowered = value.lower()
        if lowered in words or (pattern and pattern.match(lowered)):
            return True
        for fits in shapes:  # noqa: SIM110 (any() takes twice as long)
            if fits(unescape(value)):
                return True
        return False

    return includes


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
                if _value_test(values)(value) if has_value else "" in values.split(" "):
                    return rule
        stems = self._stems.get(name[:1])
        if stems and name.startswith(stems):
            words = [f"{stem}*" for stem in stems if name.startswith(stem)]
            for word in (*words, name.translate(_ANY_DIGIT)):
                if word in self.rules:
                    return self.rules[word]
        return self._all or (base.rule_for(name, pair) if base else None)


class Policy:
    """What all the rules that apply to a link say, taken together."""

    def __init__(
        self, rules: tuple[Rule, ...], held_back: bool = False, base: "Policy | None" = None
    ) -> None:
        """`base` is the policy for all sites. `held_back` says that an `unless` stopped a rule."""
        strips = _listed(rules, "strip")
        shared = base.strip if base else None
        self.strip: Names = shared if shared and not strips else Names(strips, shared)
        self.rules: tuple[Rule, ...] = (*base.rules, *rules) if base else rules
        keeps_more = any(rule.keep for rule in rules)
        rules = self.rules
        self.keep: Names = base.keep if base and not keeps_more else Names(_listed(rules, "keep"))
        self.strip_path = Names(_listed(rules, "strip_path"))
        self.strips_segments = any(word[0] != ";" for rule in rules for word in rule.strip_path)
        self.wrappers = [rule for rule in rules if rule.decode]
        self.roles = {rule.role for rule in rules if rule.role}
        self.fragments = {rule.fragment for rule in rules}
        # Stripping a parameter may free a held-back rule, or end a protection that waited for it.
        self.depends_on_query = held_back or any(
            rule.when and (rule.keep or rule.role) for rule in rules
        )
        self._fragment_rules = [rule for rule in rules if rule.strip_fragment]

    def rule_for_fragment(self, fragment: str) -> str | None:
        """The rule that takes this whole fragment for a tracker."""
        for name, matches in self._fragment_trackers:
            if fragment and matches(fragment) and "*" not in self.keep.rules:
                return name
        return None

    @cached_property
    def _fragment_trackers(self) -> list[tuple[str, Callable[[str], object]]]:
        tests: list[tuple[str, Callable[[str], object]]] = []
        for rule in self._fragment_rules:
            words = rule.strip_fragment
            tests.append((rule.name, re.compile("|".join(map(translate, words)), re.I).match))
            tests += [(rule.name, SHAPES[word]) for word in words if word in SHAPES]
        return tests


class _Entry:
    """A rule, and those of its places that a link may be on."""

    def __init__(self, rule: Rule, places: list[str]) -> None:
        self.rule = rule
        self.when = [group.split("+") for group in rule.when]
        self._places = places

    @cached_property
    def covers(self) -> Callable[[str], object]:
        """Takes a host and path. Compiled only when a link first comes near."""
        if "*" in self._places:
            return bool
        paths: dict[str, list[str]] = {}  # by host, so that a host is matched once for all of them
        for place in self._places:
            host, slash, path = place.partition("/")
            # fnmatch builds patterns that don't backtrack, however many * a path has.
            pattern = PATHS.get(path) or translate(slash + path)
            paths.setdefault(host, []).append(pattern if slash else "/")
        patterns = [f"{_host_pattern(host)}(?:{'|'.join(own)})" for host, own in paths.items()]
        return re.compile("|".join(patterns)).match


_BySegment = dict[str, list[_Entry]]


def _by_segment(filed: list[tuple[Rule, str]]) -> _BySegment:
    """A large site has many places. Those under "" apply whatever a path's first segment is."""
    places: dict[str, dict[Rule, list[str]]] = {}
    for rule, place in filed:
        places.setdefault(_first_segment(place), {}).setdefault(rule, []).append(place)
    return {key: [_Entry(*item) for item in rules.items()] for key, rules in places.items()}


class Index:
    """A place is filed under a key that every link on it has.

    That is its host's first label after any "www". For a place on any host, it is "?" and a
    parameter that the rule waits for, or else "*", which all links have.
    """

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._everywhere: list[Rule] = []
        self._filed: defaultdict[str, list[tuple[Rule, str]]] = defaultdict(list)
        conditions: list[str] = []
        for rule in rules:
            self._file(rule)
            conditions += rule.when + rule.unless
        self._base = Policy(tuple(self._everywhere))
        self._keys = frozenset(self._filed)
        self._conditions = frozenset("+".join(conditions).split("+"))
        self._entries = cache(lambda key: _by_segment(self._filed[key]))
        self._shortlist = lru_cache(_MAX_SHORTLISTS)(self._select)
        self._policy = lru_cache(_MAX_POLICIES)(self._combine)

    def _file(self, rule: Rule) -> None:
        for place in (*rule.on, *_on_mirrors(rule)):
            if place[0] != "*":
                host = place.lstrip("=").partition("/")[0]
                key = host.removeprefix("www.").partition(".")[0]
                self._filed[key].append((rule, place))
            elif rule.when:
                for name in {group.rpartition("+")[2] for group in rule.when}:
                    self._filed[f"?{name}"].append((rule, place))
            elif place == "*" and not rule.unless:
                self._everywhere.append(rule)
            else:
                self._filed["*"].append((rule, place))

    def policy_for(self, link: ParsedLink, names: list[str]) -> Policy:
        """`names` are those of the link's query."""
        host, path = link.host, link.path.lower()
        # Only the labels and names that some rule mentions count, so most links share a shortlist.
        labels = self._keys.intersection(host.split("."))
        known = self._conditions.intersection(names)
        by_segment, held_back = self._shortlist(labels, known, len(names) > 1)
        place = host + path
        rules: tuple[Rule, ...] = ()
        for entry in by_segment.get(path.split("/", 2)[1]) or by_segment[""]:
            if entry.covers(place):
                rules += (entry.rule,)
        return self._policy(rules, held_back) if rules or held_back else self._base

    def _select(
        self, labels: frozenset[str], names: frozenset[str], several: bool
    ) -> tuple[_BySegment, bool]:
        """The entries whose conditions these names meet, and whether an `unless` stopped any."""
        found: _BySegment = {"": []}
        held_back = False
        names |= {"<other>"} if several else set()
        for key in sorted({"*", *labels, *(f"?{name}" for name in names)} & self._keys):
            for segment, entries in self._entries(key).items():
                for entry in entries:
                    if not names.isdisjoint(entry.rule.unless):
                        held_back |= not entry.rule.keep
                    elif not entry.when or any(map(names.issuperset, entry.when)):
                        found.setdefault(segment, []).append(entry)
        return {key: own + found[""] if key else own for key, own in found.items()}, held_back

    def _combine(self, rules: tuple[Rule, ...], held_back: bool) -> Policy:
        return Policy(tuple(sorted(set(rules), key=lambda rule: rule.name)), held_back, self._base)


def _on_mirrors(rule: Rule) -> list[str]:
    """Its places on their platforms' mirrors, unless it would lead a link away from the mirror."""
    if rule.decode or rule.role not in ("", "signed"):
        return []
    domains = mirrors.by_platform()
    places = (place.partition("/") for place in rule.on)
    return [each + slash + path for host, slash, path in places for each in domains.get(host, ())]


def _listed(rules: tuple[Rule, ...], key: str) -> list[tuple[str, str]]:
    return [(word, rule.name) for rule in rules for word in getattr(rule, key)]


def _first_segment(place: str) -> str:
    """That of its path, or "" if it may be any of several."""
    segment = place.partition("/")[2].partition("/")[0]
    return segment if {"*", "?", "[", "<"}.isdisjoint(segment) else ""


def _host_pattern(host: str) -> str:
    if host == "*":
        return "[^/]*+"
    name = re.escape(host.lstrip("=")).replace(r"\*", _COUNTRY_ENDING)
    return name if host.startswith("=") else r"(?:[^./]*+\.)*?" + name
