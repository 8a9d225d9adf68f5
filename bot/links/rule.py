"""One table of a rule file, checked. docs/development/cleaning.md has the format."""

import re
from collections.abc import Mapping

from bot.links.shapes import PATHS, SHAPES
from bot.links.wrappers import DECODERS

_LISTS = (
    "on",
    "when",
    "unless",
    "strip",
    "keep",
    "values",
    "strip_path",
    "strip_fragment",
    "unwrap",
)
_CHOICES = {
    "decode": tuple(DECODERS),
    "fragment": ("state", "anchor"),
    "role": ("shortener", "aggregator", "amp", "signed"),
}
_PLACES = re.compile(r"(?:(?:\*|=?[a-z0-9_-]++(?:\.[a-z0-9_-]++)*+(?:\.\*)?)(?:/[^ ]*+)? )++")

# What people type that would match next to nothing: the keys, the words, and the advice.
_SLIPS = (
    (_LISTS, r".*[^ -~].*", "must be written as it is in a link, with %-escapes"),
    (
        ("on",),
        r"[^/]*/",
        "is unclear: leave out the / for the whole site, or end in /$ for its home page",
    ),
    (("on",), rf"(?![^/]*/(?:{'|'.join(PATHS)})$).*<.*", f"is none of {', '.join(PATHS)}"),
    (("on",), r".*(\?.*=|#).*", "may have no query or fragment: name parameters in 'when'"),
    (("strip", "keep"), r"[^=]*\?.*|.*[&|].*", "must be one parameter, without ?, & or |"),
    (("strip", "keep"), r"=.*|[^=]*=", "must be name, name=value or name=<empty>"),
    (
        ("when", "unless", "unwrap"),
        r".*[?&|=*].*",
        "does not fit: this key takes whole names alone",
    ),
    (("strip_path",), r".*/.*", "must be one segment, without /"),
    (("strip_fragment",), r"#.*", "must be written without the #"),
)


class Rule:
    """Raises ValueError, with the reason, for a table that is not a rule."""

    on: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    strip: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    strip_path: tuple[str, ...] = ()
    strip_fragment: tuple[str, ...] = ()
    unwrap: tuple[str, ...] = ()
    decode = ""
    fragment = ""
    role = ""

    def __init__(self, name: str, table: object, earlier: Mapping[str, "Rule"]) -> None:
        """`earlier` are the rules above it in its file, whose lists it may take in."""
        if not isinstance(table, dict):
            raise ValueError("a rule is a table: start it with a [name] line")
        self.name = name
        for key, value in table.items():
            words = _words(key, value, earlier) if key in _LISTS else _choice(key, value)
            setattr(self, key, words)
        if not self.on:
            raise ValueError("'on' is missing: name the hosts, or '*' for all")
        if not any(getattr(self, key) for key in table.keys() - {"on", "when", "unless", "values"}):
            raise ValueError("it does nothing: add strip, keep, unwrap or role")
        self._check_words()
        if self.unwrap and not self.decode:
            self.decode = "percent"
        if self.values:
            values = " ".join(self.values)
            self.strip = tuple(word if "=" in word else f"{word}={values}" for word in self.strip)

    def _check_words(self) -> None:
        """Searches each list as one text, because every start reads thousands of words."""
        if not _PLACES.fullmatch(" ".join(self.on) + " "):
            place = next(place for place in self.on if not _PLACES.fullmatch(place + " "))
            raise ValueError(f"{place!r} is not like example.com or example.com/path/*")
        names = self.strip + self.keep + self.strip_path
        text = " ".join(names + self.values)
        if "*" not in text and "<" not in text:
            return
        for word in [word for word in names if "*" in word]:
            name, has_value, _ = word.partition("=")
            if "*" in name[:-1]:
                raise ValueError(f"in {word!r}, * may only come last in the name")
            if "*" in name and (has_value or (self.values and word in self.strip)):
                raise ValueError(f"{word!r} needs a whole name to go with a value")
        for word in text.split() if "<" in text else ():
            if "<" in word and word.rpartition("=")[2] not in SHAPES:
                raise ValueError(f"in {word!r}, the shape must be one of {', '.join(SHAPES)}")


def refuse_slips(table: Mapping[str, object]) -> None:
    """For an operator's rules. A built-in one has a test case, which shows that it matches."""
    for keys, slip, advice in _SLIPS:
        for key, value in table.items():
            text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
            for word in text.split() if key in keys else ():
                if re.fullmatch(slip, word):
                    raise ValueError(f"{word!r} in {key!r} {advice}")


def _words(key: str, value: object, earlier: Mapping[str, Rule]) -> tuple[str, ...]:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = " ".join(value)
    if not isinstance(value, str):
        raise ValueError(f"{key!r} takes words in quotes, or a list of them")
    if "," in value:
        raise ValueError(f"separate the words of {key!r} with spaces, not commas")
    words = value.lower().split()
    if "/$" in value or "<empty>" in value:
        words = [re.sub(r"(?<=/)\$$|<empty>$", "", word) for word in words]
    if key in ("unless", "values") and "@" in value:
        for word in [word for word in words if word[0] == "@"]:
            if word[1:] not in earlier:
                raise ValueError(f"{word!r} names no rule above this one")
            words.remove(word)
            words += getattr(earlier[word[1:]], key)
    return tuple(words)


def _choice(key: str, value: object) -> object:
    if key not in _CHOICES:
        raise ValueError(f"{key!r} is not one of {', '.join([*_LISTS, *_CHOICES])}")
    if value not in _CHOICES[key]:
        raise ValueError(f"{key!r} must be one of {', '.join(_CHOICES[key])}")
    return value
