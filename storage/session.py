"""The one connection that a process keeps, its transactions, and its statements.

Those are compiled once, for the driver's own cursor. A post takes some twenty small statements, and
SQLAlchemy's work around each one costs several times what SQLite needs to run it. Every column is
an integer, text or a boolean, so no value needs converting.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

from sqlalchemy import ClauseElement, Connection, Dialect, Engine, Table
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.dialects.postgresql import psycopg
from sqlalchemy.dialects.sqlite import pysqlite
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.compiler import SQLCompiler

from bot.model import Channel
from bot.store import StoreUnavailable
from storage.faults import cause, fault_in

# PostgreSQL's state after a failover. A new connection may reach a server that can write.
READ_ONLY = "25006"

AnyRow = Sequence[Any]
Values = Mapping[str, Any]

# Not each engine's own, so that every store of a process shares what was compiled.
_DIALECTS: dict[str, Dialect] = {
    "sqlite": pysqlite.dialect(paramstyle="named"),
    "postgresql": psycopg.dialect(paramstyle="pyformat"),  # type: ignore[no-untyped-call]
}


def padded(ids: Sequence[int]) -> list[int]:
    """Each length of list is compiled anew, so it is rounded up with an id that no row has."""
    return [*ids, *[0] * ((1 << (len(ids) - 1).bit_length()) - len(ids))]


@lru_cache(maxsize=256)
def _compile(
    statement: ClauseElement,
    dialect: str,
    names: tuple[str, ...],
    lengths: tuple[tuple[str, int], ...],
) -> tuple[str, Values]:
    compiled = statement.compile(dialect=_DIALECTS[dialect], column_keys=list(names))
    assert isinstance(compiled, SQLCompiler)
    blanks = dict.fromkeys(names) | {name: [None] * length for name, length in lengths}
    expanded = compiled.construct_expanded_state(blanks)
    return expanded.statement, expanded.parameters


def lock_key(channel: Channel) -> int:
    """Names the channel's chat to PostgreSQL's advisory locks."""
    return zlib.crc32(f"{channel.platform}:{channel.chat}".encode()) >> 1


class Session:
    """The driver is in autocommit mode: reads take no lock, and `writing` begins by hand."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._connection: Connection | None = None
        self._is_durable = True  # how SQLite's connection is set
        self.is_postgres = engine.dialect.name == "postgresql"
        self.driver = engine.dialect.loaded_dbapi

    @property
    def connection(self) -> Connection:
        if self._connection is None:
            self._connection, self._is_durable = self._engine.connect(), True
        return self._connection

    def upsert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        """An insert that can say what happens on conflict."""
        return postgresql.insert(table) if self.is_postgres else sqlite.insert(table)

    def run(self, statement: ClauseElement, /, **values: Any) -> DBAPICursor:
        """A list fills an expanding parameter."""
        lists = {name: value for name, value in values.items() if type(value) is list}
        lengths = tuple((name, len(value)) for name, value in lists.items())
        sql, parameters = _compile(statement, self._engine.dialect.name, tuple(values), lengths)
        items = {f"{name}_{n}": item for name in lists for n, item in enumerate(lists[name], 1)}
        return self.sql(sql, {**parameters, **values, **items})

    def rows(self, statement: ClauseElement, /, **values: Any) -> Sequence[AnyRow]:
        return self.run(statement, **values).fetchall()

    def value(self, statement: ClauseElement, /, **values: Any) -> Any:
        """The first cell, or None if there is no row."""
        return next((row[0] for row in self.rows(statement, **values)), None)

    def cursor(self, *options: str) -> DBAPICursor:
        return self.connection.connection.cursor(*options)

    def sql(self, statement: str, parameters: Values | None = None) -> DBAPICursor:
        cursor = self.cursor()
        cursor.execute(statement, parameters or ())
        return cursor

    def cell(self, statement: str, parameters: Values | None = None) -> Any:
        return self.sql(statement, parameters).fetchall()[0][0]

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, self.driver.Error) as wrapped:
            error = getattr(wrapped, "orig", wrapped)
            if self._connection and self._is_broken(self._connection, error):
                self._connection.invalidate()
                self.close()
            elif not fault_in(error):
                raise
            raise (fault_in(error) or StoreUnavailable)(cause(error)) from None

    def freeze(self) -> None:
        """From now on, see the database as it is at this moment, and refuse to change it."""
        if self.is_postgres:
            self.sql("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        else:
            self.sql("PRAGMA query_only = ON")
            self.sql("BEGIN")

    def _is_broken(self, connection: Connection, error: Any) -> bool:
        if connection.invalidated or getattr(error, "sqlstate", None) == READ_ONLY:
            return True
        return self._engine.dialect.is_disconnect(error, connection.connection, None)

    @contextmanager
    def writing(self, channel: Channel | None, durable: bool = True) -> Iterator[None]:
        with self.reading():
            try:
                self._begin(channel, durable)
                yield
                self.sql("COMMIT")
            except BaseException:
                if self._connection and not self._connection.invalidated:
                    with suppress(self.driver.Error):  # the failure may have ended it already
                        self.sql("ROLLBACK")
                raise

    def _begin(self, channel: Channel | None, durable: bool) -> None:
        """Racing processes agree on which post was first only if they take turns from the start."""
        if not self.is_postgres:
            if durable != self._is_durable:
                self.sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                self._is_durable = durable
            self.sql("BEGIN IMMEDIATE")
            return
        self.sql("BEGIN ISOLATION LEVEL READ COMMITTED")
        if not durable:
            self.sql("SET LOCAL synchronous_commit = off")
        if channel is None:
            self.sql("SELECT pg_advisory_xact_lock(0, 0)")
        else:
            self.lock(channel)

    def lock(self, channel: Channel) -> None:
        """SQLite has one lock, which every writer holds."""
        if self.is_postgres:
            chat = lock_key(channel)
            self.sql(f"SELECT pg_advisory_xact_lock_shared(0, 0), pg_advisory_xact_lock(1, {chat})")

    def claim(self, *key: int) -> bool:
        """A lock held by the connection needs no lease: it ends the moment its process dies.

        SQLite has none, and needs none, as there each channel has one process.
        """
        return not self.is_postgres or self._advisory("pg_try_advisory_lock", key)

    def release(self, *key: int) -> None:
        if self.is_postgres:
            self._advisory("pg_advisory_unlock", key)

    def _advisory(self, function: str, key: tuple[int, ...]) -> bool:
        return bool(self.cell(f"SELECT {function}({', '.join(map(str, key))})"))

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
