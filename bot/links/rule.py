"""One table of a rule file, checked. docs/cleaning.md describes the format."""

import re

from bot.links.wrappers import DECODERS

_LISTS = ("on", "when", "strip", "keep", "strip_path", "strip_fragment", "unwrap")
_CHOICES = {
    "decode": tuple(DECODERS),
    "fragment": ("state", "anchor"),
    "role": ("shortener", "aggregator", "amp", "signed"),
}
_PLACE = re.compile(r"(?:\*|=?[a-z0-9_-]+(?:\.[a-z0-9_-]+)*(?:\.\*)?)(?:/.*)?")


class Rule:
    """Raises ValueError, with the reason, for a table that is not a rule."""

    on: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    strip: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    strip_path: tuple[str, ...] = ()
    strip_fragment: tuple[str, ...] = ()
    unwrap: tuple[str, ...] = ()
    decode = ""
    fragment = ""
    role = ""

    def __init__(self, name: str, table: object) -> None:
        if not isinstance(table, dict):
            raise ValueError("a rule is a table: start it with a [name] line")
        self.name = name
        for key, value in table.items():
            setattr(self, key, _words(key, value) if key in _LISTS else _choice(key, value))
        if not self.on:
            raise ValueError("'on' is missing: name the hosts, or '*' for all")
        if table.keys() <= {"on", "when"}:
            raise ValueError("it does nothing: add strip, keep, unwrap or role")
        for place in self.on:
            if not _PLACE.fullmatch(place):
                raise ValueError(f"{place!r} is not like example.com or example.com/path/*")
        for pattern in self.strip + self.keep + self.strip_path:
            if "*" in pattern[:-1]:
                raise ValueError(f"in {pattern!r}, * may only come last")
        if self.unwrap and not self.decode:
            self.decode = "percent"
        self.when_groups = [frozenset(group.split("+")) for group in self.when]

    def accepts(self, names: list[str]) -> bool:
        """Whether a query with these names meets the rule's `when`."""
        return not self.when or any(map(set(names).issuperset, self.when_groups))


def _words(key: str, value: object) -> tuple[str, ...]:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = " ".join(value)
    if not isinstance(value, str):
        raise ValueError(f"{key!r} takes words in quotes, or a list of them")
    if "," in value:
        raise ValueError(f"separate the words of {key!r} with spaces, not commas")
    return tuple(value.lower().split())


def _choice(key: str, value: object) -> object:
    if key not in _CHOICES:
        raise ValueError(f"{key!r} is not one of {', '.join([*_LISTS, *_CHOICES])}")
    if value not in _CHOICES[key]:
        raise ValueError(f"{key!r} must be one of {', '.join(_CHOICES[key])}")
    return value
