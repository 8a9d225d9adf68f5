"""The bot's words as the content of a message: HTML, and plain text for clients without it."""

import json
import re
from collections.abc import Mapping
from html import escape

from adapters.matrix.api import Json
from adapters.matrix.messages import HTML, exchange_in_html, exchange_in_text, html_of, plain_of
from adapters.matrix.rooms import RoomEvent
from bot.text import Line, Span, Style, Text

# An event may take 65,536 bytes. An edit holds its content twice, and encryption adds a third.
MAX_BYTES = 22_000
# Replies to commands are never edited.
MAX_REPLY_BYTES = 2 * MAX_BYTES

# Clients make links of addresses, user ids and room aliases wherever they find them, and bridges
# pass "@room" and commands on. An invisible word joiner after the sign prevents all of that.
_LIVE = re.compile(r"[@#!/](?=\w)|[.:](?=[^\s\d])|:(?=\S)|(?<=[^\W\d])\.(?=\d)")
# In a link's label clients look for none of them, so a readable address can be copied as it is.
_LIVE_IN_A_LABEL = re.compile(r"@(?=\w)|:(?=//)")
_BLANKED = "▒▒▒▒▒"
_TAGS = {Style.TITLE: "strong", Style.CODE: "code"}


def _words(span: Span, live: re.Pattern[str] = _LIVE) -> str:
    if span.style in (Style.FOREIGN, Style.TITLE):
        return live.sub("\\g<0>\u2060", span.text)
    return span.text


def _span_as_html(span: Span) -> str:
    source = escape(_words(span, _LIVE_IN_A_LABEL if span.href else _LIVE), quote=False)
    if tag := _TAGS.get(span.style):
        source = f"<{tag}>{source}</{tag}>"
    target = span.text if span.style is Style.URL else span.href
    return f'<a href="{escape(target)}">{source}</a>' if target else source


def _line_as_html(line: Line) -> str:
    source = "".join(map(_span_as_html, line.spans))
    return f"<span data-mx-spoiler>{source}</span>" if line.spoiler else source


def _line_as_plain(line: Line) -> str:
    """Notifications show this text, and it has no way to hide anything."""
    if line.spoiler:
        return _BLANKED
    return "".join(f"{_words(s)} ( {s.href} )" if s.href else _words(s) for s in line.spans)


def notice(plain: str, source: str) -> Json:
    """A notice with an empty list of mentions notifies nobody, whatever names it holds."""
    return {
        "msgtype": "m.notice",
        "body": plain,
        "format": HTML,
        "formatted_body": source,
        "m.mentions": {},
        "com.beeper.linkpreviews": [],  # no previews, in the clients that know this proposal
    }


def render(text: Text) -> Json:
    plain = "\n".join(map(_line_as_plain, text))
    return notice(plain, "<br>".join(map(_line_as_html, text)))


def size(content: Json) -> int:
    """In bytes, as it is encrypted: with every character outside ASCII escaped."""
    return len(json.dumps(content))


def in_reply(content: Json, reply_to: str, thread: str | None) -> Json:
    relation: Json = {"m.in_reply_to": {"event_id": reply_to}}
    if thread:
        relation |= {"rel_type": "m.thread", "event_id": thread, "is_falling_back": False}
    return content | {"m.relates_to": relation}


def as_edit(content: Json, event_id: str) -> Json:
    fallback = notice(f"* {content['body']}", f"* {content['formatted_body']}")
    relation = {"rel_type": "m.replace", "event_id": event_id}
    return fallback | {"m.new_content": content, "m.relates_to": relation}


def repost(content: Json, original: RoomEvent, links: Mapping[str, str], byline: Text) -> Json:
    """A member's message under the byline, in the place of the original."""
    plain = plain_of(content, original.reply_to is not None)
    source = html_of(content) or escape(plain, quote=False).replace("\n", "<br>")
    above = render(byline)
    copy = notice(
        f"{above['body']}\n{exchange_in_text(plain, links)}",
        f"{above['formatted_body']}<br>{exchange_in_html(source, links)}",
    )
    if original.reply_to:
        return in_reply(copy, original.reply_to, original.thread)
    if original.thread:
        copy["m.relates_to"] = {"rel_type": "m.thread", "event_id": original.thread}
    return copy
