"""Stores a new or edited post, in one transaction, and leaves it pending."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.chat.answering.pending import make_later_pending
from bot.chat.answering.sightings import MAX_LINKS, sightings_in
from bot.chat.core import Core
from bot.chat.joining import reads_since
from bot.chat.preferences import Mode, Preferences
from bot.chat.privacy import tombstones
from bot.chat.privacy.forgetting import forget_post
from bot.chat.privacy.tombstones import not_forgotten
from bot.model import LAST_DATE, Author, Channel, Post
from bot.records import Sighting, StoredPost, StoredSighting, as_number
from bot.store import Store
from bot.stories.keys import derive
from bot.stories.secrecy import storable
from bot.text import printable

MAX_NAME = 64
MAX_TITLE = 100


class Recorded(NamedTuple):
    post_id: int
    others_pending: bool
    added: Sequence[StoredSighting] = ()  # a new post's links
    to_visit: Sequence[StoredSighting] = ()  # of those, so that the visits need not wait for a read


def record(store: Store, core: Core, post: Post) -> Recorded | None:
    """None if that changes nothing."""
    if post.undated:  # dated under the lock, so that its order is the order of storing
        post = replace(post, sequence=_arrival(), posted_at=core.clock.now())
    prefs = core.preferences(store, post.channel)
    if prefs.removed_at and post.posted_at > prefs.removed_at:  # its return went unheard
        store.channels.set_removed(post.channel.platform, post.channel.chat, None)
    off = _is_off(prefs, post)
    new = new_post(post, prefs)
    known = known_post(store, new, ()) if prefs.channel_id else None
    if known:  # so we can tell what an edit added, and whose a webhook's copy is
        post = replace(post, from_history=False)
        if post.automated and known.author_id and not known.automated:
            post = replace(post, author=Author(known.author_id, known.author_name), automated=False)
    elif post.copy_of and not off:
        _supersede(store, core, prefs, new, post.copy_of)
    sightings = admit(store, core, post, prefs) if known or not off else None
    if sightings is None:
        return None
    if known:
        return _revise(store, core, prefs.channel, known, post, sightings, may_add=not off)
    if not sightings:
        return None
    channel_id = save_channel(store, post.channel, prefs)
    since = reads_since(store, post, post.posted_at)
    new = new._replace(channel_id=channel_id, due_at=core.clock.now(), reads_since=since)
    stored = store.posts.add(new)
    copies = [store.sightings.add(stored, sighting) for sighting in sightings]
    others = make_later_pending(store, core, prefs.channel, copies, in_other_channels=False)
    to_visit = [copy for copy in copies if prefs.fetch and not copy.sighting.implied]
    return Recorded(stored.id, others, copies, to_visit)


def _supersede(
    store: Store, core: Core, prefs: Preferences, copy: StoredPost, original_id: str
) -> None:
    """Whether it is stored or not, history must not bring a copy back as the webhook's own."""
    subject = tombstones.copied(copy.message_id)
    tombstones.put(store, prefs.channel, subject, tombstones.just_after(copy))
    # It is still there if it was we who deleted it, for a repost.
    if (original := store.posts.find(copy.channel_id, original_id)) and original.author_id:
        forget_post(store, core, prefs.channel, original)


def may_store(store: Store, core: Core, post: Post) -> bool:
    """As far as can be told without cleaning its links."""
    prefs = core.preferences(store, post.channel)
    if _is_off(prefs, post) or (post.automated and prefs["bots"] == "skip"):
        return False
    return not_forgotten(store, prefs.channel, new_post(post, prefs), []) is not None


def taking_back(store: Store, core: Core, edit: Post) -> Post | None:
    """An edit with none but the links that are stored already. It may always be written down."""
    channel = store.channels.get(edit.channel) if edit.edited_at else None
    if not (channel and (known := store.posts.find(channel.id, edit.message_id))):
        return None
    stored = {copy.sighting.posted_url for copy in store.sightings.of_post(known.id)}
    kept = tuple(
        link for link in edit.links[:MAX_LINKS] if storable(link.url, core.rules) in stored
    )
    return replace(edit, links=kept, previews=()) if known.author_id else None


def _is_off(prefs: Preferences, post: Post) -> bool:
    return prefs.mode is Mode.OFF or prefs.was_off(post.posted_at, by_default_too=True)


def _arrival() -> int:
    return time.time_ns() // 1000


def save_channel(store: Store, channel: Channel, prefs: Preferences) -> int:
    title = printable(channel.title or "", MAX_TITLE) or None
    stored = prefs.channel
    has_news = title not in (None, stored.title) or channel.public_thread > stored.public_thread
    has_news |= channel.encrypted > stored.encrypted
    if prefs.channel_id and stored == channel and not has_news:
        return prefs.channel_id
    return store.channels.save(replace(channel, title=title))


def new_post(post: Post, prefs: Preferences) -> StoredPost:
    sequence = as_number(post.message_id) if post.sequence is None else post.sequence
    bot_is_answered = prefs["bots"] == "answer" and post.reply_to is None
    return StoredPost(
        id=0,
        channel_id=prefs.channel_id or 0,
        message_id=post.message_id,
        author_id=printable(post.author.id, 255),
        author_name=printable(post.author.name, MAX_NAME),
        posted_at=min(max(0, post.posted_at), LAST_DATE),
        edited_at=post.edited_at and max(0, post.edited_at),
        reply_to=post.reply_to,
        links_skipped=max(0, len(post.links) - MAX_LINKS),
        muted=post.broadcast or (post.automated and not bot_is_answered),
        sequence=_arrival() if sequence is None else sequence,
        permalink=post.permalink,
        album=post.album,
        automated=post.automated,
    )


def known_post(store: Store, post: StoredPost, sightings: Sequence[Sighting]) -> StoredPost | None:
    """A post without an id is known by its author, its time and one of its links."""
    known = store.posts.find(post.channel_id, post.message_id)
    known = known or (store.posts.find_album(post.channel_id, post.album) if post.album else None)
    if known or post.message_id:
        return known
    for sighting in sightings:
        at = sighting.seen_at or post.posted_at
        for twin in store.sightings.with_keys(
            [post.channel_id], {sighting.posted_key}, at, at, 200
        ):
            if twin.post.author_id == post.author_id:
                return twin.post
    return None


def admit(store: Store, core: Core, post: Post, prefs: Preferences) -> list[Sighting] | None:
    """The post's links that may be stored, or None if the whole post must stay out."""
    if post.posted_at < core.kept_since or (post.automated and prefs["bots"] == "skip"):
        return None
    # Where we saw the message without a link, or not at all, the edit brought it.
    seen_at = None if post.from_history else post.edited_at and max(post.edited_at, post.posted_at)
    item_id = post.message_id if post.album else None
    sightings = [
        s._replace(seen_at=seen_at, item_id=item_id) for s in sightings_in(post, core.rules)
    ]
    if post.automated and post.reply_to is not None and prefs.channel_id:
        parent = store.posts.behind(prefs.channel_id, post.reply_to)
        sightings = _not_echoed(store, core, parent, sightings)
    return wanted(store, new_post(post, prefs), prefs, sightings)


def wanted(
    store: Store, post: StoredPost, prefs: Preferences, sightings: list[Sighting]
) -> list[Sighting] | None:
    """Those that are neither ignored nor forgotten. None if the whole post was forgotten."""
    unignored = [sighting for sighting in sightings if not prefs.ignores(sighting.url)]
    return not_forgotten(store, prefs.channel, post, unignored)


def _not_echoed(
    store: Store, core: Core, parent: StoredPost | None, links: list[Sighting]
) -> list[Sighting]:
    """A link-fixing bot's reply is no second post."""
    copies = store.sightings.of_post(parent.id) if parent else []
    if any(core.rules.is_shortener(copy.sighting.url) for copy in copies):
        return []  # any of them may be where it leads
    posted = {key for copy in copies for key in copy.sighting.keys}
    return [link for link in links if posted.isdisjoint(link.addresses)]


def _revise(
    store: Store,
    core: Core,
    channel: Channel,
    known: StoredPost,
    post: Post,
    sightings: list[Sighting],
    *,
    may_add: bool,  # where the bot is off, an edit can still take a link back or hide it
) -> Recorded | None:
    """Bring the sightings of one message up to date: a whole post, or one item of an album."""
    if (post.edited_at or 0) < (known.edited_at or 0) and not post.album:
        return None  # an older version, delivered again or out of order
    before = store.sightings.of_post(known.id)
    item_id = post.message_id if post.album else None
    gone = {c.sighting.posted_url: c for c in before if c.sighting.item_id in (item_id, None)}
    room = MAX_LINKS - len(before) + len(gone)
    changed: list[StoredSighting] = []  # as they were and are, if that can matter to other posts
    revised = False
    for new in sightings[:room]:
        if copy := gone.pop(new.posted_url, None):
            merged = _merged(copy.sighting, new, core, with_preview=may_add)
            if merged != copy.sighting:
                revised, after = True, store.sightings.replace(copy, merged)
                moved_only = merged._replace(position=copy.sighting.position) == copy.sighting
                changed += [] if moved_only else [copy, after]
        elif may_add and not (new.implied and any(c.sighting.implied for c in before)):
            # Another spelling of a link that the post had is as old as that link.
            twins = (c for c in before if _is_respelled(c.sighting, new))
            new = next((new._replace(seen_at=twin.sighting.seen_at) for twin in twins), new)
            if post.album:
                new = new._replace(position=len(before) + new.position)
            changed.append(store.sightings.add(known, new))
    store.sightings.delete(list(gone.values()))
    changed += gone.values()

    due = bool(revised or changed)
    if due or (post.edited_at or 0) > (known.edited_at or 0):
        store.posts.update(
            known.id,
            edited_at=post.edited_at or known.edited_at,
            links_skipped=max(0, len(post.links) - room),
            due_at=core.clock.now() if due else known.due_at,
        )
    if not due:
        return None
    others = make_later_pending(store, core, channel, changed, in_other_channels=True)
    return Recorded(known.id, others)


def _is_respelled(old: Sighting, new: Sighting) -> bool:
    is_another_section = old.section and new.section and old.section != new.section
    return not (is_another_section or old.addresses.isdisjoint(new.addresses))


def _merged(old: Sighting, new: Sighting, core: Core, *, with_preview: bool) -> Sighting:
    merged = old._replace(spoiler=new.spoiler, quoted=new.quoted)
    if old.item_id is None:
        merged = merged._replace(position=new.position)
    if with_preview and new.preview_title not in (None, old.preview_title):  # hiding one keeps it
        return derive(merged._replace(preview_title=new.preview_title), core.rules) or merged
    return merged
