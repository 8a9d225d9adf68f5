"""Erases posts and links for good, and makes the posts pending whose answers cited them."""

from collections.abc import AsyncIterator, Iterable

from bot.chat.answering.pending import LATE, make_later_pending
from bot.chat.core import Core
from bot.chat.privacy import tombstones
from bot.model import FOREVER, Channel
from bot.records import Sighting, StoredChannel, StoredPost
from bot.runtime.database import Database
from bot.store import Store

BATCH = 200
COPIES_AT_ONCE = 25  # of a link that is being forgotten, in one transaction


async def messages_deleted(core: Core, channel: Channel, message_ids: Iterable[str]) -> bool:
    """Return whether any of them was a post."""
    stored = await core.db.read(lambda store: store.channels.get(channel))
    if stored is None:
        return False

    def deleted(store: Store, message_id: str) -> bool:
        post = store.posts.behind(stored.id, message_id)
        if post and message_id == post.shown_id:
            forget_post(store, core, stored.channel, post)
            return True
        if post and message_id == post.answer_id:
            store.posts.update(post.id, answer_id=None, muted=True)
        return False

    # The latest first, so that fewer posts are left for each deletion to make pending.
    return any(await core.db.write_each(channel, deleted, list(message_ids)[::-1]))


def forget_post(
    store: Store,
    core: Core,
    channel: Channel,
    post: StoredPost,
    *,
    covered: bool = False,
    with_repost: bool = False,
) -> None:
    """If `covered`, a wider tombstone keeps it out already.

    A repost holds a member's words, so it stays in the chat unless it is asked for.
    """
    copies = store.sightings.of_post(post.id)
    store.sightings.delete(copies)
    make_later_pending(store, core, channel, copies, in_other_channels=True)
    if not covered:
        subjects = {tombstones.whole_post(post)}
        if not channel.jump(post.message_id):  # an export or an upgrade may give it another id
            subjects.add(tombstones.moment(post))
        # An export shows no albums, so there each item has to be kept out by its own id.
        messages = post.message_id, *(copy.sighting.item_id for copy in copies)
        subjects.update(map(tombstones.message, filter(None, messages)))
        for subject in subjects:
            tombstones.put(store, channel, subject, tombstones.just_after(post))
    repost_id = post.repost_id if with_repost or not post.author_id else None
    if post.answer_id is None and post.due_at is None and repost_id is None:
        store.posts.delete(post.id)
    else:  # a message of the bot's is out, or may be on its way
        store.posts.update(
            post.id,
            author_id="",
            author_name="",
            answer_digest=None,
            repost_id=repost_id,
            due_at=core.clock.now(),
        )


async def batches(
    db: Database,
    stored: StoredChannel,
    until: int = FOREVER,
    author_id: str | None = None,
    *,
    newest_first: bool = False,
) -> AsyncIterator[list[StoredPost]]:
    """A channel's posts up to a time, a few at once."""

    def next_batch(store: Store, past: StoredPost | None) -> list[StoredPost]:
        return store.posts.batch(
            stored.id, BATCH, past=past, until=until, author_id=author_id, newest_first=newest_first
        )

    past = None
    while posts := await db.read(next_batch, past):
        yield posts
        past = posts[-1]


async def forget_author(core: Core, channel: Channel, author_id: str, until: int) -> int:
    """Erase a person's posts in the whole chat, and return how many."""
    await core.db.write(channel, keep_author_out, channel, author_id, until)
    stored = await core.db.read(lambda store: store.channels.all(channel.platform, channel.chat))
    return sum([await _forget_all(core, each, until, author_id) for each in stored])


def keep_author_out(store: Store, channel: Channel, author_id: str, until: int) -> None:
    subject = tombstones.author(author_id)
    if store.tombstones.find(channel, [subject]).get(subject, 0) < until:
        tombstones.put(store, channel, subject, until, in_chat=True)


def end_opt_out(store: Store, channel: Channel, author_id: str, at: int) -> None:
    subject = tombstones.author(author_id)
    if store.tombstones.find(channel, [subject]).get(subject) == FOREVER:
        tombstones.put(store, channel, subject, at, in_chat=True)


async def forget_channel(core: Core, channel: Channel, until: int) -> int:
    """Erase every post in one channel, and return how many."""

    def keep_out(store: Store) -> StoredChannel | None:
        tombstones.put(store, channel, tombstones.EVERYTHING, until)
        return store.channels.get(channel)

    stored = await core.db.write(channel, keep_out)
    return await _forget_all(core, stored, until, None) if stored else 0


async def _forget_all(core: Core, stored: StoredChannel, until: int, author_id: str | None) -> int:
    def forget(store: Store, as_listed: StoredPost) -> bool:
        post = store.posts.get(as_listed.id)
        if post and post.author_id:
            forget_post(store, core, stored.channel, post, covered=post.posted_at < until)
        return bool(post and post.author_id)

    found = batches(core.db, stored, until, author_id, newest_first=True)
    return sum(
        [sum(await core.db.write_each(stored.channel, forget, some)) async for some in found]
    )


async def forget_link(core: Core, channel: Channel, link: Sighting, until: int) -> int:
    """Erase one link from every post in a channel, and return from how many."""

    def keep_out(store: Store) -> tuple[StoredChannel | None, set[int]]:
        stored, keys = store.channels.get(channel), {link.posted_key}
        first = store.sightings.with_keys([stored.id], keys, 0, FOREVER, 1) if stored else []
        # If it was given as a shortener, the direct copies go too.
        keys |= {copy.sighting.address_key for copy in first}
        for key in keys:
            tombstones.put(store, channel, tombstones.address(key), until)
        return stored, keys

    stored, keys = await core.db.write(channel, keep_out)
    posts: set[int] = set()
    while stored and (some := await core.db.write(channel, _forget_latest, core, stored, keys)):
        posts |= some
    return len(posts)


def _forget_latest(store: Store, core: Core, stored: StoredChannel, keys: set[int]) -> set[int]:
    """Erase the latest few copies, and return their posts' ids.

    From the earliest on, each step would make all the rest pending again.
    """
    found = store.sightings.with_keys([stored.id], keys, 0, FOREVER, COPIES_AT_ONCE, latest=True)
    if not (copies := sorted(found, key=lambda copy: copy.order)[-COPIES_AT_ONCE:]):
        return set()
    channel, now = stored.channel, core.clock.now()
    store.sightings.delete(copies)
    for copy in copies:
        subject = tombstones.link_in_post(copy.post, copy.sighting)
        tombstones.put(store, channel, subject, tombstones.just_after(copy.post))
    posts = {copy.post.id: copy.post for copy in copies}
    for post in posts.values():
        store.lists.outdate(post.id, now)
        if store.sightings.of_post(post.id):
            store.posts.update(post.id, due_at=now)
        else:
            forget_post(store, core, channel, post)
    their_keys = {key for copy in copies for key in copy.sighting.keys}
    store.posts.set_later_pending(copies[0], their_keys, now - LATE, now)
    store.posts.set_pending_across(channel, their_keys, now)
    return set(posts)
