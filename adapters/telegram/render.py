"""The bot's words and buttons in Telegram's forms."""

import re
from html import escape
from typing import Any

from adapters.telegram.entities import Entity, Formatted, units
from bot.text import Button, Line, Message, Span, Style, Text

_MAX_HTML_BYTES = 32_768
_MAX_BUTTON_BYTES = 64
_MAX_TOAST_CHARACTERS = 200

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


def message(reply: Message) -> dict[str, Any]:
    """The parameters that sendMessage and editMessageText share."""
    rows = [buttons for row in reply.rows if (buttons := list(filter(None, map(_button, row))))]
    return {
        "text": html(reply.text),
        "parse_mode": "HTML",
        "link_preview_options": {"is_disabled": True},
        "reply_markup": {"inline_keyboard": rows} if rows else None,
    }


def toast(text: Text) -> str:
    return " ".join("".join(s.text for s in line.spans) for line in text)[:_MAX_TOAST_CHARACTERS]


def html(text: Text) -> str:
    return "\n".join(map(_line, text))


def formatted(text: Text) -> Formatted:
    """What Telegram makes of `html(text)`, at most: it splits a spoiler around each entity."""
    lines, position = [], 0
    entities: list[Entity] = []
    for line in text:
        pieces = [_shown(span, line) for span in line.spans]
        for span, piece in zip(line.spans, pieces, strict=True):
            place = {"offset": position, "length": units(piece)}
            entities += [place | mark for mark in _marks(span, line) if piece]
            position += units(piece)
        lines.append("".join(pieces))
        position += 1
    return Formatted("\n".join(lines), entities)


def fits(text: Text) -> bool:
    return formatted(text).fits() and len(html(text).encode()) <= _MAX_HTML_BYTES


def inert(words: str) -> str:
    """They look the same, but no mention, command, tag or link comes of them."""
    return _WOULD_COME_ALIVE.sub(_WORD_JOINER, words)


def _button(button: Button) -> dict[str, str] | None:
    if button.url:
        return {"text": button.label, "url": button.url}
    fitting = len(button.data.encode()) <= _MAX_BUTTON_BYTES
    return {"text": button.label, "callback_data": button.data} if fitting else None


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
    return f'<a href="{escape(href)}">{markup}</a>' if (href := _target(span)) else markup


def _marks(span: Span, line: Line) -> list[Entity]:
    style, href = _style(span, line), _target(span)
    marks = (
        line.spoiler and {"type": "spoiler"},
        style is Style.CODE and {"type": "code"},
        style is Style.TITLE and {"type": "bold"},
        href and {"type": "text_link", "url": href},
    )
    return [mark for mark in marks if isinstance(mark, dict)]


def _target(span: Span) -> str | None:
    """An address gets one too: left bare, it would lose a final "." or ")"."""
    return span.text if span.style is Style.URL else span.href


def _style(span: Span, line: Line) -> Style:
    """Telegram's spoilers do not cover code."""
    return Style.FOREIGN if span.style is Style.CODE and line.spoiler else span.style


def _shown(span: Span, line: Line) -> str:
    return inert(span.text) if _style(span, line) in (Style.FOREIGN, Style.TITLE) else span.text
