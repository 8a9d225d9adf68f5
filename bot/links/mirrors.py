"""The table in `mirrors.toml`: which hosts show another platform's posts."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bot.links.parse import LinkError, parse

# These choose how a mirror shows a post, as "d." does its video alone. Others are the platform's.
_VIEW = re.compile(r"^(?:(?:www|dl|[a-z])\.)+")


class Mirror(NamedTuple):
    platform: str
    is_preview: bool


@cache
def table() -> dict[str, Mirror]:
    """By the mirror's domain."""
    kinds = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {
        domain: Mirror(platform, kind == "previews")
        for kind, platforms in kinds.items()
        for platform, domains in platforms.items()
        for domain in domains.split()
    }


@cache
def by_platform() -> dict[str, list[str]]:
    domains: dict[str, list[str]] = {}
    for domain, mirror in table().items():
        domains.setdefault(mirror.platform, []).append(domain)
    return domains


def platform_host(host: str) -> str:
    """The host that a mirror's stands for: `old.reddit.com` for `old.rxddit.com`. Others stay."""
    domain = _listed_domain(host)
    return _VIEW.sub("", host.removesuffix(domain)) + table()[domain].platform if domain else host


def is_preview_mirror(url: str) -> bool:
    """Whether the link is on a mirror that people post for its better preview."""
    try:
        domain = _listed_domain(parse(url).host)
    except LinkError:
        return False
    return bool(domain) and table()[domain].is_preview


def _listed_domain(host: str) -> str:
    while host and host not in table():
        host = host.partition(".")[2]
    return host
