"""Reads the result.json of Telegram Desktop: one chat, or a whole account."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from adapters.telegram.export_messages import History
from adapters.telegram.jsonstream import Stream
from adapters.telegram.naming import PLATFORM, SUPERGROUP_BASE
from bot.model import Post, UserError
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


@dataclass(frozen=True, slots=True)
class _Group:
    place: int  # among the file's chats
    name: str
    chat_id: int
    broadcast: bool

    def is_called(self, wanted: str) -> bool:
        bare = SUPERGROUP_BASE - self.chat_id if self.chat_id < SUPERGROUP_BASE else -self.chat_id
        names = (self.name.casefold(), str(bare), str(self.chat_id), f"{PLATFORM}:{self.chat_id}")
        return wanted.strip().casefold() in names

    def __str__(self) -> str:
        return f'"{printable(self.name, 128)}" ({self.chat_id})'


def recognises(head: bytes) -> bool:
    return head.lstrip().startswith(b"{") and re.search(_SIGNS, head) is not None


def read(file: BinaryIO, chats: Collection[str]) -> Iterator[Post]:
    """`chats` names the groups to take from a whole account, each by its name or id."""
    start = file.tell()
    chosen = {group.place: group for group in _choose(Stream(file), chats)}
    file.seek(start)
    stream = Stream(file)
    for place, _ in enumerate(_chats(stream, {})):
        if not (group := chosen.get(place)):
            stream.scalar()
            continue
        history = History(group.chat_id, group.broadcast)
        for number, _ in enumerate(stream.items(), 1):
            try:
                post = history.read(stream.value())
            except UserError as error:
                raise UserError(f"Message {number} of {group}: {error}") from None
            if post:
                yield post
    stream.end()


def _chats(stream: Stream, header: dict[str, Any], depth: int = 0) -> Iterator[dict[str, Any]]:
    """Stop at each chat's messages, with what has been read of its name, type and id."""
    if not stream.at_object or depth > _MAX_NESTING:
        stream.scalar()
        return
    for key in stream.members():
        if key == "messages" and stream.at_array:
            yield header
        elif key in ("chats", "left_chats"):
            yield from _chats(stream, {}, depth + 1)
        elif key == "list" and stream.at_array:
            for _ in stream.items():
                yield from _chats(stream, {}, depth + 1)
        else:
            header[key] = stream.scalar()


def _choose(stream: Stream, wanted: Collection[str]) -> list[_Group]:
    """A first pass, so that a wrong name is refused before anything is imported."""
    top: dict[str, Any] = {}
    headers = []
    for header in _chats(stream, top):
        headers.append(header)
        if header is top and top.keys() >= {"type", "id"}:
            break
        stream.scalar()
    shared = _GROUPS + _BROADCASTS
    groups = [_group(n, header) for n, header in enumerate(headers) if header.get("type") in shared]
    if headers and headers[0] is top:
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


def _group(place: int, header: dict[str, Any]) -> _Group:
    name = str(header.get("name") or "")
    try:
        chat_id = int(header["id"])
    except (KeyError, TypeError, ValueError):
        raise UserError(f'The chat "{printable(name, 128)}" has no id. Export it again.') from None
    if chat_id > 0:
        chat_id = -chat_id if header["type"] == "private_group" else SUPERGROUP_BASE - chat_id
    return _Group(place, name, chat_id, header["type"] in _BROADCASTS)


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
