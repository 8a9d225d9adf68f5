"""The chat commands, written once. Adapters offer them natively and deliver the replies."""

from bot.chat.commands.registry import COMMANDS, MenuEntry, MenuOption, menu, suggestions
from bot.wording.languages import LANGUAGES

__all__ = ["COMMANDS", "LANGUAGES", "MenuEntry", "MenuOption", "menu", "suggestions"]
