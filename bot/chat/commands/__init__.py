"""The chat commands, written once. Adapters offer them natively and deliver the replies."""

from bot.chat.commands.registry import COMMANDS, Command, MenuEntry, MenuOption, menu, suggestions
from bot.chat.commands.running import Commands
from bot.wording.languages import LANGUAGES

__all__ = [
    "COMMANDS",
    "LANGUAGES",
    "Command",
    "Commands",
    "MenuEntry",
    "MenuOption",
    "menu",
    "suggestions",
]
