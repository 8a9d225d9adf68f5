"""Erases posts and links for good, and makes the posts pending whose answers cited them."""

from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import replace

from bot.chat.answering.pending import LATE, make_later_pending
from bot.chat.core import KEYS_CURSOR, Core, keys_fingerprint
from bot.chat.preferences.inheritance import server_scope
from bot.chat.privacy import tombstones
from bot.model import FOREVER, Channel
from bot.records import SentList, Sighting, StoredChannel, StoredPost, StoredSighting, Tombstone
from bot.runtime.database import Database
from bot.store import Store
from bot.stories.keys import derive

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


async def forget_author(core: Core, place: Channel, author_id: str, until: int, at: int) -> int:
    """Erase a person's posts in a chat or, for the `platform_scope`, in all. Return how many."""

    def begin(store: Store) -> list[StoredChannel]:
        keep_author_out(store, place, author_id, until, at)
        chat = {"chat": place.chat} if place.chat else {}
        asked_for = store.facts.find(SentList, platform=place.platform, reader_id=author_id, **chat)
        for sent in asked_for:
            # With no reader it can't be made again, so a correction will delete it.
            store.facts.put(sent._replace(reader_id=None, request=""))
        return store.channels.all(place.platform, place.chat or None)

    stored = await core.db.write(place if place.chat else None, begin)
    return sum([await forget_posts(core, each, until, author_id) for each in stored])


def keep_author_out(store: Store, place: Channel, author_id: str, until: int, at: int) -> None:
    if place.chat:  # so that the chat is known, and erased, even if it holds nothing else
        store.channels.save(server_scope(place))
    old = _of_author(store, place, author_id)
    made_at = max(at, old.made_at or 0) if until == FOREVER else None
    tombstones.merge(store, old._replace(until=until, made_at=made_at))


def end_opt_out(store: Store, place: Channel, author_id: str, at: int) -> bool:
    """False if a wider one still holds."""
    if (old := _of_author(store, place, author_id)).until == FOREVER:
        store.tombstones.put(old._replace(until=at, made_at=max(at, (old.made_at or 0) + 1)))
    return FOREVER not in store.tombstones.find(place, [old.subject]).values()


def _of_author(store: Store, place: Channel, author_id: str) -> Tombstone:
    key = place.platform, place.chat, "", tombstones.author(author_id)
    return store.tombstones.get(*key) or Tombstone(*key, until=0)


async def forget_channel(core: Core, channel: Channel, until: int) -> int:
    """Erase every post in one channel, and return how many."""
    await keep_out(core, [channel], until, tombstones.EVERYTHING)
    stored = await core.db.read(lambda store: store.channels.get(channel))
    return await forget_posts(core, stored, until, None) if stored else 0


async def keep_out(core: Core, places: Sequence[Channel], until: int, *subjects: str) -> None:
    """The `server_scope` stands for every channel of its chat, also those that are not known."""

    def put(store: Store, place: Channel) -> None:
        for subject in subjects:
            tombstones.put(store, replace(place, id="") if place == chat else place, subject, until)

    chat = server_scope(places[0])
    await core.db.write_each(chat, put, [chat] if chat in places else places)


async def links_to(
    db: Database, stored: StoredChannel, until: int, domain: str
) -> AsyncIterator[list[StoredSighting]]:
    """A channel's links to a site, a few at once and the latest first."""

    def matching(store: Store, posts: list[StoredPost]) -> list[StoredSighting]:
        copies = (copy for post in posts for copy in store.sightings.of_post(post.id))
        return [copy for copy in copies if domain in tombstones.domains_of(copy.sighting)]

    async for posts in batches(db, stored, until, newest_first=True):
        yield await db.read(matching, posts)


async def forget_site(core: Core, stored: StoredChannel, until: int, domain: str) -> int:
    """Erase a channel's links to a site, and return how many."""

    def forget(store: Store, as_listed: StoredSighting) -> bool:
        copy = store.sightings.get(as_listed.id)
        return bool(copy and _forget_copies(store, core, stored.channel, [copy]))

    found = links_to(core.db, stored, until, domain)
    return sum(
        [sum(await core.db.write_each(stored.channel, forget, some)) async for some in found]
    )


async def forget_posts(core: Core, stored: StoredChannel, until: int, author_id: str | None) -> int:
    """Erase a channel's posts or one author's, which a tombstone keeps out. Return how many."""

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
    current = keys_fingerprint(core.rules)

    def begin(store: Store) -> tuple[StoredChannel | None, set[int], bool]:
        stored, keys = store.channels.get(channel), {link.posted_key}
        first = store.sightings.with_keys([stored.id], keys, 0, FOREVER, 1) if stored else []
        # If it was given as a shortener, the direct copies go too.
        keys |= {copy.sighting.address_key for copy in first}
        spellings = map(tombstones.spelling, (link.posted_url, link.url))
        for subject in tombstones.SOME_ADDRESS, *map(tombstones.address, keys), *spellings:
            tombstones.put(store, channel, subject, until)
        return stored, keys, store.cursors.get(KEYS_CURSOR) not in (None, current)

    def forget_latest(store: Store, channel_id: int) -> set[int]:
        """From the earliest on, each step would make all the rest pending again."""
        found = store.sightings.with_keys(
            [channel_id], keys, 0, FOREVER, COPIES_AT_ONCE, latest=True
        )
        copies = sorted(found, key=lambda copy: copy.order)[-COPIES_AT_ONCE:]
        for url in {copy.sighting.posted_url for copy in copies}:
            tombstones.put(store, channel, tombstones.spelling(url), until)
        return _forget_copies(store, core, channel, copies)

    stored, keys, has_old_keys = await core.db.write(channel, begin)
    posts: set[int] = set()
    while stored and (some := await core.db.write(channel, forget_latest, stored.id)):
        posts |= some
    if stored and has_old_keys:  # a rebuild has yet to reach some copies
        posts |= await forget_covered(core, stored, until)
    return len(posts)


async def forget_covered(core: Core, stored: StoredChannel, until: int) -> set[int]:
    """Read a whole channel, erase what its tombstones cover, and return those posts' ids."""

    def forget(store: Store, as_listed: StoredPost) -> set[int]:
        if not (post := store.posts.get(as_listed.id)) or not post.author_id:
            return set()
        copies = store.sightings.of_post(post.id)
        links = [derive(copy.sighting, core.rules) or copy.sighting for copy in copies]
        kept = tombstones.not_forgotten(store, stored.channel, post, links)
        if kept is None:
            forget_post(store, core, stored.channel, post, covered=True)
            return {post.id}
        gone = [copy for copy, link in zip(copies, links, strict=True) if link not in kept]
        return _forget_copies(store, core, stored.channel, sorted(gone, key=lambda c: c.order))

    erased: set[int] = set()
    async for posts in batches(core.db, stored, until, newest_first=True):
        erased.update(*await core.db.write_each(stored.channel, forget, posts))
    return erased


def _forget_copies(
    store: Store, core: Core, channel: Channel, copies: list[StoredSighting]
) -> set[int]:
    """The earliest must come first. Return their posts' ids."""
    if not copies:
        return set()
    now = core.clock.now()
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
