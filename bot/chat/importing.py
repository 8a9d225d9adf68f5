"""Records old posts in batches. They are never answered, and no answer changes because of them."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import NamedTuple, Self

from bot.chat.answering.record import OWN_ID, admit, apply_reading, new_post
from bot.chat.answering.sightings import removals
from bot.chat.answering.verdict import judge
from bot.chat.core import Core
from bot.chat.preferences import Mode, Preferences
from bot.links import Rules
from bot.model import Channel, Post, Reading
from bot.records import Copy, Sighting, StoredPost
from bot.store import Store

BATCH = 200  # posts in one transaction: a running bot waits for no longer than that takes
VISITS_AT_ONCE = 8


@dataclass(slots=True)
class Tally:
    messages: int = 0
    links: int = 0
    trackers: int = 0
    repeats: int = 0
    known: int = 0  # posts that were stored already
    withheld: int = 0  # posts that were forgotten, or made while their channel was off

    def add(self, other: Self) -> None:
        for name, value in asdict(other).items():
            setattr(self, name, getattr(self, name) + value)

    def count(self, store: Store, rules: Rules, copy: Copy, prefs: Preferences) -> None:
        self.links += 1
        if copy.sighting.tidied:
            self.trackers += sum(r.kind == "tracker" for r in removals(copy.sighting, rules))
        self.repeats += judge(store, rules, copy, prefs, may_fetch=False).first is not None


class Importer:
    """Use with `async with`. What was added before an error is still stored."""

    def __init__(
        self, core: Core, tally: Tally, *, resolve: bool = False, from_file: bool = True
    ) -> None:
        self._from_file = from_file
        self._core = core
        self._resolve = resolve
        self._batch: list[Post] = []
        self._tally = tally

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None or issubclass(kind, Exception):
            await self._flush()

    async def add(self, post: Post) -> None:
        self._tally.messages += 1
        if post.links:
            self._batch.append(post)
        if len(self._batch) >= BATCH:
            await self._flush()

    async def _flush(self) -> None:
        posts, self._batch = self._batch, []
        db, rules = self._core.db, self._core.rules
        for _, group in groupby(posts, key=lambda post: post.channel.space):
            batch = list(group)
            readings = await self._visit(batch) if self._resolve else {}
            self._tally.add(
                await db.write(batch[0].channel, _store, rules, batch, readings, self._from_file)
            )

    async def _visit(self, posts: list[Post]) -> dict[str, Reading]:
        urls = await self._core.db.read(_unvisited, self._core.rules, posts)
        turn = asyncio.Semaphore(VISITS_AT_ONCE)

        async def read(url: str) -> tuple[str, Reading]:
            async with turn:
                return url, await self._core.reader.read(url)

        return dict(await asyncio.gather(*map(read, urls)))


class _Admitted(NamedTuple):
    post: Post
    prefs: Preferences
    sightings: list[Sighting] | None  # None if it must stay out
    known: StoredPost | None


def _admitted(store: Store, rules: Rules, posts: list[Post]) -> Iterator[_Admitted]:
    # Importing is asked for in so many words, so the operator's default mode does not stop it.
    loaded: dict[Channel, Preferences] = {}
    own_id = store.notes.get(f"{posts[0].channel.platform} {OWN_ID}")
    for post in posts:
        if post.author.id == own_id:
            continue
        prefs = loaded.get(post.channel)
        if prefs is None or prefs.channel_id is None:
            prefs = loaded[post.channel] = Preferences.load(store, post.channel, Mode.AUTO)
        off = prefs.mode is Mode.OFF or prefs.was_off(post.posted_at, by_default_too=False)
        sightings = None if off else admit(store, post, prefs, rules)
        known = None
        if sightings and prefs.channel_id:
            known = known_post(store, new_post(prefs.channel_id, post), sightings)
        yield _Admitted(post, prefs, sightings, known)


def known_post(store: Store, post: StoredPost, sightings: Sequence[Sighting]) -> StoredPost | None:
    """An id below zero is not the live bot's, so such a post is known by author, time and link."""
    known = store.posts.find(post.channel_id, post.message_id)
    if known or post.message_id > 0 or not sightings:
        return known
    at, key = post.posted_at, sightings[0].posted_key
    twins = store.sightings.with_keys(post.channel_id, {key}, at, at, BATCH)
    return next((copy.post for copy in twins if copy.post.author_id == post.author_id), None)


def _unvisited(store: Store, rules: Rules, posts: list[Post]) -> set[str]:
    urls: set[str] = set()
    for _, prefs, sightings, known in _admitted(store, rules, posts):
        if known:
            sightings = [copy.sighting for copy in store.sightings.of_post(known.id)]
        urls.update(s.url for s in sightings or () if prefs.fetch and not s.visited)
    return urls


def _store(
    store: Store, rules: Rules, posts: list[Post], readings: dict[str, Reading], from_file: bool
) -> Tally:
    def with_page(copy: Copy, channel: Channel) -> Copy | None:
        reading = None if copy.sighting.visited else readings.get(copy.sighting.url)
        return apply_reading(store, rules, channel, copy, reading) if reading else copy

    tally = Tally()
    for post, prefs, sightings, known in _admitted(store, rules, posts):
        if sightings is None:
            tally.withheld += 1
        elif known:
            tally.known += 1
            for copy in store.sightings.of_post(known.id) if readings else ():
                with_page(copy, post.channel)
        elif sightings:
            channel_id = prefs.channel_id or store.channels.save(post.channel)
            new = new_post(channel_id, post)._replace(imported=from_file, muted=True)
            stored = store.posts.add(new)
            for sighting in sightings:
                if added := with_page(store.sightings.add(stored, sighting), post.channel):
                    tally.count(store, rules, added, prefs)
    return tally
