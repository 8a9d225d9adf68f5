"""The bot's words as Telegram's HTML."""

import re
from html import escape

from bot.text import Line, Span, Style, Text

MAX_CHARACTERS = 4096  # after parsing, in UTF-16 units
MAX_BYTES = 32_768  # before parsing
MAX_ENTITIES = 100  # Telegram ignores the rest, which could uncover a spoiler

# Telegram finds these in plain text by itself, and no escape stops it. An invisible word joiner
# at the matched place does.
_WORD_JOINER = "\u2060"
_WOULD_COME_ALIVE = re.compile(
    r"""
      (?<=@)(?=\w)                                # mention
    | (?<=/)(?<![\w/]/)(?=[A-Za-z0-9_])           # command
    | (?<=\#)(?<![A-Za-z0-9]\#)(?=\d*[^\W\d])     # hashtag
    | (?<=\$)(?=1?[A-Z])                          # cashtag
    | (?<=\+)(?=\d[\d ()-]{6})                    # phone number
    | (?<=:)(?=//)                                # scheme
    | (?<=\S)(?=\.[^\W\d_]{2})(?!\.js\b)          # domain; there is no .js
    | (?<=\d)(?=\.\d+\.\d+\.\d)                   # IP address
    """,
    re.VERBOSE,
)


def html(text: Text) -> str:
    return "\n".join(map(_line, text))


def fits(text: Text) -> bool:
    shown = "\n".join("".join(_shown(span, line) for span in line.spans) for line in text)
    return (
        len(shown.encode("utf-16-le")) // 2 <= MAX_CHARACTERS
        and len(html(text).encode()) <= MAX_BYTES
        and sum(map(_entities, text)) <= MAX_ENTITIES
    )


def _line(line: Line) -> str:
    inner = "".join(_span(span, line) for span in line.spans)
    return f"<tg-spoiler>{inner}</tg-spoiler>" if line.spoiler and inner else inner


def _span(span: Span, line: Line) -> str:
    markup = escape(_shown(span, line), quote=False)
    style = _style(span, line)
    if style is Style.CODE:
        return f"<code>{markup}</code>"
    if style is Style.TITLE:
        markup = f"<b>{markup}</b>"
    # An address gets an anchor too: left bare, it would lose a final "." or ")".
    href = span.text if style is Style.URL else span.href
    return f'<a href="{escape(href)}">{markup}</a>' if href else markup


def _style(span: Span, line: Line) -> Style:
    """Telegram's spoilers do not cover code."""
    return Style.FOREIGN if span.style is Style.CODE and line.spoiler else span.style


def _shown(span: Span, line: Line) -> str:
    if _style(span, line) in (Style.FOREIGN, Style.TITLE):
        return _WOULD_COME_ALIVE.sub(_WORD_JOINER, span.text)
    return span.text


def _entities(line: Line) -> int:
    """At most this many: Telegram splits a spoiler before and after each entity in it."""
    marked = (Style.URL, Style.TITLE, Style.CODE)
    count = sum((span.style in marked) + bool(span.href) for span in line.spans)
    return 3 * count + 1 if line.spoiler else count
