"""Standard input, and where an export goes. A file is replaced only by a complete export."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from bot.environment import replacing
from bot.errors import UserError

MAX_LINE = 1 << 20


def input_lines(verbatim: bool = False) -> Iterator[str]:
    """Unless `verbatim`, they end in "\\n" whatever they ended in, and lose a byte order mark."""
    encoding, newline = ("utf-8", "") if verbatim else ("utf-8-sig", None)
    try:
        with open(sys.stdin.fileno(), encoding=encoding, newline=newline, closefd=False) as stdin:
            while line := stdin.readline(MAX_LINE + 1):
                if len(line) > MAX_LINE:
                    raise UserError(f"A line of input is longer than {MAX_LINE:,} characters.")
                yield line
    except UnicodeError:
        raise UserError("The input is not UTF-8 text. Save or convert it as UTF-8.") from None


def refuse_a_database(name: str) -> None:
    """Call it before opening the database: closing a file drops this process's locks on it."""
    database = Path(name.removesuffix("-wal").removesuffix("-shm"))
    if name != "-" and os.access(database, os.R_OK) and database.is_file():
        with database.open("rb") as file:
            if file.read(16) == b"SQLite format 3\0":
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
            # Ending by an exception removes the partial file.
            signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            with replacing(Path(name).resolve(), encoding) as out:
                yield out
    except BrokenPipeError:
        raise
    except OSError as error:
        where = "the export" if name == "-" else name
        raise UserError(f"Cannot write {where}: {error.strerror}.") from None
