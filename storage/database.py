"""Opens a database by its URL, and brings its schema up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from bot.model import UserError
from bot.store import StoreUnavailable
from storage.channels import Channels
from storage.marks import Marks
from storage.notes import Notes
from storage.posts import Posts
from storage.session import Session, cause
from storage.sightings import Sightings

MIGRATIONS = Path(__file__).with_name("migrations")
SETTING = "DEJALINK_DATABASE_URL"

SQLITE_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",  # what was confirmed to Telegram must survive a power cut
    "foreign_keys = ON",
    "secure_delete = ON",  # forgotten rows are overwritten, not just unlinked
    "cache_size = -8000",
)
# Without these, a server that vanishes from the network would hang the one connection for good.
POSTGRES_TIMEOUTS = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 60_000}


class SqlStore:
    """Implements `bot.store.Store`."""

    def __init__(self, engine: Engine) -> None:
        self.session = session = Session(engine)
        self.reading, self.writing = session.reading, session.writing
        self.channels = Channels(session)
        self.posts = Posts(session)
        self.sightings = Sightings(session)
        self.marks = Marks(session)
        self.notes = Notes(session)

    def scrub(self) -> None:
        if not self.session.is_postgres:  # PostgreSQL vacuums by itself
            self.session.sql("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


@contextmanager
def open_store(database_url: str) -> Iterator[SqlStore]:
    where = describe(database_url)
    try:
        store = SqlStore(_engine(_parse(database_url)))
        _migrate(store.session)
    except (StoreUnavailable, DBAPIError, sqlite3.Error, OSError) as error:
        why = cause(error)
        raise UserError(f"Cannot open the database {where}: {why}. Check {SETTING}.") from None
    try:
        yield store
    finally:
        store.session.close()


def describe(database_url: str) -> str:
    """Which database it is, without a password."""
    url = _parse(database_url)
    if url.get_backend_name() == "sqlite":
        return url.database or "in memory"
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def _parse(database_url: str) -> URL:
    try:
        url = make_url(database_url)
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() == "sqlite":
        file = url.database and str(Path(url.database).expanduser())
        return url.set(drivername="sqlite", database=file)
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    raise UserError(f"{SETTING} must look like sqlite:///FILE or postgresql://USER@HOST/NAME.")


def _engine(url: URL) -> Engine:
    options = {"isolation_level": "AUTOCOMMIT", "poolclass": NullPool, "hide_parameters": True}
    if url.get_backend_name() == "postgresql":
        try:
            return create_engine(url, connect_args=POSTGRES_TIMEOUTS, **options)
        except ImportError:
            raise UserError(
                "PostgreSQL needs the postgres extra: install with pipx install '.[postgres]'."
            ) from None

    Path(url.database or ".").parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    sqlite3.register_converter("BOOLEAN", b"1".__eq__)
    arguments = {"check_same_thread": False, "detect_types": sqlite3.PARSE_DECLTYPES}
    engine = create_engine(url, connect_args=arguments, paramstyle="named", **options)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _migrate(session: Session) -> None:
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    with session.reading():
        current = MigrationContext.configure(session.connection).get_current_revision()
    if current == known[0]:
        return
    if current and current not in known:
        raise UserError("The database was written by a newer dejalink. Upgrade this one.")
    with session.writing(None):  # all or nothing, and one process at a time
        config.attributes["connection"] = session.connection
        command.upgrade(config, "head")
