"""Commands, which are messages that begin with the prefix or by mentioning the bot."""

import re
from dataclasses import replace

from adapters.matrix import render
from adapters.matrix.api import Json, list_at, object_at
from adapters.matrix.events import MESSAGE, Event
from adapters.matrix.markup import after_mention, has_spoiler, plain_of
from adapters.matrix.rooms import Room
from adapters.matrix.sending import Sender
from bot.chat.commands import COMMANDS
from bot.text import Message, Text

PREFIX = "!dejalink"

_PREFIXED = re.compile(rf"{PREFIX}(?:\s|\Z)", re.IGNORECASE)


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
    if (rest := _addressed(room, content, plain)) is None:
        return None
    name, argument = _split(rest.strip().lstrip(":,"))
    return (name or "hint", argument) if name in COMMANDS or not name else None


class MatrixResponder:
    """A bot can show nothing to one member alone, so every reply is a message in the room."""

    def __init__(self, sender: Sender, room: Room, command: Event) -> None:
        self._sender = sender
        self._room = room
        self._command = command
        self._replies = 0
        self._spoiler = has_spoiler(command.content)
        self.private = room.channel.private

    def fits(self, text: Text) -> bool:
        return render.size(self._render(text)) <= render.MAX_REPLY_BYTES

    async def is_admin(self) -> bool:
        return self.private or self._room.is_admin(self._command.sender)

    async def defer(self) -> None:
        """A reply has no deadline."""

    async def reply(self, reply: Message) -> None:
        command = self._command
        content = render.in_reply(self._render(reply.text), command.id, command.thread)
        transaction = f"reply-{command.id}-{self._replies}"  # the same if it is read twice
        await self._sender.send(self._room.id, MESSAGE, content, transaction)
        self._replies += 1

    replace = tell_asker = reply  # they follow a press, and there are no buttons

    def _render(self, text: Text) -> Json:
        """A reply may repeat any of its command's words, so a spoiler there hides all of it."""
        hidden = (replace(line, spoiler=True) if line.spans else line for line in text)
        return render.render(tuple(hidden) if self._spoiler else text)
