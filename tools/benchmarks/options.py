"""What was asked for on the command line."""

from typing import NamedTuple

from tests.support.discord import Discord
from tests.support.telegram import Telegram


class Options(NamedTuple):
    scale: float
    platform: str | None
    floods: list[str]

    def scaled(self, usual, at_least=1):
        return max(at_least, round(usual * self.scale))

    @property
    def platforms(self):
        return [kind for kind in (Telegram, Discord) if self.platform in (None, kind.name)]
