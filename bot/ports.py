"""What the core needs from a platform and from the web. For the database, see `bot.store`."""

from typing import Protocol

from bot.model import Channel, Reading
from bot.text import Text


class TryLater(Exception):
    """A rate limit, a server error or a lost connection."""

    def __init__(self, seconds: float | None = None) -> None:
        super().__init__(seconds)
        self.seconds = seconds  # if the platform said how long to wait


class Refused(Exception):
    """Trying again would not help: a lost permission, a kicked bot, an archived thread."""


class AnswerGone(Refused):
    """A person deleted the answer."""


class Outlet(Protocol):
    """Delivers answers: silent, with no mentions and no previews.

    The coroutines raise only the three errors above, whose messages are safe to log.
    """

    platform: str

    def serves(self, channel: Channel) -> bool:
        """False for a channel that is another process's to answer."""

    def messages_per_minute(self, channel: Channel) -> int | None:
        """The platform's limit for the channel's whole space, unless the library keeps to it."""

    def fits(self, text: Text) -> bool:
        """Whether this is within the limits of one message."""

    async def send(self, channel: Channel, text: Text, reply_to: int, nonce: str) -> int:
        """Return the answer's message id. A send repeated after a crash has the same nonce."""

    async def edit(self, channel: Channel, answer_id: int, text: Text) -> None: ...

    async def delete(self, channel: Channel, answer_id: int) -> None: ...

    async def is_deleted(self, channel: Channel, message_id: int) -> bool:
        """Asked before a post is cited. True only if it surely went while nobody was listening."""


class PageReader(Protocol):
    async def read(self, url: str) -> Reading:
        """Visit a canonical URL. Never raises: what cannot be read is an empty reading."""
