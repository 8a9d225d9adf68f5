"""The `ignore` list. An entry is a domain, or a domain and the start of a path.

Each maps to True or, where it overrules a wider entry or a parent scope, to False.
"""

from collections.abc import Mapping

from bot.links import LinkError, Rules
from bot.stories.addresses import own_domains, split

MAX_ENTRIES = 200
MAX_LENGTH = 200


def entry_for(typed: str, rules: Rules) -> str | None:
    try:
        host, rest = _parts(rules.clean(typed.strip("<>").removeprefix("*.")).url)
    except LinkError:
        return None
    entry = host.removeprefix("www.") + rest.rstrip("/")
    return entry if len(entry) <= MAX_LENGTH else None


def is_ignored(canonical_url: str, entries: Mapping[str, bool]) -> bool:
    """The narrowest entry decides, so that a subdomain or a folder can be let back in."""
    if not entries:
        return False
    host, rest = _parts(canonical_url)
    # Each domain above the host, and the same site's other domains, by how narrowly it fits.
    domains: dict[str, tuple[int, bool]] = {}
    while host:
        for domain in own_domains(host) | {host}:
            domains.setdefault(domain, (host.count("."), domain == host))
        host = host.partition(".")[2]
    fitting = []
    for entry, ignored in entries.items():
        domain, slash, path = entry.partition("/")
        if domain in domains and _starts_with(rest, slash + path):
            fitting.append((len(path), domains[domain], ignored))
    return max(fitting)[2] if fitting else False


def _parts(canonical_url: str) -> tuple[str, str]:
    address = split(canonical_url.lower())
    return address.host.rstrip("."), address.path + (f"?{address.query}" if address.query else "")


def _starts_with(rest: str, start: str) -> bool:
    """In whole parts: /name is not the start of /names."""
    return rest.startswith(start) and rest[len(start) :][:1] in ("", "/", "?", "&")
