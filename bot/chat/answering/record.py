"""Stores posts, and what is later learned about their links. Each function is one transaction."""

import time
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from bot.chat.answering.sightings import derive, sightings_of, with_reading
from bot.chat.core import Core
from bot.chat.preferences import Mode, Preferences
from bot.chat.privacy.marks import not_forgotten
from bot.links import Rules
from bot.model import LAST_DATE, MINUTE, Channel, Post, Reading, now
from bot.records import Copy, Sighting, StoredPost
from bot.store import Store
from bot.text import printable

MAX_LINKS = 50
MAX_NAME = 64
# A post this old is recorded and not answered: the conversation has moved on.
LATE = 10 * MINUTE
OWN_ID = "own id"  # the name of a note


class Recorded(NamedTuple):
    post_id: int
    unsettled_others: bool


def record(store: Store, core: Core, post: Post) -> Recorded | None:
    """Store a new or edited post and leave it unsettled. None if that changes nothing."""
    if not post.message_id:  # numbered under the lock, so that its order is the order of storing
        stamp = time.time_ns() // 1000
        post = replace(post, message_id=stamp, posted_at=stamp // 1000)
    prefs = Preferences.load(store, post.channel, core.default_mode)
    if prefs.removed_at and post.posted_at > prefs.removed_at:  # its return went unheard
        store.channels.set_removed(post.channel.platform, post.channel.space, None)
    off = prefs.mode is Mode.OFF or prefs.was_off(post.posted_at, by_default_too=True)
    known = store.posts.find(prefs.channel_id, post.message_id) if prefs.channel_id else None
    sightings = admit(store, post, prefs, core.rules) if known or not off else None
    if sightings is None:
        return None

    if known:
        if off:  # an edit can still take a link back or hide it, and adds nothing
            stored_urls = {copy.sighting.posted_url for copy in store.sightings.of_post(known.id)}
            kept = (s for s in sightings if s.posted_url in stored_urls)
            sightings = [s._replace(preview_title=None) for s in kept]
        keys = _revise(store, known, post, sightings, core.rules)
        return Recorded(known.id, unsettle_later(store, known, keys)) if keys else None
    if not sightings:
        return None
    channel_id = prefs.channel_id
    if channel_id is None or prefs.channel != post.channel:
        channel_id = store.channels.save(post.channel)
    stored = store.posts.add(new_post(channel_id, post)._replace(due_at=now()))
    keys = {key for s in sightings for key in store.sightings.add(stored, s).sighting.keys}
    return Recorded(stored.id, unsettle_later(store, stored, keys))


def admit(store: Store, post: Post, prefs: Preferences, rules: Rules) -> list[Sighting] | None:
    """The post's links that may be stored, or None if the post was forgotten."""
    return _wanted(store, new_post(0, post), prefs, sightings_of(post.links[:MAX_LINKS], rules))


def _wanted(
    store: Store, post: StoredPost, prefs: Preferences, sightings: list[Sighting]
) -> list[Sighting] | None:
    return not_forgotten(
        store, prefs.channel, post, [s for s in sightings if not prefs.ignores(s.url)]
    )


def new_post(channel_id: int, post: Post) -> StoredPost:
    return StoredPost(
        id=0,
        channel_id=channel_id,
        message_id=post.message_id,
        author_id=printable(post.author.id, MAX_NAME),
        author_name=printable(post.author.name, MAX_NAME) or "someone",
        posted_at=min(max(0, post.posted_at), LAST_DATE),
        edited_at=post.edited_at and max(0, post.edited_at),
        reply_to=post.reply_to,
        links_skipped=max(0, len(post.links) - MAX_LINKS),
        muted=post.automated,
    )


def _revise(
    store: Store, known: StoredPost, post: Post, sightings: list[Sighting], rules: Rules
) -> set[int]:
    """Bring a known post's sightings up to date, and return the keys that this touched."""
    if (post.edited_at or 0) < (known.edited_at or 0):
        return set()  # an older version, delivered again or out of order
    touched: set[int] = set()
    gone = {copy.sighting.posted_url: copy for copy in store.sightings.of_post(known.id)}
    for new in sightings:
        copy = gone.pop(new.posted_url, None)
        if copy is None:
            touched |= store.sightings.add(known, new).sighting.keys
            continue
        old = copy.sighting
        merged = old._replace(
            position=new.position,
            spoiler=new.spoiler,
            quoted=new.quoted,
            preview_title=new.preview_title or old.preview_title,  # hiding a preview keeps it
        )
        if merged != old:
            merged = derive(merged, rules) or merged
            store.sightings.replace(copy, merged)
            touched |= old.keys | merged.keys
    store.sightings.delete(list(gone.values()))
    touched.update(key for copy in gone.values() for key in copy.sighting.keys)

    if touched or post.edited_at != known.edited_at:
        store.posts.update(
            known.id,
            edited_at=post.edited_at,
            links_skipped=new_post(known.channel_id, post).links_skipped,
            due_at=now() if touched else known.due_at,
        )
    return touched


def record_reading(
    store: Store, core: Core, channel: Channel, sighting_id: int, reading: Reading
) -> bool:
    """Store what a visit found, and return whether that unsettled other posts."""
    copy = store.sightings.get(sighting_id)
    if copy is None or copy.sighting.visited:
        return False
    new = apply_reading(store, core.rules, channel, copy, reading)
    old_keys, new_keys = copy.sighting.keys, new.sighting.keys if new else set()
    return new_keys != old_keys and unsettle_later(store, copy.post, old_keys | new_keys)


def apply_reading(
    store: Store, rules: Rules, channel: Channel, copy: Copy, reading: Reading
) -> Copy | None:
    """None if it was a shell around an ignored or forgotten link, and is now deleted."""
    new = with_reading(copy.sighting, reading, rules)
    if new.url != copy.sighting.url:
        prefs = Preferences.load(store, channel, Mode.AUTO)
        if not _wanted(store, copy.post, prefs, [new]):
            store.sightings.delete([copy])
            return None
    store.sightings.replace(copy, new, reading.page)
    return copy._replace(sighting=new)


def record_site_wide(store: Store, sighting_id: int, site_wide: bool) -> None:
    if copy := store.sightings.get(sighting_id):
        store.sightings.replace(copy, copy.sighting._replace(site_wide=site_wide))


def unsettle_later(store: Store, post: StoredPost, keys: Collection[int]) -> bool:
    """What happens to a post may change the answers to later copies of its stories."""
    return store.posts.unsettle_later(post, keys, since=now() - LATE, now=now()) > 0
