"""Reads a channel's shelf. It is built anew each time from the latest links, so its cost does not
grow with history, and it is read in short calls to the database."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.chat.answering.scope import Channels, channels_in_scope
from bot.chat.core import Core
from bot.chat.preferences import Preferences
from bot.chat.preferences.table import period as length_of
from bot.model import FOREVER
from bot.ports import Platform
from bot.records import Skimmed, StoredSighting
from bot.store import Store
from bot.stories.addresses import never_repeats
from bot.stories.search import finder
from bot.stories.secrecy import is_secret
from bot.stories.shelf import Story, dedupe_stories

LINKS_SHELVED = 1000
LINKS_SEARCHED = 10_000
AT_ONCE = 250
A_BOTS_HABIT = 3  # posts of one link, such as its leaderboard


@dataclass(frozen=True, slots=True)
class Query:
    period: str
    words: str = ""
    top: bool = False
    reads_since: int = 0  # the reader cannot read what was posted before this
    until: int = FOREVER


@dataclass(frozen=True, slots=True)
class Shelf:
    channels: Channels
    stories: list[Story]  # in posting order or, for `top`, the most posted first
    links_read: int | None  # if there were more in the period than are read


async def read_shelf(
    core: Core,
    platform: Platform | None,
    prefs: Preferences,
    query: Query,
    threads: Channels | None = None,
) -> Shelf:
    """The `threads` are read too, whatever the scope."""
    since = max(query.reads_since, core.clock.now() - (length_of(query.period) or FOREVER))
    channels = await channels_in_scope(core, platform, prefs, None, since)
    channels = {**channels, **(threads or {})}
    limit = LINKS_SEARCHED if query.words else LINKS_SHELVED
    post_ids = await core.db.read(
        lambda store: store.posts.latest(channels, since, limit, query.until)
    )

    has_words = finder(query.words)
    read: list[Skimmed] = []
    found: list[Skimmed] = []
    for start in range(0, len(post_ids), AT_ONCE):
        some = post_ids[start : start + AT_ONCE]
        links, hits = await core.db.read(_skim, some, limit - len(read), has_words)
        read += links
        found += hits
        if is_cut := len(read) == limit or len(found) >= LINKS_SHELVED:
            break

    # A story's other copies need not have the words, and yet they count, and may be spoilers.
    keys = {key for link in found for key in link.keys if key is not None}
    ids = [link.id for link in read if not keys.isdisjoint(link.keys)]
    copies: list[StoredSighting] = []
    for start in range(0, len(ids), AT_ONCE):
        copies += await core.db.read(_copies, ids[start:][:AT_ONCE])
    found_ids = {link.id for link in found}
    async with core.computing.slot():
        stories = await asyncio.to_thread(_shelve, core, prefs, query, copies, found_ids)
    return Shelf(channels, stories, len(read) if post_ids and is_cut else None)


def _skim(
    store: Store, post_ids: Sequence[int], most: int, has_words: Callable[[Skimmed], bool]
) -> tuple[list[Skimmed], list[Skimmed]]:
    links = store.sightings.skim(post_ids)[:most]
    return links, list(filter(has_words, links))


def _copies(store: Store, ids: Sequence[int]) -> list[StoredSighting]:
    return store.sightings.get_many(ids)


def _shelve(
    core: Core, prefs: Preferences, query: Query, copies: list[StoredSighting], found: set[int]
) -> list[Story]:
    # A forward with a link in it is on the shelf as that link, not twice.
    with_own_links = {copy.post.id for copy in copies if not copy.sighting.implied}
    urls = {copy.sighting.url for copy in copies}
    left_out = {url for url in urls if prefs.ignores(url) or never_repeats(url)}
    given = {copy.sighting.with_anchor for copy in copies}
    secret = {url for url in given if is_secret(url, core.rules)}  # stored under other rules

    def is_shelved(copy: StoredSighting) -> bool:
        is_double = copy.sighting.implied and copy.post.id in with_own_links
        link = copy.sighting
        return not (is_double or link.url in left_out or link.with_anchor in secret)

    stories = dedupe_stories(filter(is_shelved, copies), core.rules, headlines=prefs.headlines)
    stories = [story for story in stories if _is_a_story(story)]
    if query.words:  # finding a spoiler by its words would tell what it hides
        stories = [s for s in stories if not s.spoiler and any(c.id in found for c in s.copies)]
    if query.top:
        stories.sort(key=lambda story: (story.times_posted, story.first.order), reverse=True)
    return stories


def _is_a_story(story: Story) -> bool:
    """Not a forward with nothing to show but its address, nor what a bot alone keeps posting."""
    posts = {copy.post for copy in story.copies}
    is_bare = not story.title and all(copy.sighting.implied for copy in story.copies)
    is_one_bots = len({p.author_id for p in posts}) == 1 and all(p.automated for p in posts)
    return not (is_bare or (is_one_bots and len(posts) >= A_BOTS_HABIT))
