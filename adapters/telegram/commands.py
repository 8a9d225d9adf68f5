"""Commands, typed or pressed, and the menu of them that Telegram's apps show."""

import hashlib
import json
import re
from functools import cache, partial

from telegram import BotCommand

from adapters.telegram.api import Api, Json, port_errors
from adapters.telegram.messages import Incoming, TypedCommand, author_of, language_of
from bot.chat.commands import COMMANDS, LANGUAGES, menu
from bot.model import Command, now
from bot.ports import Ability, Inbox
from bot.runtime.retry import retry
from bot.text import Button

ABILITIES = Ability.REACT | Ability.REPLACE | Ability.SCOPE | Ability.BUTTONS

_OURS = {c.name for c in COMMANDS.values() if c.needs is None or c.needs in ABILITIES}
# Telegram's apps send these to the bot alone. The shelf is for all to see.
_EPHEMERAL = ("check", "settings", "forget", "help")
_DECLARED = "menus"  # the cursor that holds a digest of what Telegram was last given


def typed_command(incoming: Incoming, typed: TypedCommand) -> Command | None:
    """None for what is probably another bot's: in a group, an unknown name with no addressee."""
    channel = incoming.channel
    if not (typed.name in _OURS or typed.addressee or channel.private):
        return None
    if has_code(typed):
        return command_for(incoming, "start", typed.argument)
    # The greeting of /start is written for a private chat.
    name = "help" if typed.name == "start" and not channel.private else typed.name
    # What follows a command that takes nothing is just someone's words, and goes no further.
    takes_words = name in COMMANDS and COMMANDS[name].options
    return command_for(incoming, name, typed.argument if takes_words else "")


def has_code(typed: TypedCommand) -> bool:
    """Whether it may come of the link that names an owner."""
    return typed.name == "start" and bool(re.fullmatch(r"[\w-]{20,64}", typed.argument))


def command_for(incoming: Incoming, name: str, argument: str = "") -> Command:
    return Command(
        incoming.channel,
        incoming.author,
        name,
        argument,
        at=incoming.at,
        message_id=incoming.id,
        reply_to=incoming.reply_to,
        links=incoming.links_asked_about,
        anonymous="sender_chat" in incoming.raw,
        ephemeral=incoming.ephemeral or incoming.channel.private,
        spoiler=incoming.has_spoiler,
        language=incoming.language,
    )


def pressed_command(query: Json) -> Command:
    """Its handle is the id of the press."""
    message, user = Incoming(query["message"]), query["from"]
    # Of a message that is out of reach, Telegram leaves out the date, and the topic with it.
    # The press might then act on the wrong topic, so it is passed on as an unknown button.
    name, argument = Button.command_in(query["data"] if message.at else "")
    return Command(
        message.channel,
        author_of(user),
        name,
        argument,
        at=now(),
        message_id=message.id,
        pressed=True,
        ephemeral=message.ephemeral or message.channel.private,
        language=language_of(user),
        handle=str(query["id"]),
    )


async def declare_menus(api: Api, inbox: Inbox, default_language: str) -> None:
    """Telegram keeps them, and limits how often they may be set, so only a change is sent."""
    # It takes two-letter codes, and an empty one for all other languages.
    languages = {"": default_language} | {tag[:2]: tag for tag in LANGUAGES}
    menus = {code: _menu_in(language) for code, language in languages.items()}
    me = await api.me()
    declared = json.dumps([me.id, menus], default=BotCommand.to_dict)
    digest = hashlib.sha256(declared.encode()).hexdigest()
    if await inbox.cursor(_DECLARED) != digest:
        for code, commands in menus.items():
            await retry(partial(_declare, api, code, commands))
        await inbox.accept([], {_DECLARED: digest})


@cache  # it reads the language's whole catalog
def _menu_in(language: str) -> list[BotCommand]:
    return [
        BotCommand(e.name, e.description, api_kwargs={"is_ephemeral": e.name in _EPHEMERAL})
        for e in menu(language, ABILITIES)
        if e.description
    ]


async def _declare(api: Api, code: str, commands: list[BotCommand]) -> None:
    with port_errors():
        await api.bot.set_my_commands(commands, language_code=code or None)
