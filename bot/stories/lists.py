"""The TOML lists in `data/`, and how they name hosts."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

FOLDER = Path(__file__).with_name("data")

_COUNTRY_DOMAIN = re.compile(r"(?:^|\.)(([^.]+)\.(?:com|(?:com?\.)?[a-z]{2}))$")
_MOST_LABELS = 4  # in a listed domain

T = TypeVar("T")


def names(pattern: str = "**/*") -> list[str]:
    """Such as `exemptions` and `sites/video`."""
    paths = (path.relative_to(FOLDER) for path in FOLDER.glob(f"{pattern}.toml"))
    return sorted(path.with_suffix("").as_posix() for path in paths)


def load(name: str) -> dict[str, Any]:
    import tomllib  # here, so that importing `title_key` stays light

    return tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def entry(name: str, key: str) -> Any:
    return load(name)[key]


@cache
def table(name: str, *keys: str) -> dict[str, str]:
    """These tables of a list, as one with an entry for each host."""
    return {host: value for key in keys for host, value in by_host(entry(name, key)).items()}


def by_host(listed: Mapping[str, T]) -> dict[str, T]:
    """Spreads out a table whose keys are several hosts, with spaces between them."""
    return {host: value for hosts, value in listed.items() for host in hosts.split()}


def covering(host: str, listed: Mapping[str, T]) -> Iterator[T]:
    """The values of the entries that cover the host, the most specific first. `*` covers all."""
    return (listed[name] for name in (*listed_as(host), "*") if name in listed)


def look_up(host: str, listed: Mapping[str, T]) -> T | None:
    return next(covering(host, listed), None)


def phrases(text: str) -> list[str]:
    """The entries of a list that is written as one text, with commas."""
    return [" ".join(words) for phrase in text.split(",") if (words := phrase.split())]


def listed_as(host: str) -> list[str]:
    """The entries that would cover a host, the most specific first.

    `a.example` is that host alone, `*.a.example` adds its subdomains, and `brand.*` is the brand
    under .com or any country's domain, subdomains included.
    """
    labels = host.rsplit(".", _MOST_LABELS)
    entries = [host, *("*." + ".".join(labels[start:]) for start in range(len(labels) - 1))]
    if country := _COUNTRY_DOMAIN.search(host):
        entries.append(f"{country[2]}.*")
    return entries


def country_domain(host: str) -> str:
    """`amazon.co.uk` for `smile.amazon.co.uk`."""
    country = _COUNTRY_DOMAIN.search(host)
    return country[1] if country else host
