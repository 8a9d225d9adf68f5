"""A chat that was upgraded has a new id. Its history, settings and tombstones go with it.

A row in the new chat, named after the old one, records the move. It lets an interrupted move be
finished, and an export from before the upgrade be imported into the new chat.
"""

from dataclasses import replace

from bot.chat.answering.record import known_post
from bot.chat.core import Core
from bot.chat.preferences.inheritance import editing, server_scope
from bot.chat.privacy import tombstones
from bot.chat.privacy.forgetting import batches
from bot.model import Channel
from bot.records import StoredChannel, StoredPost
from bot.store import Store

MOVED = "moved"  # the one setting of such a row
_WAS = "was:"


def successor(store: Store, channel: Channel) -> Channel | None:
    """The channel that this one has become, if it was upgraded."""
    row = store.channels.get(replace(channel, id=_WAS + channel.chat))
    new = row and row.channel.parent and store.channels.get(replace(channel, id=row.channel.parent))
    return new.channel if new else None


async def move(core: Core, old_chat: str, new: Channel) -> None:
    if old_chat == new.chat:
        return
    for old in await core.db.write(None, _move_all_but_posts, old_chat, new):
        await _move_posts(core, old, new)


async def finish_moves(core: Core) -> None:
    """After a crash in the middle of one, or after an older backup was restored."""
    stored = await core.db.read(lambda store: store.channels.all())
    chats = {(each.channel.platform, each.channel.chat) for each in stored}
    for row in (each.channel for each in stored if MOVED in each.settings):
        old_chat = row.id.removeprefix(_WAS)
        if (row.platform, old_chat) in chats:
            old = Channel(row.platform, old_chat, old_chat)
            if new := await core.db.read(successor, old):
                await move(core, old_chat, new)


def _move_all_but_posts(store: Store, old_chat: str, new: Channel) -> list[StoredChannel]:
    """Return the channels whose posts are still to be moved. What the new chat has set wins."""
    store.channels.save(new)
    old_server = server_scope(Channel(new.platform, old_chat, old_chat))
    olds = store.channels.all(new.platform, old_chat)
    for name in (_WAS + old_chat, *(old.channel.id for old in olds if MOVED in old.settings)):
        with editing(store, Channel(new.platform, name, new.chat, parent=new.id)) as settings:
            settings[MOVED] = True
    olds = [old for old in olds if MOVED not in old.settings]
    for old in olds:
        with editing(store, server_scope(new) if old.channel.id == old_server.id else new) as newer:
            newer.update(old.settings | newer)
    for tombstone in store.tombstones.of_chat(new.platform, old_chat):
        # The new chat uses the old message ids again, for other posts.
        later = (
            store.tombstones.find(new, [tombstone.subject]).get(tombstone.subject, 0)
            < tombstone.until
        )
        if later and not tombstones.names_a_message(tombstone):
            tombstones.put(
                store, new, tombstone.subject, tombstone.until, in_chat=not tombstone.channel
            )
    store.tombstones.delete_chat(new.platform, old_chat)
    return olds


async def _move_posts(core: Core, old: StoredChannel, new: Channel) -> None:
    def move_post(store: Store, post: StoredPost) -> None:
        copies = store.sightings.of_post(post.id)
        moved = post._replace(
            channel_id=store.channels.save(new),
            message_id=None,
            permalink=post.jump(old.channel),
            reply_to=None,
            album=None,
            repost_id=None,
            muted=True,
            answer_id=None,
            revision=post.revision + 1,
        )
        kept = tombstones.not_forgotten(store, new, moved, [copy.sighting for copy in copies])
        if kept and not known_post(store, moved, kept):
            store.sightings.delete([copy for copy in copies if copy.sighting not in kept])
            copies = [copy for copy in copies if copy.sighting in kept]
            for item in (copy for copy in copies if copy.sighting.item_id is not None):
                store.sightings.replace(item, item.sighting._replace(item_id=None))
            store.posts.move(copies, moved)
        else:
            store.sightings.delete(copies)
            store.posts.delete(post.id)

    async for posts in batches(core.db, old):
        await core.db.write_each(None, move_post, posts)
    await core.db.write(None, lambda store: store.channels.delete(old.id))
