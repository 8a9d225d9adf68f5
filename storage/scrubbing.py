"""Clears deleted rows out of a SQLite database's files, without making other work wait.

With `secure_delete`, SQLite overwrites a row where it stands. Two other copies can outlive it:

1. The write-ahead log holds earlier versions of its page. A checkpoint empties the log.
2. When SQLite moves rows between pages, it may leave their bytes in the unused middle of the old
   page. Only VACUUM clears those, and it locks out every chat while it rewrites the whole file. So
   the unused middles are zeroed here, a part of the file at a time.

The second step writes to the file directly. That is safe because SQLite never reads those bytes,
and because it is done under the write lock with an empty log, when no page can change. The layout
of a page is part of SQLite's documented file format.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from storage.session import Session

CHUNK = 1 << 20  # a whole number of pages, whatever their size
CHUNKS_AT_ONCE = 32
# A page of a table or an index starts with its kind, which gives the length of its header. Other
# pages start with a page number, whose first byte is 0 or 1 in a file of fewer than MAX_PAGES.
HEADER_LENGTHS = {2: 12, 5: 12, 10: 8, 13: 8}
MAX_PAGES = 1 << 25
LOCK_PAGE_AT = 1 << 30  # it holds no data, and Windows refuses to read it

# Closing any descriptor of a file drops all the locks that the process has on that file, SQLite's
# among them. So these stay open until the process ends.
_descriptors: dict[tuple[int, int], int] = {}


class Scrubber:
    def __init__(self, session: Session, file: Path) -> None:
        self._session = session
        self._file = file.resolve()
        self._position = 0  # how far the pass under way has come
        # A request is met by a whole pass that began after it.
        self._wanted = 0  # counts the requests
        self._pass_covers = 0  # that count when the pass under way began
        self._cleared = 0  # that count when the last finished pass began

    def step(self, going_on: bool) -> bool:
        if not going_on:
            self._wanted += 1
        if self._cleared < self._wanted:
            with self._alone_with_the_file() as alone:
                if alone:
                    self._zero_next_chunks()
        return self._cleared >= self._wanted

    def _pragma(self, text: str) -> int:
        return int(self._session.sql(f"PRAGMA {text}").fetchall()[0][0])

    @contextmanager
    def _alone_with_the_file(self) -> Iterator[bool]:
        """False if another connection is writing, or is reading what the log holds."""
        sql, patience = self._session.sql, self._pragma("busy_timeout")
        self._pragma("busy_timeout = 0")
        try:
            self._pragma("wal_checkpoint(TRUNCATE)")
            sql("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            yield False
            return
        finally:
            self._pragma(f"busy_timeout = {patience}")
        try:
            log = Path(f"{self._file}-wal")
            yield not (log.exists() and log.stat().st_size)
        finally:
            sql("ROLLBACK")
            sql("PRAGMA shrink_memory")  # or a cached page would bring the old bytes back

    def _zero_next_chunks(self) -> None:
        if not self._position:
            self._pass_covers = self._wanted
        page_size, pages = self._pragma("page_size"), self._pragma("page_count")
        # Auto-vacuum adds pages of a third sort, which could be mistaken for a table's.
        pages_are_told_apart = pages < MAX_PAGES and not self._pragma("auto_vacuum")
        size = pages * page_size if pages_are_told_apart else 0
        until = min(size, self._position + CHUNKS_AT_ONCE * CHUNK)
        with FileIO(_descriptor(self._file), "r+", closefd=False) as file:
            for start in range(self._position, until, CHUNK):
                skipped = page_size if start in (0, LOCK_PAGE_AT) else 0  # page 1 is the schema's
                _zero_unused(file, start + skipped, min(start + CHUNK, size), page_size)
        self._position = until if until < size else 0
        if not self._position:
            self._cleared = self._pass_covers


def _descriptor(file: Path) -> int:
    found = file.stat()
    if (key := (found.st_dev, found.st_ino)) not in _descriptors:
        _descriptors[key] = os.open(file, os.O_RDWR | getattr(os, "O_BINARY", 0))
    return _descriptors[key]


def _zero_unused(file: FileIO, start: int, end: int, page_size: int) -> None:
    """In each page, the bytes between the list of its rows and the rows themselves."""
    file.seek(start)
    data = file.read(end - start)
    for page in range(0, len(data), page_size):
        if header := HEADER_LENGTHS.get(data[page]):
            rows = int.from_bytes(data[page + 3 : page + 5])
            rows_start = int.from_bytes(data[page + 5 : page + 7]) or 65536
            unused = data[page + header + 2 * rows : page + rows_start]
            if rows_start <= page_size and unused != (zeros := bytes(len(unused))):
                file.seek(start + page + header + 2 * rows)
                file.write(zeros)
