"""Fills a database with made-up history, faster than posting it would."""

from bot.chat.answering.sightings import with_reading
from bot.history import rebuild
from bot.model import DAY, Channel, Page, Reading, now
from bot.records import Sighting, StoredPost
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

    def post(number):
        popular = number % (sightings // TIMES_POPULAR) == 0
        return (CHANNELS[0], POPULAR) if popular else (CHANNELS[1 + number % 9], story(number))

    _fill(path, sightings, post)


def fill_one(path, channel, sightings):
    _fill(path, sightings, lambda number: (channel, story(number)))


def _fill(path, sightings, post):
    rules, start, channel_ids = built_in_rules(), now() - SPAN, {}
    with open_store(f"sqlite:///{path}") as store, store.writing(None):
        store.cursors.put(rebuild.NOTE, rebuild._fingerprint(rules))  # so that nothing is rebuilt
        store.session.sql("PRAGMA cache_size = -500000")
        for number in range(1, sightings + 1):
            channel, url = post(number)
            if channel not in channel_ids:
                channel_ids[channel] = store.channels.save(channel)
            at, reading = start + SPAN * number // sightings, reading_of(url)
            new = StoredPost(0, channel_ids[channel], number, "7", "ana", at, sequence=number)
            sighting = with_reading(Sighting(0, url), reading, rules)
            store.sightings.add(store.posts.add(new), sighting, reading.page)
