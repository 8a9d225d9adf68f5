"""What the core relies on, on both databases. Its own suites run on both as well."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from bot.errors import UserError
from bot.model import FOREVER, Page
from bot.records import Sighting, StoredPost
from bot.stories.keys import derive
from storage import schema
from storage.connecting import engine_to_write, parse
from storage.database import open_store
from storage.session import Session
from storage.tables import metadata
from tests.released.fixtures import FORMAT1, install
from tests.support.chat import ROOM, built_in_rules

LINK = "https://news.example/tides"


def add(store, number, url=LINK, page=None, **facts):
    post = StoredPost(0, store.channels.save(ROOM), str(number), "7", "ana", 1000 + number % 9)
    sighting = derive(Sighting(0, url, page_title=page and page.title, **facts), built_in_rules())
    return store.sightings.add(store.posts.add(post), sighting, page)


def count(store, table):
    return store.session.sql(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_the_migrations_build_the_tables(database_url):
    with closing(Session(engine_to_write(parse(database_url)))) as session:
        schema.migrate(session)
        assert schema.is_current(schema.revision_of(session))
        assert compare_metadata(MigrationContext.configure(session.connection), metadata) == []


@pytest.mark.slow
@pytest.mark.parametrize("old", [False, True], ids=["new", "format 1"])
def test_processes_that_start_together_migrate_once(database_url, old):
    if old:
        install(FORMAT1, database_url)
    script = "import sys, storage.database as d\nwith d.open_store(sys.argv[1]): pass"
    command = [sys.executable, "-c", script, database_url]
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: subprocess.run(command, capture_output=True), range(2)))
    assert [result.stderr for result in results] == [b""] * 2


def test_a_newer_schema_is_refused(store, database_url):
    store.session.sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UserError, match="newer dejalink"), open_store(database_url):
        pass


def test_a_copy_comes_back_as_it_was_stored(store):
    page = Page("Überschrift 見出し", "Site", "'; DROP TABLE link; --", "https://x.example/p.png")
    copy = add(store, 2**63 - 1, f"{LINK}?utm_source=x#top", page)
    assert store.sightings.get(copy.id) == copy
    assert store.sightings.with_keys([copy.post.channel_id], copy.sighting.keys, 0, FOREVER, 9) == [
        copy
    ]


def test_identity_is_unique_and_every_sighting_is_kept(store):
    first, second = add(store, 1, f"{LINK}?fbclid=1", Page("Title")), add(store, 2)
    assert (count(store, "link"), count(store, "sighting")) == (1, 2)
    assert store.sightings.get(second.id).page is None  # what a page said is the sighting's own
    with pytest.raises(store.session.driver.IntegrityError):
        store.session.sql("INSERT INTO link SELECT * FROM link")
    store.sightings.delete([first])
    assert count(store, "link") == 1
    store.sightings.delete([second])
    assert count(store, "link") == count(store, "lookup") == 0


def test_an_item_of_an_album_is_found_only_in_its_own_channel(store):
    post = add(store, 1, item_id="2").post
    assert store.posts.behind(post.channel_id, "2") == post
    assert store.posts.behind(post.channel_id + 1, "2") is None


def test_a_failed_transaction_leaves_nothing(store):
    with pytest.raises(ZeroDivisionError), store.writing(ROOM):
        add(store, 1)
        raise ZeroDivisionError
    assert count(store, "post") == count(store, "link") == 0


def test_only_the_revision_that_was_read_can_be_settled(store):
    post = add(store, 1).post
    store.posts.update(post.id, due_at=5)
    assert not store.posts.settle(post)
    assert store.posts.due("test", 10) == [(ROOM, post.id, 1)]
    assert store.posts.settle(store.posts.get(post.id))
    assert store.posts.due("test", 10) == []


def test_row_ids_are_not_reused(store):
    first = add(store, 1)
    store.sightings.delete([first])
    store.posts.delete(first.post.id)
    second = add(store, 1)
    assert second.id > first.id
    assert second.post.id > first.post.id


def test_a_claim_lasts_until_it_is_released(postgres):
    url = postgres.new_database()
    with open_store(url) as one, open_store(url) as other:
        assert one.posts.claim(1)
        assert not other.posts.claim(1)
        one.posts.release(1)
        assert other.posts.claim(1)


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("nonsense", "must look like"),
        ("sqlite://my.db", "three slashes"),
        ("mysql://db/name", "must look like"),
        ("sqlite:///{folder}/text", "not a database"),
        ("sqlite:///{folder}/text/inside.db", "Cannot open"),
    ],
)
def test_a_bad_url_gets_one_line(tmp_path, url, said):
    (tmp_path / "text").write_text("not a database " * 100)
    with pytest.raises(UserError, match=said) as raised, open_store(url.format(folder=tmp_path)):
        pass
    assert "\n" not in str(raised.value)


def test_an_error_does_not_show_the_password(postgres):
    url = postgres.new_database().replace("test@", "test:hunter2@") + "missing"
    with pytest.raises(UserError, match="does not exist") as raised, open_store(url):
        pass
    assert "hunter2" not in str(raised.value)
