"""For `dejalink doctor`: whether a database could store posts, found out without changing it."""

import os
from contextlib import closing
from pathlib import Path

from sqlalchemy import inspect

from bot.errors import UserError
from storage import connecting, schema, tables
from storage.database import explaining, require_unicode
from storage.session import Session

_MAY_WRITE = """
    SELECT bool_and(has_table_privilege(%(table)s, privilege))
    FROM unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) AS privilege
"""


def examine(database_url: str) -> str:
    """Return a line about a sound database. Raises UserError, with what to do, for any other."""
    url = connecting.parse(database_url)
    where, file = connecting.describe(url), connecting.file_of(url)
    with (
        explaining(url),
        closing(Session(connecting.engine_to_read(url))) as session,
        session.reading(),
    ):
        if file and not file.exists():
            _require_a_folder_for(file)
            return f"{where}, to be created at the first start"
        revision = schema.revision_of(session)
        require_unicode(session)
        if problem := _damage(session) or _refusal(session, revision):
            raise UserError(f"{where} {problem}")
        if revision is None:
            return f"{where}, empty"
        links = session.cell("SELECT count(*) FROM sighting")
    upgrade = "" if schema.is_current(revision) else ", to be upgraded at the next start"
    return f"{where}, {links:,} link{'' if links == 1 else 's'}{upgrade}"


def _require_a_folder_for(file: Path) -> None:
    folder = next(each for each in file.absolute().parents if each.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UserError(f"Cannot create {file} in {folder}. Check {connecting.SETTING}.")


def _damage(session: Session) -> str | None:
    """PostgreSQL has no such check without an extension."""
    if session.is_postgres or session.cell("PRAGMA quick_check(1)") == "ok":
        return None
    return "is damaged. Move it away, and import the latest backup into a new one."


def _refusal(session: Session, revision: str | None) -> str | None:
    if schema.is_current(revision):
        for table in tables.metadata.sorted_tables:
            session.rows(table.select().limit(0))  # fails if it or one of its columns is gone
    if not session.is_postgres:
        # Only a write shows that the file is read-only. This one changes nothing, and is undone.
        session.sql("BEGIN IMMEDIATE")
        session.sql("PRAGMA user_version = 0")
        session.sql("ROLLBACK")
        return None
    if session.cell("SELECT current_setting('transaction_read_only') = 'on'"):
        return "is read-only. Connect to the primary server."
    may_create = session.cell("SELECT has_schema_privilege(current_schema, 'CREATE')")
    if not (may_create or schema.is_current(revision)):
        return "does not let this user create tables. Grant CREATE on its schema."
    for name in tables.metadata.tables.keys() & inspect(session.connection).get_table_names():
        if not session.cell(_MAY_WRITE, {"table": name}):
            return f"does not let this user change the table {name}. Grant ALL on its tables."
    return None
