"""Erases posts and links for good, and unsettles the answers that cited them."""

from collections.abc import AsyncIterator, Iterable, Sequence
from functools import partial

from bot.chat.answering.pending import make_later_pending
from bot.chat.core import Core
from bot.chat.privacy import tombstones
from bot.model import FOREVER, Channel
from bot.records import Sighting, StoredChannel, StoredPost, StoredSighting
from bot.runtime.database import Database
from bot.store import Store

BATCH = 200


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

    # The latest first, so that fewer posts are left for each deletion to unsettle.
    return any(await core.db.write_each(channel, deleted, list(message_ids)[::-1]))


def forget_post(
    store: Store,
    core: Core,
    channel: Channel,
    post: StoredPost,
    *,
    marked: bool = False,
    with_repost: bool = False,
) -> None:
    """If `marked`, a wider tombstone covers it already. A repost holds a member's words, so it stays
    in the chat unless it is asked for."""
    copies = store.sightings.of_post(post.id)
    _remove(store, core, channel, copies)
    if not marked:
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


def _remove(store: Store, core: Core, channel: Channel, copies: Sequence[StoredSighting]) -> None:
    store.sightings.delete(copies)
    make_later_pending(store, core, channel, copies, in_other_channels=True)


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

    def tombstone(store: Store) -> StoredChannel | None:
        tombstones.put(store, channel, tombstones.EVERYTHING, until)
        return store.channels.get(channel)

    stored = await core.db.write(channel, tombstone)
    return await _forget_all(core, stored, until, None) if stored else 0


async def _forget_all(core: Core, stored: StoredChannel, until: int, author_id: str | None) -> int:
    def forget(store: Store, as_listed: StoredPost) -> bool:
        post = store.posts.get(as_listed.id)
        if post and post.author_id:
            forget_post(store, core, stored.channel, post, marked=post.posted_at < until)
        return bool(post and post.author_id)

    found = batches(core.db, stored, until, author_id, newest_first=True)
    return sum(
        [sum(await core.db.write_each(stored.channel, forget, some)) async for some in found]
    )


async def forget_link(core: Core, channel: Channel, link: Sighting, until: int) -> int:
    """Erase one link from every post in a channel, and return from how many."""

    def tombstone_and_find(store: Store, keys: set[int]) -> list[StoredSighting]:
        for key in keys:
            tombstones.put(store, channel, tombstones.address(key), until)
        stored = store.channels.get(channel)
        return store.sightings.with_keys([stored.id], keys, 0, FOREVER, BATCH) if stored else []

    posts: set[int] = set()
    keys = {link.posted_key}
    while copies := await core.db.write(channel, tombstone_and_find, keys):
        await core.db.write_each(channel, partial(_forget_copy, core, channel), copies)
        posts.update(copy.post.id for copy in copies)
        # If it was given as a shortener, the direct copies go too.
        keys = {link.posted_key, copies[0].sighting.address_key} if len(keys) == 1 else keys
    return len(posts)


def _forget_copy(core: Core, channel: Channel, store: Store, as_listed: StoredSighting) -> None:
    if not (copy := store.sightings.get(as_listed.id)):
        return
    post = copy.post
    tombstones.put(
        store, channel, tombstones.link_in_post(post, copy.sighting), tombstones.just_after(post)
    )
    _remove(store, core, channel, [copy])
    if store.sightings.of_post(post.id):
        store.posts.update(post.id, due_at=core.clock.now())
    else:
        forget_post(store, core, channel, post)
