"""A text with its formatting, as Telegram keeps it: entities placed by counting UTF-16 units."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Entity = dict[str, Any]

MAX_UNITS = 4096
MAX_ENTITIES = 100  # Telegram ignores the rest, which could uncover a spoiler
# Telegram refuses a message whose entities take "about 9,500 bytes". How it counts them is not
# documented, so each is reckoned generously, at a fixed size and that of its address.
MAX_ENTITY_BYTES = 9400
_BYTES_AN_ENTITY = 20


class Change(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Formatted:
    text: str = field(repr=False)
    entities: Sequence[Entity] = field(default=(), repr=False)

    def cut(self, start: int, end: int | None = None) -> str:
        if self.text.isascii():  # which spares encoding the whole text for each of its links
            return self.text[start:end]
        encoded = self.text.encode("utf-16-le", "replace")
        return encoded[2 * start : end and 2 * end].decode("utf-16-le", "replace")

    def covered_by(self, entity: Entity) -> str:
        return self.cut(*bounds(entity))

    def fits(self) -> bool:
        size = sum(_BYTES_AN_ENTITY + len(e.get("url", "").encode()) for e in self.entities)
        return (
            units(self.text) <= MAX_UNITS
            and len(self.entities) <= MAX_ENTITIES
            and size <= MAX_ENTITY_BYTES
        )

    def __add__(self, other: "Formatted") -> "Formatted":
        shift = units(self.text)
        moved = (entity | {"offset": entity["offset"] + shift} for entity in other.entities)
        return Formatted(self.text + other.text, (*self.entities, *moved))

    def changed(self, changes: Iterable[Change]) -> "Formatted":
        """Exchange parts that do not overlap. An entity on part of one gets all of the new."""
        ordered = sorted(changes)
        text, position = "", 0
        for change in ordered:
            text += self.cut(position, change.start) + change.text
            position = change.end
        growths = [units(change.text) - (change.end - change.start) for change in ordered]

        def moved(entity: Entity) -> Entity:
            start, end = bounds(entity)
            for change in ordered:
                start = change.start if change.start < start < change.end else start
                end = change.end if change.start < end < change.end else end
            start, end = (
                place + sum(g for c, g in zip(ordered, growths, strict=True) if c.end <= place)
                for place in (start, end)
            )
            return entity | {"offset": start, "length": end - start}

        return Formatted(text + self.cut(position), [moved(entity) for entity in self.entities])


def units(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def bounds(entity: Entity) -> tuple[int, int]:
    return entity["offset"], entity["offset"] + entity["length"]
