"""Puts a message into a channel: silent, with no mentions, and once.

The requests are written out here. discord.py's own methods cannot switch a message's previews
without fetching it, and build a whole message from each response.
"""

import secrets
from contextlib import suppress
from typing import Any, NamedTuple

import discord

from adapters.discord import internals, replies
from adapters.discord.errors import THREAD_ARCHIVED, UNKNOWN_MESSAGE, translated
from adapters.discord.permissions import can_read, can_send, granted
from adapters.discord.shard import Shard
from bot.model import Channel
from bot.ports import AnswerGone, Refused
from bot.text import Message

MESSAGES = "/channels/{channel_id}/messages"
NO_PREVIEWS = discord.MessageFlags(suppress_embeds=True).value
SILENT = discord.MessageFlags(suppress_notifications=True).value


class Archived(Refused):
    """Nothing in the thread can be edited."""


class Target(NamedTuple):
    """What a message replies to."""

    message_id: str | None
    needed: bool = True  # so that Discord refuses the reply once that message has gone


async def send_text(
    shard: Shard, channel: Channel, content: str, target: Target, nonce: str, previews: bool
) -> int:
    sent = await _send(shard, channel, target, nonce, _body(content, previews))
    if sent["content"] != content:  # the nonce brought back what was sent before a crash
        with suppress(Refused):  # the core must learn its id all the same
            await edit_text(shard, channel, int(sent["id"]), content, previews)
    return int(sent["id"])


async def send_reply(
    shard: Shard, channel: Channel, reply: Message, reply_to: str | None = None
) -> None:
    message = replies.message_for(reply)
    body = _body(message["content"], previews=bool(message["embeds"]))
    body["embeds"] = [embed.to_dict() for embed in message["embeds"]]
    body["components"] = message["view"].to_components()
    await _send(shard, channel, Target(reply_to), secrets.token_hex(8), body)


async def edit_text(
    shard: Shard, channel: Channel, message_id: int, content: str, previews: bool
) -> None:
    with translated({UNKNOWN_MESSAGE: AnswerGone, THREAD_ARCHIVED: Archived}):
        await call_on(shard, channel, message_id, "PATCH", json=_body(content, previews))


async def call_on(
    shard: Shard, channel: Channel, message_id: int, method: str, **request: Any
) -> None:
    ids = {"channel_id": int(channel.id), "message_id": message_id}
    await internals.call(shard, method, MESSAGES + "/{message_id}", ids, **request)


def _body(content: str | None, previews: bool) -> dict[str, Any]:
    flags = 0 if previews else NO_PREVIEWS
    return {"content": content, "flags": flags, "allowed_mentions": {"parse": []}}


async def _send(
    shard: Shard, channel: Channel, target: Target, nonce: str, body: dict[str, Any]
) -> Any:
    permissions = granted(shard, channel)
    if not can_send(permissions, channel):
        raise Refused("no permission to send messages")
    body |= {"flags": body["flags"] | SILENT, "nonce": nonce, "enforce_nonce": True}
    if target.message_id and can_read(permissions):  # replying needs the history
        reference = {"message_id": str(target.message_id), "fail_if_not_exists": target.needed}
        body["message_reference"] = reference
    with translated():
        return await internals.call(
            shard, "POST", MESSAGES, {"channel_id": int(channel.id)}, json=body
        )
