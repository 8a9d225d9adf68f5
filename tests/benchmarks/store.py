"""The core on durable SQLite beside raw sqlite3, and its costs at two sizes of history.

No platform and no web: pages are read and answers are sent at once.
"""

import asyncio
import random
import shutil
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from bot.chat.answering.sightings import sightings_of, with_reading
from bot.chat.answering.verdict import judge
from bot.chat.preferences import Preferences
from bot.model import FOREVER, Author, Post, PostedLink, now
from bot.records import StoredPost, StoredSighting
from storage.connecting import SQLITE_PRAGMAS
from tests.benchmarks.history import CHANNELS, POPULAR, fill, reading_of, story
from tests.support.chat import open_chat

SMALL, LARGE = 100_000, 1_000_000
POSTS = 3000
ROUNDS = 15


class InstantWeb:
    async def read(self, url):
        return reading_of(url)


def traffic():
    """New stories, of which every other has a tracker, and one in ten is posted again."""
    chance = random.Random(1)
    for number in range(LARGE + 1, LARGE + 1 + POSTS):
        channel = CHANNELS[number % len(CHANNELS)]
        again = len(CHANNELS) * (chance.random() < 0.1)
        url = story(number - again) + chance.choice(["", "?utm_source=x"])
        yield Post(channel, number, Author("8", "ben"), now(), (PostedLink(url),))


async def through_the_core(path):
    """Return the seconds it took, and the statements that it ran."""
    statements = []

    def listen(store):
        def noted(statement, parameters=()):
            statements.append((statement, parameters))
            return run(statement, parameters)

        run, store.session.sql = store.session.sql, noted

    async with open_chat(f"sqlite:///{path}", reader=InstantWeb()) as chat:
        await chat.core.db.read(listen)
        start = time.perf_counter()
        for post in traffic():
            await chat.deliver(post, wait=False)
        await chat.settled()
        seconds = time.perf_counter() - start
        assert len(chat.outlet.messages) > POSTS / 2
    return seconds, statements


def through_sqlite3(path, statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        for pragma in SQLITE_PRAGMAS:
            database.execute(f"PRAGMA {pragma}")
        start = time.perf_counter()
        for statement, parameters in statements:
            database.execute(statement, parameters).fetchall()
        return time.perf_counter() - start


def throughput(large):
    def fresh_copy():
        copy = shutil.copy(large, large.with_name("copy.db"))
        with closing(sqlite3.connect(copy)) as database:  # or the first commit would pay for it
            database.executescript("CREATE TABLE flushed (x); PRAGMA wal_checkpoint(TRUNCATE)")
        return copy

    rounds = []
    for _ in range(3):
        ours, statements = asyncio.run(through_the_core(fresh_copy()))
        rounds.append((ours, through_sqlite3(fresh_copy(), statements)))
    ours, raw = map(statistics.median, zip(*rounds, strict=True))
    print(f"posts a second at {LARGE:,}: core {POSTS / ours:,.0f}, raw sqlite3 {POSTS / raw:,.0f}")
    print(f"  {raw / ours:.2f} times raw sqlite3")


def verdicts(store, rules, channel, urls):
    prefs = Preferences.load(store, channel)
    post = StoredPost(0, prefs.channel_id, FOREVER, "8", "ben", now())
    links = [sightings_of([PostedLink(url)], rules)[0] for url in urls]
    links = [with_reading(link, reading_of(link.url), rules) for link in links]
    start = time.perf_counter()
    for link in links:
        copies, channels = [StoredSighting(0, post, link, None)], {prefs.channel_id: channel}
        assert judge(store, rules, copies, prefs, channels, unreadable_homes=())[0].first
    return (time.perf_counter() - start) / len(links)


async def costs(chat, size, chance):
    """Seconds for each kind of question."""
    posted_once = [story(90 * chance.randrange(size // 90) + 9) for _ in range(200)]
    found = {}
    for kind, channel, urls in (
        ("", CHANNELS[1], posted_once),
        (", link posted 10,000 times", CHANNELS[0], [POPULAR] * 50),
    ):
        found[f"a verdict{kind}"] = await chat.core.db.read(
            verdicts, chat.core.rules, channel, urls
        )
        start = time.perf_counter()
        assert "in the latest 1,000 links" in await chat.command("ben", "/stories", channel)
        found[f"a /stories page{kind}"] = time.perf_counter() - start
    return found


async def growth(small, large):
    chance = random.Random(1)
    async with open_chat(f"sqlite:///{small}") as a, open_chat(f"sqlite:///{large}") as b:
        rounds = [
            (await costs(a, SMALL, chance), await costs(b, LARGE, chance)) for _ in range(ROUNDS)
        ]
    for name in rounds[0][0]:
        before, after = (statistics.median(r[side][name] for r in rounds) for side in (0, 1))
        print(f"ms for {name}: {before * 1e3:.2f} at {SMALL:,}, {after * 1e3:.2f} at {LARGE:,}")
        print(f"  {after / before:.2f} times")


def main():
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.db"), Path(folder, "large.db")
        fill(small, SMALL)
        fill(large, LARGE)
        print(f"{large.stat().st_size / LARGE:.0f} bytes a sighting")
        throughput(large)
        asyncio.run(growth(small, large))
