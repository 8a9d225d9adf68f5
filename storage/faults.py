"""Tells a fault of the database from a bug of ours.

A fault stops all work until it is mended, so that no post is confirmed without being stored. A bug
must fail only the work that met it: if a member's post can cause it, waiting would stop every chat.
"""

import sqlite3
from enum import Enum, auto


class Fault(Enum):
    PASSING = auto()  # locked, full, read-only or unreachable
    LASTING = auto()  # damaged, or its tables or rights were changed: a person has to mend it


_SQLITE_CODES = {
    sqlite3.SQLITE_BUSY: Fault.PASSING,
    sqlite3.SQLITE_CANTOPEN: Fault.PASSING,
    sqlite3.SQLITE_FULL: Fault.PASSING,
    sqlite3.SQLITE_IOERR: Fault.PASSING,
    sqlite3.SQLITE_LOCKED: Fault.PASSING,
    sqlite3.SQLITE_PROTOCOL: Fault.PASSING,
    sqlite3.SQLITE_READONLY: Fault.PASSING,
    sqlite3.SQLITE_CORRUPT: Fault.LASTING,
    sqlite3.SQLITE_NOTADB: Fault.LASTING,
    sqlite3.SQLITE_PERM: Fault.LASTING,
    sqlite3.SQLITE_CONSTRAINT_TRIGGER: Fault.LASTING,  # the schema has no triggers of ours
}
# These have no code of their own: SQLite gives them the one that it gives to a wrong statement.
_SQLITE_WORDS = ("no such table", "no such column", "has no column named", "Could not decode")

# By SQLSTATE, or by its first two characters, which name its class.
_POSTGRES_STATES = {
    "08": Fault.PASSING,  # the connection
    "23503": Fault.PASSING,  # another process deleted a row just as this one referred to it
    "25006": Fault.PASSING,  # read-only, after a failover or on a full disk
    "40": Fault.PASSING,  # a deadlock
    "53": Fault.PASSING,  # out of disk, memory or connections
    "55": Fault.PASSING,  # a lock timed out
    "57": Fault.PASSING,  # shut down, or cancelled by a timeout
    "58": Fault.PASSING,  # the server's disk
    "42501": Fault.LASTING,  # a missing privilege
    "42703": Fault.LASTING,  # a missing column
    "42P01": Fault.LASTING,  # a missing table
    "P0": Fault.LASTING,  # raised by a trigger
    "XX": Fault.LASTING,  # damaged data
}


def fault_in(error: BaseException) -> Fault | None:
    """None if this error from the driver is a bug of ours."""
    if isinstance(error, sqlite3.Error):
        if any(words in str(error) for words in _SQLITE_WORDS):
            return Fault.LASTING
        code = getattr(error, "sqlite_errorcode", 0)
        return _SQLITE_CODES.get(code) or _SQLITE_CODES.get(code & 0xFF)
    if state := getattr(error, "sqlstate", None):
        return _POSTGRES_STATES.get(state) or _POSTGRES_STATES.get(state[:2])
    # The server was not reached. By name, since the driver is an optional package.
    unreached = type(error).__name__ in ("OperationalError", "InterfaceError", "ConnectionTimeout")
    return Fault.PASSING if unreached else None


def cause(error: BaseException) -> str:
    """The driver's first line. The rest, and SQLAlchemy's own text, may quote stored values."""
    first = str(getattr(error, "orig", error)).strip().partition("\n")[0]
    return first.partition(" with text ")[0].rstrip(".")
