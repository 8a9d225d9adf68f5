"""Erases posts and links for good, and unsettles the answers that cited them."""

from collections.abc import AsyncIterator, Iterable, Sequence

from bot.chat.answering.record import unsettle_later
from bot.chat.privacy import marks
from bot.model import FOREVER, Channel, now
from bot.records import Copy, Sighting, StoredChannel, StoredPost
from bot.runtime.database import Worker
from bot.store import Store

BATCH = 200  # posts in one transaction, so that other chats get their turn


def stored_channel(store: Store, channel: Channel) -> StoredChannel | None:
    return store.channels.find(channel.platform, [channel.id]).get(channel.id)


def messages_deleted(store: Store, channel: Channel, message_ids: Iterable[int]) -> bool:
    """Return whether any of them was a post."""
    stored = stored_channel(store, channel)
    if stored is None:
        return False
    posts = []
    for message_id in message_ids:
        if post := store.posts.find(stored.id, message_id):
            posts.append(post)
        elif answered := store.posts.find_by_answer(stored.id, message_id):
            store.posts.update(answered.id, answer_id=None, muted=True)
    forget_posts(store, stored.channel, posts)
    return bool(posts)


def forget_posts(
    store: Store, channel: Channel, posts: Sequence[StoredPost], marked_until: int = 0
) -> None:
    """`marked_until` spares a mark for each post that one wider mark already covers."""
    _remove(store, [copy for post in posts for copy in store.sightings.of_post(post.id)])
    for post in posts:
        if post.posted_at >= marked_until:
            store.marks.put(marks.in_channel(channel, marks.post(post.message_id), FOREVER))
            if channel.jump(post.message_id) is None:
                store.marks.put(marks.in_channel(channel, marks.moment(post.posted_at), FOREVER))
        if post.answer_id is None and post.due_at is None:
            store.posts.delete(post.id)
        else:  # an answer is out, or may be on its way
            store.posts.update(
                post.id, author_id="", author_name="", answer_digest=None, due_at=now()
            )


def _remove(store: Store, copies: Sequence[Copy]) -> None:
    store.sightings.delete(copies)
    done: set[int] = set()
    for copy in sorted(copies, key=lambda copy: copy.post.order):
        if keys := copy.sighting.keys - done:
            unsettle_later(store, copy.post, keys)
            done |= keys


async def batches(
    db: Worker, stored: StoredChannel, until: int = FOREVER, author_id: str | None = None
) -> AsyncIterator[list[StoredPost]]:
    """A channel's posts up to a time, a few at once."""

    def next_batch(store: Store, after: int) -> list[StoredPost]:
        return store.posts.batch(
            stored.id, after=after, until=until, author_id=author_id, limit=BATCH
        )

    after = -FOREVER
    while posts := await db.read(next_batch, after):
        yield posts
        after = posts[-1].message_id


async def forget_author(db: Worker, channel: Channel, author_id: str, until: int) -> int:
    """Erase a person's posts in the whole space, and return how many."""

    def mark(store: Store) -> list[StoredChannel]:
        subject = marks.author(author_id)
        if store.marks.find(channel, [subject]).get(subject, 0) < until:
            store.marks.put(marks.in_space(channel, subject, until))
        return store.channels.all(channel.platform, channel.space)

    stored = await db.write(channel, mark)
    return sum([await _forget_all(db, each, until, author_id) for each in stored])


def end_opt_out(store: Store, channel: Channel, author_id: str, at: int) -> None:
    subject = marks.author(author_id)
    if store.marks.find(channel, [subject]).get(subject) == FOREVER:
        store.marks.put(marks.in_space(channel, subject, at))


async def forget_channel(db: Worker, channel: Channel, until: int) -> int:
    """Erase every post in one channel, and return how many."""

    def mark(store: Store) -> StoredChannel | None:
        store.marks.put(marks.in_channel(channel, marks.EVERYTHING, until))
        return stored_channel(store, channel)

    stored = await db.write(channel, mark)
    return await _forget_all(db, stored, until, None) if stored else 0


async def _forget_all(db: Worker, stored: StoredChannel, until: int, author_id: str | None) -> int:
    def forget(store: Store, posts: list[StoredPost]) -> int:
        current = [post for p in posts if (post := store.posts.get(p.id)) and post.author_id]
        forget_posts(store, stored.channel, current, marked_until=until)
        return len(current)

    found = batches(db, stored, until, author_id)
    return sum([await db.write(stored.channel, forget, posts) async for posts in found])


async def forget_link(db: Worker, channel: Channel, link: Sighting, until: int) -> int:
    """Erase one link from every post in a channel, and return from how many."""

    def forget_some(store: Store, keys: set[int]) -> list[Copy]:
        for key in keys:
            store.marks.put(marks.in_channel(channel, marks.address(key), until))
        stored = stored_channel(store, channel)
        copies = store.sightings.with_keys(stored.id, keys, 0, FOREVER, BATCH) if stored else []
        for copy in copies:
            subject = marks.link_in_post(copy.post.message_id, copy.sighting)
            store.marks.put(marks.in_channel(channel, subject, FOREVER))
        _remove(store, copies)
        for post in {copy.post.id: copy.post for copy in copies}.values():
            if store.sightings.of_post(post.id):
                store.posts.update(post.id, due_at=now())
            else:
                forget_posts(store, channel, [post])
        return copies

    posts: set[int] = set()
    keys = {link.posted_key}
    while copies := await db.write(channel, forget_some, keys):
        posts.update(copy.post.id for copy in copies)
        # If it was given as a shortener, the direct copies go too.
        keys = {link.posted_key, copies[0].sighting.address_key} if len(keys) == 1 else keys
    return len(posts)
