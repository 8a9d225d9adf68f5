from bot.stories.addresses import never_repeats

__all__ = ["never_repeats"]
