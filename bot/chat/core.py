"""What every platform's service shares."""

from dataclasses import dataclass, field

from bot.chat.preferences import Mode
from bot.links import Rules
from bot.ports import PageReader
from bot.runtime.database import Worker
from bot.runtime.metrics import Metrics


@dataclass(frozen=True, slots=True)
class Core:
    db: Worker
    reader: PageReader
    rules: Rules
    default_mode: Mode = Mode.AUTO
    metrics: Metrics = field(default_factory=Metrics)
