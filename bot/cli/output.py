"""Where an export goes. A file is replaced only by a complete export."""

import io
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from bot.errors import UserError

_DATABASE_START = b"SQLite format 3\0"


def refuse_a_database(name: str) -> None:
    """Call it before opening the database: closing a file drops this process's locks on it."""
    database = Path(name.removesuffix("-wal").removesuffix("-shm"))
    if name != "-" and os.access(database, os.R_OK) and database.is_file():
        with database.open("rb") as file:
            if file.read(16).startswith(_DATABASE_START):
                raise UserError(f"{name} belongs to a database. Name another file for the export.")


@contextmanager
def writing_to(name: str, encoding: str) -> Iterator[IO[str]]:
    """`-` is standard output. Line endings are written as they are given, on Windows too."""
    try:
        if name == "-":
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(newline="")
            yield sys.stdout
            sys.stdout.flush()  # it is not closed here, and would otherwise fail only at exit
        elif Path(name).exists() and not Path(name).is_file():  # a pipe or a device
            with Path(name).open("w", encoding=encoding, newline="") as out:
                yield out
        else:
            with _replacing(Path(name).resolve(), encoding) as out:
                yield out
    except BrokenPipeError:
        raise
    except OSError as error:
        where = "the export" if name == "-" else name
        raise UserError(f"Cannot write {where}: {error.strerror}.") from None


@contextmanager
def _replacing(target: Path, encoding: str) -> Iterator[IO[str]]:
    """Written beside the target, readable by its owner alone, and renamed once it is on disk."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that it is removed
    descriptor, partial = tempfile.mkstemp(".partial", f".{target.name}.", target.parent)
    try:
        with os.fdopen(descriptor, "w", encoding=encoding, newline="") as out:
            yield out
            out.flush()
            os.fsync(descriptor)
        Path(partial).replace(target)
    finally:
        Path(partial).unlink(missing_ok=True)
