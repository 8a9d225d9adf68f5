"""The one connection that a process keeps, and its transactions."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import Connection, CursorResult, Engine, Executable, Row, Table
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

from bot.model import Channel
from bot.store import StoreUnavailable

# Another chat's transaction dropped a link as nobody's just as this one used it.
FOREIGN_KEY_VIOLATION = "23503"


Result = CursorResult[*tuple[Any, ...]]
AnyRow = Row[*tuple[Any, ...]]


def cause(error: DBAPIError) -> str:
    """The driver's first line. The rest, and SQLAlchemy's own text, may quote stored values."""
    return str(error.orig).strip().partition("\n")[0]


class Session:
    """The driver is in autocommit mode: reads take no lock, and `writing` begins by hand."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._connection: Connection | None = None
        self.is_postgres = engine.dialect.name == "postgresql"

    @property
    def connection(self) -> Connection:
        if self._connection is None:
            self._connection = self._engine.connect()
        return self._connection

    def upsert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        """An insert that can say what happens on conflict."""
        return postgresql.insert(table) if self.is_postgres else sqlite.insert(table)

    def run(self, statement: Executable, /, **values: Any) -> Result:
        return self.connection.execute(statement, values)

    def run_many(self, statement: Executable, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            self.connection.execute(statement, rows)

    def sql(self, statement: str) -> Result:
        return self.connection.exec_driver_sql(statement)

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            if self._connection and self._connection.invalidated:
                self.close()
            if (
                isinstance(error, OperationalError | InterfaceError)
                or error.connection_invalidated
                or getattr(error.orig, "sqlstate", None) == FOREIGN_KEY_VIOLATION
            ):
                raise StoreUnavailable(cause(error)) from None
            raise

    @contextmanager
    def writing(self, channel: Channel | None) -> Iterator[None]:
        with self.reading():
            try:
                self._begin(channel)
                yield
                self.sql("COMMIT")
            except BaseException:
                if self._connection and not self._connection.invalidated:
                    with suppress(DBAPIError):  # some failures end the transaction themselves
                        self.sql("ROLLBACK")
                raise

    def _begin(self, channel: Channel | None) -> None:
        """Racing processes agree on which post was first only if they take turns from the start."""
        if not self.is_postgres:
            self.sql("BEGIN IMMEDIATE")
            return
        self.sql("BEGIN ISOLATION LEVEL READ COMMITTED")
        if channel is None:
            self.sql("SELECT pg_advisory_xact_lock(0, 0)")
        else:
            space = zlib.crc32(f"{channel.platform}:{channel.space}".encode()) >> 1
            self.sql(
                f"SELECT pg_advisory_xact_lock_shared(0, 0), pg_advisory_xact_lock(1, {space})"
            )

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
