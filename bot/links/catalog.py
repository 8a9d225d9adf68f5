"""A ClearURLs catalog as extra rules.

Its patterns are other people's regular expressions, and several published ones backtrack. RE2 runs
them all in time linear in the link's length.
"""

import json
from typing import Any

import re2  # type: ignore[import-untyped]

from bot.links.parse import ParsedLink, parse, unescape
from bot.links.wrappers import web_link

_LISTS = ("rules", "referralMarketing", "rawRules", "redirections", "exceptions")
_OPTIONS = re2.Options()
_OPTIONS.case_sensitive = _OPTIONS.log_errors = False


class Provider:
    """One entry of a catalog. `completeProvider` blocks requests, which is not our job."""

    def __init__(self, name: str, entry: object) -> None:
        if not isinstance(entry, dict) or not isinstance(entry.get("urlPattern"), str):
            raise ValueError("it has no 'urlPattern'")
        self.name = name
        self.url_pattern: str = _compile(entry["urlPattern"]).pattern
        names, referrals, self._raw, self._redirections, self._exceptions = (
            _compile_list(key, entry.get(key) or []) for key in _LISTS
        )
        self._names = _compile("|".join(f"(?:{each.pattern})" for each in names + referrals))

    def excepts(self, href: str) -> bool:
        return any(pattern.search(href) for pattern in self._exceptions)

    def strips(self, name: str) -> bool:
        return bool(name and self._names.fullmatch(name))

    def target_in(self, link: ParsedLink) -> ParsedLink | None:
        for pattern in self._redirections:
            found = pattern.search(link.href)
            if found and pattern.groups and (target := web_link(unescape(found[1] or ""))):
                return target
        return None

    def cut_from(self, link: ParsedLink, kept: list[str]) -> tuple[ParsedLink, str] | None:
        """The link without the first raw match, and that match, if all `kept` pairs survive."""
        tail = link.tail
        for pattern in self._raw:
            if (found := pattern.search(tail)) and found[0]:
                rest = tail[: found.start()] + tail[found.end() :]
                shorter = parse(f"{link.origin}/{rest.removeprefix('/')}")
                if shorter != link and set(kept) <= set(shorter.query.split("&")):
                    return shorter, found[0]
        return None


class Catalog:
    """Raises ValueError, with the reason, for text that is not a catalog."""

    def __init__(self, text: str) -> None:
        entries = json.loads(text).get("providers")
        if not isinstance(entries, dict):
            raise ValueError("a ClearURLs catalog has a 'providers' object, and this has none")
        self._providers = []
        for name, entry in entries.items():
            try:
                self._providers.append(Provider(name, entry))
            except ValueError as error:
                raise ValueError(f"rule {name!r}: {error}") from None
        # One pass over a link finds all its providers, however many there are.
        self._url_patterns = re2.Set.SearchSet(_OPTIONS)
        try:
            for provider in self._providers:
                self._url_patterns.Add(provider.url_pattern)
            self._url_patterns.Compile()
        except re2.error:
            raise ValueError("its patterns are too large to run together") from None

    def providers_for(self, link: ParsedLink) -> list[Provider]:
        href = link.href
        matching = (self._providers[i] for i in sorted(self._url_patterns.Match(href) or ()))
        return [provider for provider in matching if not provider.excepts(href)]


def _compile_list(key: str, patterns: object) -> list[Any]:
    if not isinstance(patterns, list) or not all(isinstance(item, str) for item in patterns):
        raise ValueError(f"{key!r} must be a list of patterns")
    return [_compile(pattern) for pattern in patterns]


def _compile(pattern: str) -> Any:
    try:
        return re2.compile(pattern, _OPTIONS)
    except re2.error:
        raise ValueError(
            f"{pattern[:80]!r} is not a valid pattern, or uses a look-around or back-reference"
        ) from None
