"""What goes by itself: deleted channels, chats that the bot left, and posts past their time.

Unlike forgetting, this leaves the chat's messages alone and keeps no tombstones.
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
    """The platform deleted it, with its threads. Return how many answers elsewhere it pending."""
    in_chat = await core.db.read(lambda store: store.channels.all(channel.platform, channel.chat))
    gone = (each for each in in_chat if channel.id in (each.channel.id, each.channel.parent))
    return sum([await _drop(core, stored, unsettling=True) for stored in gone])


async def tidy(core: Core) -> None:
    await finish_moves(core)
    chats: dict[tuple[str, str], list[StoredChannel]] = defaultdict(list)
    for stored in await core.db.read(lambda store: store.channels.all()):
        chats[stored.channel.platform, stored.channel.chat].append(stored)
    for platform, chat in {*chats, *await core.db.read(lambda store: store.tombstones.chats())}:
        if chat:
            await _tidy_chat(core, Channel(platform, chat, chat), chats[platform, chat])
    await core.db.scrub()


async def _tidy_chat(core: Core, chat: Channel, channels: list[StoredChannel]) -> None:
    removed_at = max((stored.removed_at or 0 for stored in channels), default=0)
    if removed_at and core.clock.now() - removed_at > ERASE_AFTER_REMOVAL:
        await core.db.write(chat, lambda db: db.tombstones.delete_chat(chat.platform, chat.chat))
        for stored in channels:
            await _drop(core, stored)
        return
    for stored in channels if core.retention else ():
        await _drop_posts(core, stored, until=core.kept_since)
    await core.db.write(chat, _drop_what_is_unused, core, chat)


def _drop_what_is_unused(store: Store, core: Core, chat: Channel) -> None:
    """Tombstones that cover only posts too old to be stored, and channels that hold nothing."""
    store.tombstones.delete_chat(chat.platform, chat.chat, ended_by=core.kept_since)
    channels = store.channels.all(chat.platform, chat.chat)
    unused = [c for c in channels if not c.settings and not store.posts.batch(c.id, 1)]
    if len(unused) == len(channels) and store.tombstones.of_chat(chat.platform, chat.chat):
        # One row stays, for the tombstones to be erased by when the bot is removed.
        if not channels:
            store.channels.save(server_scope(chat))
        unused = unused[1:]
    for stored in unused:
        store.channels.delete(stored.id)


async def _drop(core: Core, stored: StoredChannel, *, unsettling: bool = False) -> int:
    def drop_if_empty(store: Store) -> bool:
        if store.posts.batch(stored.id, 1):
            return False
        store.channels.delete(stored.id)
        return True

    pending = 0
    while not await core.db.write(stored.channel, drop_if_empty):
        pending += await _drop_posts(core, stored, FOREVER, unsettling=unsettling)
    return pending


async def _drop_posts(
    core: Core, stored: StoredChannel, until: int, *, unsettling: bool = False
) -> int:
    """If `unsettling`, return how many answers in other channels must be judged again."""

    def drop(store: Store, post: StoredPost) -> int:
        store.sightings.delete(copies := store.sightings.of_post(post.id))
        store.posts.delete(post.id)
        keys = {key for copy in copies for key in copy.sighting.keys} if unsettling else set()
        return store.posts.set_pending_across(stored.channel, keys, core.clock.now()) if keys else 0

    found = batches(core.db, stored, until)
    return sum([sum(await core.db.write_each(stored.channel, drop, some)) async for some in found])
