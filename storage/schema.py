"""Which format a database has, and how it gets the current one."""

from functools import cache
from pathlib import Path

from sqlalchemy import inspect

from bot.errors import UserError
from storage.session import Session
from storage.tables import metadata

MIGRATIONS = Path(__file__).with_name("migrations")
ROWS_AT_ONCE = 2000


@cache
def _revisions() -> list[str]:
    """Oldest first. They are read from the files' names, since Alembic is slow to import."""
    return sorted(file.name.partition("_")[0] for file in MIGRATIONS.glob("versions/[0-9]*.py"))


def revision_of(session: Session) -> str | None:
    """None for a database that dejalink has never written to."""
    if not inspect(session.connection).has_table("alembic_version"):
        return None
    rows = session.sql("SELECT version_num FROM alembic_version").fetchall()
    if rows and rows[0][0] not in _revisions():
        raise UserError("The database was written by a newer dejalink. Upgrade this one.")
    return str(rows[0][0]) if rows else None


def is_current(revision: str | None) -> bool:
    return revision == _revisions()[-1]


def bring_up_to_date(session: Session) -> None:
    """A new database is made straight from the tables, which is faster than the migrations."""
    with session.writing(None):  # another process may be doing the same
        if revision_of(session) is None:
            metadata.create_all(session.connection, checkfirst=False)
            session.sql("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
            session.sql(f"INSERT INTO alembic_version VALUES ('{_revisions()[-1]}')")
            return
    migrate(session)


def migrate(session: Session, to: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with session.writing(None):  # all or nothing, and one process at a time
        # Unless SQLAlchemy knows of a transaction, Alembic commits after each migration.
        if not session.connection.in_transaction():
            session.connection.begin()
        config.attributes["connection"] = session.connection
        command.upgrade(config, to)


def copy_rows(source: Session, target: Session) -> None:
    """From either database into an empty SQLite one of the same format."""
    tables = inspect(target.connection)
    with target.writing(None):
        for table in set(tables.get_table_names()) - {"alembic_version"}:
            names = [f'"{column["name"]}"' for column in tables.get_columns(table)]
            columns, blanks = ", ".join(names), ", ".join("?" * len(names))
            insert = f'INSERT INTO "{table}" ({columns}) VALUES ({blanks})'
            # A named cursor stays on the server, which otherwise sends the whole table at once.
            rows = source.cursor("copy") if source.is_postgres else source.cursor()
            rows.execute(f'SELECT {columns} FROM "{table}"')
            while batch := rows.fetchmany(ROWS_AT_ONCE):
                target.cursor().executemany(insert, batch)
            rows.close()
