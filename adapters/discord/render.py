"""Writes the core's text as Discord's markdown."""

import re
import unicodedata
from urllib.parse import quote

from bot.text import Line, Span, Style, Text

MAX_LENGTH = 2000  # of a message
MAX_EMBED, MAX_EMBEDS = 4096, 6000  # of one embed's description, and of all in a message
ARROW = "→"  # the label of a link whose own words cannot be one

_MARKUP = re.compile(r"[\\*_~|`\[\]<>]|:(?=[a-z][a-z0-9_]+:)")
_BLOCK = re.compile(r"^ *(?:\d+(?=\. )|(?=(?:#+|-#?)(?: |$)))")  # a heading, small print or a list
# Mentions, addresses and invites are found before escapes are read. A zero-width space stops them.
_LIVE = re.compile(
    r"(?<=@)(?=everyone|here)|(?<=<)(?=[@#/:]|[a-z]+:)|(?<=\w:)(?=//)"
    r"|(?<=discord)(?=(?:app)?\.[a-z]+/)",
    re.IGNORECASE,
)
_HARMLESS_IN_LABEL = re.compile(r"\\_(?=[A-Za-z0-9])")  # it cannot close italics
_ONE_WORD = re.compile(r"(?:[^\s\[\]]|\[[^\s\[\]]*\])+")  # with its square brackets in pairs
_BARE = re.compile(r"https?://[^\s<>]*[\w/=#&%+-]")  # Discord takes no punctuation off its end
_ENDS_CODE = re.compile(r"`|\|\||@(?:everyone|here)|<[@#]")
_ENDS_ADDRESS = re.compile(r"[\s<>]")
_ENDS_SPOILER = re.compile(r"\|{2,}")
_ENDS_TARGET = re.compile(r"(\([^()\\]*\))|[()\\]")  # a plain pair of brackets is safe


def render(text: Text) -> str:
    return "\n".join(map(_line, text)).strip()


def length(content: str) -> int:
    return len(content.encode("utf-16-le", "replace")) // 2


def fits(text: Text) -> bool:
    return length(render(text)) <= MAX_LENGTH


def in_embeds(content: str) -> list[str] | None:
    """What is too long for a message, as one or two embeds, or None if it is for those too."""
    if length(content) <= MAX_EMBED:
        return [content]
    for gap in ("\n\n", "\n") if length(content) <= MAX_EMBEDS else ():
        # Short of the limit, in which an emoji counts twice.
        cut = content.rfind(gap, 0, MAX_EMBED - 200)
        parts = [content[:cut].strip(), content[cut:].strip()]
        if cut > 0 and all(length(part) <= MAX_EMBED for part in parts):
            return parts
    return None


def _line(line: Line) -> str:
    spans = [span for span in line.spans if span.text]
    # Only the first link is previewed: the others are jumps.
    links = (at for at, span in enumerate(spans) if span.href or span.style is Style.URL)
    previewed = next(links, None) if line.preview else None
    parts = [_span(span, at == previewed) for at, span in enumerate(spans)]
    if previewed is not None and _BARE.fullmatch(parts[previewed]):
        rest = "".join(parts[previewed + 1 :]) or ("||" if line.spoiler else " ")
        parts[previewed] += "" if rest[0].isspace() else " "  # or it would run into the address
    written = "".join(parts)
    if not (line.spoiler and written):
        return written
    # Only an address can still hold two bars in a row, and there they have another spelling.
    written = _ENDS_SPOILER.sub(_percent, written)
    return f"||{written} ||" if written.endswith("|") else f"||{written}||"


def _span(span: Span, preview: bool) -> str:
    if span.style is Style.URL:
        if preview and not _BARE.fullmatch(span.text):
            return _span(Span(span.text.partition("://")[2], href=span.text), preview)
        return _address(span.text, preview)
    if span.style is Style.CODE and not _ENDS_CODE.search(span.text):
        return f"`{span.text}`"
    words = _MARKUP.sub(r"\\\g<0>", _LIVE.sub("\u200b", span.text))
    words = _BLOCK.sub(r"\g<0>\\", words)
    bold = "**" if span.style is Style.TITLE else ""
    if not span.href:
        return f"{bold}{words}{bold}"
    target = _ENDS_TARGET.sub(lambda match: match[1] or _percent(match), span.href)
    if label := _label(span.text, words):
        return f"{bold}[{label}]({_address(target, preview)}){bold}"
    return f"{bold}{words}{bold} [{ARROW}]({_address(target, preview)})"


def _label(text: str, escaped: str) -> str | None:
    """In a label Discord reads markup but shows every backslash, and an emoji undoes the link."""
    if any(unicodedata.category(char) in ("So", "Me") for char in text):
        return None
    if _HARMLESS_IN_LABEL.sub("_", escaped) == text:
        return text
    # Code is the one way to show marks as they are. It suits an address, but not a sentence.
    if _ONE_WORD.fullmatch(text) and not (_ENDS_CODE.search(text) or _LIVE.search(text)):
        return f"`{text}`"
    return None


def _address(url: str, preview: bool) -> str:
    """Angle brackets keep every character in the link, and the preview off."""
    url = _ENDS_ADDRESS.sub(_percent, url)
    return url if preview else f"<{url}>"


def _percent(match: re.Match[str]) -> str:
    return quote(match[0])
