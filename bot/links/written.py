"""A link as it is written in a document: where it ends, and what its escapes stand for.

HTML, JSON, Markdown and CSV all hold links, and nothing says which of them a line is.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.links.scan import UNSPACED, find_links

AMPERSAND = r"&(?:amp;)*+(?:#0*38;|#[xX]0*26;)?|\\u0026(?:amp;)?|\\&"
_EQUALS = r"&#0*61;|&#[xX]0*3[dD];|\\u003[dD]"
_ESCAPE = re.compile(
    rf"(?P<equals>{_EQUALS})|(?P<ampersand>{AMPERSAND})"
    r"|\\u(?P<code>[0-9a-fA-F]{4})|\\(?P<itself>[/_*~()#?=.-])"
)
# What ends a link although a chat would not: another entity or escape, BBCode, or the next link.
_ENDING = re.compile(
    rf"(?P<allowed>{_EQUALS}|&(?:amp|#0*38|#[xX]0*26);(?!quot;|[lg]t;|nbsp;)"
    r"|\\u0026(?!quot;|[lg]t;)|\\u(?!00[0-7]|00[aA]0|202[89]|300[0-2])[0-9a-fA-F]{4}"
    r"|\\[/_*~()#?=.&-])"
    r"|(?:&(?:amp;)?|\\u0026)(?:quot|apos|[lg]t|nbsp|[mn]dash|hellip|[lr][sda]quo|#\w{1,7});"
    r"|\\+|\[(?=/[A-Za-z]++\])|[|\x80-\U0010ffff](?=https?:)"
)
_DELIMITERS = ",;|"
_ENTITY = re.compile(r"&(?:amp;)++(?:#\w++;)?|&#?\w++;")
_HOST = re.compile(r"[^/]*+/\\?/[^/?#,;|]*+")
_NEXT_PAIR = re.compile(r"[^&]*+&[\w%.\[\]-]++=", re.ASCII)
_LAST_VALUE = re.compile(r"(?s:.*)[?&#/][^?&#/=]++=")
_DASH_OR_SYMBOL = (
    "\u00a1\u00b7\u00bf\u060c\u061b\u061f\u06d4\u0964\u2012-\u2bff\U0001f000-\U0001faff"
)
# A value may hold any of these, and so may the text that follows a link without a space.
_MAY_BE_COLUMNS = rf"[,|]|(?<!__);(?![\w-]++=)|[!-~][{UNSPACED}{_DASH_OR_SYMBOL}]"
_MAY_BE_PROSE = (
    rf"[{UNSPACED}{_DASH_OR_SYMBOL}'\[]|(?<!=)(?<!=t)\(|\.\.\.|[a-z]--[a-z]++$"
    r"|[a-z][.:!?][A-Z][a-z]*+$|=[^:]*+:[a-z]++$|[A-Za-z\d][\u0370-\u0dff]"
)
_TEMPLATE = r"\{|\$[A-Za-z_(\d]|%[sv(]|%d(?![0-9a-fA-F])|=:[a-z]"
_PAIRED_MARKS = frozenset("*_~^")  # emphasis, or a rarer delimiter
_CLOSERS = {"](": ")", '="': '"', "='": "'"}


class WrittenLink(NamedTuple):
    text: str
    start: int
    before: str  # up to two characters on each side
    after: str
    is_alone: bool  # on its line
    splits_a_pair: bool = False  # it ends at a delimiter which may as well be part of a value

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def may_run_on(self, last_piece: str) -> bool:
        """Whether a piece with no parameter after it may hold some of the text around the link."""
        awaits_value = self.text[-1] == "=" and last_piece.partition("=")[1:] == ("=", "")
        if self.splits_a_pair or (awaits_value and self.after.strip()):
            return True
        if self.text[-1] == "=" and "=3D" in self.text:
            return True  # a raw mail folds its long lines with "="
        if self.before[-1:] in _PAIRED_MARKS and self.before[-1] in last_piece.partition("=")[2]:
            return True
        if _CLOSERS.get(self.before) == self.after[:1]:
            return False
        if self.before[-1:] + self.after[:1] in ('""', "<>") and last_piece.isascii():
            return "|" in last_piece  # Slack writes <link|label>
        return bool(
            re.search(_MAY_BE_COLUMNS, last_piece)
            or (not self.is_alone and re.search(_MAY_BE_PROSE, last_piece))
        )

    def has_template_in(self, piece: str) -> bool:
        """Whether code fills the piece in. In a list of links, it is an ad's unfilled macro."""
        return not self.is_alone and bool(re.search(_TEMPLATE, piece))


def unescaped(text: str) -> str:
    """The link, or a part of it, as the document's reader gets it."""

    def meaning(escape: re.Match[str]) -> str:
        if escape["code"]:
            return chr(int(escape["code"], 16))
        return escape["itself"] or ("=" if escape["equals"] else "&")

    plain = _ESCAPE.sub(meaning, text)
    # JSON writes an emoji as two halves.
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def links_in(line: str) -> Iterator[WrittenLink]:
    """Every link, in order, including one in the label of a Markdown link."""
    # The scanner reads a copy of the same length, with spaces where a link must end.
    copy = _ENDING.sub(lambda m: m[0] if m["allowed"] else " " * len(m[0]), line)
    copy = copy.replace(":\\/\\/", "://..")
    whole = line.removeprefix("\ufeff").strip()
    for found in find_links(copy, labels=True):
        before = line[max(found.start - 2, 0) : found.start]
        text = _without_prose(
            line[found.start : found.end], before, line[found.end : found.end + 1]
        )
        text, rest = _first_cell(text, before)
        end = found.start + len(text)
        splits = bool(_NEXT_PAIR.match(rest.partition("://")[0]))
        yield WrittenLink(text, found.start, before, line[end : end + 2], text == whole, splits)


def _first_cell(text: str, before: str) -> tuple[str, str]:
    """The delimiter before a link also ends it. No host holds one."""
    host = _HOST.match(text)
    end = host.end() if host else len(text)
    if text[end : end + 1] not in _DELIMITERS:
        end = len(text)
        if before and before[-1] in _DELIMITERS:
            # The ";" of an entity is no delimiter.
            end = _ENTITY.sub(lambda m: "&" * len(m[0]), text + before[-1]).find(before[-1])
    return (text, "") if end < 0 else (text[:end], text[end:])


def _without_prose(text: str, before: str, after: str) -> str:
    """An ASCII value ends at a dash or an emoji, or where a sentence without spaces goes on."""
    last = None if text.isascii() else _LAST_VALUE.match(text)
    if not last:
        return text
    in_sentence = re.search(f"[{UNSPACED}]", before + after)
    starts = _DASH_OR_SYMBOL + (UNSPACED if in_sentence else "")
    value = re.match(rf"[!-~]++(?<=[A-Za-z0-9])(?=[{starts}])", text[last.end() :])
    return text[: last.end() + value.end()] if value and before not in _CLOSERS else text
