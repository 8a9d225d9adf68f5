"""A database that cannot store is told from a bug of ours, and is named by `doctor`."""

import sqlite3

import psycopg
import pytest

from bot.errors import UserError
from bot.store import StoreUnavailable
from storage.database import open_snapshot, open_store
from storage.examining import examine
from tests.support.damage import overwrite_table


@pytest.mark.parametrize(
    "change", ["DROP TABLE cursor", "ALTER TABLE cursor RENAME COLUMN value TO other"]
)
def test_a_changed_table_is_a_fault(store, database_url, change):
    assert examine(database_url).endswith(", 0 links")
    store.session.sql(change)
    with pytest.raises(StoreUnavailable), store.writing(None):
        store.cursors.put("name", "value")
    with pytest.raises(UserError, match=r"cursor|value"):
        examine(database_url)


@pytest.mark.parametrize(
    "statement", ["SELEKT 1", "INSERT INTO cursor VALUES ('a', NULL)", "SELECT unheard_of(1)"]
)
def test_a_wrong_statement_is_a_bug_that_fails_alone(store, statement):
    with pytest.raises(store.session.driver.Error), store.writing(None):
        store.session.sql(statement)
    with store.writing(None):
        store.cursors.put("name", "value")


def test_a_value_too_large_for_an_index_stops_no_other_work(postgres):
    noise = "".join(f"{hash((n, n)):x}" for n in range(1000))
    with open_store(postgres.new_database()) as store:
        with pytest.raises(psycopg.errors.ProgramLimitExceeded), store.writing(None):
            store.cursors.put(noise, "value")
        assert store.cursors.all() == {}


def test_an_overwritten_page_is_a_fault(tmp_path):
    url = f"sqlite:///{tmp_path}/dejalink.db"
    with open_store(url):
        pass
    overwrite_table(tmp_path / "dejalink.db", "cursor")
    with open_store(url) as store, pytest.raises(StoreUnavailable), store.writing(None):
        store.cursors.put("name", "value")
    with pytest.raises(UserError, match=r"damaged|malformed"):
        examine(url)


def test_examining_creates_nothing(tmp_path):
    assert "to be created" in examine(f"sqlite:///{tmp_path}/new/dejalink.db")
    assert not list(tmp_path.iterdir())
    (tmp_path / "text").touch()
    with pytest.raises(UserError, match="Cannot create"):
        examine(f"sqlite:///{tmp_path}/text/dejalink.db")


def test_a_user_who_may_not_write_fails_the_examination(postgres):
    url = postgres.new_database()
    with open_store(url) as store:
        store.session.sql("CREATE ROLE onlooker LOGIN")
        store.session.sql("GRANT SELECT ON ALL TABLES IN SCHEMA public TO onlooker")
    onlooker = url.replace("test@", "onlooker@")
    with pytest.raises(UserError, match="Grant"):
        examine(onlooker)
    with pytest.raises(UserError, match="read-only"):
        examine(f"{url}?options=-cdefault_transaction_read_only%3Don")
    with open_store(onlooker) as store, pytest.raises(StoreUnavailable), store.writing(None):
        store.cursors.put("name", "value")


def test_a_snapshot_stands_still_and_refuses_writes(store, database_url):
    store.cursors.put("name", "before")
    with open_snapshot(database_url) as snapshot:
        store.cursors.put("name", "after")
        assert snapshot.cursors.get("name") == "before"
        with pytest.raises(StoreUnavailable), snapshot.reading():
            snapshot.cursors.put("name", "mine")


def test_a_snapshot_opens_a_file_whose_name_means_something_in_a_url(tmp_path):
    url = f"sqlite:///{tmp_path}/my #1 база.db"
    with open_store(url) as store:
        store.cursors.put("name", "value")
    with open_snapshot(url) as snapshot:
        assert snapshot.cursors.get("name") == "value"


def test_postgres_without_an_encoding_stores_any_name(postgres):
    with open_store(postgres.new_database("SQL_ASCII")) as store:
        store.cursors.put("name", "Аня 見出し")
        assert store.cursors.all() == {"name": "Аня 見出し"}


def test_postgres_in_a_narrow_encoding_is_refused(postgres):
    url = postgres.new_database("LATIN1")
    with pytest.raises(UserError, match=r"LATIN1.*UTF8"), open_store(url):
        pass
    with pytest.raises(UserError, match="LATIN1"):
        examine(url)


def test_an_old_sqlite_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(UserError, match=r"needs 3\.35"), open_store(f"sqlite:///{tmp_path}/a.db"):
        pass
    with pytest.raises(UserError, match=r"needs 3\.35"):
        examine(f"sqlite:///{tmp_path}/a.db")
