"""Walks an export's JSON as a stream of events, building only the parts that are asked for.

ijson's own `items` cannot tell which chat a message belongs to without building the whole chat,
and its time and memory grow with the square of the nesting.
"""

from collections.abc import Iterator
from typing import Any, Protocol

import ijson

from bot.errors import UserError

MAX_DEPTH = 100
_OPENS = ("start_map", "start_array")
_CLOSES = ("end_map", "end_array")


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Stream:
    """Each value that `members` or `items` stops at must be consumed before the next."""

    def __init__(self, file: Readable) -> None:
        self._events: Iterator[tuple[str, Any]] = ijson.basic_parse(file, use_float=True)
        self._event: str
        self._event, self._scalar = next(self._events)

    @property
    def at_object(self) -> bool:
        return self._event == "start_map"

    @property
    def at_array(self) -> bool:
        return self._event == "start_array"

    def members(self) -> Iterator[str]:
        for event, key in self._events:
            if event == "end_map":
                return
            self._event, self._scalar = next(self._events)
            yield key

    def items(self) -> Iterator[None]:
        for event, scalar in self._events:
            if event == "end_array":
                return
            self._event, self._scalar = event, scalar
            yield None

    def value(self) -> Any:
        return self._build(self._event, self._scalar, MAX_DEPTH)

    def scalar(self) -> Any:
        """None for an object or an array, which is skipped."""
        depth = int(self._event in _OPENS)
        if depth:
            for event, _ in self._events:
                depth += (event in _OPENS) - (event in _CLOSES)
                if not depth:
                    break
        return self._scalar

    def end(self) -> None:
        """Raises ijson.JSONError if anything follows the document."""
        next(self._events, None)

    def _build(self, event: str, scalar: Any, room: int) -> Any:
        if not room:
            raise UserError(f"The JSON is nested more than {MAX_DEPTH} deep, as no export is.")
        events = self._events
        if event == "start_map":
            members = {}
            for event, key in events:
                if event == "end_map":
                    break
                event, scalar = next(events)
                members[key] = self._build(event, scalar, room - 1) if event in _OPENS else scalar
            return members
        if event == "start_array":
            items = []
            for event, scalar in events:
                if event == "end_array":
                    break
                items.append(self._build(event, scalar, room - 1))
            return items
        return scalar
