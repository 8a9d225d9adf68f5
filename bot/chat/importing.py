"""Records old posts in batches. They are never answered, and no answer changes because of them."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple, Self

from bot.chat.answering.record import admit, known_post, new_post, save_channel
from bot.chat.answering.sightings import removals
from bot.chat.answering.verdict import judge
from bot.chat.answering.visit import Visits, apply_reading
from bot.chat.core import Core
from bot.chat.moving import successor
from bot.chat.preferences import Mode, Preferences
from bot.model import Channel, Post, Reading
from bot.ports import OWN_ID
from bot.records import Sighting, StoredPost, StoredSighting
from bot.store import Store

BATCH = 200


@dataclass(slots=True)
class Tally:
    messages: int = 0
    links: int = 0
    trackers: int = 0
    repeats: int = 0
    known: int = 0  # posts that were stored already
    withheld: int = 0  # forgotten, past the retention, or made while their channel was off
    outside_window: int = 0  # posts that were added, but are too old for a new post to repeat
    cut_short: int = 0  # posts with more links than are read of one message
    channels: Counter[Channel] = field(default_factory=Counter)  # the links added to each

    def add(self, channel: Channel, parts: Sequence[Self]) -> None:
        self.channels[channel] += sum(part.links for part in parts)
        for name in (each.name for each in fields(self) if each.type is int):
            setattr(self, name, getattr(self, name) + sum(getattr(part, name) for part in parts))

    def count(
        self, store: Store, core: Core, copies: Sequence[StoredSighting], prefs: Preferences
    ) -> None:
        """The links of one post that were just added."""
        rules = core.rules
        self.links += len(copies)
        for post in (copy.post for copy in copies[:1]):
            self.outside_window += post.posted_at < core.clock.now() - prefs.window
            self.cut_short += post.links_skipped > 0
        for copy in (copy for copy in copies if copy.sighting.tidied):
            self.trackers += sum(r.kind == "tracker" for r in removals(copy.sighting, rules))
        channels = {copy.post.channel_id: prefs.channel for copy in copies}
        verdicts = judge(
            store, rules, copies, prefs, channels, unreadable_homes=None, reads_since=0
        )
        self.repeats += sum(verdict.first is not None for verdict in verdicts)


class _Screened(NamedTuple):
    post: Post
    prefs: Preferences
    sightings: list[Sighting] | None  # None if it must stay out
    known: StoredPost | None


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
            self._batch.append(replace(post, from_history=True))
        if len(self._batch) >= BATCH:
            await self._flush()

    async def _flush(self) -> None:
        posts, self._batch = self._batch, []
        db = self._core.db
        for channel, group in groupby(posts, key=lambda post: post.channel):
            batch = await db.read(_addressed, channel, list(group))
            readings = await self._visit(batch) if self._resolve else {}
            for post in batch[:1]:
                store_post = partial(self._store, readings)
                self._tally.add(post.channel, await db.write_each(post.channel, store_post, batch))

    async def _visit(self, posts: list[Post]) -> dict[str, Reading]:
        def unvisited(store: Store) -> set[str]:
            urls: set[str] = set()
            for _, prefs, sightings, known in (self._screened(store, post) for post in posts):
                if known:
                    sightings = [copy.sighting for copy in store.sightings.of_post(known.id)]
                wanted = (s for s in sightings or () if not (s.visited or s.implied))
                urls.update(s.url for s in wanted if prefs.fetch)
            return urls

        urls = await self._core.db.read(unvisited)
        readings = await asyncio.gather(*map(Visits(self._core).read, urls))
        return dict(zip(urls, readings, strict=True))

    def _screened(self, store: Store, post: Post) -> _Screened:
        # Importing is asked for in so many words, so the operator's default mode does not stop it.
        prefs = Preferences.load(store, post.channel)
        off = prefs.mode is Mode.OFF or prefs.was_off(post.posted_at, by_default_too=False)
        sightings = None if off else admit(store, self._core, post, prefs)
        known = None
        if sightings and prefs.channel_id:
            known = known_post(store, new_post(post, prefs), sightings)
            # An export shows no albums, so there a later item of one looks like a post.
            known = known or store.posts.behind(prefs.channel_id, post.message_id)
        return _Screened(post, prefs, sightings, known)

    def _store(self, readings: dict[str, Reading], store: Store, post: Post) -> Tally:
        def with_page(copy: StoredSighting) -> StoredSighting | None:
            if copy.sighting.visited or not (reading := readings.get(copy.sighting.url)):
                return copy
            return apply_reading(store, self._core, post.channel, copy, reading)

        _, prefs, sightings, known = self._screened(store, post)
        if sightings is None:
            return Tally(withheld=1)
        stored = store.sightings.of_post(known.id) if known and (readings or post.album) else []
        for copy in stored:
            with_page(copy)
        if known:
            sightings = _new_in_album(sightings, stored) if post.album else []
        if not sightings:
            return Tally(known=int(bool(known)))
        if not known:
            new = new_post(post, prefs)._replace(imported=self._from_file, muted=True)
            # What the bot has heard of a channel is newer than a file, and has its public address.
            channel = replace(prefs.channel, title=prefs.channel.title or post.channel.title)
            channel_id = save_channel(store, channel if self._from_file else post.channel, prefs)
            known = store.posts.add(new._replace(channel_id=channel_id))
        added = (with_page(store.sightings.add(known, sighting)) for sighting in sightings)
        tally = Tally()
        tally.count(store, self._core, list(filter(None, added)), prefs)
        return tally


def _addressed(store: Store, channel: Channel, posts: list[Post]) -> list[Post]:
    """Without the bot's own, and sent on to the new chat if this one has been upgraded."""
    own_id = store.cursors.get(f"{channel.platform} {OWN_ID}")
    posts = [post for post in posts if post.author.id != own_id]
    if new := successor(store, channel):
        return [replace(post, channel=new, message_id=None, reply_to=None) for post in posts]
    return posts


def _new_in_album(sightings: list[Sighting], stored: list[StoredSighting]) -> list[Sighting]:
    have = {copy.sighting.posted_url for copy in stored}
    has_origin = any(copy.sighting.implied for copy in stored)
    return [
        sighting._replace(position=len(stored) + sighting.position)
        for sighting in sightings
        if sighting.posted_url not in have and not (sighting.implied and has_origin)
    ]
