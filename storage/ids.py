"""Message ids in text columns: a number as its digits, and a text id behind a colon.

The colon keeps the two kinds apart, so that an outlet gets back just what it gave.
"""

from collections.abc import Mapping
from typing import Any

from bot.model import MessageId

COLUMNS = frozenset(
    ("message_id", "reply_to", "answer_id", "answer_reply_to", "repost_id", "item_id")
)


def written(message_id: MessageId | None) -> str | None:
    if message_id is None:
        return None
    return f":{message_id}" if isinstance(message_id, str) else str(message_id)


def read(text: str) -> MessageId:
    return text[1:] if text[0] == ":" else int(text)


def as_columns(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: written(value) if name in COLUMNS else value for name, value in values.items()}


def places_in(names: tuple[str, ...]) -> list[int]:
    return [place for place, name in enumerate(names) if name in COLUMNS]


def as_fields(cells: Any, places: list[int]) -> list[Any]:
    fields = list(cells)
    for place in places:
        if fields[place] is not None:
            fields[place] = read(fields[place])
    return fields
