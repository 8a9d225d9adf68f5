"""Damage to a SQLite file, as a failing disk would do it."""

import sqlite3
from contextlib import closing


def overwrite_table(file, table):
    """Fill the table's first page with noise. Nothing may have the database open."""
    with closing(sqlite3.connect(file)) as connection:
        (size,) = connection.execute("PRAGMA page_size").fetchone()
        query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        (page,) = connection.execute(query, [table]).fetchone()
    with file.open("r+b") as raw:
        raw.seek((page - 1) * size)
        raw.write(b"\xa5" * size)
