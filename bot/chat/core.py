"""What every platform's service shares."""

from collections.abc import Collection
from dataclasses import dataclass, field

from bot.chat.preferences import Mode, Preferences
from bot.links import Rules
from bot.model import Channel
from bot.ports import PageReader
from bot.runtime.clock import Clock
from bot.runtime.database import Database
from bot.runtime.metrics import Metrics
from bot.runtime.turns import Turns
from bot.store import Store
from bot.wording.languages import ENGLISH


@dataclass(frozen=True, slots=True)
class Core:
    db: Database
    reader: PageReader
    rules: Rules
    default_mode: Mode = Mode.AUTO
    metrics: Metrics = field(default_factory=Metrics)
    default_language: str = ENGLISH
    allowed_chats: Collection[str] | None = None  # each as "platform:space"; None allows all
    retention: int | None = None  # how long posts are kept
    clock: Clock = field(default_factory=Clock)
    # For long work on a thread. Each such thread takes the interpreter lock from all the others.
    computing: Turns = field(default_factory=lambda: Turns(at_once=1, share=1))

    def preferences(self, store: Store, channel: Channel) -> Preferences:
        defaults = {"mode": self.default_mode, "language": self.default_language}
        return Preferences.load(store, channel, defaults)

    @property
    def kept_since(self) -> int:
        """Posts from before this time are not stored."""
        return self.clock.now() - self.retention if self.retention else 0
