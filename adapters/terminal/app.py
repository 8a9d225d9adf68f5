"""Where earlier programs import the terminal from."""

from adapters.terminal.outlet import CHANNEL, Screen
from adapters.terminal.plugin import chat

__all__ = ["CHANNEL", "Screen", "chat"]
