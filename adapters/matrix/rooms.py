"""A room's events and its present state, read without trust in their shape or in others' clocks."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from urllib.parse import quote, urlencode

from adapters.matrix.api import Json, list_at, object_at, text_at
from bot.model import DAY, Author, Channel

PLATFORM = "matrix"
PERMALINK = "https://matrix.to/#/"
MODERATOR = 50  # the default level for changing a room's state, and for redacting

MESSAGE = "m.room.message"
ENCRYPTED = "m.room.encrypted"
REDACTION = "m.room.redaction"
MEMBER = "m.room.member"
TOMBSTONE = "m.room.tombstone"
ENCRYPTION = "m.room.encryption"
_CREATE = "m.room.create"
_POWER = "m.room.power_levels"
_NAME = "m.room.name"
_VISIBILITY = "m.room.history_visibility"
STATE_TYPES = (_CREATE, _POWER, _NAME, _VISIBILITY, ENCRYPTION, MEMBER, TOMBSTONE)
TYPES = (MESSAGE, ENCRYPTED, REDACTION, *STATE_TYPES)  # all that the bot asks for

_EVENT_ID = re.compile(r"\$[!-~]{1,254}")
_ROOM_ID = re.compile(r"![!-~]{1,254}")


def server_of(user: str) -> str:
    return user.partition(":")[2]


def event_id_at(value: Json, key: str = "event_id") -> str | None:
    return found if _EVENT_ID.fullmatch(found := text_at(value, key)) else None


@dataclass(frozen=True, slots=True)
class RoomEvent:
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
    def latest_edit(self) -> "RoomEvent | None":
        return parse(object_at(self.raw, "unsigned", "m.relations", "m.replace"))

    @property
    def before(self) -> Json:
        """The state that it replaced."""
        return object_at(self.raw, "unsigned", "prev_content")

    @property
    def asks_to_redact(self) -> bool:
        """A ban or kick can redact all of a member's messages, with no event for each (MSC4293)."""
        flags = map(self.content.get, ("redact_events", "org.matrix.msc4293.redact_events"))
        is_removal = self.content.get("membership") in ("ban", "leave")
        return is_removal and self.sender != self.state_key and any(flag is True for flag in flags)

    def is_edit_of(self, original: "RoomEvent") -> bool:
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
        before = text_at(self.before, "membership")
        return after if (after := text_at(self.content, "membership")) != before else None


def parse(value: object) -> RoomEvent | None:
    raw = object_at(value)
    event_id, kind, sender = event_id_at(raw), text_at(raw, "type"), text_at(raw, "sender")
    if not (event_id and kind and sender):
        return None
    at = raw.get("origin_server_ts")
    return RoomEvent(
        event_id, kind, sender, at if isinstance(at, int) else 0, object_at(raw, "content"), raw
    )


def parse_all(values: Iterable[object]) -> list[RoomEvent]:
    return [event for value in values if (event := parse(value))]


def dated(
    events: Sequence[RoomEvent], own_server: str, earliest: int, latest: int
) -> list[RoomEvent]:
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


def _level(levels: Json, key: str, default: float) -> float:
    try:
        return int(levels[key])  # before version 10, it could be written as a string
    except (KeyError, TypeError, ValueError, OverflowError):
        return default


@dataclass(slots=True)
class Room:
    id: str
    bot: str
    joined: bool = True
    direct: bool = False  # it began as a direct chat
    encrypted: bool = False  # for good: no later event turns it off
    last_departure: str = ""  # the latest event after which someone may have left
    members: dict[str, str] = field(default_factory=dict)  # the joined and invited, with names
    _state: dict[str, RoomEvent] = field(default_factory=dict)
    _redacted_by: dict[str, str] = field(default_factory=dict)  # who removed each member that way

    def apply(self, event: RoomEvent) -> None:
        if event.type == MEMBER and (user := event.state_key):
            self._redacted_by.pop(user, None)
            if event.asks_to_redact:
                self._redacted_by[user] = event.sender
            if event.content.get("membership") != "join":  # a gap may hide a stay before an invite
                self.last_departure = event.id
            if event.content.get("membership") in ("join", "invite"):
                self.members[user] = text_at(event.content, "displayname")[:256]
            else:
                self.members.pop(user, None)
        elif event.type in STATE_TYPES and event.state_key == "":
            self._state[event.type] = event
            self.encrypted |= event.type == ENCRYPTION

    def _content(self, kind: str) -> Json:
        return self._state[kind].content if kind in self._state else {}

    @property
    def channel(self) -> Channel:
        private = self.direct and len(self.members) <= 2
        title = text_at(self._content(_NAME), "name") or None
        return Channel(
            PLATFORM, self.id, self.id, private=private, title=title, encrypted=self.encrypted
        )

    @property
    def key_lifetime(self) -> tuple[float, float]:
        """For how many messages, and how long, one key may be used."""
        asked = partial(_level, self._content(ENCRYPTION))
        return asked("rotation_period_msgs", 100), asked("rotation_period_ms", 7 * DAY)

    @property
    def history_visibility(self) -> str:
        return text_at(self._content(_VISIBILITY), "history_visibility") or "shared"

    def hidden_until(self, event: RoomEvent) -> int | None:
        """If it is a join or an invitation: before when its member cannot read the room."""
        hiding: tuple[str, ...]
        match event.membership_of(event.state_key or ""):
            case "join" if event.before.get("membership") == "invite":
                hiding = ("joined",)
            case "join" | "invite":
                hiding = ("joined", "invited")
            case _:
                return None
        if not (setting := self._state.get(_VISIBILITY)):
            return None
        if self.history_visibility in hiding and setting.at <= event.at:
            return event.at
        # A message keeps the visibility that it was sent under. Synapse may not say what that was.
        assumed = "joined" if "replaces_state" in object_at(setting.raw, "unsigned") else "shared"
        was_hidden = setting.before.get("history_visibility", assumed) in hiding
        return min(setting.at, event.at) if was_hidden else None

    @property
    def is_space(self) -> bool:
        return self._content(_CREATE).get("type") == "m.space"

    @property
    def is_deserted(self) -> bool:
        """Not an upgraded room: the bot must be in it to take its history to the new one."""
        return self.members.keys() == {self.bot} and not self.successor

    @property
    def predecessor(self) -> str:
        return text_at(object_at(self._content(_CREATE), "predecessor"), "room_id")

    @property
    def successor(self) -> str:
        named = text_at(self._content(TOMBSTONE), "replacement_room")
        return named if _ROOM_ID.fullmatch(named) else ""

    @property
    def _version(self) -> float:
        """Experimental versions have names, and are taken to follow the latest rules."""
        return _level({"room_version": 1} | self._content(_CREATE), "room_version", math.inf)

    def author(self, user: str) -> Author:
        return Author(user, self.members.get(user) or user[1:].partition(":")[0])

    def permalink(self, event: RoomEvent) -> str:
        """A room's id need not name a server, so the link names two that have the event."""
        servers = dict.fromkeys([server_of(self.bot), server_of(event.sender)])
        via = urlencode([("via", server) for server in servers])
        return f"{PERMALINK}{quote(self.id, safe='')}/{quote(event.id, safe='')}?{via}"

    def redacted_in(self, redaction: RoomEvent) -> str | None:
        """The server checks only the field that the room's version uses. The other could lie."""
        return event_id_at(redaction.content if self._version >= 11 else redaction.raw, "redacts")

    def _power(self, user: str) -> float:
        create = self._state.get(_CREATE)
        if create and self._version >= 12:  # creators outrank everyone, and are not listed
            if user in (create.sender, *list_at(create.content, "additional_creators")):
                return math.inf
        elif create and _POWER not in self._state and user == create.sender:
            return 100
        levels = self._content(_POWER)
        return _level(object_at(levels, "users"), user, _level(levels, "users_default", 0))

    def is_admin(self, user: str) -> bool:
        """A moderator, or whoever may change the room's own settings if that takes more."""
        needed = _level(self._content(_POWER), "state_default", MODERATOR)
        return self._power(user) >= max(needed, MODERATOR)

    def may_send(self, user: str, kind: str) -> bool:
        levels = self._content(_POWER)
        needed = _level(object_at(levels, "events"), kind, _level(levels, "events_default", 0))
        return self._power(user) >= needed

    def may_redact_others(self, user: str) -> bool:
        needed = _level(self._content(_POWER), "redact", MODERATOR)
        return self.may_send(user, REDACTION) and self._power(user) >= needed

    def has_redacted_all_of(self, user: str) -> bool:
        """By a ban or kick. Clients apply that themselves where the server does not."""
        return user in self._redacted_by and self.may_redact_others(self._redacted_by[user])
