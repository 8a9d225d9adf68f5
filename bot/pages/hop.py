"""One step of a visit: all that the bot's own process learns of an address."""

from dataclasses import dataclass

from bot.model import Page


@dataclass(frozen=True, slots=True)
class Hop:
    ok: bool = False  # it redirects, or answers 2xx and is no wall
    failed: bool = False  # by a fault that may pass
    target: str | None = None  # where it sends its visitors
    page: Page | None = None
    canonical: str | None = None
    amp: bool = False  # the canonical is an AMP page's
    seconds: float = 0.0  # that the site took, without any wait for a turn
    cost: float = 0.0  # seconds of CPU
