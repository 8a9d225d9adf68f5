"""What the database thread does about faults and about scrubbing that has to wait."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from bot.model import UserError
from bot.runtime import database, pace
from bot.runtime.database import Database
from bot.runtime.limits import acting_for, intake_of
from storage.database import open_store
from tests.store.test_scrubbing import on_disk
from tests.support.chat import open_chat
from tests.support.platform import eventually


@pytest.fixture
def file(tmp_path):
    return tmp_path / "dejalink.db"


def put_a_note(store):
    store.cursors.put("name", "value")


async def test_work_waits_for_a_broken_database_and_goes_on_once_it_is_mended(database_url, caplog):
    with (
        open_store(database_url) as operator,
        open_store(database_url) as store,
        closing(Database(store)) as db,
    ):
        operator.session.sql("ALTER TABLE note RENAME TO misplaced")
        work = asyncio.create_task(db.write(None, put_a_note))
        await eventually(lambda: not db.healthy)
        operator.session.sql("ALTER TABLE misplaced RENAME TO note")
        await work
        assert db.healthy and operator.notes.get("name") == "value"
    assert [record.levelname for record in caplog.records].count("ERROR") == 1


async def test_a_command_gives_up_on_a_lock_that_stays(file, monkeypatch):
    monkeypatch.setattr(database, "COMMAND_PATIENCE", 0.1)
    with (
        open_store(f"sqlite:///{file}") as store,
        closing(Database(store)) as db,
        closing(sqlite3.connect(file, isolation_level=None)) as other,
    ):
        store.session.sql("PRAGMA busy_timeout = 0")
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(UserError, match="locked"):
            await db.impatiently(db.write(None, put_a_note))


async def test_forgetting_during_a_backup_says_so_and_finishes_afterwards(file):
    async with open_chat(f"sqlite:///{file}") as chat:
        await chat.post("ana", "https://news.example/secret-00001!a")
        with closing(sqlite3.connect(file, isolation_level=None)) as backup:
            backup.execute("BEGIN").execute("SELECT * FROM post").fetchall()
            assert "later" in await chat.command("ana", "/forget me")
            assert on_disk(file) == {1}
        await eventually(lambda: not on_disk(file))


async def test_a_chat_past_its_share_rests_while_others_go_on(file, monkeypatch):
    monkeypatch.setattr(database, "SHARE_OF_CPU", 1e-9)  # so that any work is too much

    def read(space):
        with acting_for(space):
            return asyncio.create_task(db.read(lambda store: space))

    with open_store(f"sqlite:///{file}") as store, closing(Database(store)) as db:
        monkeypatch.setattr(pace, "BURST", 0)
        for space in ("alone", "alone", "alone", "flood"):
            await read(space)
        resting = read("flood")
        assert await read("other") == "other"
        with acting_for(intake_of("flood")):
            for _ in range(2):
                await db.write(None, put_a_note)
        assert not resting.done()
        resting.cancel()
