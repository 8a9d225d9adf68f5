"""A Telegram message in the core's terms: a post, or a command."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from telegram import Chat, Message, MessageEntity, User

from adapters.telegram.api import Json
from adapters.telegram.naming import channel_for, web_address
from bot.model import SECOND, Author, Channel, Post, PostedLink

# The library refuses a whole message over one attachment that it cannot parse, so it gets only
# what is read here.
_FIELDS = (
    *("message_id", "date", "edit_date", "chat", "from", "sender_chat", "is_automatic_forward"),
    *("text", "entities", "caption", "caption_entities"),
    *("is_topic_message", "message_thread_id", "migrate_to_chat_id", "migrate_from_chat_id"),
)
_QUOTES = (MessageEntity.BLOCKQUOTE, MessageEntity.EXPANDABLE_BLOCKQUOTE)


@dataclass(frozen=True, slots=True)
class Typed:
    """A message that starts with /name or /name@bot."""

    name: str
    addressee: str
    argument: str


class Incoming:
    def __init__(self, raw: Json) -> None:
        message = Message.de_json({name: raw[name] for name in _FIELDS if name in raw})
        self.message = message
        self.id = int(message.message_id)
        self.forwarded = "forward_origin" in raw
        # In a topic, a message that replies to nothing is shown as replying to the topic's first.
        replied = raw.get("reply_to_message", {}).get("message_id")
        self.reply_to: int | None = None if replied == self._topic else replied
        self._entities = message.entities or message.caption_entities
        self._units = (message.text or message.caption or "").encode("utf-16-le", "replace")

    @property
    def channel(self) -> Channel:
        return channel_for(self.message.chat.id, self._topic, self.message.chat.username)

    @property
    def author(self) -> Author:
        # Anonymous admins, and people who post as a channel, share a fake user.
        return author_of(self.message.sender_chat or self.message.from_user or self.message.chat)

    @property
    def at(self) -> int:
        return _milliseconds(self.message.date)

    @property
    def automated(self) -> bool:
        """A reply to a broadcast would be a new post to every subscriber."""
        message = self.message
        if message.chat.type == Chat.CHANNEL or message.is_automatic_forward:
            return True
        return bool(not message.sender_chat and message.from_user and message.from_user.is_bot)

    @property
    def has_spoiler(self) -> bool:
        return any(entity.type == MessageEntity.SPOILER for entity in self._entities)

    def post(self) -> Post:
        edited = self.message.edit_date
        return Post(
            self.channel,
            self.id,
            self.author,
            self.at,
            links=() if self.command() else tuple(self._links()),
            edited_at=_milliseconds(edited) if edited else None,
            reply_to=self.reply_to,
            automated=self.automated,
        )

    def command(self) -> Typed | None:
        commands = (e for e in self._entities if e.type == MessageEntity.BOT_COMMAND)
        if not (head := next((e for e in commands if e.offset == 0), None)):
            return None
        name, _, addressee = self._text(1, head.length).lower().partition("@")
        argument, position = "", head.length
        for entity in self._entities:
            if entity.url:  # a hidden link stands for its address
                argument += f"{self._text(position, entity.offset)} {entity.url} "
                position = entity.offset + entity.length
        return Typed(name, addressee, (argument + self._text(position, None)).strip())

    @property
    def _topic(self) -> int | None:
        """Outside forums, every chain of replies has a thread id too."""
        return self.message.message_thread_id if self.message.is_topic_message else None

    def _text(self, start: int, end: int | None) -> str:
        """Telegram counts in UTF-16 units."""
        return self._units[2 * start : end and 2 * end].decode("utf-16-le", "replace")

    def _links(self) -> Iterator[PostedLink]:
        for entity in self._entities:
            if entity.type not in (MessageEntity.URL, MessageEntity.TEXT_LINK):
                continue
            start, end = entity.offset, entity.offset + entity.length
            if url := web_address(entity.url or self._text(start, end)):
                over = {
                    e.type for e in self._entities if e.offset < end and start < e.offset + e.length
                }
                yield PostedLink(url, MessageEntity.SPOILER in over, not over.isdisjoint(_QUOTES))


def author_of(sender: User | Chat) -> Author:
    name = sender.full_name if isinstance(sender, User) else sender.effective_name
    return Author(str(sender.id), name or "someone")


def _milliseconds(moment: datetime) -> int:
    return int(moment.timestamp()) * SECOND
