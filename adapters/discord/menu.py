"""Declares the commands to Discord, in every language that it and the core both have."""

import logging
from collections.abc import Mapping
from functools import cache
from typing import Any

import discord
from bot.chat.service import patiently

from adapters.discord import internals
from adapters.discord.errors import translated
from adapters.discord.permissions import ALL_ABILITIES
from bot.chat.commands import LANGUAGES, MenuEntry, MenuOption, menu, suggestions
from bot.ports import Refused, TryLater

log = logging.getLogger(__name__)

_SLASH, _MESSAGE = discord.AppCommandType.chat_input, discord.AppCommandType.message
_TEXT, _SWITCH = discord.AppCommandOptionType.string, discord.AppCommandOptionType.boolean
_IN_SERVERS, _IN_DMS = 0, 1
_SPELLINGS = {"zh-Hans": "zh-CN"}


def labels(language: str) -> dict[str, str]:
    """The commands of the message menu, by the label under which Discord reports a choice."""
    entries = [*menu(LANGUAGES[0], ALL_ABILITIES), *menu(language, ALL_ABILITIES)]
    return {entry.on_message: entry.name for entry in entries if entry.on_message}


async def declare(client: discord.Client, language: str) -> None:
    """Commands that Discord already has do not count toward its daily limit."""
    path, body = f"/applications/{client.application_id}/commands", declarations(language)

    async def attempt() -> None:
        with translated():
            await internals.call(client, "PUT", path, json=body)

    try:
        await patiently(attempt)
    except (Refused, TryLater) as error:
        log.warning("Discord: the slash commands could not be registered (%r).", error)


@cache
def declarations(language: str) -> list[dict[str, Any]]:
    """`language` is for those whose own is not on offer."""
    menus = {
        locale: {entry.name: entry for entry in menu(tag, ALL_ABILITIES)}
        for tag in LANGUAGES
        for locale in _locales(tag)
    }
    commands = []
    for entry in menu(language, ALL_ABILITIES):
        local = {locale: entries[entry.name] for locale, entries in menus.items()}
        if entry.description:
            commands.append(_slash_command(entry, local))
        if entry.on_message:
            names = {locale: each.on_message for locale, each in local.items()}
            commands.append(
                {"type": _MESSAGE.value, "name": entry.on_message, "name_localizations": names}
            )
    return [command | {"contexts": [_IN_SERVERS, _IN_DMS]} for command in commands]


def _locales(tag: str) -> list[str]:
    """Discord's for one of our languages: two for Spanish, none for Arabic."""
    tag = _SPELLINGS.get(tag, tag)
    return [each.value for each in discord.Locale if tag in (each.value, each.value.split("-")[0])]


def _slash_command(entry: MenuEntry, local: Mapping[str, MenuEntry]) -> dict[str, Any]:
    options = []
    for at, option in enumerate(entry.options):
        declared = _named(option, {locale: each.options[at] for locale, each in local.items()})
        declared |= {"type": (_SWITCH if option.switch else _TEXT).value}
        declared |= {"required": option.required}
        if option.choices:
            declared["choices"] = [{"name": choice, "value": choice} for choice in option.choices]
        elif _has_suggestions(entry, option):
            declared["autocomplete"] = True
        options.append(declared)
    return _named(entry, local) | {"type": _SLASH.value, "options": options}


def _named(
    part: MenuEntry | MenuOption, local: Mapping[str, MenuEntry | MenuOption]
) -> dict[str, Any]:
    return {
        "name": part.name,
        "description": part.description,
        "description_localizations": {locale: each.description for locale, each in local.items()},
    }


def _has_suggestions(entry: MenuEntry, option: MenuOption) -> bool:
    chosen = [{other.name: choice} for other in entry.options for choice in other.choices]
    return any(suggestions(entry.name, option.name, options) for options in [{}, *chosen])
