"""Turns messages into the core's posts, as they happen or from a room's history."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from adapters.matrix.api import Json, object_at
from adapters.matrix.client import Client
from adapters.matrix.commands import command_in
from adapters.matrix.config import server_of
from adapters.matrix.events import ENCRYPTED, MESSAGE, Event, dated
from adapters.matrix.internals import KeyMissing
from adapters.matrix.markup import links_in
from adapters.matrix.rooms import Room
from bot.model import Post, now


class Body(NamedTuple):
    """What it takes to write a message again."""

    content: Json
    original: Event


def post_of(room: Room, original: Event, edit: Event | None = None) -> Post:
    """The events are decrypted. An edit changes the words, and never the place in a thread."""
    content = object_at(edit.content, "m.new_content") if edit else original.content
    is_reply = original.reply_to is not None
    kinds = content.get("msgtype"), original.content.get("msgtype")
    return Post(
        room.channel,
        original.id,
        room.author(original.sender),
        original.at,
        () if command_in(room, content, is_reply) else links_in(content, is_reply),
        edited_at=edit.at if edit else None,
        reply_to=original.reply_to,
        automated="m.notice" in kinds,
        permalink=room.permalink(original),
        body=Body(content, original) if kinds == ("m.text", "m.text") else None,
    )


async def as_it_stands(client: Client, room: Room, event: Event) -> Post | None:
    """With the latest edit that the server has bundled. None if it is no message we can read."""
    with suppress(KeyMissing):
        original = await client.encryption.decrypt(room.id, event)
        if original.type != MESSAGE or original.replaces or original.state_key is not None:
            return None
        if edit := original.latest_edit:
            edit = await client.encryption.decrypt(room.id, edit)
            edit = replace(edit, at=max(original.at, min(edit.at, now())))
        return post_of(room, original, edit if edit and edit.is_edit_of(original) else None)
    return None


async def history(client: Client, room: Room, since: int) -> AsyncIterator[Post]:
    """A room can't be opened at a date everywhere, so this walks back to it and then forwards."""
    types, start = (MESSAGE, ENCRYPTED), None
    async for events, start in client.pages(room.id, types, None, backwards=True):  # noqa: B007
        if events and all(event.at < since for event in events):
            break
    earliest = 0
    async for events, _ in client.pages(room.id, types, start):
        for event in dated(events, server_of(room.bot), earliest, now()):
            earliest = max(earliest, event.at)
            if event.at < since or event.sender == room.bot:
                continue
            if post := await as_it_stands(client, room, event):
                yield replace(post, from_history=True, body=None)
