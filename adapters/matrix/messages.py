"""The words, links and command of a message, which has plain text and perhaps the same as HTML.

A command begins with the prefix or by mentioning the bot. In a direct chat its name is enough.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import dropwhile
from typing import NamedTuple
from urllib.parse import unquote

from adapters.matrix.api import Json, list_at, object_at, text_at
from adapters.matrix.rooms import PERMALINK, Room, RoomEvent
from bot.chat.commands import COMMANDS
from bot.links.scan import exchanged, find_links
from bot.model import Command, PostedLink

PREFIX = "!dejalink"
HTML = "org.matrix.custom.html"

_TEXTS = ("m.text", "m.emote", "m.notice")
_MEDIA = ("m.image", "m.video", "m.audio", "m.file")
# Read in one pass: a parser that builds a tree takes quadratic time on deep nesting.
# As in a browser, a tag that is never closed takes the rest, so nothing is scanned twice.
_TAG = re.compile(r"""<(/?)([a-zA-Z][\w-]*+)((?:"[^"]*+"|'[^']*+'|[^>])*+)>?""")
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
# Only with its semicolon: an unescaped "&copy=1" in a link must not become "©=1".
_ENTITY = re.compile(r"&#?\w{1,32};")
_WEB = re.compile(r"https?://\S+", re.IGNORECASE)
_SPOILER = "data-mx-spoiler"
_EFFECTS = {"code": "code", "pre": "code", "blockquote": "quoted", "a": "label"}
_QUOTED_PARENT = re.compile(r"\A\s*<mx-reply>.*</mx-reply>|</?mx-reply[^<>]*>", re.S | re.I)
_PREFIXED = re.compile(rf"{PREFIX}(?:\s|\Z)", re.IGNORECASE)


class _Piece(NamedTuple):
    source: str
    tag: str = ""  # none for text
    closes: bool = False
    attributes: Mapping[str, str] = {}


def _unescape(source: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), source)


def _pieces(source: str) -> Iterator[_Piece]:
    position = 0
    for tag in _TAG.finditer(source):
        if tag.start() > position:
            yield _Piece(source[position : tag.start()])
        found = reversed(_ATTRIBUTE.findall(tag[3]))  # of two with one name, the first counts
        attributes = {name.lower(): _unescape("".join(value)) for name, *value in found}
        yield _Piece(tag[0], tag[2].lower(), bool(tag[1]), attributes)
        position = tag.end()
    yield _Piece(source[position:])


def _has_words(content: Json) -> bool:
    """A file's `body` is its name, unless that is given apart: then it is a caption."""
    if content.get("msgtype") in _MEDIA:
        return text_at(content, "filename") not in ("", text_at(content, "body"))
    return content.get("msgtype") in _TEXTS


def plain_of(content: Json, is_reply: bool) -> str:
    """Old clients begin a reply with a quotation of its parent, which is left out."""
    body = text_at(content, "body") if _has_words(content) else ""
    if is_reply and body.startswith(("> <", "> * <")):
        return "\n".join(dropwhile(lambda row: row.startswith(">"), body.split("\n"))).lstrip()
    return body


def html_of(content: Json) -> str:
    if content.get("format") != HTML or not _has_words(content):
        return ""
    return _QUOTED_PARENT.sub("", text_at(content, "formatted_body"))


def links_in(content: Json, is_reply: bool) -> tuple[PostedLink, ...]:
    """Not those in code, and not matrix.to's, which are how mentions are written."""
    source = html_of(content)
    links = _in_html(source) if source else _in_text(plain_of(content, is_reply))
    return tuple(link for link in links if not link.url.lower().startswith(PERMALINK))


def has_spoiler(content: Json) -> bool:
    return any(_SPOILER in piece.attributes for piece in _pieces(html_of(content)))


def _in_text(text: str) -> list[PostedLink]:
    return [PostedLink(f.url, f.spoiler, f.quoted) for f in find_links(text) if not f.code]


def _in_html(source: str) -> list[PostedLink]:
    links: list[PostedLink] = []
    inside: Counter[str] = Counter()
    opened: dict[str, list[list[str]]] = {}  # for each tag, the effects of its open elements
    labelled = 0  # where the link of the latest <a> stands in `links`, if it has one
    for piece in _pieces(source):
        found = []
        if piece.closes:
            if opened.get(piece.tag):
                inside.subtract(opened[piece.tag].pop())
        elif piece.tag:
            effects = [_EFFECTS.get(piece.tag, "")]
            effects += ["spoiler"] if _SPOILER in piece.attributes else []
            opened.setdefault(piece.tag, []).append(effects)
            inside.update(effects)
            target = piece.attributes.get("href", "").strip()
            if piece.tag == "a":
                labelled = len(links)
                found = [PostedLink(target, hidden=True)] if _WEB.fullmatch(target) else []
            elif inside["label"] and "spoiler" in effects and len(links) > labelled:
                links[labelled] = replace(links[labelled], spoiler=True)
        elif not inside["label"]:
            found = _in_text(_unescape(piece.source))
        elif links and _unescape(piece.source).strip() == links[-1].url:
            links[-1] = replace(links[-1], hidden=False)
        if not inside["code"]:
            spoiler, quoted = bool(inside["spoiler"]), bool(inside["quoted"])
            links += [replace(f, spoiler=spoiler or f.spoiler, quoted=quoted) for f in found]
    return links


def after_mention(content: Json, user: str) -> str | None:
    """The text that follows, if the message begins with a link to that user."""
    pieces = dropwhile(
        lambda piece: piece.tag == "p" or not piece.source.strip(), _pieces(html_of(content))
    )
    target = next(pieces, _Piece("")).attributes.get("href", "")
    if unquote(target.partition("?")[0]) != PERMALINK + user:
        return None
    rest = dropwhile(lambda piece: piece.tag != "a", pieces)
    return "".join(" " * (p.tag in ("br", "p")) if p.tag else _unescape(p.source) for p in rest)


def exchange_in_text(text: str, links: Mapping[str, str]) -> str:
    return exchanged(text, find_links(text), links)


def exchange_in_html(source: str, links: Mapping[str, str]) -> str:
    def rewritten(piece: _Piece) -> str:
        if not piece.tag:
            text = _unescape(piece.source)
            new = exchange_in_text(text, links)
            return piece.source if new == text else html.escape(new, quote=False)
        target = links.get(piece.attributes.get("href", "").strip())
        return f'<a href="{html.escape(target)}">' if piece.tag == "a" and target else piece.source

    return "".join(map(rewritten, _pieces(source)))


def _split(text: str) -> tuple[str, str]:
    word, *rest = text.split(maxsplit=1) or [""]
    return word.lstrip("/!").lower(), "".join(rest).strip()


def _addressed(room: Room, content: Json, plain: str) -> str | None:
    """What follows a mention of the bot at the start. Its name alone could be anyone's word."""
    if (rest := after_mention(content, room.bot)) is not None:
        return rest
    names = [room.bot]
    if room.bot in list_at(object_at(content, "m.mentions"), "user_ids"):
        names += [name := room.author(room.bot).name, f"@{name}"]
    found = re.match(rf"(?:{'|'.join(map(re.escape, names))})(?=[:,]?(?:\s|\Z))", plain)
    return plain[found.end() :] if found else None


def command_in(room: Room, content: Json, is_reply: bool) -> tuple[str, str] | None:
    """The command and its argument. Other words to the bot are conversation, and get no reply."""
    if content.get("msgtype") != "m.text":
        return None
    plain = plain_of(content, is_reply).strip()
    if prefix := _PREFIXED.match(plain):
        name, argument = _split(plain[prefix.end() :])
        return name or "help", argument
    if room.channel.private and (word := plain.lstrip("/!").lower()) in COMMANDS:
        return word, ""  # with more words it may be a sentence, such as "check this out"
    if (rest := _addressed(room, content, plain)) is None:
        return None
    name, argument = _split(rest.strip().lstrip(":,"))
    return (name or "hint", argument) if name in COMMANDS or not name else None


def command_of(room: Room, event: RoomEvent, name: str, argument: str) -> Command:
    """A bot can show nothing to one member alone, so a reply is private only in a direct chat."""
    channel = room.channel
    return Command(
        channel,
        room.author(event.sender),
        name,
        argument,
        event.at,
        message_id=event.id,
        admin=channel.private or room.is_admin(event.sender),
        moderator=channel.private or room.may_redact_others(event.sender),
        reply_to=event.reply_to,
        links=links_in(event.content, event.reply_to is not None),
        ephemeral=channel.private,
        spoiler=has_spoiler(event.content),
    )


def needs_parent(command: Command) -> bool:
    """Whether it is about the links of the message that it replies to."""
    return command.name == "check" and command.reply_to is not None and not command.links
