"""From the operator's URL to an engine for SQLite or PostgreSQL."""

import sqlite3
import stat
from contextlib import suppress
from pathlib import Path

from sqlalchemy import URL, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from bot.environment import needs_extra
from bot.errors import UserError

SETTING = "DEJALINK_DATABASE_URL"
OLDEST_SQLITE = (3, 35)  # the first with RETURNING

SQLITE_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",  # what was confirmed to Telegram must survive a power cut
    "foreign_keys = ON",
    "secure_delete = ON",  # forgotten rows are overwritten, not just unlinked
    "cache_size = -8000",
)
POSTGRES_OPTIONS = {
    "client_encoding": "utf8",
    # Without these, a server that vanishes from the network would hang the one connection for good.
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "tcp_user_timeout": 60_000,
}
_ENGINE_OPTIONS = {"isolation_level": "AUTOCOMMIT", "poolclass": NullPool, "hide_parameters": True}


def parse(database_url: str) -> URL:
    try:
        url = make_url(database_url)
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() == "sqlite":
        if url.host or url.port or url.username:
            raise UserError(
                f"{SETTING} needs three slashes before a file's name, as in sqlite:///my.db, "
                "or four before a path from the root."
            )
        file = url.database and str(Path(url.database).expanduser())
        return url.set(drivername="sqlite", database=file)
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    raise UserError(f"{SETTING} must look like sqlite:///FILE or postgresql://USER@HOST/NAME.")


def describe(url: URL) -> str:
    """Which database it is, without a password."""
    if url.get_backend_name() == "sqlite":
        return url.database or "in memory"
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def file_of(url: URL) -> Path | None:
    """None for PostgreSQL, and for SQLite in memory."""
    in_a_file = url.get_backend_name() == "sqlite" and url.database != ":memory:"
    return Path(url.database) if in_a_file and url.database else None


def engine_to_write(url: URL) -> Engine:
    """It creates a SQLite file that is missing."""
    if url.get_backend_name() == "postgresql":
        return _postgres(url)
    if file := file_of(url):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        keep_private(file)
    return _sqlite(url, SQLITE_PRAGMAS)


def keep_private(database: Path) -> None:
    """SQLite gives a new log its database's mode. One shared with a group alone stays so."""
    if not database.exists():
        database.touch(0o600)
    for file in (Path(f"{database.resolve()}{ending}") for ending in ("", "-wal", "-shm")):
        with suppress(FileNotFoundError, PermissionError):  # or it is another user's
            if file.is_file() and file.stat().st_mode & stat.S_IROTH:
                file.chmod(0o600)


def engine_to_read(url: URL) -> Engine:
    """It creates nothing, and changes nothing by connecting."""
    if url.get_backend_name() == "postgresql":
        return _postgres(url)
    if file := file_of(url):
        as_uri = url.set(database=file.absolute().as_uri())
        url = as_uri.update_query_dict({"mode": "rw", "uri": "true"})
    return _sqlite(url, ())


def scratch_engine() -> Engine:
    """A SQLite database in a temporary file without a name, which ends with its connection."""
    return _sqlite(make_url("sqlite:///file:?uri=true"), ("synchronous = OFF",))


def _postgres(url: URL) -> Engine:
    try:
        return create_engine(url, connect_args=POSTGRES_OPTIONS, **_ENGINE_OPTIONS)
    except ImportError:
        raise UserError(needs_extra("postgres")) from None


def _sqlite(url: URL, pragmas: tuple[str, ...]) -> Engine:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise UserError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and dejalink needs 3.35 or later. "
            f"Use a Python that has it or the Docker image, or set {SETTING} to PostgreSQL."
        )
    sqlite3.register_converter("BOOLEAN", b"1".__eq__)
    arguments = {"check_same_thread": False, "detect_types": sqlite3.PARSE_DECLTYPES}
    engine = create_engine(url, connect_args=arguments, paramstyle="named", **_ENGINE_OPTIONS)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")

    return engine
