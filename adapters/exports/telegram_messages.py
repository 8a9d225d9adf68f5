"""The messages of one exported chat, as the posts that the live bot would have made of them."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from adapters.telegram.naming import SUPERGROUP_BASE, channel_for, web_address
from bot.errors import UserError
from bot.links.scan import find_links
from bot.model import DAY, SECOND, Author, Channel, Post, PostedLink, now

# Until May 2021 an export gave ids as plain numbers, with one of these added to tell their kind.
OLD_USER_SHIFT, OLD_CHAT_SHIFT = 2**32, 2**33

_MAX_ID = 2**31
_GENERAL = 0
_PEER = re.compile(r"(user|chat|channel)(\d{1,19})")
# The export keeps only the outermost of nested entities, so a link in one of these is unmarked.
_WRAPPERS = ("spoiler", "blockquote", "bold", "italic", "underline", "strikethrough")


class ExportedChat:
    def __init__(self, chat_id: int, title: str, broadcast: bool) -> None:
        self._chat_id = chat_id
        self._broadcast = broadcast
        self._channels = {_GENERAL: replace(channel_for(chat_id), title=title or None)}
        self._topics = _Topics()
        self.unreadable = 0  # messages of a type that the exporter, or this reader, does not know

    def read(self, message: Any) -> Post | None:
        """None for a service message. Give them in the file's order."""
        try:
            return self._read(message)
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
            raise UserError("it is not in Telegram's format. Export the chat again.") from None

    def _read(self, message: dict[str, Any]) -> Post | None:
        if message.get("id") is None:
            raise UserError("it has no id. Export the chat again.")
        message_id = _id(message["id"])
        replied = message.get("reply_to_message_id")
        replied = _id(replied) if replied and "reply_to_peer_id" not in message else None
        topic = self._topics.add(message_id, replied, message.get("action") == "topic_created")
        if (kind := message.get("type") or "message") != "message":
            self.unreadable += kind != "service"
            if topic == message_id:
                self._name_topic(topic, message.get("title"))
            return None
        if (posted_at := _time(message, "date")) is None:
            raise UserError("it has no date. Export the chat again.")
        sender, forwarded = self._author(message), "forwarded_from" in message
        # The export marks no bots, but only a bot can put buttons under a message of its own.
        own_words = not (forwarded or "via_bot" in message or sender.id.startswith("-"))
        automated = own_words and "inline_bot_buttons" in message
        return Post(
            self._channels.get(topic) or self._name_topic(topic, None),
            self._live_id(message_id),
            sender,
            posted_at,
            _links_of(message, with_buttons=automated),
            edited_at=_time(message, "edited") or None,
            reply_to=None if replied == topic else self._live_id(replied),
            automated=automated,
            sequence=message_id,
            forwarded=forwarded,
            broadcast=self._broadcast,
            from_history=True,
        )

    def _name_topic(self, topic: int, title: object) -> Channel:
        channel = replace(channel_for(self._chat_id, topic), title=str(title) if title else None)
        self._channels[topic] = channel
        return channel

    def _live_id(self, exported: int | None) -> str | None:
        """None where the bot knows the message by another id.

        A basic group's ids are the exporter's own, and those from before an upgrade are negative.
        """
        in_supergroup = self._chat_id < SUPERGROUP_BASE
        return str(exported) if in_supergroup and exported and exported > 0 else None

    def _author(self, message: dict[str, Any]) -> Author:
        name = str(message.get("from") or "")
        unnamed = self._chat_id if self._broadcast else f"?{name or 'someone'}"
        sender = str(message.get("from_id") or unnamed)
        if sender.isdecimal() and "date_unixtime" not in message:
            sender = _spelled_as_today(int(sender))
        if peer := _PEER.fullmatch(sender):
            bare = int(peer[2])
            sender = str({"user": bare, "chat": -bare, "channel": SUPERGROUP_BASE - bare}[peer[1]])
        return Author(sender, name)


class _Topics:
    """An export names no topics, but each message in one replies to its opening or a later one."""

    def __init__(self) -> None:
        # Eight bytes a message. Ids ascend in an export.
        self._ids = array("i")
        self._topics = array("i")
        self._forum = False

    def add(self, message_id: int, replied: int | None, opens_topic: bool) -> int:
        self._forum |= opens_topic
        topic = message_id if opens_topic else self._topic_of(replied)
        if not self._ids or message_id > self._ids[-1]:
            self._ids.append(message_id)
            self._topics.append(topic)
        return topic

    def _topic_of(self, replied: int | None) -> int:
        if not self._forum or not replied or replied < 0:
            return _GENERAL
        place = bisect_left(self._ids, replied)
        if place < len(self._ids) and self._ids[place] == replied:
            return self._topics[place]
        # Either an opening from before the export's first day, which makes this right, or a
        # deleted message, which keeps the reply out of topics that it may not belong to.
        return replied


def _spelled_as_today(sender: int) -> str:
    if sender >= OLD_CHAT_SHIFT:
        return f"channel{sender - OLD_CHAT_SHIFT}"
    return f"user{sender % OLD_USER_SHIFT}"


def _id(value: Any) -> int:
    if abs(number := int(value)) >= _MAX_ID:
        raise ValueError
    return number


def _time(message: dict[str, Any], name: str) -> int | None:
    try:
        if unix := message.get(f"{name}_unixtime"):
            at = int(unix) * SECOND
        elif local := message.get(name):  # all that older exports have; it names no time zone
            moment = datetime.fromisoformat(local)
            # They say "never edited" with the first day of 1970, which Windows cannot convert.
            at = 0 if moment.year in (1969, 1970) else int(moment.timestamp()) * SECOND
        else:
            return None
    except (TypeError, ValueError, OverflowError, OSError):
        raise UserError(f'its "{name}" is not a time. Export the chat again.') from None
    if not -DAY <= at <= now() + 365 * DAY:
        raise UserError(f'its "{name}" is out of range. Export the chat again.')
    return max(0, at)


def _links_of(message: dict[str, Any], *, with_buttons: bool) -> tuple[PostedLink, ...]:
    links = [*_in_text(message.get("text_entities") or message.get("text") or ())]
    links += _in_blocks(message.get("rich_message"), spoiler=False, quoted=False)
    for row in message.get("inline_bot_buttons") or () if with_buttons else ():
        addresses = (web_address(b.get("data") or "") for b in row if b.get("type") == "url")
        links += (PostedLink(url, hidden=True) for url in addresses if url)
    return tuple(links)


def _in_text(parts: Any) -> Iterator[PostedLink]:
    if isinstance(parts, str):
        parts = [parts]
    for place, part in enumerate(parts):
        kind, text = ("plain", part) if isinstance(part, str) else (part["type"], part["text"])
        if kind == "bot_command" and place == 0:
            return  # a command is not a post
        if kind in ("link", "text_link"):
            if url := web_address(part.get("href") or text):
                yield PostedLink(url, hidden=part.get("href", text) != text)
        elif kind in _WRAPPERS:
            for found in find_links(text):
                yield PostedLink(found.url, kind == "spoiler", kind == "blockquote")


def _in_blocks(node: Any, *, spoiler: bool, quoted: bool) -> Iterator[PostedLink]:
    """Blocks, lists, tables and styles nest in many ways, so every branch is walked."""
    if isinstance(node, dict):
        kind = node.get("type")
        if kind in ("link", "text_link"):
            label = _plain(node.get("text"))
            if url := web_address(node.get("href") or label):
                yield PostedLink(url, spoiler, quoted, hidden=node.get("href", label) != label)
            return
        if kind == "code":
            return
        spoiler, quoted = spoiler or kind == "spoiler", quoted or kind == "quote"
        node = list(node.values())
    for inner in node if isinstance(node, list) else ():
        yield from _in_blocks(inner, spoiler=spoiler, quoted=quoted)


def _plain(text: Any) -> str:
    if isinstance(text, dict):
        return _plain(text.get("text"))
    return "".join(map(_plain, text)) if isinstance(text, list) else str(text or "")
