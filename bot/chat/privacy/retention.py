"""What goes by itself: deleted channels, chats that the bot left, and posts past their time.

Unlike forgetting, this leaves the chat's messages alone and keeps no marks.
"""

from collections import defaultdict

from bot.chat.core import Core
from bot.chat.moving import finish_moves
from bot.chat.preferences.inheritance import server_scope
from bot.chat.privacy.forgetting import batches
from bot.model import DAY, FOREVER, Channel
from bot.records import StoredChannel, StoredPost
from bot.store import Store

# Long enough to undo a mistake, or to re-add the bot after changing Telegram's privacy mode.
ERASE_AFTER_REMOVAL = 30 * DAY


async def drop_channel(core: Core, channel: Channel) -> int:
    """The platform deleted it, with its threads. Return how many answers elsewhere it unsettled."""
    in_space = await core.db.read(lambda store: store.channels.all(channel.platform, channel.space))
    for stored in in_space:
        if channel.id in (stored.channel.id, stored.channel.parent):
            await _drop(core, stored)
    return await core.db.write(
        channel, lambda store: store.posts.unsettle_across(channel, None, core.clock.now())
    )


async def tidy(core: Core) -> None:
    await finish_moves(core)
    spaces: dict[tuple[str, str], list[StoredChannel]] = defaultdict(list)
    for stored in await core.db.read(lambda store: store.channels.all()):
        spaces[stored.channel.platform, stored.channel.space].append(stored)
    for platform, space in {*spaces, *await core.db.read(lambda store: store.marks.spaces())}:
        if space:
            await _tidy_space(core, Channel(platform, space, space), spaces[platform, space])
    await core.db.scrub()


async def _tidy_space(core: Core, space: Channel, channels: list[StoredChannel]) -> None:
    removed_at = max((stored.removed_at or 0 for stored in channels), default=0)
    if removed_at and core.clock.now() - removed_at > ERASE_AFTER_REMOVAL:
        await core.db.write(space, lambda db: db.marks.delete_space(space.platform, space.space))
        for stored in channels:
            await _drop(core, stored)
        return
    for stored in channels if core.retention else ():
        await _drop_posts(core, stored, until=core.kept_since)
    await core.db.write(space, _drop_what_is_unused, core, space)


def _drop_what_is_unused(store: Store, core: Core, space: Channel) -> None:
    """Marks that cover only posts too old to be stored, and channels that hold nothing."""
    store.marks.delete_space(space.platform, space.space, ended_by=core.kept_since)
    channels = store.channels.all(space.platform, space.space)
    unused = [c for c in channels if not c.settings and not store.posts.batch(c.id, 1)]
    if len(unused) == len(channels) and store.marks.of_space(space.platform, space.space):
        # One row stays, for the marks to be erased by when the bot is removed.
        if not channels:
            store.channels.save(server_scope(space))
        unused = unused[1:]
    for stored in unused:
        store.channels.delete(stored.id)


async def _drop(core: Core, stored: StoredChannel) -> None:
    def drop_if_empty(store: Store) -> bool:
        if store.posts.batch(stored.id, 1):
            return False
        store.channels.delete(stored.id)
        return True

    while not await core.db.write(stored.channel, drop_if_empty):
        await _drop_posts(core, stored, FOREVER)


async def _drop_posts(core: Core, stored: StoredChannel, until: int) -> None:
    def drop(store: Store, post: StoredPost) -> None:
        store.sightings.delete(store.sightings.of_post(post.id))
        store.posts.delete(post.id)

    async for posts in batches(core.db, stored, until):
        await core.db.write_each(stored.channel, drop, posts)
