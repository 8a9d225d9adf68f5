"""Writes the core's text as Discord's markdown."""

import re
import unicodedata
from urllib.parse import quote

from bot.text import Line, Span, Style, Text

MAX_LENGTH = 2000

_MARKUP = re.compile(r"[\\*_~|`\[\]<>]|:(?=[a-z][a-z0-9_]+:)")
_BLOCK = re.compile(r"^ *(?:\d+(?=\. )|(?=(?:#+|-#?)(?: |$)))")  # a heading, small print or a list
# Mentions, addresses and invites are found before escapes are read. A zero-width space stops them.
_LIVE = re.compile(
    r"(?<=@)(?=everyone|here)|(?<=<)(?=[@#/:]|[a-z]+:)|(?<=\w:)(?=//)"
    r"|(?<=discord)(?=(?:app)?\.[a-z]+/)",
    re.IGNORECASE,
)
_HARMLESS_IN_LABEL = re.compile(r"\\_(?=[A-Za-z0-9])")  # it cannot close italics
_ENDS_ADDRESS = re.compile(r"[\s<>]")
_ENDS_SPOILER = re.compile(r"\|{2,}")
_ENDS_TARGET = re.compile(r"(\([^()\\]*\))|[()\\]")  # a plain pair of brackets is safe


def render(text: Text) -> str:
    return "\n".join(map(_line, text)).strip()


def fits(text: Text) -> bool:
    return len(render(text).encode("utf-16-le", "replace")) // 2 <= MAX_LENGTH


def _line(line: Line) -> str:
    written = "".join(map(_span, line.spans))
    if not (line.spoiler and written):
        return written
    # Only an address can still hold two bars in a row, and there they have another spelling.
    written = _ENDS_SPOILER.sub(_percent, written)
    return f"||{written} ||" if written.endswith("|") else f"||{written}||"


def _span(span: Span) -> str:
    if not span.text:
        return ""
    if span.style is Style.URL:
        return _address(span.text)
    if span.style is Style.CODE and not re.search(r"[`|@]", span.text):
        return f"`{span.text}`"
    words = _MARKUP.sub(r"\\\g<0>", _LIVE.sub("\u200b", span.text))
    words = _BLOCK.sub(r"\g<0>\\", words)
    bold = "**" if span.style is Style.TITLE else ""
    if not span.href:
        return f"{bold}{words}{bold}"
    target = _address(_ENDS_TARGET.sub(lambda match: match[1] or _percent(match), span.href))
    # In a label Discord shows every backslash, and an emoji undoes the link.
    has_emoji = any(unicodedata.category(char) in ("So", "Me") for char in words)
    if has_emoji or _HARMLESS_IN_LABEL.sub("_", words) != span.text:
        return f"{bold}{words}{bold} ([open]({target}))"
    return f"{bold}[{span.text}]({target}){bold}"


def _address(url: str) -> str:
    """Angle brackets keep every character in the link, and the preview off."""
    return f"<{_ENDS_ADDRESS.sub(_percent, url)}>"


def _percent(match: re.Match[str]) -> str:
    return quote(match[0])
