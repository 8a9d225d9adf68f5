"""What is deleted leaves SQLite's files."""

import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from sqlalchemy import bindparam, delete

from storage import scrubbing
from storage.database import open_store
from storage.tables import note

FORGET = delete(note).where(note.c.name == bindparam("which"))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "dejalink.db"


@pytest.fixture
def store(file):
    with open_store(f"sqlite:///{file}") as opened:
        yield opened


def on_disk(file):
    """Read by another process: closing the file here would drop this process's locks on it."""
    data = subprocess.run(["cat", *file.parent.iterdir()], capture_output=True).stdout
    return {int(number) for number in re.findall(rb"secret-(\d{5})!", data)}


def fill_and_forget(store):
    """Rows that grow and go make SQLite move the others between pages. Returns those that stay."""
    chance = random.Random(5)
    rows = {n: f"secret-{n:05}!{'a' * chance.randrange(60)}" for n in range(4000)}
    with store.writing(None):
        for number, value in rows.items():
            store.cursors.put(str(number), value)
        for number in chance.sample(sorted(rows), 2000):
            rows[number] += "b" * chance.choice((30, 300, 6000))
            store.cursors.put(str(number), rows[number])
        for number in chance.sample(sorted(rows), 3000):
            store.session.run(FORGET, which=str(number))
            del rows[number]
    return rows


def test_it_clears_what_sqlite_leaves_and_harms_nothing(store, file):
    kept = fill_and_forget(store)
    store.session.sql("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    assert on_disk(file) > kept.keys(), "SQLite left nothing, so this test shows nothing"
    assert store.scrub()
    assert on_disk(file) <= kept.keys()
    assert store.session.sql("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert store.cursors.all() == {str(number): value for number, value in kept.items()}

    with store.writing(None):  # no page in memory brings the bytes back
        for number, value in kept.items():
            store.cursors.put(str(number), value.replace("a", "c"))
    assert on_disk(file) <= kept.keys()


def test_a_large_file_is_cleared_in_steps_between_other_work(store, file, monkeypatch):
    monkeypatch.setattr(scrubbing, "CHUNKS_AT_ONCE", 1)
    kept = fill_and_forget(store)
    assert not store.scrub()
    store.session.run(FORGET, which=str(kept.popitem()[0]))
    assert not store.scrub()
    for step in range(20):
        store.cursors.put("other work", str(step))
        if store.scrub(going_on=True):
            break
    assert 1 < step < 19 and on_disk(file) <= kept.keys()
    assert store.session.sql("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("begin", ["BEGIN", "BEGIN IMMEDIATE"], ids=["a backup", "a writer"])
def test_it_gives_way_to_another_connection_and_says_so(store, file, begin):
    store.session.sql("PRAGMA busy_timeout = 3600000")  # waiting would never end
    store.cursors.put("1", "secret-00001!")
    store.session.run(FORGET, which="1")
    with closing(sqlite3.connect(file, isolation_level=None)) as other:
        other.execute(begin).execute("SELECT count(*) FROM note").fetchall()
        assert not store.scrub() and on_disk(file) == {1}
    assert store.scrub() and not on_disk(file)
    assert store.session.sql("PRAGMA busy_timeout").fetchall() == [(3600000,)]


def test_other_processes_still_see_that_the_database_is_in_use(store, file):
    """If they did not, the last of them to close it would delete the log from under this one."""
    store.cursors.put("before", "")
    assert store.scrub()
    store.cursors.put("after", "")
    script = (
        "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('SELECT * FROM note')"
    )
    subprocess.run([sys.executable, "-c", f"{script}; c.close()", file], check=True)
    assert file.with_name("dejalink.db-wal").exists()
