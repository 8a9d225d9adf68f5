"""Cleans the links in a text, and changes nothing but their trackers and wrappers.

The cleaner says what a link should lose. Those pieces are cut out of the link as it is written, and
the result counts only if the cleaner then finds the same page and nothing more to remove.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from bot.links.cleaner import Rules
from bot.links.fragments import HIGHLIGHT
from bot.links.parse import parse
from bot.links.results import CleanedLink, LinkError
from bot.links.written import AMPERSAND, WrittenLink, links_in, unescaped

RUNS_ON = "Left as it is: its end may belong to the text around it. Put a space after the link."
TEMPLATE = "Left as it is: a tracker's value is a template."
TANGLED = "Left as it is: its trackers can't be cut out of the way it is written."

# The "#" of an entity starts no fragment.
_PARTS = re.compile(
    r"([^/]*+/\\?/[^/?#\\]*+)((?:[^?#\\]|\\[^?#])*+)((?:&(?:amp;)*#\w+;|[^#])*+)(.*)"
)
_IN_PATH = re.compile(r"(\\?/|;)")
_IN_QUERY = re.compile(rf"(^\\?\?|(?!&#0*61;|&#[xX]0*3[dD];)(?:{AMPERSAND}))")
_IN_FRAGMENT = re.compile(rf"(^#|\?|{AMPERSAND})")
_PAIR = re.compile(r"[\w%.\[\]\\-]++=", re.ASCII)
_LAST_PIECE = re.compile(r"(?s:.*)(?:[?&](?=[\w%.-]++=)|://)", re.ASCII)
_ANOTHER_LINK = r"(?i)[^=]https?://|#"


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
        for link in links_in(line):
            text, outcome = self._link(link)
            pieces += [line[end : link.start], text]
            outcomes += [outcome] if outcome else []
            end = link.end
        return "".join([*pieces, line[end:]]), outcomes

    def _link(self, link: WrittenLink) -> tuple[str, LinkOutcome | None]:
        if re.match(r"[^/]*//[^/?#]*?[${%]", link.text) and "?" not in link.text:
            return link.text, None  # a template for a link, such as https://$HOST/a
        try:
            cleaned = self._clean(unescaped(link.text))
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
            if self._rules.clean(unescaped(text)) == cleaned._replace(removed=()):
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
    old, new = parse(unescaped(link.text)), parse(cleaned.with_anchor)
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
        if link.has_template_in(text):
            raise _UnsafeError(TEMPLATE)
        plain = unescaped(text)
        if re.search(_ANOTHER_LINK, plain) or (is_last and link.may_run_on(plain)):
            raise _UnsafeError(RUNS_ON)
        if is_last and not text and separator[-1] == "&" and not link.is_alone:
            raise _UnsafeError(RUNS_ON)  # a shell's "&&", or code that goes on to add a parameter
        if separator[-1] in "?#":
            opening = opening or separator
    return "".join(result)


def _target_in_place_of(link: WrittenLink, cleaned: CleanedLink) -> str:
    """The target, escaped so that it ends where its wrapper did."""
    plain = unescaped(link.text)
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
