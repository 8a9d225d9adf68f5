"""A room's events, read without trust in their shape or in another server's clock."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from adapters.matrix.api import Json, object_at, text_at
from adapters.matrix.config import server_of

MESSAGE = "m.room.message"
ENCRYPTED = "m.room.encrypted"
REDACTION = "m.room.redaction"
MEMBER = "m.room.member"
TOMBSTONE = "m.room.tombstone"

_EVENT_ID = re.compile(r"\$[!-~]{1,254}")


def event_id_at(value: Json, key: str = "event_id") -> str | None:
    return found if _EVENT_ID.fullmatch(found := text_at(value, key)) else None


@dataclass(frozen=True, slots=True)
class Event:
    id: str
    type: str
    sender: str
    at: int
    content: Json = field(repr=False)
    raw: Json = field(repr=False)  # as the server sent it, so still encrypted

    @property
    def state_key(self) -> str | None:
        return key if isinstance(key := self.raw.get("state_key"), str) else None

    @property
    def redacted_by(self) -> str | None:
        because = object_at(self.raw, "unsigned", "redacted_because")
        return text_at(because, "sender") if because else None

    @property
    def relation(self) -> Json:
        """It stands outside the encryption, where the server can read it."""
        return object_at(self.raw, "content", "m.relates_to")

    def _related(self, kind: str) -> str | None:
        return event_id_at(self.relation) if self.relation.get("rel_type") == kind else None

    @property
    def replaces(self) -> str | None:
        return self._related("m.replace")

    @property
    def thread(self) -> str | None:
        return self._related("m.thread")

    @property
    def reply_to(self) -> str | None:
        """Every message in a thread names the one before it, for clients that have no threads."""
        if self.thread and self.relation.get("is_falling_back") is True:
            return None
        return event_id_at(object_at(self.relation, "m.in_reply_to"))

    @property
    def latest_edit(self) -> "Event | None":
        return parse(object_at(self.raw, "unsigned", "m.relations", "m.replace"))

    def is_edit_of(self, original: "Event") -> bool:
        """The server accepts anyone's edit of anything, and leaves this check to clients."""
        return (
            self.replaces == original.id
            and self.sender == original.sender
            and self.raw["type"] == original.raw["type"]
            and original.state_key is None
            and not original.replaces
            and isinstance(self.content.get("m.new_content"), dict)
        )

    def membership_of(self, user: str) -> str | None:
        """What it changes that user's membership to. A new name or picture changes nothing."""
        if self.type != MEMBER or self.state_key != user:
            return None
        before = text_at(object_at(self.raw, "unsigned", "prev_content"), "membership")
        return after if (after := text_at(self.content, "membership")) != before else None


def parse(value: object) -> Event | None:
    raw = object_at(value)
    event_id, kind, sender = event_id_at(raw), text_at(raw, "type"), text_at(raw, "sender")
    if not (event_id and kind and sender):
        return None
    at = raw.get("origin_server_ts")
    return Event(
        event_id, kind, sender, at if isinstance(at, int) else 0, object_at(raw, "content"), raw
    )


def parse_all(values: Iterable[object]) -> list[Event]:
    return [event for value in values if (event := parse(value))]


def dated(events: Sequence[Event], own_server: str, earliest: int, latest: int) -> list[Event]:
    """The events, with times that agree with the order in which our server received them.

    The sender's server writes an event's time. Another server could backdate a post to make it the
    first, so its times are held between those of the events before and after.
    """
    limits = []
    for event in reversed(events):
        if server_of(event.sender) == own_server:
            latest = event.at
        limits.append(latest)
    result = []
    for event, limit in zip(events, reversed(limits), strict=True):
        if server_of(event.sender) != own_server:
            event = replace(event, at=max(earliest, min(event.at, limit)))
        earliest = max(earliest, event.at)
        result.append(event)
    return result
