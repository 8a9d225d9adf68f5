"""The one list of commands. It feeds dispatch, /help and each platform's menu."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from difflib import get_close_matches

from bot.chat.commands import backfill, check, forget, introductions, settings, stories
from bot.chat.commands.call import Call, Options
from bot.model import Command
from bot.ports import Ability
from bot.text import Message
from bot.wording import commands as words
from bot.wording.introductions import FOR_MORE
from bot.wording.phrases import Phrase, Typed
from bot.wording.voice import labels_in


@dataclass(frozen=True, slots=True)
class Option:
    name: str
    about: Phrase
    switch: bool = False
    required: bool = False
    choices: Callable[[], list[str]] = list


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    handler: Callable[[Call], Awaitable[Message]]
    about: Phrase | None = None  # None keeps it out of /help and the menus
    example: str = ""  # of what follows its name
    options: tuple[Option, ...] = ()
    parse: Callable[[str], Options] = lambda _: {}  # from typed words to options
    on_message: Phrase | None = None  # its entry in a message's menu
    needs: Ability | None = None
    for_admins: bool = False  # at least in part, so that the asker's standing must be known
    # It changes what the chat's later events do, so they wait for it, and it outlasts a crash.
    in_order: bool = False
    in_help: bool = True

    def options_in(self, command: Command) -> Options:
        return self.parse(command.argument) if command.options is None else command.options


async def _help(call: Call) -> Message:
    offered = _offered(call.platform.abilities)
    listed = [(f"{c.name} {c.example}".strip(), c.about) for c in offered if c.about and c.in_help]
    has_menu = Ability.MESSAGE_MENU in call.platform.abilities
    on_message = [c.on_message for c in offered if c.on_message and has_menu]
    return await introductions.help_page(call, listed, on_message)


async def _unknown(call: Call) -> Message:
    names = [c.name for c in _offered(call.platform.abilities) if c.about]
    advice = FOR_MORE(help=Typed("help"))
    if meant := get_close_matches(call.command.name, names, n=1):
        advice = words.DID_YOU_MEAN(command=Typed(meant[0]))
    return Message((call.voice.line(words.NO_SUCH_COMMAND, " ", advice),))


_SERVER = Option("server", words.OPTION_SERVER, switch=True)
_TYPED = (
    Definition(
        "check",
        check.check,
        words.ABOUT_CHECK,
        "LINK",
        (Option("link", words.OPTION_LINK, required=True),),
        lambda typed: {"link": typed},
        words.MENU_CHECK,
    ),
    Definition(
        "stories",
        stories.stories,
        words.ABOUT_STORIES,
        "[top] [24h|7d] [words]",
        (
            Option("period", words.OPTION_PERIOD, choices=lambda: ["24h", "7d", "30d", "forever"]),
            Option("words", words.OPTION_WORDS),
            Option("top", words.OPTION_TOP, switch=True),
        ),
        stories.parse,
    ),
    Definition(
        "settings",
        settings.settings,
        words.ABOUT_SETTINGS,
        "[name value]",
        (
            Option("name", words.OPTION_NAME, choices=settings.names),
            Option("value", words.OPTION_VALUE),
            _SERVER,
        ),
        settings.parse,
        for_admins=True,
        in_order=True,
    ),
    Definition(
        "forget",
        forget.forget,
        words.ABOUT_FORGET,
        "[me|LINK|author|channel]",
        (Option("what", words.OPTION_WHAT),),
        on_message=words.MENU_FORGET,
        for_admins=True,
        in_order=True,
    ),
    Definition(
        "backfill",
        backfill.backfill,
        words.ABOUT_BACKFILL,
        options=(_SERVER,),
        parse=lambda typed: {"server": typed.strip().lower() == "server"},
        needs=Ability.HISTORY,
        for_admins=True,
    ),
    Definition("help", _help, words.ABOUT_HELP),
    Definition("start", introductions.start, in_order=True),
    # The door has let its chat in by now, if it came from an owner.
    Definition("allow", introductions.start, words.ABOUT_ALLOW, in_order=True, in_help=False),
)
_UNTYPED = (
    Definition("clean", check.clean, on_message=words.MENU_CLEAN),
    Definition("hint", introductions.hint),
    Definition("preset", introductions.choose_preset, for_admins=True, in_order=True),
)

COMMANDS = {command.name: command for command in _TYPED}
EVERY_COMMAND = {command.name: command for command in (*_TYPED, *_UNTYPED)}


def definition_of(command: Command) -> Definition:
    return EVERY_COMMAND.get(command.name) or Definition("unknown", _unknown)


def _offered(abilities: Ability) -> list[Definition]:
    return [c for c in EVERY_COMMAND.values() if c.needs is None or c.needs in abilities]


@dataclass(frozen=True, slots=True)
class MenuOption:
    name: str
    description: str
    switch: bool
    required: bool
    choices: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class MenuEntry:
    name: str
    description: str | None  # None if it is only in the message menu
    on_message: str | None
    options: tuple[MenuOption, ...]


def menu(language: str, abilities: Ability) -> list[MenuEntry]:
    """What a platform should offer, in one language."""
    plain = labels_in(language)
    return [
        MenuEntry(
            command.name,
            plain(command.about) if command.about else None,
            plain(command.on_message) if command.on_message else None,
            tuple(
                MenuOption(o.name, plain(o.about), o.switch, o.required, tuple(o.choices()))
                for o in command.options
            ),
        )
        for command in _offered(abilities)
        if command.about or (command.on_message and Ability.MESSAGE_MENU in abilities)
    ]


def suggestions(command: str, option: str, options: Options) -> list[str]:
    """Values to offer while an option is being filled in, given the other `options`."""
    if (command, option) != ("settings", "value"):
        return []
    return settings.values_of(str(options.get("name", "")))
