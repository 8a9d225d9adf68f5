"""Reads the result.json of Telegram Desktop: one chat, or a whole account."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from adapters.exports.jsonstream import Stream
from adapters.exports.telegram_messages import OLD_CHAT_SHIFT, ExportedChat
from adapters.telegram.naming import PLATFORM, SUPERGROUP_BASE
from bot.errors import UserError
from bot.model import Post
from bot.text import printable

_GROUPS = ("private_group", "private_supergroup", "public_supergroup")
_BROADCASTS = ("private_channel", "public_channel")
_PERSONAL = ("personal_chat", "bot_chat", "saved_messages", "replies", "verification_codes")
_SIGNS = (
    rf'"type"\s*:\s*"({"|".join(_GROUPS + _BROADCASTS + _PERSONAL)})"'
    r'|"(personal_information|contacts|chats|left_chats)"\s*:\s*\{'
    r'|"(date_unixtime|from_id)"\s*:'
).encode()
_MAX_NESTING = 2  # an account holds lists of chats, and they hold chats
_ONE_CHAT = 'Open the chat in Telegram Desktop and use "Export chat history" there.'
# An escaped backslash is matched too, so that the x after one is left alone.
_ESCAPE = re.compile(rb"\\\\|\\x([0-9A-Fa-f]{2})")


class _AsJson:
    """An export is not quite JSON: it has \\xNN for a control character, in place of \\u00NN."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        parts = [self._file.read(size)]
        while b"\\" in parts[-1][-3:]:  # never stop inside an escape
            parts.append(self._file.read(256))
        data = b"".join(parts)
        if b"\\x" not in data:
            return data
        return _ESCAPE.sub(lambda found: b"\\u00" + found[1] if found[1] else found[0], data)


@dataclass(frozen=True, slots=True)
class _Group:
    place: int  # among the file's chats
    name: str
    kind: str
    exported_id: int
    chat_id: int  # as the bot knows it
    in_account: bool  # one of a whole account's chats
    left: bool

    def is_called(self, wanted: str) -> bool:
        bare = SUPERGROUP_BASE - self.chat_id if self.chat_id < SUPERGROUP_BASE else -self.chat_id
        ids = bare, self.exported_id, self.chat_id, f"{PLATFORM}:{self.chat_id}"
        return wanted.strip().casefold() in (self.name.casefold(), *map(str, ids))

    def lacks_other_members(self, authors: int) -> bool:
        """Of public and left chats, an account's export has only the exporter's own messages.

        So it has of private groups unless a box was unticked, which shows only in the authors.
        """
        always = self.left or self.kind.startswith("public")
        return self.in_account and (always or (authors < 2 and self.kind in _GROUPS))

    def __str__(self) -> str:
        return f'"{printable(self.name, 128)}" ({self.chat_id})'


def recognises(head: bytes) -> bool:
    return head.lstrip().startswith(b"{") and re.search(_SIGNS, head) is not None


def read(
    file: BinaryIO, chats: Collection[str], warn: Callable[[str], object] = lambda _: None
) -> Iterator[Post]:
    """`chats` names the groups to take from a whole account, each by its name or id.

    `warn` is told what the file lacks, or holds in a form that cannot be read.
    """
    start = file.tell()
    chosen = {group.place: group for group in _choose(Stream(_AsJson(file)), chats)}
    file.seek(start)
    stream = Stream(_AsJson(file))
    for place, _ in enumerate(_chats(stream, {})):
        if group := chosen.get(place):
            yield from _posts(stream, group, warn)
        else:
            stream.scalar()
    stream.end()


def _posts(stream: Stream, group: _Group, warn: Callable[[str], object]) -> Iterator[Post]:
    chat = ExportedChat(group.chat_id, group.name, group.kind in _BROADCASTS)
    authors = set()
    for number, _ in enumerate(stream.items(), 1):
        try:
            post = chat.read(stream.value())
        except UserError as error:
            raise UserError(f"Message {number} of {group}: {error}") from None
        if post:
            authors.add(post.author.id)
            yield post
    if chat.unreadable:
        warn(
            f"in {group}, messages of an unknown type were left out: {chat.unreadable:,}. "
            "An export by a newer Telegram Desktop may show them."
        )
    if group.lacks_other_members(len(authors)):
        warn(
            f"for {group}, this export of a whole account has only your own messages, so "
            f"everyone else's links are missing. {_ONE_CHAT}"
        )


def _chats(
    stream: Stream, header: dict[str, Any], path: tuple[str, ...] = ()
) -> Iterator[tuple[dict[str, Any], tuple[str, ...]]]:
    """Stop at each chat's messages, with what has been read of its header and the keys above it."""
    if not stream.at_object or len(path) > _MAX_NESTING:
        stream.scalar()
        return
    for key in stream.members():
        if key == "messages" and stream.at_array:
            yield header, path
        elif key in ("chats", "left_chats"):
            yield from _chats(stream, {}, (*path, key))
        elif key == "list" and stream.at_array:
            for _ in stream.items():
                yield from _chats(stream, {}, (*path, key))
        else:
            header[key] = stream.scalar()


def _choose(stream: Stream, wanted: Collection[str]) -> list[_Group]:
    """A first pass, so that a wrong name is refused before anything is imported."""
    top: dict[str, Any] = {}
    found = []
    for header, path in _chats(stream, top):
        messages = stream.items()
        first = next((stream.value() for _ in messages), None)
        found.append((header, path, isinstance(first, dict) and "date_unixtime" not in first))
        if header is top and top.keys() >= {"type", "id"}:
            break
        for _ in messages:
            stream.scalar()
    groups = [
        _group(place, header, path, old)
        for place, (header, path, old) in enumerate(found)
        if header.get("type") in _GROUPS + _BROADCASTS
    ]
    if found and found[0][0] is top:
        if top.get("type") in _PERSONAL:
            raise UserError("This is a personal chat. Only groups and channels are imported.")
        if not groups:
            raise UserError('The chat has no "type" of group or channel. Export it again.')
        return groups
    if not groups:
        raise UserError("This export holds no groups, and personal chats are never imported.")
    if not wanted:
        raise UserError(f"This is a whole account. Name groups with --chat: {_listed(groups)}.")
    return [_named(name, groups) for name in wanted]


def _group(place: int, header: dict[str, Any], path: tuple[str, ...], old: bool) -> _Group:
    """An `old` export has no Unix times. In a newer one, an id that large is a real one."""
    name, kind = str(header.get("name") or ""), header["type"]
    try:
        chat_id = exported_id = int(header["id"])
    except (KeyError, TypeError, ValueError):
        raise UserError(f'The chat "{printable(name, 128)}" has no id. Export it again.') from None
    if old and chat_id > OLD_CHAT_SHIFT:
        chat_id -= OLD_CHAT_SHIFT
    if chat_id > 0:
        chat_id = -chat_id if kind == "private_group" else SUPERGROUP_BASE - chat_id
    return _Group(place, name, kind, exported_id, chat_id, bool(path), "left_chats" in path)


def _named(name: str, groups: list[_Group]) -> _Group:
    found = [group for group in groups if group.is_called(name)]
    name = printable(name, 128)
    if not found:
        raise UserError(f'No group here is called "{name}". The groups are {_listed(groups)}.')
    if len(found) > 1:
        raise UserError(f'Several groups are called "{name}". Give an id: {_listed(found)}.')
    return found[0]


def _listed(groups: list[_Group]) -> str:
    return ", ".join(map(str, groups))
