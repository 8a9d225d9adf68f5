"""Puts a message into a channel: silent, with no mentions, and once."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import discord

from adapters.discord import render
from adapters.discord.calls import THREAD_ARCHIVED, UNKNOWN_MESSAGE, translated
from adapters.discord.permissions import can_read, can_send, granted
from adapters.discord.shard import Shard
from bot.model import Channel
from bot.ports import Gone, Refused
from bot.text import Message

MAX_BUTTON_DATA = 100
MAX_BUTTON_LABEL = 80


class Archived(Refused):
    """Nothing in the thread can be edited."""


class Outgoing(NamedTuple):
    content: str | None
    embeds: Sequence[discord.Embed] = ()
    view: discord.ui.View | None = None
    previews: bool = False  # without them, Discord hides our own embeds too

    def arguments(self) -> dict[str, Any]:
        """For discord.py's calls that make a new message, which take no None for a view."""
        view = {"view": self.view} if self.view else {}
        return {"content": self.content, "embeds": self.embeds, **view}


def lay_out(message: Message) -> Outgoing:
    """A text that is too long for a message goes into embeds."""
    content, view = render.render(message.text), _view(message) if message.buttons else None
    if render.length(content) > render.MAX_LENGTH and (parts := render.in_embeds(content)):
        embeds = [discord.Embed(description=part) for part in parts]
        return Outgoing(None, embeds, view, previews=True)
    return Outgoing(content, view=view, previews=any(line.preview for line in message.text))


def _view(message: Message) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    taken: set[str] = set()
    for row, buttons in enumerate(message.rows):
        for button in buttons:
            label, data = button.label[:MAX_BUTTON_LABEL], button.data
            while data in taken:  # Discord refuses two buttons with the same data
                data += " "
            taken.add(data)
            if button.url:
                view.add_item(discord.ui.Button(label=label, url=button.url, row=row))
            elif len(data) <= MAX_BUTTON_DATA:
                view.add_item(discord.ui.Button(label=label, custom_id=data, row=row))
    view.stop()  # or discord.py would keep it for ever
    return view


async def send(
    shard: Shard,
    channel: Channel,
    message: Outgoing,
    nonce: str,
    reply_to: str | None = None,
    *,
    needs_target: bool = True,  # so that Discord refuses a reply to a message that has gone
) -> str:
    permissions = granted(shard, channel)
    if not can_send(permissions, channel):
        raise Refused("no permission to send messages")
    arguments = message.arguments()
    if reply_to and can_read(permissions):  # replying needs the history
        target = shard.message(channel, reply_to)
        arguments["reference"] = target.to_reference(fail_if_not_exists=needs_target)
    with translated():
        sent = await shard.get_partial_messageable(int(channel.id)).send(
            **arguments, nonce=nonce, silent=True, suppress_embeds=not message.previews
        )
    if message.content and sent.content != message.content:
        # The nonce brought back what was sent before a crash. The core must learn its id even if
        # it cannot be brought up to date.
        with suppress(Refused):
            await edit(shard.message(channel, str(sent.id)), message)
    return str(sent.id)


async def edit(sent: discord.PartialMessage, message: Outgoing) -> None:
    """Its previews stay as they are. A whole `Message`'s `edit` would turn them back on."""
    with translated({UNKNOWN_MESSAGE: Gone, THREAD_ARCHIVED: Archived}):
        await sent.edit(content=message.content, embeds=message.embeds, view=message.view)
