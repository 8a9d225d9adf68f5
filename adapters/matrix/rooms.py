"""What the bot knows of a room's present state."""

import math
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode

from adapters.matrix.api import Json, list_at, object_at, text_at
from adapters.matrix.config import server_of
from adapters.matrix.events import MEMBER, REDACTION, TOMBSTONE, Event, event_id_at
from adapters.matrix.markup import PERMALINK
from bot.model import Author, Channel

PLATFORM = "matrix"
MODERATOR = 50  # the default level for changing a room's state, and for redacting

_CREATE = "m.room.create"
_POWER = "m.room.power_levels"
_NAME = "m.room.name"
_ENCRYPTION = "m.room.encryption"
STATE_TYPES = (_CREATE, _POWER, _NAME, _ENCRYPTION, MEMBER, TOMBSTONE)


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
    joined_by: str = ""  # the id of the bot's latest membership event
    direct: bool = False  # it began as a direct chat
    encrypted: bool = False  # for good: no later event turns it off
    members: dict[str, str] = field(default_factory=dict)  # the joined and invited, with names
    _state: dict[str, Event] = field(default_factory=dict)

    def apply(self, event: Event) -> None:
        if event.type == MEMBER and (user := event.state_key):
            if user == self.bot:
                self.joined_by = event.id
            if event.content.get("membership") in ("join", "invite"):
                self.members[user] = text_at(event.content, "displayname")[:256]
            else:
                self.members.pop(user, None)
        elif event.type in STATE_TYPES and event.state_key == "":
            self._state[event.type] = event
            self.encrypted |= event.type == _ENCRYPTION

    def _content(self, kind: str) -> Json:
        return self._state[kind].content if kind in self._state else {}

    @property
    def channel(self) -> Channel:
        private = self.direct and len(self.members) <= 2
        title = text_at(self._content(_NAME), "name") or None
        return Channel(PLATFORM, self.id, self.id, private=private, title=title)

    @property
    def predecessor(self) -> str:
        return text_at(object_at(self._content(_CREATE), "predecessor"), "room_id")

    @property
    def successor(self) -> str:
        return text_at(self._content(TOMBSTONE), "replacement_room")

    @property
    def _version(self) -> float:
        """Experimental versions have names, and are taken to follow the latest rules."""
        return _level({"room_version": 1} | self._content(_CREATE), "room_version", math.inf)

    def author(self, user: str) -> Author:
        return Author(user, self.members.get(user) or user[1:].partition(":")[0])

    def permalink(self, event: Event) -> str:
        """A room's id need not name a server, so the link names two that have the event."""
        servers = dict.fromkeys([server_of(self.bot), server_of(event.sender)])
        via = urlencode([("via", server) for server in servers])
        return f"{PERMALINK}{quote(self.id, safe='')}/{quote(event.id, safe='')}?{via}"

    def redacted_in(self, redaction: Event) -> str | None:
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

    def may_send(self, kind: str) -> bool:
        levels = self._content(_POWER)
        needed = _level(object_at(levels, "events"), kind, _level(levels, "events_default", 0))
        return self._power(self.bot) >= needed

    @property
    def may_redact_others(self) -> bool:
        needed = _level(self._content(_POWER), "redact", MODERATOR)
        return self.may_send(REDACTION) and self._power(self.bot) >= needed
