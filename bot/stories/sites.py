"""What is known of the addresses on particular sites. `data/sites/everywhere.toml` explains it."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

from bot.stories import lists

_ARTICLE_ENDING = re.compile(r"(?:\.amp)?\.html?$|[./]amp$")
# A page that is not an article can end in a date where articles end in their id.
_DATE = re.compile(r"20[0-3]\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")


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
    prefix: str
    articles: tuple[re.Pattern[str], ...]

    def item(self, path: str, parameters: list[str]) -> Item | None:
        if found := self._id_in_query(path, parameters) or _id_in_path(self.items, path):
            found = self.prefix + (found.lower() if self.any_case else found)
            kept = [pair for pair in parameters if pair.partition("=")[0] in self.keep]
            return Item(_with_query(found, kept), whole=True)
        if self.articles and (found := _id_in_path(self.articles, _ARTICLE_ENDING.sub("", path))):
            kept = list(filter(is_selector, parameters))
            if not _DATE.fullmatch(found):
                return Item(_with_query(found, kept), whole=True)
        found = _id_in_path(self.parts, path)
        return Item(found, whole=False) if found else None

    def _id_in_query(self, path: str, parameters: list[str]) -> str:
        names = [name for pattern, name in self.queries.items() if re.fullmatch(pattern, path)]
        pairs = (pair.partition("=") for pair in parameters)
        return "&".join(value for name, _, value in pairs if name in names)


def find_item(site: Site, path: str, parameters: list[str]) -> tuple[Site, Item | None]:
    """What an address is known to name, and whose id that is. Any site may have a DOI."""
    if "/doi/" in path and (doi := _id_in_path(_listed().dois, path)):
        return known_site("doi.org"), Item(doi.lower(), whole=True)
    return site, site.item(path, parameters)


def is_selector(parameter: str) -> bool:
    """Whether this `name=value` is likely to choose a part of a page, on any site."""
    name = parameter.partition("=")[0]
    return name.lower().replace("-", "").replace("_", "") in _listed().selectors


def is_hosting(domain: str) -> bool:
    """Whether its subdomains are named by its members."""
    return domain in _listed().hosting


def _id_in_path(patterns: tuple[re.Pattern[str], ...], path: str) -> str:
    for pattern in patterns:
        if match := pattern.fullmatch(path):
            return "/".join(filter(None, match.groups()))
    return ""


def _with_query(item: str, parameters: list[str]) -> str:
    return f"{item}?{'&'.join(parameters)}" if parameters else item


@lru_cache(maxsize=4096)
def known_site(host: str) -> Site:
    """An unlisted host has no items, and ignores only what is ignored everywhere."""
    listed = _listed()
    listed_as = next((name for name in lists.listed_as(host) if name in listed.sites), "")
    entry = listed.sites.get(listed_as, {})
    name = entry.get("name", host)
    article = lists.look_up(host, listed.articles)
    return Site(
        name=name,
        domain=lists.country_domain(host) if listed_as.endswith(".*") else name,
        mirrors=entry.get("mirrors", False),
        ignore=listed.ignore.union(entry["ignore"]) if "ignore" in entry else listed.ignore,
        items=tuple(map(re.compile, entry.get("items", ()))),
        articles=(re.compile(article),) if article else (),
        parts=tuple(map(re.compile, entry.get("parts", ()))),
        queries=entry.get("queries", {}),
        prefix=entry.get("prefix", ""),
        keep=frozenset(entry.get("keep", ())),
        any_case=entry.get("any_case", False),
    )


class _Listed(NamedTuple):
    sites: dict[str, dict[str, Any]]  # by host
    articles: dict[str, str]  # by host
    ignore: frozenset[str]
    selectors: frozenset[str]
    hosting: frozenset[str]
    dois: tuple[re.Pattern[str], ...]


@cache
def _listed() -> _Listed:
    everywhere = lists.load("sites/everywhere")
    sites = (site for name in lists.names("sites/*") for site in lists.load(name).get("site", ()))
    articles = (lists.load(name) for name in lists.names("articles/*"))
    return _Listed(
        sites={host: site for site in sites for host in site.get("hosts") or [site["name"]]},
        articles={host: path for file in articles for host, path in lists.by_host(file).items()},
        ignore=frozenset(everywhere["ignore"]),
        selectors=frozenset(everywhere["selectors"].split()),
        hosting=frozenset(everywhere["hosting"].split()),
        dois=tuple(map(re.compile, everywhere["dois"])),
    )
