"""Puts a message into a channel: silent, with no mentions, and once."""

from contextlib import suppress
from typing import Any

import discord

from adapters.discord import internals, replies
from adapters.discord.errors import THREAD_ARCHIVED, UNKNOWN_MESSAGE, translated
from adapters.discord.permissions import can_read, can_send, granted
from adapters.discord.shard import Shard
from bot.model import Channel
from bot.ports import AnswerGone, Refused
from bot.text import Reply

MESSAGE = "/channels/{channel_id}/messages/{message_id}"
NO_PREVIEWS = discord.MessageFlags(suppress_embeds=True).value


class Archived(Refused):
    """Nothing in the thread can be edited."""


async def send_text(
    shard: Shard,
    channel: Channel,
    content: str,
    reference: discord.MessageReference | None,
    nonce: str,
    previews: bool,
) -> int:
    fields = {"content": content, "nonce": nonce, "suppress_embeds": not previews}
    sent = await _send(shard, channel, reference, fields)
    if sent.content != content:  # the nonce brought back what was sent before a crash
        with suppress(Refused):  # the core must learn its id all the same
            await edit_text(shard, channel, sent.id, content, previews)
    return sent.id


async def edit_text(
    shard: Shard, channel: Channel, message_id: int, content: str, previews: bool
) -> None:
    # Without a full message in hand, discord.py cannot turn its previews on or off.
    body = {
        "content": content,
        "flags": 0 if previews else NO_PREVIEWS,
        "allowed_mentions": {"parse": []},
    }
    with translated({UNKNOWN_MESSAGE: AnswerGone, THREAD_ARCHIVED: Archived}):
        await call_on(shard, channel, message_id, "PATCH", json=body)


async def send_reply(
    shard: Shard, channel: Channel, reply: Reply, reply_to: int | None = None
) -> None:
    await _send(shard, channel, reference_to(channel, reply_to), replies.message_for(reply))


async def _send(
    shard: Shard,
    channel: Channel,
    reference: discord.MessageReference | None,
    fields: dict[str, Any],
) -> discord.Message:
    permissions = granted(shard, channel)
    if not can_send(permissions, channel):
        raise Refused("no permission to send messages")
    if reference and can_read(permissions):  # replying needs the history
        fields["reference"] = reference
    with translated():
        return await shard.get_partial_messageable(int(channel.id)).send(**fields, silent=True)


def reference_to(
    channel: Channel, message_id: Any, needed: bool = True
) -> discord.MessageReference | None:
    """If the message is `needed`, Discord refuses a reply once it has gone."""
    if not message_id:
        return None
    return discord.MessageReference(
        message_id=message_id, channel_id=int(channel.id), fail_if_not_exists=needed
    )


async def call_on(
    shard: Shard, channel: Channel, message_id: int, method: str, **request: Any
) -> None:
    ids = {"channel_id": int(channel.id), "message_id": message_id}
    await internals.call(shard, method, MESSAGE, ids, **request)
