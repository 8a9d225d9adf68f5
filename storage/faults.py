"""Tells a fault of the database from a bug of ours.

A fault stops all work until it is mended, so that no post is confirmed without being stored. A bug
must fail only the work that met it: if a member's post can cause it, waiting would stop every chat.
"""

import sqlite3

from bot.store import StoreBroken, StoreUnavailable

_SQLITE_CODES = {
    sqlite3.SQLITE_BUSY: StoreUnavailable,
    sqlite3.SQLITE_CANTOPEN: StoreUnavailable,
    sqlite3.SQLITE_FULL: StoreUnavailable,
    sqlite3.SQLITE_IOERR: StoreUnavailable,
    sqlite3.SQLITE_LOCKED: StoreUnavailable,
    sqlite3.SQLITE_PROTOCOL: StoreUnavailable,
    sqlite3.SQLITE_READONLY: StoreUnavailable,
    sqlite3.SQLITE_CORRUPT: StoreBroken,
    sqlite3.SQLITE_NOTADB: StoreBroken,
    sqlite3.SQLITE_PERM: StoreBroken,
    sqlite3.SQLITE_CONSTRAINT_TRIGGER: StoreBroken,  # the schema has no triggers of ours
}
# These have no code of their own: SQLite gives them the one that it gives to a wrong statement.
_SQLITE_WORDS = ("no such table", "no such column", "has no column named", "Could not decode")

# By SQLSTATE, or by its first two characters, which name its class.
_POSTGRES_STATES = {
    "08": StoreUnavailable,  # the connection
    "23503": StoreUnavailable,  # another process deleted a row just as this one referred to it
    "25006": StoreUnavailable,  # read-only, after a failover or on a full disk
    "40": StoreUnavailable,  # a deadlock
    "53": StoreUnavailable,  # out of disk, memory or connections
    "55": StoreUnavailable,  # a lock timed out
    "57": StoreUnavailable,  # shut down, or cancelled by a timeout
    "58": StoreUnavailable,  # the server's disk
    "42501": StoreBroken,  # a missing privilege
    "42703": StoreBroken,  # a missing column
    "42P01": StoreBroken,  # a missing table
    "P0": StoreBroken,  # raised by a trigger
    "XX": StoreBroken,  # damaged data
}


def fault_in(error: BaseException) -> type[StoreUnavailable] | None:
    """What to raise for this error from the driver. None if it is a bug of ours."""
    if isinstance(error, sqlite3.Error):
        if any(words in str(error) for words in _SQLITE_WORDS):
            return StoreBroken
        code = getattr(error, "sqlite_errorcode", 0)
        return _SQLITE_CODES.get(code) or _SQLITE_CODES.get(code & 0xFF)
    if state := getattr(error, "sqlstate", None):
        return _POSTGRES_STATES.get(state) or _POSTGRES_STATES.get(state[:2])
    # The server was not reached. By name, since the driver is an optional package.
    unreached = type(error).__name__ in ("OperationalError", "InterfaceError", "ConnectionTimeout")
    return StoreUnavailable if unreached else None


def cause(error: BaseException) -> str:
    """The driver's first line. The rest, and SQLAlchemy's own text, may quote stored values."""
    first = str(getattr(error, "orig", error)).strip().partition("\n")[0]
    return first.partition(" with text ")[0].rstrip(".")
