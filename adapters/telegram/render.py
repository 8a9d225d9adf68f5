"""The bot's words and buttons in Telegram's forms, and a member's message as the bot reposts it."""

import re
from collections.abc import Mapping
from html import escape

from adapters.telegram.api import Json
from adapters.telegram.entities import Change, Entity, Formatted, bounds, units
from adapters.telegram.messages import Incoming
from adapters.telegram.naming import host_of, web_address
from bot.ports import Refused
from bot.text import Button, Line, Message, Span, Style, Text

_MAX_HTML_BYTES = 32_768
_MAX_BUTTON_BYTES = 64
_MAX_TOAST_CHARACTERS = 200
_TAGS = {"code": "code", "bold": "b", "text_link": "a"}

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

# Telegram finds these again by itself, and takes none from a bot.
_AUTOMATIC = ("url", "email", "bot_command", "hashtag", "cashtag", "phone_number")


def message(reply: Message) -> Json:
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
            spoiler: list[Entity] = [{"type": "spoiler"}] if line.spoiler else []
            entities += [place | mark for mark in spoiler + _marks(span, line) if piece]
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
    for mark in _marks(span, line):
        tag = _TAGS[mark["type"]]
        href = f' href="{escape(mark["url"])}"' if "url" in mark else ""
        markup = f"<{tag}{href}>{markup}</{tag}>"
    return markup


def _marks(span: Span, line: Line) -> list[Entity]:
    """Innermost first. An address gets a target too, or it would lose a final "." or ")"."""
    style = _style(span, line)
    if style is Style.CODE:
        return [{"type": "code"}]
    marks: list[Entity] = [{"type": "bold"}] if style is Style.TITLE else []
    href = span.text if style is Style.URL else span.href
    return [*marks, {"type": "text_link", "url": href}] if href else marks


def _style(span: Span, line: Line) -> Style:
    """Telegram's spoilers do not cover code."""
    return Style.FOREIGN if span.style is Style.CODE and line.spoiler else span.style


def _shown(span: Span, line: Line) -> str:
    return inert(span.text) if _style(span, line) in (Style.FOREIGN, Style.TITLE) else span.text


def copy_of(original: Incoming, links: Mapping[str, str], byline: Text) -> Json:
    """The parameters of sendMessage, apart from the chat. Raises Refused if it would not fit."""
    copy = formatted(byline) + Formatted("\n") + _exchanged(original.words, links)
    if not copy.fits():
        raise Refused("the copy would be too long")
    return {
        "text": copy.text,
        "entities": copy.entities,
        "link_preview_options": _preview(original, links),
        "reply_parameters": _reply_target(original),
    }


def _exchanged(words: Formatted, links: Mapping[str, str]) -> Formatted:
    def clean(address: str) -> str | None:
        return links.get(web_address(address) or "")

    kept: list[Entity] = []
    changes: list[Change] = []
    for entity in words.entities:
        kind, label = entity["type"], words.covered_by(entity)
        if kind in ("mention", "text_mention") or entity.get("url", "").startswith("tg://user"):
            changes.append(Change(*bounds(entity), inert(label)))
        elif kind in ("url", "text_link") and (url := clean(entity.get("url", label))):
            # Given as a target, because a bare address would lose a final "." or ")".
            kept.append(entity | {"type": "text_link", "url": url})
            if clean(label):
                changes.append(Change(*bounds(entity), url))
        elif kind not in _AUTOMATIC:
            kept.append(entity)
    return Formatted(words.text, kept).changed(changes)


def _preview(original: Incoming, links: Mapping[str, str]) -> Json | None:
    """As the author had it: off, above the text, large or small, and of the same link."""
    options: Json | None = original.raw.get("link_preview_options")
    if not options or not (url := options.get("url")):
        return options
    posted = [link.url for link in original.links]
    if url not in posted:  # it is Telegram's spelling of one of them, and may keep the tracker
        url = next((each for each in posted if host_of(each) == host_of(url)), url)
    return options | {"url": links.get(url, url)}


def _reply_target(original: Incoming) -> Json | None:
    if not original.reply_to:
        return None
    target: Json = {"message_id": int(original.reply_to), "allow_sending_without_reply": True}
    if quote := original.raw.get("quote"):
        target |= {"quote": quote["text"], "quote_position": quote["position"]}
        target["quote_entities"] = quote.get("entities", [])
    return target
