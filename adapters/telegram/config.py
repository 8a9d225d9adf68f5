"""What the operator sets."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Config:
    token: str = field(repr=False)
    api_url: str | None = None
    webhook_url: str | None = None  # without one, the bot polls
    webhook_secret: str | None = field(default=None, repr=False)
    webhook_listen: tuple[str, int] = ("127.0.0.1", 8443)
