"""Reads the pages that a post's verdicts depend on, and stores what they say."""

import asyncio
from typing import Any

from bot.chat.answering.pending import make_later_pending
from bot.chat.answering.record import wanted
from bot.chat.answering.sightings import storable_reading, with_reading
from bot.chat.core import Core
from bot.chat.preferences import Preferences
from bot.model import HOUR, MINUTE, Channel, Reading
from bot.records import Sighting, StoredSighting
from bot.store import Store
from bot.stories.addresses import home_page, is_front_page
from bot.stories.folding import title_key

AT_ONCE = 10
RETRY_AFTER = (MINUTE, 10 * MINUTE, 2 * HOUR)
EARLIER_POSTS_JOINED = 100


class Visits:
    """The visits for one post or command."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._at_once = asyncio.Semaphore(AT_ONCE)
        self.unreadable_homes: set[str] = set()

    async def read(self, url: str) -> Reading:
        async with self._at_once:
            return await self._core.reader.read(url)

    async def look_at(self, sighting: Sighting) -> Sighting:
        """Like `visit`, but stores nothing."""
        reading, rules = await self.read(sighting.url), self._core.rules
        return with_reading(sighting, storable_reading(reading, rules), rules)

    async def visit(self, channel: Channel, copy: StoredSighting) -> bool:
        """Return whether what was found made other posts pending."""
        reading, core = await self.read(copy.sighting.url), self._core
        return await core.db.write_progress(channel, _record_reading, core, channel, copy, reading)

    async def is_site_wide(self, sighting: Sighting) -> bool | None:
        """Whether the title names the site, not a story. None if the home page could not say."""
        home = home_page(sighting.url)
        reading = await self.read(home)
        if reading.failed:
            self.unreadable_homes.add(home)
            return None
        title = reading.page and reading.page.title
        return bool(title and title_key(title) == title_key(sighting.title or ""))

    async def check_home_page(self, channel: Channel, copy: StoredSighting) -> bool:
        """It makes no other post pending: each one that the result matters to is waiting for it."""
        if (site_wide := await self.is_site_wide(copy.sighting)) is not None:
            await self._core.db.write_progress(channel, amend, [copy], site_wide=site_wide)
        return False


def wants_a_visit(sighting: Sighting, now: int) -> bool:
    """A forwarded post's page would tell only the name of its channel."""
    is_due = not sighting.visited or (sighting.retry_at is not None and sighting.retry_at <= now)
    return is_due and not sighting.implied


def _record_reading(
    store: Store, core: Core, channel: Channel, asked: StoredSighting, reading: Reading
) -> bool:
    copy = store.sightings.get(asked.id)
    if copy is None or not wants_a_visit(copy.sighting, core.clock.now()):
        return False
    resolves = reading.resolved_url and not copy.sighting.resolved_url
    twins = _unresolved_twins(store, copy) if resolves else []
    for twin in twins:
        _apply_and_follow_up(store, core, channel, twin, reading)
        store.posts.update(twin.post.id, due_at=twin.post.due_at or core.clock.now())
    return _apply_and_follow_up(store, core, channel, copy, reading) or bool(twins)


def _unresolved_twins(store: Store, copy: StoredSighting) -> list[StoredSighting]:
    """The channel's earlier posts of the same shortener, where it led nowhere or was not tried."""
    found = store.sightings.with_keys(
        [copy.post.channel_id], {copy.sighting.posted_key}, 0, copy.seen_at, EARLIER_POSTS_JOINED
    )
    twins = (c for c in found if c.sighting.url == copy.sighting.url and c.id != copy.id)
    return [twin for twin in twins if not twin.sighting.resolved_url]


def _apply_and_follow_up(
    store: Store, core: Core, channel: Channel, copy: StoredSighting, reading: Reading
) -> bool:
    new = apply_reading(store, core, channel, copy, reading)
    changed = [copy, new] if new else [copy]
    same_place = new is not None and new.sighting.url == copy.sighting.url
    unchanged = copy.sighting.keys & new.sighting.keys if new and same_place else ()
    return make_later_pending(
        store, core, channel, changed, in_other_channels=not new, unchanged=unchanged
    )


def apply_reading(
    store: Store, core: Core, channel: Channel, copy: StoredSighting, reading: Reading
) -> StoredSighting | None:
    """None if it led to a signature, or to an ignored or forgotten link: it is then deleted."""
    reading = storable_reading(reading, core.rules)
    new = with_reading(copy.sighting, reading, core.rules)._replace(retry_at=None)
    if reading.failed and new.failed_visits < len(RETRY_AFTER):
        retry_at = core.clock.now() + RETRY_AFTER[new.failed_visits]
        new = new._replace(failed_visits=new.failed_visits + 1, retry_at=retry_at)
    moved = new.url != copy.sighting.url
    is_signature = new.may_be_signature and is_front_page(new.url)
    if moved and (
        is_signature or not wanted(store, copy.post, Preferences.load(store, channel), [new])
    ):
        store.sightings.delete([copy])
        return None
    return store.sightings.replace(copy, new, reading.page)


def amend(store: Store, /, copies: list[StoredSighting], **changes: Any) -> None:
    """Each as it stands by now, unless it has been erased."""
    for copy in copies:
        if current := store.sightings.get(copy.id):
            store.sightings.replace(current, current.sighting._replace(**changes))
