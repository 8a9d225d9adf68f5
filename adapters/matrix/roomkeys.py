"""The keys to rooms' messages, each with who gave it, in tables beside nio's in its key store."""

import json
from collections.abc import Callable
from hashlib import sha256
from typing import Any

from vodozemac import InboundGroupSession

from adapters.matrix.api import Json

UNKNOWN = ""  # as a key's sender: a bundle does not say whose its keys are

_SET_UP = (
    """CREATE TABLE IF NOT EXISTS room_keys
    (room, session, sender, pickle, PRIMARY KEY (room, session, sender)) WITHOUT ROWID""",
    """CREATE TABLE IF NOT EXISTS opened
    (session, position, event, PRIMARY KEY (session, position)) WITHOUT ROWID""",
    "CREATE TABLE IF NOT EXISTS bundles (room, sender, file, PRIMARY KEY (room, sender))",
    "CREATE TABLE IF NOT EXISTS inviters (room PRIMARY KEY, sender)",
    # Earlier releases left the keys to nio, which does not record their senders.
    """INSERT OR IGNORE INTO room_keys
    SELECT room_id, session_id, '', CAST(session AS TEXT) FROM megolminboundsessions""",
    "DELETE FROM megolminboundsessions",
)


class RoomKeys:
    def __init__(self, sql: Callable[..., Any], pickle_key: str) -> None:
        self._sql = sql
        self._secret = sha256(pickle_key.encode()).digest()
        for statement in _SET_UP:
            sql(statement)

    def add(self, room: str, sender: str, key: InboundGroupSession) -> None:
        """Each sender's copy is apart, so nobody can claim or spoil a key by passing it on."""
        known = self._copies(room, key.session_id).get(sender)
        if known is None or key.first_known_index < known.first_known_index:
            row = room, key.session_id, sender, key.pickle(self._secret)
            self._sql("REPLACE INTO room_keys VALUES (?, ?, ?, ?)", row)

    def of(self, room: str, session: str, sender: str) -> list[InboundGroupSession]:
        """Nothing if the key is known to be someone else's."""
        copies = self._copies(room, session)
        if sender not in copies and copies.keys() != {UNKNOWN}:
            return []
        return [copies[each] for each in (sender, UNKNOWN) if each in copies]

    def _copies(self, room: str, session: str) -> dict[str, InboundGroupSession]:
        query = "SELECT sender, pickle FROM room_keys WHERE room = ? AND session = ?"
        rows = self._sql(query, (room, session))
        return {who: InboundGroupSession.from_pickle(key, self._secret) for who, key in rows}

    def is_replay(self, session: str, position: int, event: str) -> bool:
        """Each position in a key belongs to the first event that was opened with it."""
        self._sql("INSERT OR IGNORE INTO opened VALUES (?, ?, ?)", (session, position, event))
        query = "SELECT event FROM opened WHERE session = ? AND position = ?"
        return list(self._sql(query, (session, position))) != [(event,)]

    def invited(self, room: str, sender: str) -> None:
        self._sql("REPLACE INTO inviters VALUES (?, ?)", (room, sender))

    def add_bundle(self, room: str, sender: str, file: Json) -> None:
        self._sql("REPLACE INTO bundles VALUES (?, ?, ?)", (room, sender, json.dumps(file)))

    def bundle(self, room: str) -> Json | None:
        """The file of earlier keys that the bot's inviter sent. Anyone else's does not count."""
        query = "SELECT file FROM bundles NATURAL JOIN inviters WHERE room = ?"
        rows = self._sql(query, (room,)).fetchall()
        return json.loads(rows[0][0]) if rows else None
