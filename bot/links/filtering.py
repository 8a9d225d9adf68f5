"""Cleans the links in a text, and changes nothing but their trackers and wrappers.

The cleaner says what a link should lose. Those pieces are cut out of the link as it is written, and
the result counts only if the cleaner then finds the same page and nothing more to remove.
HTML, JSON, Markdown and CSV all hold links, and nothing says which of them a line is.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from bot.links.cleaner import CleanedLink, Rules
from bot.links.fragments import HIGHLIGHT
from bot.links.parse import LinkError, parse
from bot.links.scan import UNSPACED, find_links

RUNS_ON = "Left as it is: its end may belong to the text around it. Put a space after the link."
TEMPLATE = "Left as it is: a tracker's value is a template."
TANGLED = "Left as it is: its trackers can't be cut out of the way it is written."

_AMPERSAND = r"&(?:amp;)*+(?:#0*38;|#[xX]0*26;)?|\\u0026(?:amp;)?|\\&"
_EQUALS = r"&#0*61;|&#[xX]0*3[dD];|\\u003[dD]"
_ESCAPE = re.compile(
    rf"(?P<equals>{_EQUALS})|(?P<ampersand>{_AMPERSAND})"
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

# The "#" of an entity starts no fragment.
_PARTS = re.compile(
    r"([^/]*+/\\?/[^/?#\\]*+)((?:[^?#\\]|\\[^?#])*+)((?:&(?:amp;)*#\w+;|[^#])*+)(.*)"
)
_IN_PATH = re.compile(r"(\\?/|;)")
_IN_QUERY = re.compile(rf"(^\\?\?|(?!&#0*61;|&#[xX]0*3[dD];)(?:{_AMPERSAND}))")
_IN_FRAGMENT = re.compile(rf"(^#|\?|{_AMPERSAND})")
_PAIR = re.compile(r"[\w%.\[\]\\-]++=", re.ASCII)
_LAST_PIECE = re.compile(r"(?s:.*)(?:[?&](?=[\w%.-]++=)|://)", re.ASCII)
_ANOTHER_LINK = r"(?i)[^=]https?://|#"


class WrittenLink(NamedTuple):
    text: str
    start: int
    before: str  # up to two characters on each side
    after: str
    is_alone: bool  # on its line
    splits_a_pair: bool = False  # it ends at a delimiter which may as well be part of a value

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


class LinkOutcome(NamedTuple):
    """What became of one link in the text."""

    link: str  # as it was written
    cleaned: CleanedLink | None = None
    error: str | None = None  # why it was refused
    warning: str | None = None  # why it was left, although it has something to remove


class _UnsafeError(Exception):
    """Changing this link might change more than its trackers."""


class TextFilter:
    """`clean` stands in for the rules' own, for a caller that also follows shorteners."""

    def __init__(self, rules: Rules, clean: Callable[[str], CleanedLink] | None = None) -> None:
        self._rules = rules
        self._clean = clean or rules.clean

    def line(self, line: str) -> tuple[str, list[LinkOutcome]]:
        pieces, outcomes, end = [], [], 0
        for link in _links_in(line):
            text, outcome = self._link(link)
            pieces += [line[end : link.start], text]
            outcomes += [outcome] if outcome else []
            end = link.start + len(link.text)
        return "".join([*pieces, line[end:]]), outcomes

    def _link(self, link: WrittenLink) -> tuple[str, LinkOutcome | None]:
        if re.match(r"[^/]*//[^/?#]*?[${%]", link.text) and "?" not in link.text:
            return link.text, None  # a template for a link, such as https://$HOST/a
        try:
            cleaned = self._clean(_unescaped(link.text))
        except LinkError as error:
            return link.text, LinkOutcome(link.text, error=str(error))
        try:
            text = self._without_removed(link, cleaned) if cleaned.removed else link.text
        except _UnsafeError as reason:
            return link.text, LinkOutcome(link.text, cleaned, warning=str(reason))
        return text, LinkOutcome(link.text, cleaned)

    def _without_removed(self, link: WrittenLink, cleaned: CleanedLink) -> str:
        if any(removal.kind != "tracker" for removal in cleaned.removed):
            return _target_in_place_of(link, cleaned)
        try:
            text = _without_trackers(link, cleaned)
            if self._rules.clean(_unescaped(text)) == cleaned._replace(removed=()):
                return text
        except LinkError:
            pass
        raise _UnsafeError(TANGLED)


def _without_trackers(link: WrittenLink, cleaned: CleanedLink) -> str:
    parts = _PARTS.fullmatch(link.text)
    if not parts:
        raise _UnsafeError(TANGLED)
    origin, path, query, fragment = parts.groups()
    fragment, mark, highlight = fragment.partition(HIGHLIGHT)
    old, new = parse(_unescaped(link.text)), parse(cleaned.with_anchor)
    old_fragment, new_fragment = (each.fragment.partition(HIGHLIGHT)[0] for each in (old, new))
    if old.path != new.path:
        path = _cut(link, _IN_PATH, path, old.path, new.path)
    if old.query != new.query:
        query = _cut(link, _IN_QUERY, query, f"?{old.query}", new.query and f"?{new.query}")
    if old_fragment != new_fragment:
        kept = new_fragment and f"#{new_fragment}"
        fragment = _cut(link, _IN_FRAGMENT, fragment, f"#{old_fragment}", kept) or "#" * bool(mark)
    return origin + path + query + fragment + mark + highlight


def _cut(link: WrittenLink, separators: re.Pattern[str], written: str, old: str, new: str) -> str:
    """One part of the link as it is written, less the pieces that `old` has and `new` has not."""
    _, *split = separators.split(written)
    pieces = separators.split(old)[2::2]
    wanted = separators.split(new)[:1:-2]  # the last one first
    if len(split) != 2 * len(pieces):
        raise _UnsafeError(TANGLED)
    result, opening = [], ""
    for i, piece in enumerate(pieces):
        separator, text = split[2 * i : 2 * i + 2]
        if wanted and wanted[-1] == piece:
            wanted.pop()
            result += [opening or separator, text]
            opening = ""
            continue
        is_last = i + 1 == len(pieces) or not _PAIR.match(pieces[i + 1])
        # In a list of links, what looks like code to fill in is an ad's unfilled macro.
        if not link.is_alone and re.search(_TEMPLATE, text):
            raise _UnsafeError(TEMPLATE)
        plain = _unescaped(text)
        if re.search(_ANOTHER_LINK, plain) or (is_last and link.may_run_on(plain)):
            raise _UnsafeError(RUNS_ON)
        if is_last and not text and separator[-1] == "&" and not link.is_alone:
            raise _UnsafeError(RUNS_ON)  # a shell's "&&", or code that goes on to add a parameter
        if separator[-1] in "?#":
            opening = opening or separator
    return "".join(result)


def _target_in_place_of(link: WrittenLink, cleaned: CleanedLink) -> str:
    """The target, escaped so that it ends where its wrapper did."""
    plain = _unescaped(link.text)
    last = _LAST_PIECE.match(plain)
    if link.may_run_on(plain[last.end() if last else 0 :].rstrip("=")):
        raise _UnsafeError(RUNS_ON)
    if not link.is_alone and re.search(r"\{|\$[A-Z(]|%s", plain):
        raise _UnsafeError(TEMPLATE)
    target = cleaned.with_anchor
    if link.is_alone:
        return target
    # Whatever stands next to the link may be a delimiter, and so may a bracket without its pair.
    special = {"\\", "`", "|", *set(link.before[-1:] + link.after[:1]) & set("',;*")}
    for pair in ("()", "[]"):
        if target.count(pair[0]) != target.count(pair[1]):
            special |= set(pair)
    target = target.translate({ord(sign): f"%{ord(sign):02X}" for sign in special})
    if ampersand := re.search(r"&amp;|&#0*38;|\\u0026|\\&", link.text):
        target = target.replace("&", ampersand[0])
    elif "&" not in link.text and link.before.endswith(">") and link.after == "</":
        target = target.replace("&", "&amp;")  # XML allows no bare one
    return target.replace("/", "\\/") if ":\\/" in link.text else target


def _unescaped(text: str) -> str:
    """The link, or a part of it, as the document's reader gets it."""

    def meaning(escape: re.Match[str]) -> str:
        if escape["code"]:
            return chr(int(escape["code"], 16))
        return escape["itself"] or ("=" if escape["equals"] else "&")

    plain = _ESCAPE.sub(meaning, text)
    # JSON writes an emoji as two halves.
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _links_in(line: str) -> Iterator[WrittenLink]:
    """Every link, in order, including one in the label of a Markdown link."""
    # The scanner reads a copy of the same length, with spaces where a link must end.
    copy = _ENDING.sub(lambda m: m[0] if m["allowed"] else " " * len(m[0]), line)
    copy = copy.replace(":\\/\\/", "://..")
    whole = line.removeprefix("\ufeff").strip()
    for found in find_links(copy, labels=True):
        before = line[max(found.start - 2, 0) : found.start]
        text, after = line[found.start : found.end], line[found.end : found.end + 1]
        text, rest = _first_cell(_without_prose(text, before, after), before)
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
