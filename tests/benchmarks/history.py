"""Fills a database with made-up history, faster than posting it would."""

import sqlite3
from contextlib import closing
from itertools import islice

from bot.chat.answering.sightings import sightings_of, with_reading
from bot.links import identity
from bot.model import DAY, Channel, Page, PostedLink, Reading, now
from bot.records import StoredPost
from storage.database import open_store
from tests.support.chat import built_in_rules

CHANNELS = [Channel("test", f"room{n}", f"server{n}", jump_prefix="jump/") for n in range(10)]
POPULAR = "https://popular.example/2026/everyone-posts-this"
TIMES_POPULAR = 10_000
SPAN = 29 * DAY  # all within the default window


def story(number):
    return f"https://site{number % 500}.example/2026/story-{number}"


def reading_of(url):
    return Reading(page=Page(f"A headline about {url[8:]}", "Site", "A summary. " * 10))


def fill(path, sightings):
    """One link a post. The first channel has only the popular link; the others share the rest."""
    with open_store(f"sqlite:///{path}") as store, store.writing(None):
        channel_ids = [store.channels.save(channel) for channel in CHANNELS]
    rules, start = built_in_rules(), now() - SPAN

    def rows(number):
        popular = number % (sightings // TIMES_POPULAR) == 0
        url = POPULAR if popular else story(number)
        channel_id = channel_ids[0 if popular else 1 + number % 9]
        at = start + SPAN * number // sightings
        reading = reading_of(url)
        found = with_reading(sightings_of([PostedLink(url)], rules)[0], reading, rules)
        link = {"identity": identity(url), "url": url, "was_read": True}
        yield "link", link | {"title": reading.page.title, "summary": reading.page.summary}
        yield "post", StoredPost(number, channel_id, number, "7", "ana", at)._asdict()
        facts = found._asdict() | {"id": number, "post_id": number, "identity": link["identity"]}
        del facts["url"]
        yield "sighting", facts
        for key in found.keys:
            place = {"channel_id": channel_id, "posted_at": at}
            yield "lookup", place | {"key": key, "sighting_id": number}

    numbers = iter(range(1, sightings + 1))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA cache_size = -500000")
        while batch := list(islice(numbers, 10_000)):
            tables = {}
            for table, row in (pair for number in batch for pair in rows(number)):
                tables.setdefault(table, []).append(row)
            for table, values in tables.items():
                names, marks = ", ".join(values[0]), ", ".join(f":{name}" for name in values[0])
                insert = f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({marks})"
                database.executemany(insert, values)
