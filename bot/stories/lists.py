"""The TOML lists in `data/`, and how they name hosts."""

import re
from collections.abc import Mapping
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


def by_host(table: Mapping[str, T]) -> dict[str, T]:
    """Spreads out a table whose keys are several hosts, with spaces between them."""
    return {host: value for hosts, value in table.items() for host in hosts.split()}


def look_up(host: str, table: Mapping[str, T]) -> T | None:
    """The value of the most specific entry that covers the host."""
    return next((table[entry] for entry in listed_as(host) if entry in table), None)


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
