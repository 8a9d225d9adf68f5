"""What every platform's service shares."""

from dataclasses import dataclass, field

from bot.chat.preferences import Mode
from bot.links import Rules
from bot.metrics import Metrics
from bot.ports import PageReader
from bot.worker import Worker


@dataclass(frozen=True, slots=True)
class Core:
    db: Worker
    reader: PageReader
    rules: Rules
    default_mode: Mode = Mode.AUTO
    metrics: Metrics = field(default_factory=Metrics)
