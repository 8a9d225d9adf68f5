"""The TOML lists in `data/`, and how they name hosts."""

import re
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("data")

_COUNTRY_DOMAIN = re.compile(r"(?:^|\.)(([^.]+)\.(?:com|(?:com?\.)?[a-z]{2}))$")
_MOST_LABELS = 4  # in a listed domain


def names(pattern: str = "*") -> list[str]:
    return sorted(path.stem for path in FOLDER.glob(f"{pattern}.toml"))


def load(name: str) -> dict[str, Any]:
    import tomllib  # here, so that importing `title_key` stays light

    return tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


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
