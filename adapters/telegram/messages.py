"""A Telegram message in the core's terms: a post, or a command."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from adapters.telegram.api import Json
from adapters.telegram.entities import Change, Formatted, bounds
from adapters.telegram.naming import SUPERGROUP_BASE, channel_for, host_of, web_address
from bot.model import HOUR, SECOND, Author, Channel, Command, Post, PostedLink

_QUOTES = ("blockquote", "expandable_blockquote", "pullquote")  # the last only as a block
# A first reaction can arrive as an edit. After this long that is far likelier than a new link.
_EDITED_WITHIN = 48 * HOUR
# What a message from the bot could not carry over.
_NOT_COPIED = ("forward_origin", "reply_markup", "external_reply", "reply_to_story")
_EPHEMERAL = "e"  # such messages are numbered apart from the others
_CODE = ("code", "pre")
_LINK = {"url", "text"}


class TypedCommand(NamedTuple):
    """A message that starts with /name or /name@bot."""

    name: str
    addressee: str
    argument: str


class Incoming:
    """Reads only what is asked of it. Any of it may raise one of `MALFORMED`."""

    def __init__(self, raw: Json) -> None:
        self.raw = raw
        number = raw.get("ephemeral_message_id")
        self.id = f"{_EPHEMERAL}{int(number)}" if number else _text_id(raw["message_id"])
        self.ephemeral = "ephemeral_message_id" in raw  # one member and the bot see it
        self.at = int(raw["date"]) * SECOND
        self.chat_id = int(raw["chat"]["id"])
        self.forwarded = "forward_origin" in raw
        # Outside forums, every chain of replies has a thread id too.
        self.topic = int(raw["message_thread_id"]) if raw.get("is_topic_message") else None
        self.words = Formatted(
            raw.get("text") or raw.get("caption") or "",
            raw.get("entities") or raw.get("caption_entities") or (),
        )

    @property
    def channel(self) -> Channel:
        chat = self.raw["chat"]
        opening = self.raw.get("reply_to_message", {}).get("forum_topic_created", {})
        title = opening.get("name") if self.topic else chat.get("title")
        return channel_for(self.chat_id, self.topic, chat.get("username"), title)

    @property
    def author(self) -> Author:
        # Anonymous admins, and people who post as a channel, share a fake user.
        return author_of(self.raw.get("sender_chat") or self.raw.get("from") or self.raw["chat"])

    @property
    def language(self) -> str | None:
        return language_of(self.raw.get("from", {}))

    @property
    def reply_to(self) -> str | None:
        """In a topic, a message that replies to nothing is shown as replying to its opening."""
        replied = self.raw.get("reply_to_message", {}).get("message_id")
        return None if replied in (None, self.topic) else _text_id(replied)

    @property
    def broadcast(self) -> bool:
        copied = bool(self.raw.get("is_automatic_forward"))
        return copied or self.raw["chat"].get("type") == "channel"

    @property
    def automated(self) -> bool:
        return "sender_chat" not in self.raw and bool(self.raw.get("from", {}).get("is_bot"))

    @property
    def has_spoiler(self) -> bool:
        return any(entity["type"] == "spoiler" for entity in self.words.entities)

    def mentions(self, username: str) -> bool:
        mentions = (e for e in self.words.entities if e["type"] == "mention")
        return any(self.words.covered_by(e).lower() == f"@{username}" for e in mentions)

    def post(self) -> Post:
        raw = self.raw
        by_a_person = not (self.automated or self.broadcast)
        copyable = by_a_person and "text" in raw and raw.keys().isdisjoint(_NOT_COPIED)
        edited_at = int(raw["edit_date"]) * SECOND if raw.get("edit_date") else None
        return Post(
            self.channel,
            self.id,
            self.author,
            self.at,
            links=() if self.command() else self.links,
            edited_at=edited_at,
            from_history=(edited_at or 0) > self.at + _EDITED_WITHIN,
            reply_to=self.reply_to,
            automated=self.automated,
            album=str(raw["media_group_id"]) if "media_group_id" in raw else None,
            forwarded=self.forwarded,
            broadcast=self.broadcast,
            handle=self if copyable else None,
        )

    def command(self) -> TypedCommand | None:
        entities = self.words.entities
        head = next((e for e in entities if e["type"] == "bot_command" and not e["offset"]), None)
        if not head:
            return None
        name, _, addressee = self.words.covered_by(head)[1:].lower().partition("@")
        # A hidden link stands for its address.
        opened = (Change(*bounds(e), f" {e['url']} ") for e in entities if "url" in e)
        argument = Formatted(self.words.text).changed(opened).cut(head["length"])
        return TypedCommand(name, addressee, argument.strip())

    @cached_property
    def links(self) -> tuple[PostedLink, ...]:
        links = [*self._written(), *rich_links(self.raw.get("rich_message"))]
        if self.automated:
            links += self._on_buttons()
        # A preview's address is often another spelling of a written link, and then no second one.
        preview = self.raw.get("link_preview_options", {})
        url = None if preview.get("is_disabled") else web_address(preview.get("url", ""))
        if url and host_of(url) not in (host_of(link.url) for link in links):
            links.append(PostedLink(url, spoiler=self.has_spoiler, hidden=True))
        return (*self._origin(), *links)

    @property
    def links_asked_about(self) -> tuple[PostedLink, ...]:
        """A command's own, or else those of the message that it replies to."""
        if self.links or not self.reply_to:
            return self.links
        return Incoming(self.raw["reply_to_message"]).links

    def _written(self) -> Iterator[PostedLink]:
        entities = self.words.entities
        covers = [(e["type"], *bounds(e)) for e in entities if e["type"] in ("spoiler", *_QUOTES)]
        for entity in entities:
            if entity["type"] not in ("url", "text_link"):
                continue
            label, (start, end) = self.words.covered_by(entity), bounds(entity)
            if url := web_address(entity.get("url", label)):
                over = {kind for kind, first, last in covers if first < end and start < last}
                hidden = entity.get("url", label) != label
                quoted = not over.isdisjoint(_QUOTES)
                yield PostedLink(url, "spoiler" in over, quoted, hidden=hidden)

    def _on_buttons(self) -> Iterator[PostedLink]:
        for row in self.raw.get("reply_markup", {}).get("inline_keyboard", ()):
            for button in row:
                if url := web_address(button.get("url", "")):
                    yield PostedLink(url, hidden=True)

    def _origin(self) -> Iterator[PostedLink]:
        """The address of the channel's post that this is a forward of."""
        origin = self.raw.get("forward_origin", {})
        if origin.get("type") == "channel" and origin["chat"]["id"] < SUPERGROUP_BASE:
            source = channel_for(origin["chat"]["id"], username=origin["chat"].get("username"))
            if url := source.jump(_text_id(origin["message_id"])):
                yield PostedLink(url, implied=True)


def ephemeral_id(command: Command) -> int | None:
    """Of its message, if that is an ephemeral one."""
    _, is_ephemeral, number = (command.message_id or "").partition(_EPHEMERAL)
    return int(number) if is_ephemeral else None


def _text_id(message_id: int) -> str | None:
    """Telegram gives 0 to a message that has no id of its own."""
    return str(message_id) if int(message_id) > 0 else None


def author_of(sender: Json) -> Author:
    """Of a user or a chat."""
    parts = (sender.get(part) for part in ("title", "first_name", "last_name"))
    return Author(str(int(sender["id"])), " ".join(filter(None, parts)))


def language_of(user: Json) -> str | None:
    return str(user["language_code"]) if user.get("language_code") else None


def rich_links(blocks: Any) -> Iterator[PostedLink]:
    """Of a formatted post, which has nested blocks in place of a text, in reading order.

    Every container is entered, so that new kinds of block need no change.
    """
    for node, spoiler, quoted in _nodes(blocks):
        # A button has no type. What a web app or a login opens has no text.
        if isinstance(node, dict) and node.get("type", "url") == "url" and node.keys() >= _LINK:
            inside = list(_nodes(node["text"]))
            label = "".join(part for part, _, _ in inside if isinstance(part, str))
            spoiler = spoiler or any(covered for _, covered, _ in inside)
            if url := web_address(node["url"]):
                bare = label.split("://", 1)[-1].removesuffix("/")
                written = url.removesuffix("/").endswith(f"://{bare}")
                yield PostedLink(url, spoiler, quoted, hidden=not written)


def _nodes(root: Any) -> Iterator[tuple[Any, bool, bool]]:
    """Each value, and whether it is under a spoiler and in a quote. Links are not entered."""
    stack = [(root, False, False)]  # not recursion: the depth is the sender's choice
    while stack:
        node, spoiler, quoted = stack.pop()
        yield node, spoiler, quoted
        if isinstance(node, dict) and (kind := node.get("type")) not in ("url", *_CODE):
            spoiler, quoted = spoiler or kind == "spoiler", quoted or kind in _QUOTES
            node = [value for name, value in node.items() if name != "type"]
        if isinstance(node, list):
            stack.extend((child, spoiler, quoted) for child in reversed(node))
