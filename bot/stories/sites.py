"""What is known of the addresses on particular sites. `data/sites.toml` explains the fields."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from bot.stories import lists


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    whole: bool  # the address is the item itself, not a page under it


@dataclass(frozen=True, slots=True)
class Site:
    name: str
    domain: str  # in keys: the name, or one country's store
    mirrors: bool
    ignore: frozenset[str]
    items: tuple[re.Pattern[str], ...]
    parts: tuple[re.Pattern[str], ...]
    queries: dict[str, str]
    keep: frozenset[str]
    any_case: bool

    def item(self, path: str, parameters: list[str]) -> Item | None:
        if found := self._id_in_query(path, parameters) or _id_in_path(self.items, path):
            found = found.lower() if self.any_case else found
            kept = [pair for pair in parameters if pair.partition("=")[0] in self.keep]
            return Item(f"{found}?{'&'.join(kept)}" if kept else found, whole=True)
        found = _id_in_path(self.parts, path)
        return Item(found, whole=False) if found else None

    def _id_in_query(self, path: str, parameters: list[str]) -> str:
        if path not in self.queries:
            return ""
        pairs = (pair.partition("=") for pair in parameters)
        return "&".join(value for name, _, value in pairs if name == self.queries[path])


def _id_in_path(patterns: tuple[re.Pattern[str], ...], path: str) -> str:
    for pattern in patterns:
        if match := pattern.fullmatch(path):
            return "/".join(filter(None, match.groups()))
    return ""


@lru_cache(maxsize=4096)
def known_site(host: str) -> Site:
    """An unlisted host has no items, and ignores only what is ignored everywhere."""
    everywhere, by_host = _entries()
    listed = next((name for name in lists.listed_as(host) if name in by_host), "")
    entry = by_host.get(listed, {})
    name = entry.get("name", host)
    return Site(
        name=name,
        domain=lists.country_domain(host) if listed.endswith(".*") else name,
        mirrors=entry.get("mirrors", False),
        ignore=everywhere.union(entry["ignore"]) if "ignore" in entry else everywhere,
        items=tuple(map(re.compile, entry.get("items", ()))),
        parts=tuple(map(re.compile, entry.get("parts", ()))),
        queries=entry.get("queries", {}),
        keep=frozenset(entry.get("keep", ())),
        any_case=entry.get("any_case", False),
    )


@cache
def _entries() -> tuple[frozenset[str], dict[str, dict[str, Any]]]:
    files = [lists.load(name) for name in lists.names("sites*")]
    entries = (entry for file in files for entry in file["site"])
    by_host = {host: entry for entry in entries for host in entry.get("hosts", [entry["name"]])}
    return frozenset(name for file in files for name in file.get("ignore", ())), by_host
