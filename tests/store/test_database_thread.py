"""What the database thread does about faults."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from bot.errors import UserError
from bot.runtime import database
from bot.runtime.database import Database
from storage.database import open_store
from tests.support.platform import eventually


def put_a_cursor(store):
    store.cursors.put("name", "value")


async def test_work_waits_for_a_broken_database_and_goes_on_once_it_is_mended(database_url, caplog):
    with (
        open_store(database_url) as operator,
        open_store(database_url) as store,
        closing(Database(store)) as db,
    ):
        operator.session.sql("ALTER TABLE cursor RENAME TO misplaced")
        work = asyncio.create_task(db.write(None, put_a_cursor))
        await eventually(lambda: not db.healthy)
        operator.session.sql("ALTER TABLE misplaced RENAME TO cursor")
        await work
        assert db.healthy and operator.cursors.get("name") == "value"
    assert [record.levelname for record in caplog.records].count("ERROR") == 1


async def test_a_command_gives_up_on_a_lock_that_stays(file, monkeypatch):
    monkeypatch.setattr(database, "COMMAND_GIVES_UP_AFTER", 0.1)
    with (
        open_store(f"sqlite:///{file}") as store,
        closing(Database(store)) as db,
        closing(sqlite3.connect(file, isolation_level=None)) as other,
    ):
        store.session.sql("PRAGMA busy_timeout = 0")
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(UserError, match="locked"):
            await db.run_command(db.write(None, put_a_cursor))
