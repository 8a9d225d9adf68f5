"""A channel's settings: what they can be, and how they are inherited."""

from bot.chat.preferences.inheritance import Preferences
from bot.chat.preferences.table import Mode

__all__ = ["Mode", "Preferences"]
