"""Reads a link as a browser does, into parts that join back byte for byte."""

import re
from typing import NamedTuple

MAX_LENGTH = 8192
MAX_HOST_LENGTH = 254  # what DNS can carry, with a final dot

_TOO_LONG = f"The link is longer than {MAX_LENGTH:,} characters."
# Most links are spelled as a browser would spell them, and splitting those is three times quicker.
_ALREADY_NORMAL = re.compile(
    r"(https?://((?:(?!xn--)[a-z0-9-]{1,40}+\.){1,5}[a-z]{2,20}+))"
    r"((?:/(?!\.|%2[eE])[\w!$%&()*+,.:;=@~-]*+)++)"
    r"(?:\?([\w!$-/:;=?@\[\]|~]*+))?(?:#([\w!$-/:;=?@~]*+))?",
    re.ASCII,
)
_BARE_HOST = r"(?:(?:[\w-]+\.)+[^\W\d_][\w-]+|\d+(?:\.\d+){3})(?::\d+)?(?:[/?#]\S*)?"
_SCHEME = r"[A-Za-z][A-Za-z0-9+-]*:\S"


class LinkError(ValueError):
    """The text is not a link that can be cleaned. The message never repeats the text."""


class ParsedLink(NamedTuple):
    origin: str  # all that comes before the path
    host: str
    path: str
    query: str
    fragment: str

    @property
    def tail(self) -> str:
        """All that comes after the origin."""
        return self.href[len(self.origin) :]

    @property
    def href(self) -> str:
        page = self.origin + self.path
        address = f"{page}?{self.query}" if self.query else page
        return f"{address}#{self.fragment}" if self.fragment else address


def parse(text: str) -> ParsedLink:
    text = text.strip().removeprefix("\ufeff")
    if len(text) > MAX_LENGTH:
        raise LinkError(_TOO_LONG)
    normal = _ALREADY_NORMAL.fullmatch(text)
    return ParsedLink(*normal.groups("")) if normal else normalize(text)


def normalize(text: str) -> ParsedLink:
    if not text[:6].lower().startswith(("https:", "http:")):
        text = _with_scheme(text)
    try:
        href = _as_a_browser_spells(text)
    except ValueError:
        raise LinkError("The link has a host, port or character that is not valid.") from None

    address, _, fragment = href.partition("#")
    address, _, query = address.partition("?")
    if "'" in text:
        query = _query_with_apostrophes(text)
    scheme, _, authority, path = address.split("/", 3)
    host = authority.rpartition("@")[2].partition(":")[0]
    if len(host) > MAX_HOST_LENGTH:
        raise LinkError("The link's host name is too long to exist.")
    link = ParsedLink(f"{scheme}//{authority}", host.rstrip("."), "/" + path, query, fragment)
    # Escapes make a link grow, and what comes out must be accepted again.
    if len(href) > MAX_LENGTH and len(link.href) > MAX_LENGTH:
        raise LinkError(_TOO_LONG)
    return link


def _as_a_browser_spells(text: str) -> str:
    import ada_url  # takes a twentieth of the start, and most links don't need it

    return ada_url.normalize_url(text)


def _with_scheme(text: str) -> str:
    if re.fullmatch(_BARE_HOST, text):
        return "https://" + text
    if re.match(_SCHEME, text):
        raise LinkError("Only http and https links can be cleaned.")
    raise LinkError("That is not a link. A link looks like https://example.com/page.")


def _query_with_apostrophes(text: str) -> str:
    """The apostrophe is the one legal character of a query that the parser would escape."""
    pieces = text.partition("#")[0].partition("?")[2].split("'")
    return "'".join(_as_a_browser_spells(f"http://h/?{piece}#")[10:-1] for piece in pieces)


def unescape(text: str) -> str:
    """Undoes one layer of escapes. Those of spaces, controls and non-ASCII bytes stay.

    A link would need them again, and their bytes need not be UTF-8.
    """
    if "%" not in text:
        return text
    # Most of a wrapped link's escapes are these, and replacing them is quicker than the loop.
    for escape, sign in _COMMON:
        text = text.replace(escape, sign)
    if "%" not in text:
        return text
    first, *rest = text.split("%")
    return first + "".join([_ASCII[p[:2]] + p[2:] if p[:2] in _ASCII else "%" + p for p in rest])


_ASCII = {f"{code:{case}}": chr(code) for code in range(0x21, 0x7F) for case in "xX"}
_COMMON = [(f"%{ord(sign):X}", sign) for sign in ":/?=&"]


def names_of(pairs: list[str]) -> list[str]:
    """The name of each `name=value` pair, spelled as rules are matched against it."""
    names = []
    for pair in pairs:
        name = pair.partition("=")[0].lower()
        names.append(_plain_name(name) if "%" in name or ";" in name or "\\" in name else name)
    return names


def _plain_name(name: str) -> str:
    """Markdown writes "_" as "\\_", and some apps escape the "=" along with the value."""
    name = without_entity(name).removeprefix("%20")  # a space that was typed after the "?"
    return unescape(name).lower().partition("=")[0].replace("\\", "")


def without_entity(pair: str) -> str:
    """In a link copied from HTML, "&" has become "&amp;", which leaves "amp;" before the name."""
    return re.sub(r"(?i)^(?:amp(?:;|%3B))++", "", pair) if pair[:3].lower() == "amp" else pair
