"""Commands, which are messages that begin with the prefix or by mentioning the bot.

In a direct chat, a command's name alone is enough.
"""

import re

from adapters.matrix.api import Json, list_at, object_at
from adapters.matrix.messages import after_mention, has_spoiler, links_in, plain_of
from adapters.matrix.rooms import Room, RoomEvent
from bot.chat.commands import COMMANDS
from bot.model import Command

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
