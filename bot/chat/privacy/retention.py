"""What goes by itself: deleted channels, chats that the bot left, and posts past their time.

Unlike forgetting, this leaves the chat's messages alone.
"""

from collections import defaultdict

from bot.chat.core import Core
from bot.chat.joining import knows_of_members
from bot.chat.lists import drop_old_lists
from bot.chat.moving import finish_moves
from bot.chat.preferences.inheritance import server_scope
from bot.chat.privacy import tombstones
from bot.chat.privacy.forgetting import batches
from bot.model import DAY, FOREVER, HOUR, MINUTE, Channel, whole_chat
from bot.records import (
    LastDigest,
    ListEntry,
    Member,
    SentList,
    StoredChannel,
    StoredChat,
    StoredPost,
    Upgrade,
)
from bot.store import Store

# Long enough to undo a mistake, or to re-add the bot after changing Telegram's privacy mode.
ERASE_AFTER_REMOVAL = 30 * DAY
# All chats wait for a vacuum, so it is rare. With a tidy every hour, it still comes within a day.
BETWEEN_VACUUMS = 23 * HOUR
VACUUMED_AT = "vacuumed at"  # the name of a cursor


async def drop_channel(core: Core, channel: Channel) -> None:
    """The platform deleted it, with its threads."""

    def keep_out(store: Store, gone: Channel) -> None:
        tombstones.put(store, gone, tombstones.EVERYTHING, core.clock.now() + MINUTE)
        for kind in LastDigest, SentList, ListEntry:
            store.facts.delete(kind, platform=gone.platform, chat=gone.chat, channel=gone.id)

    in_chat = await core.db.read(lambda store: store.channels.all(channel.platform, channel.chat))
    for stored in in_chat:
        if channel.id in (stored.channel.id, stored.channel.parent):
            await core.db.write(channel, keep_out, stored.channel)
            await _drop(core, stored, correct_answers=True)


async def tidy(core: Core) -> None:
    await finish_moves(core)
    chats: dict[tuple[str, str], list[StoredChannel]] = defaultdict(list)
    for stored in await core.db.read(lambda store: store.channels.all()):
        chats[stored.channel.platform, stored.channel.chat].append(stored)
    for platform, chat in {*chats, *await core.db.read(lambda store: store.tombstones.chats())}:
        if chat:
            await _tidy_chat(core, whole_chat(platform, chat), chats[platform, chat])
    await core.db.write(None, drop_old_lists, core.clock.now())
    await _vacuum_if_due(core)
    await core.db.scrub()


async def _vacuum_if_due(core: Core) -> None:
    now = core.clock.now()
    last = int(await core.db.read(lambda store: store.cursors.get(VACUUMED_AT)) or 0)
    is_due = not last <= now < last + BETWEEN_VACUUMS  # the clock may have been set back
    if is_due and await core.db.read(lambda store: store.vacuum()):
        await core.db.write(None, lambda store: store.cursors.put(VACUUMED_AT, str(now)))


async def _tidy_chat(core: Core, chat: Channel, channels: list[StoredChannel]) -> None:
    removed_at = max((stored.removed_at or 0 for stored in channels), default=0)
    if removed_at and core.clock.now() - removed_at > ERASE_AFTER_REMOVAL:
        await core.db.write(chat, _drop_all_but_channels, chat)
        for stored in channels:
            await _drop(core, stored)
        return
    for stored in channels if core.retention else ():
        await _drop_posts(core, stored, until=core.kept_since)
    await core.db.write(chat, _drop_what_is_unused, core, chat)


def _drop_all_but_channels(store: Store, chat: Channel) -> None:
    store.tombstones.delete_chat(chat.platform, chat.chat)
    for kind in Upgrade, StoredChat, Member, LastDigest, SentList, ListEntry:
        store.facts.delete(kind, platform=chat.platform, chat=chat.chat)


def _drop_what_is_unused(store: Store, core: Core, chat: Channel) -> None:
    """Tombstones that cover only posts too old to be stored, and channels that hold nothing."""
    store.tombstones.delete_chat(chat.platform, chat.chat, ended_by=core.kept_since)
    channels = store.channels.all(chat.platform, chat.chat)
    unused = [c for c in channels if not c.settings and not store.posts.batch(c.id, 1)]
    if unused:  # an import of the old chat needs the channel that it became
        upgrades = store.facts.find(Upgrade, platform=chat.platform, chat=chat.chat)
        unused = [c for c in unused if all(c.channel.id != each.channel for each in upgrades)]
    if len(unused) == len(channels) and knows_of_members(store, chat):
        # One row stays, for the rest to be erased by when the bot is removed.
        if not channels:
            store.channels.save(server_scope(chat))
        unused = unused[1:]
    for stored in unused:
        store.channels.delete(stored.id)


async def _drop(core: Core, stored: StoredChannel, *, correct_answers: bool = False) -> None:
    def drop_if_empty(store: Store) -> bool:
        if store.posts.batch(stored.id, 1):
            return False
        store.channels.delete(stored.id)
        return True

    while not await core.db.write(stored.channel, drop_if_empty):
        await _drop_posts(core, stored, FOREVER, correct_answers=correct_answers)


async def _drop_posts(
    core: Core, stored: StoredChannel, until: int, *, correct_answers: bool = False
) -> None:
    """With `correct_answers`, what tells of these posts in other channels is corrected."""

    def drop(store: Store, post: StoredPost) -> None:
        store.sightings.delete(copies := store.sightings.of_post(post.id))
        store.posts.delete(post.id)
        if correct_answers and copies:
            store.lists.outdate(post.id, core.clock.now())
            keys = {key for copy in copies for key in copy.sighting.keys}
            store.posts.set_pending_across(stored.channel, keys, core.clock.now())

    async for posts in batches(core.db, stored, until):
        await core.db.write_each(stored.channel, drop, posts)
