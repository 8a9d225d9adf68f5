"""Where `plugin` stood in the first release."""

from adapters.discord.plugin import Config, diagnose, serve

__all__ = ["Config", "diagnose", "serve"]
