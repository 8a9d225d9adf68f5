"""What is known of the addresses on particular sites. `data/sites/everywhere.toml` explains it."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from bot.stories import lists

_ARTICLE_ENDING = re.compile(r"(?:\.amp)?\.html?$|[./]amp$")
# A page that is not an article can end in a date where articles end in their id.
_DATE = re.compile(r"20[0-3]\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")


class Item(NamedTuple):
    id: str
    whole: bool  # the address is the item itself, not a page under it


class _Listed:
    def __init__(self) -> None:
        everywhere = lists.load("sites/everywhere")
        self.ignore: frozenset[str] = frozenset(everywhere["ignore"])
        self.selectors = frozenset(everywhere["selectors"].split())
        self.hosting = frozenset(everywhere["hosting"].split())
        self.dois = tuple(map(re.compile, everywhere["dois"]))
        files = map(lists.load, lists.names("sites/*"))
        sites = (site for file in files for site in file.get("site", ()))
        self.sites = {host: site for site in sites for host in site.get("hosts") or [site["name"]]}
        self.articles: dict[str, str] = {}  # by host
        for name in lists.names("articles/*"):
            self.articles |= lists.by_host(lists.load(name))


class Site:
    """An unlisted host has no items, and ignores only what is ignored everywhere."""

    def __init__(self, host: str) -> None:
        listed = _listed()
        listed_as = next((name for name in lists.listed_as(host) if name in listed.sites), "")
        entry = listed.sites.get(listed_as, {})
        article = lists.look_up(host, listed.articles)
        self.name: str = entry.get("name", host)
        # In keys: the name, or one country's store.
        self.domain = lists.country_domain(host) if listed_as.endswith(".*") else self.name
        self.mirrors: bool = entry.get("mirrors", False)
        self.ignore = listed.ignore.union(entry["ignore"]) if "ignore" in entry else listed.ignore
        self.items = tuple(map(re.compile, entry.get("items", ())))
        self.articles = (re.compile(article),) if article else ()
        self.parts = tuple(map(re.compile, entry.get("parts", ())))
        self.queries: dict[str, str] = entry.get("queries", {})
        self.prefix: str = entry.get("prefix", "")
        self.keep = entry.get("keep", ())
        self.any_case: bool = entry.get("any_case", False)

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


_listed = cache(_Listed)
known_site = lru_cache(maxsize=4096)(Site)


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
