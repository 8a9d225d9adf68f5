"""Cleaning: unwrap, else strip, until the link stays as it is."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from bot.links import fragments, mirrors, wrappers
from bot.links.index import Index, Policy
from bot.links.parse import LinkError, ParsedLink, names_of, parse, unescape, without_entity
from bot.links.rule import Rule

if TYPE_CHECKING:
    from bot.links.catalog import Catalog, Provider

MAX_WRAPPERS = 10
REPEATED_SOURCE = "repeated-source"  # the one rule that is not in a file
# Stripping can change which rules apply, so it may take more than one round.
_MAX_ROUNDS = 3 * MAX_WRAPPERS
# Raise this with any change to this package that alters a result: stored identities are rebuilt.
_VERSION = 6


class Removal(NamedTuple):
    kind: Literal["tracker", "wrapper", "amp"]
    what: str  # a parameter's name, a part of the path or a wrapper's host
    rule: str


class CleanedLink(NamedTuple):
    url: str
    anchor: str | None  # the end of the fragment, which `url` lacks: a plain anchor, a highlight
    removed: tuple[Removal, ...]

    @property
    def with_anchor(self) -> str:
        """The link that people are given."""
        return self.url + "#" * ("#" not in self.url) + self.anchor if self.anchor else self.url


def identity(canonical: str) -> str:
    import hashlib

    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


class Rules:
    def __init__(
        self, rules: Iterable[Rule], catalogs: Sequence["Catalog"], sources: Sequence[str]
    ) -> None:
        self._index = Index(rules)
        self._catalogs = catalogs
        self._sources = sources

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever a link might be cleaned differently."""
        return identity(repr((_VERSION, mirrors.table(), *self._sources)))

    def clean(self, url: str) -> CleanedLink:
        link = parse(url)
        removed: list[Removal] = []
        anchor = ""
        depth = 0
        for _ in range(_MAX_ROUNDS):
            this = _Round(link, self._index, self._catalogs, removed)
            if this.may_unwrap and (target := this.unwrap()):
                depth += 1
                if depth > MAX_WRAPPERS:
                    raise LinkError(f"The link is wrapped more than {MAX_WRAPPERS} deep.")
                link, anchor = target, "" if target.fragment else anchor
                continue
            stripped = this.strip()
            anchor = this.anchor + anchor
            if stripped is link or this.settles(stripped):
                return CleanedLink(stripped.href, anchor or None, tuple(removed))
            link = stripped
        raise LinkError("The link's trackers are nested too deep.")

    def is_shortener(self, url: str) -> bool:
        """Whether only the network can tell where the link leads."""
        link, policy = self._look_up(url)
        return "shortener" in policy.roles and link.tail != "/"

    def is_redirector(self, url: str) -> bool:
        """Whether the link stands for another: shortener, wrapper, aggregator or AMP cache."""
        policy = self._look_up(url)[1]
        return bool(policy.wrappers or policy.roles - {"signed"})

    def is_signed(self, url: str) -> bool:
        return "signed" in self._look_up(url)[1].roles

    def _look_up(self, url: str) -> tuple[ParsedLink, Policy]:
        try:
            link = parse(url)
        except LinkError:
            return ParsedLink("", "", "", "", ""), Policy(())
        return link, self._index.policy_for(link, names_of(link.query.split("&")))


class _Round:
    """One look at a link under the rules that apply to it. Adds what it takes to `removed`."""

    def __init__(
        self, link: ParsedLink, index: Index, catalogs: Sequence["Catalog"], removed: list[Removal]
    ) -> None:
        self.anchor = ""
        self._link = link
        self._removed = removed
        self._pairs = pairs = link.query.split("&")
        self._names = names = names_of(pairs)
        self._policy = policy = index.policy_for(link, names)
        self._catalogs = catalogs
        self._providers: list[Provider] = []
        if catalogs and "signed" not in policy.roles:
            self._providers = [p for catalog in catalogs for p in catalog.providers_for(link)]
        self.may_unwrap = bool(policy.wrappers or self._providers)

    def unwrap(self) -> ParsedLink | None:
        link = self._link
        for rule in self._policy.wrappers:
            for carrier in self._carriers(rule):
                if target := wrappers.decode(carrier, rule.decode, link.origin):
                    is_amp = rule.role == "amp"
                    removal = Removal("amp" if is_amp else "wrapper", link.host, rule.name)
                    self._removed.append(removal)
                    # As over any redirect, the fragment goes along. A viewer's is in the target.
                    if link.fragment and not target.fragment and not is_amp:
                        return parse(f"{target.href}#{link.fragment}")
                    return target
        # A catalog's idea of a wrapper would take the parameters that we keep with it.
        for provider in self._providers:
            if (target := provider.target_in(link)) and not self._kept():
                self._removed.append(Removal("wrapper", link.host, provider.name))
                return target
        return None

    def _carriers(self, rule: Rule) -> list[str]:
        """The parts of the link in which this wrapper may hold its target."""
        if rule.unwrap:
            pairs, names = self._pairs, self._names
            starts = [names.index(name) for name in rule.unwrap if name in names]
            if rule.decode == "rest":
                return ["&".join(pairs[i:]).partition("=")[2] for i in starts]
            return [pairs[i].partition("=")[2] for i in starts]
        if not rule.strip:
            return [self._link.tail]
        # The target shares its query and fragment with the wrapper, whose own parameters must go.
        query, fragment = (
            "&".join(p for p in part.split("&") if p.partition("=")[0].lower() not in rule.strip)
            for part in (self._link.query, self._link.fragment)
        )
        return [ParsedLink("", "", self._link.path, query, fragment).href]

    def strip(self) -> ParsedLink:
        link, policy = self._link, self._policy
        if "signed" in policy.roles:
            return link
        for provider in self._providers:
            if cut := provider.cut_from(link, self._kept()):
                self._removed.append(Removal("tracker", cut[1], provider.name))
                return cut[0]
        path, query, fragment = link.path, link.query, link.fragment
        removals = len(self._removed)
        if policy.strips_segments or ";" in path:
            path = self._strip_path(path)
        if query:
            query = self._strip_pairs(self._pairs, self._names)
        if fragment:
            fragment = self._strip_fragment(link._replace(path=path, query=query))
        elif len(self._removed) == removals:
            return link
        return ParsedLink(link.origin, link.host, path, query, fragment)

    def settles(self, stripped: ParsedLink) -> bool:
        """Whether another round would leave the stripped link as it is."""
        link, policy = self._link, self._policy
        might_change = (
            stripped.path != link.path
            or (stripped.fragment and stripped.fragment != link.fragment)
            or (stripped.query and policy.depends_on_query)
            or policy.wrappers
            or self._catalogs
        )
        return not might_change or stripped == link

    def _strip_path(self, path: str) -> str:
        kept = []
        for segment in path.split("/"):
            if segment[:1] == ";" or not self._takes_from_path(segment):
                kept.append(self._strip_segment(segment) if ";" in segment else segment)
        # What is left of "..;jsessionid=1" is a step up, so the path is read again.
        stripped = "/" + "/".join(kept).removeprefix("/")
        return parse(self._link.origin + stripped).path if "/." in stripped else stripped

    def _strip_segment(self, segment: str) -> str:
        first, *parameters = segment.split(";")
        return first + "".join(f";{p}" for p in parameters if not self._takes_from_path(f";{p}"))

    def _takes_from_path(self, piece: str) -> bool:
        rule = self._policy.strip_path.rule_for(piece.partition("=")[0].lower(), piece)
        if not rule or "*" in self._policy.keep.rules:
            return False
        self._removed.append(Removal("tracker", piece, rule))
        return True

    def _strip_pairs(self, pairs: list[str], names: list[str]) -> str:
        kept = []
        strip, keep = self._policy.strip, self._policy.keep
        for i, pair in enumerate(pairs):
            name = names[i]
            if ";" in pair or "=" not in pair or self._providers:
                rule = self._rule_for_all_of(pair)
            else:
                rule = strip.rule_for(name, pair)
                if not rule and name in ("ref", "source") and _repeats_source(pair, pairs, names):
                    rule = REPEATED_SOURCE
                if rule and keep.rule_for(name, pair):
                    rule = None
            if rule:
                what = name if pair.startswith(name) else _written_name(pair)
                self._removed.append(Removal("tracker", what, rule))
            else:
                kept.append(pair)
        if not kept or len(kept) == len(pairs):
            return "&".join(kept)
        return without_entity("&".join(filter(None, kept)))

    def _rule_for_all_of(self, pair: str) -> str | None:
        """One pair may hide several, and goes only if all of them track.

        Some servers also split at ";", and some apps escape a whole query. So the page's id may be
        in "utm_source=x;id=7" or in "utm_source%3Dx%26id%3D7".
        """
        pair = without_entity(pair)
        parts = re.split(r";(?=[^;=]*+=)", pair) if "=" in pair else unescape(pair).split("&")
        rule = None
        for part, name in zip(parts, names_of(parts), strict=True):
            rule = self._policy.strip.rule_for(name, part)
            rule = rule or next((p.name for p in self._providers if p.strips(name)), None)
            if not rule or self._policy.keep.rule_for(name, part):
                return None
        return rule

    def _strip_fragment(self, link: ParsedLink) -> str:
        fragment, *highlight = link.fragment.partition(fragments.HIGHLIGHT)
        self.anchor = "".join(highlight)
        route, mark, query = fragment.partition("?")
        if "=" in query:
            query = self._strip_state(query)
            fragment = route + mark + query if query else route
        elif "=" in fragment:
            fragment = self._strip_state(fragment)
        if rule := self._policy.rule_for_fragment(fragment):
            self._removed.append(Removal("tracker", f"#{fragment}", rule))
            return ""
        declared = self._policy.fragments
        if not fragment or "state" in declared:
            return fragment
        if not fragments.is_anchor(fragment, "anchor" in declared, link):
            return fragment
        self.anchor = fragment + self.anchor
        return ""

    def _strip_state(self, state: str) -> str:
        pairs = state.split("&")
        return self._strip_pairs(pairs, names_of(pairs))

    def _kept(self) -> list[str]:
        """The parameters that a keep rule protects."""
        pairs = zip(self._pairs, self._names, strict=True)
        return [pair for pair, name in pairs if self._policy.keep.rule_for(name, pair)]


def _repeats_source(pair: str, pairs: list[str], names: list[str]) -> bool:
    source = pairs[names.index("utm_source")].partition("=")[2] if "utm_source" in names else ""
    return bool(source) and source.lower() == pair.partition("=")[2].lower()


def _written_name(pair: str) -> str:
    name = without_entity(pair.partition("=")[0])
    return re.split("%3[Dd]", name)[0] if "%" in name else name
