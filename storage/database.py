"""Opens a database by its URL: to write, in the current format, or to read, as it is."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from sqlalchemy import URL
from sqlalchemy.exc import DBAPIError

from bot.errors import DatabaseDown, UserError
from bot.model import Channel
from bot.store import StoreUnavailable
from storage import connecting, schema, scrubbing, sharing
from storage.channels import SqlChannels
from storage.connecting import SETTING
from storage.facts import SqlCursors, SqlFacts, SqlLists, SqlTombstones
from storage.faults import cause
from storage.posts import SqlPosts
from storage.queue import SqlQueue
from storage.session import Session
from storage.sightings import SqlSightings

log = logging.getLogger(__name__)


class SqlStore:
    """Implements `bot.store.Store`."""

    def __init__(self, session: Session, beside_bot: Path | None = None) -> None:
        """`beside_bot` is its SQLite file, if another process may be serving that."""
        self.session = session
        self.reading = session.reading
        self.is_shared = session.is_postgres
        self.channels = SqlChannels(session)
        self.posts = SqlPosts(session)
        self.sightings = SqlSightings(session)
        self.queue = SqlQueue(session)
        self.facts = SqlFacts(session)
        self.tombstones = SqlTombstones(session, self.facts)
        self.cursors = SqlCursors(self.facts)
        self.lists = SqlLists(session)
        self.lock = session.lock
        self._beside_bot = beside_bot

    @contextmanager
    def writing(self, channel: Channel | None, durable: bool = True) -> Iterator[None]:
        with self.session.writing(channel, durable):
            began = time.monotonic()
            yield
        if self._beside_bot:
            sharing.make_way(self._beside_bot, seconds_held=time.monotonic() - began)

    # PostgreSQL vacuums by itself.

    def scrub(self) -> bool:
        return self.session.is_postgres or scrubbing.empty_the_log(self.session)

    def vacuum(self) -> bool:
        return not self.session.is_postgres and scrubbing.vacuum(self.session)


@contextmanager
def open_store(database_url: str, *, serving: bool = False) -> Iterator[SqlStore]:
    """It is created if it is missing, and upgraded if it is old. `serving` is for the bot."""
    url = connecting.parse(database_url)
    file = connecting.file_of(url)
    with ExitStack() as stack:
        with explaining(url):
            session = stack.enter_context(closing(Session(connecting.engine_to_write(url))))
            if file and serving:
                stack.enter_context(sharing.serving_alone(file))
            with session.reading():
                require_unicode(session)
                if not schema.is_current(revision := schema.revision_of(session)):
                    if revision:
                        log.info("Upgrading the database. It is safe to interrupt.")
                    schema.bring_up_to_date(session)
        yield SqlStore(session, beside_bot=None if serving else file)


@contextmanager
def open_snapshot(database_url: str, *, missing_ok: bool = False) -> Iterator[SqlStore]:
    """The database as it is at this moment, to be read. It is neither created nor changed.

    One in an older format is copied to a temporary file, and the copy is upgraded.
    """
    url = connecting.parse(database_url)
    file = connecting.file_of(url)
    with explaining(url):
        source = Session(connecting.engine_to_read(url))
    with closing(source):
        with explaining(url), source.reading():
            revision = None
            if file is None or file.exists():
                source.freeze()
                revision = schema.revision_of(source)
        if schema.is_current(revision):
            yield SqlStore(source)
            return
        if revision is None:
            missing = f"There is no dejalink database at {connecting.describe(url)}"
            if not missing_ok:
                raise UserError(f"{missing}. Check {SETTING}.")
            log.info("%s yet.", missing)
        with closing(Session(connecting.scratch_engine())) as copy:
            with explaining(url), source.reading():
                if revision:
                    schema.migrate(copy, revision)
                    schema.copy_rows(source, copy)
                source.close()
                schema.bring_up_to_date(copy)
            yield SqlStore(copy)


@contextmanager
def explaining(url: URL) -> Iterator[None]:
    """Words any failure to open a database as one line for the operator."""
    try:
        yield
    except (StoreUnavailable, DBAPIError, sqlite3.Error, OSError) as error:
        where, why = connecting.describe(url), cause(error)
        # A server may still be starting. Of a file's faults, only a lock ends by itself.
        may_pass = "locked" in why if connecting.file_of(url) else type(error) is StoreUnavailable
        kind = DatabaseDown if may_pass else UserError
        raise kind(f"Cannot open the database {where}: {why}. Check {SETTING}.") from None


def require_unicode(session: Session) -> None:
    """SQL_ASCII will do as well: in it, the server keeps the bytes that it is given."""
    if session.is_postgres:
        encoding = session.cell("SHOW server_encoding")
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise UserError(
                f"The database in {SETTING} is in {encoding}, which cannot hold every name and "
                "title. Make one with createdb -E UTF8 -T template0; export and import move data."
            )
