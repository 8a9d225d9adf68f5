"""Fills a database with made-up history, in a small part of the time that posting it would take.

One post goes through the core, and its rows are then copied with other links, times and keys.
Deriving keys is what takes the time, so only the links that a benchmark asks about get their true
ones. The others get digests, which spread over the indexes in the same way.
"""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from bot.chat.answering.sightings import with_reading
from bot.history.rebuild import follow_the_rules
from bot.links import identity
from bot.model import DAY, HOUR, Channel, Page, Reading, now
from bot.records import Sighting
from bot.stories.keys import digest
from tests.support.chat import built_in_rules, open_chat

CHANNELS = [Channel("test", f"room{n}", f"server{n}", jump_prefix="jump/") for n in range(10)]
POPULAR = "https://popular.example/2026/everyone-posts-this"
TIMES_POPULAR = 10_000
SPAN = 29 * DAY  # all within the default window
TRUE_KEYS_EVERY = 450  # the stories with true keys all fall to CHANNELS[1]

_folder = tempfile.TemporaryDirectory()  # removed when the process ends


def story(number):
    return f"https://site{number % 500}.example/2026/story-{number}"


def reading_of(url):
    return Reading(page=Page(f"A headline about {url[8:]}", "Site", "A summary. " * 10))


def findable(sightings):
    """The stories of CHANNELS[1] that have their true keys. They lie all over the file."""
    return [story(number) for number in range(9, sightings, TRUE_KEYS_EVERY)]


@cache
def shared_history(sightings):
    """Its file. The first channel has only the popular link; the others share the rest."""
    path = Path(_folder.name, f"{sightings}.db")
    every = 10 * max(1, sightings // TIMES_POPULAR // 10)  # no findable story's number ends in 0
    posts = (
        (CHANNELS[0], POPULAR) if number % every == 0 else (CHANNELS[1 + number % 9], story(number))
        for number in range(sightings)
    )
    asyncio.run(_fill(path, CHANNELS, [*posts], "7", {POPULAR, *findable(sightings)}))
    return path


async def fill_channel(path, channel, author_id, sightings):
    posts = [(channel, story(number)) for number in range(sightings)]
    await _fill(path, [channel], posts, author_id, ())


async def fill_channels(path, channels, sightings):
    """So many in each, within the last hour."""
    posts = [(channel, story(number)) for number, channel in enumerate(channels * sightings)]
    await _fill(path, channels, posts, "7", (), span=HOUR)


async def _fill(path, channels, posts, author_id, with_true_keys, span=SPAN):
    """`posts` has a channel and a link for each, oldest first. The database must be new."""
    async with open_chat(f"sqlite:///{path}") as chat:
        db, model = chat.core.db, "https://model.example/story"
        await follow_the_rules(db, built_in_rules())  # so that a bot rebuilds nothing
        chat.web.readings[model] = reading_of(model)
        await chat.post("ana", model)
        ids = await db.write(None, lambda store: {c.id: store.channels.save(c) for c in channels})

    def rows():
        start = now() - span
        for number, (channel, url) in enumerate(posts):
            keys = _true_keys(url) if url in with_true_keys else (digest(url), digest(f"of {url}"))
            at = start + span * number // len(posts)
            yield number + 2, ids[channel.id], author_id, at, url, identity(url), *keys

    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -500000; CREATE TEMP TABLE made "
            "(number, channel_id, author_id, at, url, identity, address_key, title_key)"
        )
        database.executemany("INSERT INTO made VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows())
        _copy_the_model(database)
        database.commit()
        database.execute("PRAGMA journal_mode = WAL")


@cache
def _true_keys(url):
    sighting = with_reading(Sighting(0, url), reading_of(url), built_in_rules())
    return sighting.address_key, sighting.title_key


def _copy_the_model(database):
    def copy(table, **changed):
        columns = [name for _, name, *_ in database.execute(f"PRAGMA table_info({table})")]
        values = ", ".join(changed.get(name, f"model.{name}") for name in columns)
        model = f"(SELECT * FROM {table} LIMIT 1) AS model"
        database.execute(f"INSERT INTO {table} SELECT {values} FROM made, {model}")

    copy(
        "post",
        id="number",
        channel_id="made.channel_id",
        message_id="1000000000 + number",  # past those that a stand-in will give
        author_id="made.author_id",
        posted_at="at",
        sequence="number",
    )
    copy(
        "sighting",
        id="number",
        post_id="number",
        identity="made.identity",
        posted_url="url",
        page_title="'A headline about ' || substr(url, 9)",
        posted_key="made.address_key",
        address_key="made.address_key",
        title_key="made.title_key",
    )
    database.execute("INSERT OR IGNORE INTO link (identity, url) SELECT identity, url FROM made")
    for key in ("address_key", "title_key"):
        database.execute(
            "INSERT INTO lookup (channel_id, key, seen_at, sighting_id) "
            f"SELECT channel_id, {key}, at, number FROM made"
        )
