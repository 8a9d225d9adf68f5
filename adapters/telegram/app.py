"""The older name of `plugin`."""

from adapters.telegram.plugin import Config, diagnose, serve

__all__ = ["Config", "diagnose", "serve"]
