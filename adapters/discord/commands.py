"""Slash commands, message menu entries and buttons: reading them, replying, and declaring them."""

import logging
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, cast

import discord

from adapters.discord import internals, permissions, sending
from adapters.discord.calls import translated
from adapters.discord.messages import author_of, channel_of, links_of, time_of
from adapters.discord.permissions import ALL_ABILITIES
from adapters.discord.posts import links_in
from adapters.discord.shard import Shard
from bot.chat.commands import LANGUAGES, MenuEntry, MenuOption, menu, suggestions
from bot.model import Command
from bot.ports import Refused, TryLater
from bot.runtime.retry import retry
from bot.text import Button, Message

log = logging.getLogger(__name__)

MAX_CHOICES = 25
_COMMANDS = (discord.InteractionType.application_command, discord.InteractionType.component)
_EXPIRED_CODES = (10015, 50027)
_SLASH, _MESSAGE = discord.AppCommandType.chat_input, discord.AppCommandType.message
_TEXT, _SWITCH = discord.AppCommandOptionType.string, discord.AppCommandOptionType.boolean
# In servers and in DMs with the bot, and not for people who install the app to their account.
_WHERE = {"contexts": [0, 1], "integration_types": [0]}
_SPELLINGS = {"zh-Hans": "zh-CN"}


class _Expired(Refused):
    """An interaction lasts 15 minutes."""


# Reading


def command_of(
    shard: Shard, interaction: discord.Interaction, menu_labels: Mapping[str, str]
) -> Command | None:
    if interaction.type not in _COMMANDS or not interaction.channel:
        return None
    channel = channel_of(interaction.channel, interaction.guild_id)
    data, powers = cast(Mapping[str, Any], interaction.data), interaction.permissions
    command = Command(
        channel,
        author_of(interaction.user),
        name=data.get("name", ""),
        argument="",
        at=time_of(interaction.id),
        admin=channel.private or permissions.manages_server(powers) or powers.manage_channels,
        moderator=channel.private or powers.manage_messages,
        server_admin=None if channel.private else permissions.manages_server(powers),
        ephemeral=True,
        sees_history=channel.private or permissions.sees_history(powers, interaction.channel),
        language=interaction.locale.value,
        handle=interaction,
    )
    if permissions.is_absent(shard, channel):  # the help says that it sees no links there
        return replace(command, name="help")
    if "custom_id" in data:
        name, argument = Button.command_in(data["custom_id"])
        command = replace(command, name=name, argument=argument.strip(), pressed=True)
        is_public = interaction.message and not interaction.message.flags.ephemeral
        return replace(command, ephemeral=not is_public)
    if target := data.get("target_id"):
        message = internals.message_from(interaction.client, data["resolved"]["messages"][target])
        name = menu_labels.get(data["name"], "")
        return replace(command, name=name, reply_to=str(message.id), links=links_of(message))
    options = _options(data)
    return replace(command, options=options, links=tuple(links_in(str(options.get("link", "")))))


def _options(data: Mapping[str, Any]) -> dict[str, str | bool]:
    return {option["name"]: option["value"] for option in data.get("options") or ()}


# Replying


async def suggest(interaction: discord.Interaction) -> None:
    data = cast(Mapping[str, Any], interaction.data)
    options = _options(data)
    name = next(option["name"] for option in data["options"] if option.get("focused"))
    typed = str(options[name]).strip().casefold()
    values = [v for v in suggestions(data["name"], name, options) if typed in v.casefold()]
    choices = [discord.app_commands.Choice(name=value, value=value) for value in values]
    with suppress(Refused, TryLater), translated():  # the next key press asks again
        await interaction.response.autocomplete(choices[:MAX_CHOICES])


async def defer(interaction: discord.Interaction) -> None:
    with translated():
        await interaction.response.defer(ephemeral=True, thinking=not _replaces(interaction))


async def dismiss(interaction: discord.Interaction) -> None:
    """Discord shows an error unless there is a response, so one is begun and deleted."""
    if not interaction.response.is_done():
        await defer(interaction)
    with translated():
        await interaction.delete_original_response()


async def reply(
    shard: Shard, command: Command, interaction: discord.Interaction, message: Message, toast: bool
) -> str:
    """Return its id, unless the asker alone sees it. A toast leaves a button's message alone."""
    outgoing = sending.lay_out(message)
    # Left out, the view would keep a message's old buttons.
    changes: dict[str, Any] = outgoing.arguments() | {"view": outgoing.view}
    try:
        with translated(dict.fromkeys(_EXPIRED_CODES, _Expired)):
            if interaction.response.is_done() and toast and _replaces(interaction):
                await interaction.followup.send(**outgoing.arguments(), ephemeral=True)
            elif interaction.response.is_done():
                await interaction.edit_original_response(**changes)
            elif _replaces(interaction) and not toast:
                await interaction.response.edit_message(**changes)
            else:
                await interaction.response.send_message(**outgoing.arguments(), ephemeral=True)
    except _Expired:
        # Only a backfill may rightly take that long.
        if toast or command.name != "backfill" or not command.admin:
            raise
        channel = command.channel
        # A whole server's figures count posts that not everyone here can read.
        if (command.options or {}).get("server"):
            with translated():
                channel = channel_of(await interaction.user.create_dm(), None)
        return await sending.send(shard, channel, outgoing, nonce=secrets.token_hex(8))
    return ""


def _replaces(interaction: discord.Interaction) -> bool:
    """The reply to a press takes the place of the button's message."""
    return interaction.message is not None


# Declaring, in every language that Discord and the core both have


def labels(language: str) -> dict[str, str]:
    """The commands of the message menu, by the label under which Discord reports a choice."""
    entries = [*menu(LANGUAGES[0], ALL_ABILITIES), *menu(language, ALL_ABILITIES)]
    return {entry.on_message: entry.name for entry in entries if entry.on_message}


async def declare(client: discord.Client, language: str) -> None:
    """Commands that Discord already has do not count toward its daily limit."""

    async def attempt() -> None:
        with translated():
            await internals.declare_commands(client, declarations(language))

    try:
        await retry(attempt)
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
    return [command | _WHERE for command in commands]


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
