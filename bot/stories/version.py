from bot.stories.keys import fingerprint

__all__ = ["fingerprint"]
