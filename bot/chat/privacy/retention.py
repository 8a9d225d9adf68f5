"""What becomes of whole channels and chats: moved, deleted, left, or past their retention."""

from bot.chat.preferences import server_scope
from bot.chat.privacy import marks
from bot.chat.privacy.forgetting import batches
from bot.model import DAY, FOREVER, Channel, now
from bot.records import StoredChannel, StoredPost
from bot.runtime.database import Worker
from bot.store import Store

# Ids from before a move mean nothing after it. This takes them below zero, where they are never
# linked, and clear of the negative ids in Telegram's own exports.
MOVED_ID_SHIFT = -(10**10)
# Long enough to undo a mistake, or to re-add the bot after changing Telegram's privacy mode.
ERASE_AFTER_REMOVAL = 30 * DAY


def move(store: Store, old_space: str, new: Channel) -> None:
    """A group became a supergroup: its history and settings go with it.

    Marks are copied, since an older export still names the old group.
    """
    if old_space == new.space:
        return
    old_server = server_scope(Channel(new.platform, old_space, old_space))
    for old in store.channels.all(new.platform, old_space):
        target = server_scope(new) if old.channel.id == old_server.id else new
        target_id = store.channels.save(target)
        newer = store.channels.find(new.platform, [target.id])[target.id].settings
        store.channels.set_settings(target_id, old.settings | newer)
        store.channels.merge(old.id, target_id, MOVED_ID_SHIFT)
    for mark in store.marks.of_space(new.platform, old_space):
        if not marks.names_a_message(mark):  # the new chat will use those ids again
            store.marks.put(mark._replace(space=new.space, channel=mark.channel and new.id))


async def drop_channel(db: Worker, channel: Channel) -> None:
    """The platform deleted it, with its threads and all their answers."""
    for stored in await db.read(lambda store: store.channels.all(channel.platform, channel.space)):
        if channel.id in (stored.channel.id, stored.channel.parent):
            await _drop(db, stored)


async def tidy(db: Worker, retention: int | None) -> None:
    """Erase the chats that the bot left long ago, and posts older than the retention."""
    for stored in await db.read(lambda store: store.channels.all()):
        channel = stored.channel
        if stored.removed_at and now() - stored.removed_at > ERASE_AFTER_REMOVAL:
            await db.write(channel, _drop_marks, channel)
            await _drop(db, stored)
        elif retention:
            await _drop_posts(db, stored, until=now() - retention)
    await db.read(lambda store: store.scrub())


def _drop_marks(store: Store, channel: Channel) -> None:
    store.marks.delete_space(channel.platform, channel.space)


async def _drop(db: Worker, stored: StoredChannel) -> None:
    def drop_if_empty(store: Store) -> bool:
        if store.posts.batch(stored.id, after=-FOREVER, until=FOREVER, author_id=None, limit=1):
            return False
        store.channels.delete(stored.id)
        return True

    while not await db.write(stored.channel, drop_if_empty):
        await _drop_posts(db, stored, FOREVER)


async def _drop_posts(db: Worker, stored: StoredChannel, until: int) -> None:
    """Unlike forgetting, this leaves the chat's messages alone and keeps no marks."""

    def drop(store: Store, posts: list[StoredPost]) -> None:
        store.sightings.delete([c for post in posts for c in store.sightings.of_post(post.id)])
        for post in posts:
            store.posts.delete(post.id)

    async for posts in batches(db, stored, until):
        await db.write(stored.channel, drop, posts)
