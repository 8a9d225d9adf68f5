"""The commands as Discord offers them, and the way back from a filled-in one to typed words."""

import logging
from collections.abc import Mapping
from typing import Any

import discord

from adapters.discord.errors import translated
from bot.chat.commands import COMMANDS
from bot.chat.preferences import NAMES
from bot.ports import Refused
from bot.runtime.backoff import patiently
from bot.text import Button

log = logging.getLogger(__name__)

BACKFILL = "backfill"
CLEAN = "clean"
MESSAGE_MENU = {"Clean links": CLEAN, "Forget this post": "forget"}

_SLASH, _MESSAGE = discord.AppCommandType.chat_input, discord.AppCommandType.message
_TEXT, _SWITCH = discord.AppCommandOptionType.string, discord.AppCommandOptionType.boolean
_IN_SERVERS, _IN_DMS = 0, 1
_MAX_CUSTOM_ID = 100


def _option(name: str, description: str, *choices: str, **more: object) -> dict[str, Any]:
    option = {"name": name, "description": description, "type": _TEXT.value, **more}
    return option | ({"choices": [{"name": c, "value": c} for c in choices]} if choices else {})


_OPTIONS = {
    "check": [_option("link", "The link to look up", required=True)],
    "stories": [
        _option("period", "How far back to look", "24h", "7d"),
        _option("words", "Words from a title, or a site"),
    ],
    "settings": [
        _option("name", "The setting to change", *NAMES),
        _option("value", "Its new value"),
        _option("server", "The whole server's default, not this channel", type=_SWITCH.value),
    ],
    "forget": [_option("what", "me, me always, me resume, a link, or channel")],
}


def _declarations() -> list[Any]:
    descriptions = {name: command.description for name, command in COMMANDS.items()}
    descriptions[BACKFILL] = "Read this channel's earlier posts, to know their links (admins)"
    slash: list[dict[str, Any]] = [
        {"type": _SLASH.value, "name": name, "description": text, "options": _OPTIONS.get(name, [])}
        for name, text in descriptions.items()
    ]
    entries = [{"type": _MESSAGE.value, "name": name} for name in MESSAGE_MENU]
    return [{**command, "contexts": [_IN_SERVERS, _IN_DMS]} for command in (*slash, *entries)]


async def declare(client: discord.Client, application_id: int) -> None:
    """Commands that Discord already has do not count toward its daily limit."""

    async def attempt() -> None:
        with translated():
            await client.http.bulk_upsert_global_commands(application_id, _declarations())

    try:
        await patiently(attempt)
    except Refused as error:
        log.warning("Discord: the slash commands could not be registered (%s).", error)


def as_typed(data: Mapping[str, Any]) -> tuple[str, str]:
    """An interaction's command and argument."""
    if "custom_id" in data:
        command, _, argument = data["custom_id"].partition(" ")
        return command, argument
    if "target_id" in data:
        return MESSAGE_MENU.get(data["name"], ""), ""
    given = {option["name"]: option["value"] for option in data.get("options") or ()}
    words = ["server"] if given.pop("server", False) else []
    words += [given.get(option["name"], "") for option in _OPTIONS.get(data["name"], ())]
    return data["name"], " ".join(filter(None, words)).strip()


def view_of(buttons: tuple[Button, ...]) -> discord.ui.View:
    """A button carries its whole command, so it works in any process, after any restart."""
    view = discord.ui.View(timeout=None)
    for button in buttons:
        typed = f"{button.command} {button.argument}"
        if len(typed) <= _MAX_CUSTOM_ID:
            view.add_item(discord.ui.Button(label=button.label, custom_id=typed))
    view.stop()  # or discord.py would keep it for ever
    return view
