"""Clears deleted rows out of a SQLite database's files.

With `secure_delete`, SQLite overwrites a row where it stands. Two other copies can outlive it:

1. The write-ahead log holds earlier versions of its page. Emptying the log is quick.
2. When SQLite moves rows between pages, it may leave their bytes in the unused middle of the old
   page. Only VACUUM clears those, and all work waits while it rewrites the whole file.

The file's `user_version` says whether a VACUUM is wanted, so that a restart does not forget it.
"""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from storage.faults import cause
from storage.session import Session

log = logging.getLogger(__name__)


def want_vacuum(session: Session) -> None:
    """Call it in the transaction that erases something."""
    if not session.is_postgres:
        session.sql("PRAGMA user_version = 1")


def empty_the_log(session: Session) -> bool:
    """False if another connection is writing, or is reading what the log holds."""
    with _without_waiting(session):
        was_in_the_way = session.cell("PRAGMA wal_checkpoint(TRUNCATE)")
    return not was_in_the_way


def vacuum(session: Session) -> bool:
    """A failure is not raised: all work would wait for the room that a second copy needs."""
    if not session.cell("PRAGMA user_version"):
        return False
    try:
        with _without_waiting(session):
            session.sql("VACUUM")
            session.sql("PRAGMA user_version = 0")
    except sqlite3.OperationalError as error:
        log.warning("Could not vacuum the database, and will try again: %s.", cause(error))
        return False
    return True


@contextmanager
def _without_waiting(session: Session) -> Iterator[None]:
    timeout = session.cell("PRAGMA busy_timeout")
    session.cell("PRAGMA busy_timeout = 0")
    try:
        yield
    finally:
        session.cell(f"PRAGMA busy_timeout = {timeout}")
