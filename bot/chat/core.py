"""What all platforms share."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from bot.chat.preferences import Mode, Preferences
from bot.links import Rules
from bot.model import Channel
from bot.ports import PageReader
from bot.runtime.clock import Clock
from bot.runtime.database import Database
from bot.runtime.limits import Limit
from bot.runtime.metrics import Metrics
from bot.store import Store
from bot.stories import keys
from bot.wording.languages import ENGLISH

T = TypeVar("T")

EVERY_CHAT = "*"  # among the allowed chats, it makes the bot public

# Holds the fingerprint that stored keys follow; during a rebuild, also how far it has come.
KEYS_CURSOR = "keys"


def keys_fingerprint(rules: Rules) -> str:
    return f"{rules.fingerprint}/{keys.fingerprint()}"


class InTurn(Protocol):
    async def __call__(self, channel: Channel, work: Callable[[], Awaitable[T]], /) -> T:
        """Do some work after the chat's waiting events, and before its later ones."""


@dataclass(frozen=True, slots=True)
class Core:
    db: Database
    reader: PageReader
    rules: Rules
    default_mode: Mode = Mode.AUTO
    metrics: Metrics = field(default_factory=Metrics)
    default_language: str = ENGLISH
    # Each as "platform:id". With None, the owners choose the chats.
    allowed_chats: Collection[str] | None = None
    owners: Collection[str] = ()
    retention: int | None = None  # how long posts are kept
    clock: Clock = field(default_factory=Clock)
    # For long work on a thread. Each such thread takes the interpreter lock from all the others.
    computing: Limit = field(default_factory=lambda: Limit(per_chat=1, total=1))

    def preferences(self, store: Store, channel: Channel) -> Preferences:
        defaults = {"mode": self.default_mode, "language": self.default_language}
        return Preferences.load(store, channel, defaults)

    @property
    def kept_since(self) -> int:
        """Posts from before this time are not stored."""
        return self.clock.now() - self.retention if self.retention else 0
