"""The menu of commands that Telegram's apps show, in each language."""

import hashlib
import json
from functools import partial

from bot.chat.service import Service, patiently

from adapters.telegram.api import Api, Json, port_errors
from adapters.telegram.outlet import ABILITIES
from bot.chat.commands import LANGUAGES, menu

_DECLARED = "menus"  # the note that holds a digest of what Telegram was last given


async def declare_menus(api: Api, service: Service, bot_id: int, default_language: str) -> None:
    """Telegram keeps them, and limits how often they may be set, so only a change is sent."""
    # It takes two-letter codes, and an empty one for all other languages.
    languages = {"": default_language} | {tag[:2]: tag for tag in LANGUAGES}
    menus = {code: _commands(language) for code, language in languages.items()}
    digest = hashlib.sha256(json.dumps([bot_id, menus]).encode()).hexdigest()
    if await service.note(_DECLARED) != digest:
        for code, commands in menus.items():
            await patiently(partial(_declare, api, code, commands))
        await service.set_note(_DECLARED, digest)


def _commands(language: str) -> list[Json]:
    entries = (entry for entry in menu(language, ABILITIES) if entry.description)
    return [{"command": entry.name, "description": entry.description} for entry in entries]


async def _declare(api: Api, code: str, commands: list[Json]) -> None:
    with port_errors():
        await api.raw("setMyCommands", commands=commands, language_code=code or None)
