"""Reads DiscordChatExporter's JSON: one channel or thread a file."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from typing import Any, BinaryIO

from adapters.discord.posts import author_at, channel_at, links_in, links_in_embed
from adapters.exports.jsonstream import Stream
from bot.errors import UserError
from bot.model import Channel, Post, PostedLink, Preview

# The exporter writes a number for a type that it has no name for; 20 and 23 answer a command.
_REPLIES = {"Reply", "19", "20", "23", "ChatInputCommand", "ContextMenuCommand"}
_ORDINARY = {"Default", "0", *_REPLIES}
# Discord's own notices. The exporter puts its own words in their content.
_NOTICES = {
    *("RecipientAdd", "RecipientRemove", "Call", "ChannelNameChange", "ChannelIconChange"),
    *("ChannelPinnedMessage", "GuildMemberJoin", "ThreadCreated"),
    *map(str, range(1, 19)),
}
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError)
_AGAIN = "Export the channel again with DiscordChatExporter, as JSON."


def recognises(head: bytes) -> bool:
    return head.lstrip().startswith(b"{") and all(
        re.search(rb'"%b"\s*:\s*\{' % key, head) for key in (b"guild", b"channel")
    )


def read(
    file: BinaryIO, chats: Collection[str], warn: Callable[[str], object] = lambda _: None
) -> Iterator[Post]:
    """`warn` is told of messages that have links and are left out."""
    start = file.tell()
    header = _header(Stream(file))
    file.seek(start)
    try:
        channel = _channel(header["guild"], header["channel"])
    except _MALFORMED:
        problem = "does not give its server's and channel's ids"
        raise UserError(f"The export {problem}. {_AGAIN}") from None
    left_out: Counter[str] = Counter()
    for number, message in enumerate(_messages(Stream(file)), 1):
        try:
            if reason := _why_left_out(message):
                is_notice = str(message["type"]) in _NOTICES
                left_out[reason] += not is_notice and bool(links_in(message.get("content") or ""))
                continue
            post = _post(message, channel)
        except _MALFORMED:
            problem = "lacks a valid id, author or timestamp, or is damaged"
            raise UserError(f"Message {number} {problem}. {_AGAIN}") from None
        yield post
    for reason, count in (+left_out).items():
        warn(f"{reason} were left out, with their links: {count:,}.")


def _header(stream: Stream) -> dict[str, Any]:
    """A first pass, since another program may have put the messages first."""
    found = {}
    for key in stream.members():
        if key not in ("guild", "channel"):
            stream.scalar()
            continue
        found[key] = stream.value()
        if len(found) == 2:
            break
    return found


def _messages(stream: Stream) -> Iterator[Any]:
    for key in stream.members():
        if key == "messages" and stream.at_array:
            yield from (stream.value() for _ in stream.items())
        else:
            stream.scalar()
    stream.end()


def _channel(guild: Any, channel: Any) -> Channel:
    kind = str(channel.get("type"))
    # For anything but a thread, `categoryId` is a heading in the channel list.
    parent = channel.get("categoryId") if "Thread" in kind else None
    return channel_at(
        _id(guild["id"]),
        _id(channel["id"]),
        _id(parent) if parent else None,
        title=str(channel.get("name") or "") or None,
        public_thread=kind in ("GuildPublicThread", "GuildNewsThread"),
    )


def _why_left_out(message: Any) -> str | None:
    kind = str(message.get("type") or "Default")
    if kind not in _ORDINARY:
        return "messages of an unknown type"
    if kind in _REPLIES and message["author"].get("isBot"):
        return "replies by bots, which may be dejalink's own,"  # the export can't say who we are
    return None


def _post(message: Any, channel: Channel) -> Post:
    kind = str(message.get("type"))
    author = message["author"]
    automated = bool(author.get("isBot"))
    name = str(author.get("nickname") or author.get("name") or "")
    links = _links(message, written_embeds=automated)
    if forwarded := message.get("forwardedMessage"):
        # Its author is not given, so its embeds may be a bot's, and give no titles.
        links += _links(forwarded, written_embeds=True)
    reference = (message.get("reference") or {}) if kind in _REPLIES else {}
    # Discord gives no message the id 0.
    number, replied = _id(message["id"]), _id(reference.get("messageId") or 0)
    edited = message.get("timestampEdited")
    return Post(
        channel,
        str(number) if number else None,
        author_at(_id(author["id"]), name, author.get("discriminator"), automated),
        _time(message["timestamp"]),
        tuple(links),
        edited_at=_time(edited) if edited else None,
        reply_to=str(replied) if replied else None,
        automated=automated,
        sequence=number,
        previews=() if automated else tuple(_previews(message)),
        forwarded=bool(forwarded),
        from_history=True,
    )


def _links(message: Any, *, written_embeds: bool) -> list[PostedLink]:
    """The export drops an embed's type. One is taken for Discord's preview if it names a link of
    the text, or has a video, which no bot can add."""
    links = links_in(message.get("content") or "")
    in_text = {link.url for link in links}
    for embed in message.get("embeds") or () if written_embeds else ():
        if embed.get("url") not in in_text and not embed.get("video"):
            links += links_in_embed(embed)
    return links


def _previews(message: Any) -> list[Preview]:
    """Of a person's message, whose embeds are all Discord's own."""
    return [
        Preview(str(embed["url"]), str(embed.get("title") or "") or None)
        for embed in message.get("embeds") or ()
        if embed.get("url")
    ]


def _id(value: Any) -> int:
    number = int(str(value))
    if not 0 <= number < 1 << 63:
        raise ValueError(value)
    return number


def _time(text: str) -> int:
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        raise UserError(f"A message's timestamp has no time zone. {_AGAIN}")
    return round(moment.timestamp() * 1000)
