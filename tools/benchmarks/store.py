"""The core on durable SQLite beside raw sqlite3, and its costs at two sizes of history.

No platform and no web: pages are read and answers are sent at once.
"""

import asyncio
import os
import random
import shutil
import sqlite3
import statistics
import time
from contextlib import closing

from bot.chat.answering.sightings import sightings_of, with_reading
from bot.chat.answering.verdict import judge
from bot.chat.preferences import Preferences
from bot.model import Author, Post, PostedLink, now
from bot.records import StoredPost, StoredSighting
from storage.connecting import SQLITE_PRAGMAS
from tests.support.chat import open_chat
from tools.benchmarks.history import CHANNELS, POPULAR, findable, reading_of, shared_history, story

SMALL, LARGE = 100_000, 1_000_000
POSTS = 1000
ROUNDS = 9


class InstantWeb:
    async def read(self, url):
        return reading_of(url)


def traffic(first, posts):
    """New stories, of which every other has a tracker, and one in ten is posted again."""
    chance = random.Random(1)
    for number in range(first, first + posts):
        channel = CHANNELS[number % len(CHANNELS)]
        again = len(CHANNELS) * (chance.random() < 0.1)
        url = story(number - again) + chance.choice(["", "?utm_source=x"])
        yield Post(channel, str(number), Author("8", "ben"), now(), (PostedLink(url),))


async def through_the_core(path, posts):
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
        for post in posts:
            await chat.inbox.accept([post])
        await chat.settled()
        seconds = time.perf_counter() - start
        assert len(chat.platform.messages) > len(posts) / 3
    return seconds, statements


def through_sqlite3(path, statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        for pragma in SQLITE_PRAGMAS:
            database.execute(f"PRAGMA {pragma}")
        start = time.perf_counter()
        for statement, parameters in statements:
            database.execute(statement, parameters).fetchall()
        return time.perf_counter() - start


def throughput(size, count):
    """Each side has a copy of the history, and the two stay alike from round to round."""
    source = shared_history(size)
    ours, raw = (shutil.copy(source, source.with_name(name)) for name in ("ours.db", "raw.db"))
    os.sync()  # or the first commit would pay for the copying
    rounds = []
    for number in range(3):
        posts = [*traffic(size + number * count, count)]
        seconds, statements = asyncio.run(through_the_core(ours, posts))
        rounds.append((count / seconds, count / through_sqlite3(raw, statements)))
    core, bare = map(statistics.median, zip(*rounds, strict=True))
    print(f"posts a second at {size:,}: core {core:,.0f}, raw sqlite3 {bare:,.0f}")
    print(f"  {core / bare:.2f} times raw sqlite3")


def verdicts(store, rules, channel, urls):
    prefs = Preferences.load(store, channel)
    post = StoredPost(0, prefs.channel_id, None, "8", "ben", now())
    links = [sightings_of([PostedLink(url)], rules)[0] for url in urls]
    links = [with_reading(link, reading_of(link.url), rules) for link in links]
    start = time.perf_counter()
    for link in links:
        copies, channels = [StoredSighting(0, post, link, None)], {prefs.channel_id: channel}
        assert judge(store, rules, copies, prefs, channels, unreadable_homes=(), reads_since=0)[
            0
        ].first
    return (time.perf_counter() - start) / len(links)


async def costs(chat, size, chance):
    """Seconds for each kind of question."""
    posted_once = chance.choices(findable(size), k=100)
    found = {}
    for kind, channel, urls in (
        ("", CHANNELS[1], posted_once),
        (", link posted 10,000 times", CHANNELS[0], [POPULAR] * 20),
    ):
        found[f"a verdict{kind}"] = await chat.core.db.read(
            verdicts, chat.core.rules, channel, urls
        )
        start = time.perf_counter()
        assert "stor" in await chat.command("ben", "/stories", channel)
        found[f"a /stories page{kind}"] = time.perf_counter() - start
    return found


async def growth(small, large, files):
    chance = random.Random(1)
    async with open_chat(f"sqlite:///{files[0]}") as a, open_chat(f"sqlite:///{files[1]}") as b:
        rounds = [
            (await costs(a, small, chance), await costs(b, large, chance)) for _ in range(ROUNDS)
        ]
    for name in rounds[0][0]:
        before, after = (statistics.median(r[side][name] for r in rounds) for side in (0, 1))
        print(f"ms for {name}: {before * 1e3:.2f} at {small:,}, {after * 1e3:.2f} at {large:,}")
        print(f"  {after / before:.2f} times")


def main(options):
    small, large = options.scaled(SMALL), options.scaled(LARGE)
    files = shared_history(small), shared_history(large)
    print(f"{files[1].stat().st_size / large:.0f} bytes a sighting")
    asyncio.run(growth(small, large, files))
    throughput(large, options.scaled(POSTS, at_least=30))
