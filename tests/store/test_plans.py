"""Finding one message must cost the same in a channel of any size."""

import re

import pytest

from bot.records import Sighting, StoredPost
from storage.database import open_store
from tests.support.chat import ROOM

POSTS = 1500


@pytest.fixture
def store(database_url):
    """One channel of albums. As during a first import, the planner has no statistics yet."""
    with open_store(database_url) as opened:
        with opened.writing(ROOM):
            channel_id = opened.channels.save(ROOM)
            for number in range(1, POSTS + 1):
                post = opened.posts.add(StoredPost(0, channel_id, number, "7", "ana", number))
                url = f"https://news.example/{number}"
                opened.sightings.add(post, Sighting(0, url, url=url, item_id=POSTS + number))
        yield opened


def plans_of(store, action):
    """The plan of each statement that the action runs, as text."""
    session, plans = store.session, []
    run, explain = session.sql, "EXPLAIN" if session.is_postgres else "EXPLAIN QUERY PLAN"

    def explain_and_run(statement, parameters=None):
        rows = run(f"{explain} {statement}", parameters).fetchall()
        plans.append("\n".join(row[-1] for row in rows))
        return run(statement, parameters)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(session, "sql", explain_and_run)
        action()
    return plans


# A whole table, or an index that is searched by the channel alone: as each database words it.
WHOLE_CHANNEL = re.compile(
    r"SCAN (post|album|sighting)|\(channel_id=\?\)"
    r"|Seq Scan on (post|album|sighting)|Index Cond: \(channel_id = [^)]*\)$",
    re.MULTILINE,
)


def test_the_post_behind_a_message_is_found_without_reading_its_channel(store):
    channel_id = store.channels.get(ROOM).id
    (plan,) = plans_of(store, lambda: store.posts.behind(channel_id, POSTS + 5))
    assert not WHOLE_CHANNEL.search(plan), plan


def test_an_item_of_an_album_is_found_only_in_its_own_channel(store):
    channel_id = store.channels.get(ROOM).id
    assert store.posts.behind(channel_id, POSTS + 5).message_id == 5
    assert store.posts.behind(channel_id + 1, POSTS + 5) is None
