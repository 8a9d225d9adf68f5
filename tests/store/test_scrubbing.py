"""What is deleted leaves SQLite's files."""

import random
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from bot.chat.privacy.retention import tidy
from bot.model import FOREVER
from bot.records import Sighting, StoredPost
from storage.database import open_store
from tests.support.chat import ROOM, open_chat
from tests.support.platform import eventually


@pytest.fixture
def store(file):
    with open_store(f"sqlite:///{file}") as opened:
        yield opened


def on_disk(file):
    """Read by another process: closing the file here would drop this process's locks on it."""
    data = subprocess.run(["cat", *file.parent.iterdir()], capture_output=True).stdout
    return {int(number) for number in re.findall(rb"secret-(\d{5})!", data)}


def fill_and_forget(store, count):
    """Rows that grow and go make SQLite move the others between pages. Returns those that stay."""
    chance, copies = random.Random(5), {}
    with store.writing(None):
        post = store.posts.add(StoredPost(0, store.channels.save(ROOM), "1", "7", "ana", 1))
        for number in range(count):
            url = f"https://news.example/secret-{number:05}!{'a' * chance.randrange(60)}"
            copies[number] = store.sightings.add(post, Sighting(0, url, url=url))
        for number in chance.sample(range(count), count // 2):
            titled = copies[number].sighting._replace(
                page_title="b" * chance.choice((30, 300, 6000))
            )
            store.sightings.replace(copies[number], titled)
        gone = chance.sample(range(count), count - count // 4)
        store.sightings.delete([copies.pop(number) for number in gone])
    return set(copies)


@pytest.mark.slow
def test_a_vacuum_clears_what_sqlite_leaves_also_after_a_restart(file):
    with open_store(f"sqlite:///{file}") as store:
        assert not store.vacuum()
        kept = fill_and_forget(store, 1500)
        assert store.scrub()
        assert on_disk(file) > kept, "SQLite left nothing, so this test shows nothing"
    with open_store(f"sqlite:///{file}") as store:
        assert store.vacuum() and store.scrub()
        assert on_disk(file) == kept
        assert len(store.sightings.batch(FOREVER, 1500)) == len(kept)
        assert not store.vacuum()


@pytest.mark.slow
def test_a_large_file_is_scrubbed_at_once(store, file):
    store.cursors.put("ballast", "x" * (40 << 20))
    fill_and_forget(store, 1)
    assert store.scrub() and not on_disk(file)


@pytest.mark.parametrize("begin", ["BEGIN", "BEGIN IMMEDIATE"], ids=["a backup", "a writer"])
def test_it_gives_way_to_another_connection_and_says_so(store, file, begin):
    store.session.sql("PRAGMA busy_timeout = 3600000")  # waiting would never end
    store.cursors.put("1", "secret-00001!")
    store.cursors.put("1", "")
    with closing(sqlite3.connect(file, isolation_level=None)) as other:
        other.execute(begin).execute("SELECT count(*) FROM cursor").fetchall()
        assert not store.scrub()
    assert store.scrub() and not on_disk(file)
    assert store.session.sql("PRAGMA busy_timeout").fetchall() == [(3600000,)]


def test_a_vacuum_that_fails_stops_no_work_and_is_still_wanted(store, file, caplog):
    fill_and_forget(store, 1)
    with closing(sqlite3.connect(file, isolation_level=None)) as other, store.reading():
        other.execute("BEGIN IMMEDIATE")
        assert not store.vacuum()
    assert "Could not vacuum" in caplog.text
    assert store.vacuum()


async def test_forgetting_during_a_backup_says_so_and_finishes_afterwards(file):
    async with open_chat(f"sqlite:///{file}") as chat:
        await chat.post("ana", "https://news.example/secret-00001!a")
        with closing(sqlite3.connect(file, isolation_level=None)) as backup:
            backup.execute("BEGIN").execute("SELECT * FROM post").fetchall()
            assert "later" in await chat.command("ana", "/forget me")
            assert on_disk(file) == {1}
        await eventually(lambda: not on_disk(file))


async def test_tidying_vacuums_within_a_day_of_an_erasure_and_no_more_often(file):
    async def is_wanted_after_tidying():
        await tidy(chat.core)
        return await chat.rows("PRAGMA user_version") == [(1,)]

    async def erase():
        await chat.delete(ROOM, (await chat.post("ana", "https://news.example/a")).message_id)

    async with open_chat(f"sqlite:///{file}") as chat:
        await erase()
        assert not await is_wanted_after_tidying()
        await erase()
        chat.clock.advance(22 * 3600)
        assert await is_wanted_after_tidying()
        chat.clock.advance(3600)
        assert not await is_wanted_after_tidying()
