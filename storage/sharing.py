"""Processes that share a SQLite file: only one is the bot, and the others make way for it.

The bot holds the lock of an empty database beside the real one. That works on every system that
SQLite does, and the lock ends the moment its process dies.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bot.errors import DatabaseDown
from storage.connecting import file_of, keep_private, parse

WAIT_FOR_THE_LOCK = 0.5  # seconds; another process may just be looking at it


@contextmanager
def serving_alone(file: Path) -> Iterator[None]:
    keep_private(_lock_beside(file))
    with closing(sqlite3.connect(_lock_beside(file), timeout=WAIT_FOR_THE_LOCK)) as lock:
        if _is_locked_out(lock, "PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE"):
            raise DatabaseDown(
                f"Another dejalink run is using {file}. Stop it first, or give each a database "
                "of its own. Only PostgreSQL can be shared."
            )
        yield


def make_way(file: Path, seconds_held: float) -> None:
    """After a transaction, leave the file to a running bot for as long again.

    SQLite keeps no queue: a writer that waits only looks again now and then. It would seldom hit
    the moment between two transactions of an import.
    """
    if _is_served(file):
        time.sleep(seconds_held)


def is_running(database_url: str) -> bool:
    """Whether a bot has this SQLite file. Several may share PostgreSQL, so none is in the way."""
    file = file_of(parse(database_url))
    return bool(file and _is_served(file))


def _is_served(file: Path) -> bool:
    try:
        uri = f"{_lock_beside(file).as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True, timeout=0)) as lock:
            return _is_locked_out(lock, "SELECT * FROM sqlite_master")
    except sqlite3.OperationalError:  # no bot has ever made it
        return False


def _lock_beside(file: Path) -> Path:
    return Path(f"{file.resolve()}-lock")


def _is_locked_out(lock: sqlite3.Connection, script: str) -> bool:
    try:
        lock.executescript(script)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return True
    return False
