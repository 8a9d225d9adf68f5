"""Lays out a reply as a message: its text, which may be long, and its buttons."""

from typing import Any

import discord

from adapters.discord.render import MAX_LENGTH, in_embeds, length, render
from bot.text import Message, Text

MAX_BUTTON_DATA = 100
MAX_BUTTON_LABEL = 80


def fits(text: Text) -> bool:
    return in_embeds(render(text)) is not None


def message_for(reply: Message) -> dict[str, Any]:
    """The arguments of discord.py's calls that send or edit one."""
    content = render(reply.text)
    parts = [] if length(content) <= MAX_LENGTH else in_embeds(content) or []
    embeds = [discord.Embed(description=part) for part in parts]
    return {"content": None if embeds else content, "embeds": embeds, "view": _view(reply)}


def _view(reply: Message) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    taken: set[str] = set()
    for row, buttons in enumerate(reply.rows):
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
