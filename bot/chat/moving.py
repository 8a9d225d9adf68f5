"""A chat that was upgraded has a new id. Its history, settings and tombstones go with it.

The `Upgrade` is stored first. It lets an interrupted move be finished, and an export from before
the upgrade be imported into the new chat.
"""

from bot.chat.answering.record import known_post
from bot.chat.core import Core
from bot.chat.preferences.inheritance import editing, server_scope
from bot.chat.privacy import tombstones
from bot.chat.privacy.forgetting import batches
from bot.model import Channel, whole_chat
from bot.records import LastDigest, Member, StoredChannel, StoredChat, StoredPost, Upgrade
from bot.store import Store


def successor(store: Store, channel: Channel) -> Channel | None:
    """The channel that this one has become, if it was upgraded."""
    for upgrade in store.facts.find(Upgrade, platform=channel.platform, old_chat=channel.chat):
        if new := store.channels.get(Channel(upgrade.platform, upgrade.channel, upgrade.chat)):
            return new.channel
    return None


async def move(core: Core, old_chat: str, new: Channel) -> None:
    if old_chat == new.chat:
        return
    for old in await core.db.write(None, _move_all_but_posts, old_chat, new):
        await _move_posts(core, old, new)


async def finish_moves(core: Core) -> None:
    """After a crash in the middle of one, or after an older backup was restored."""

    def unfinished(store: Store, upgrade: Upgrade) -> Channel | None:
        has_data = store.channels.all(upgrade.platform, upgrade.old_chat)
        return successor(store, has_data[0].channel) if has_data else None

    for upgrade in await core.db.read(lambda store: store.facts.find(Upgrade)):
        if new := await core.db.read(unfinished, upgrade):
            await move(core, upgrade.old_chat, new)


def _move_all_but_posts(store: Store, old_chat: str, new: Channel) -> list[StoredChannel]:
    """Return the channels whose posts are still to be moved. What the new chat has set wins."""
    store.channels.save(new)
    _move_facts(store, old_chat, new)
    _move_tombstones(store, old_chat, new)
    old_server = server_scope(whole_chat(new.platform, old_chat))
    olds = store.channels.all(new.platform, old_chat)
    for old in olds:
        with editing(store, server_scope(new) if old.channel.id == old_server.id else new) as newer:
            newer.update(old.settings | newer)
    return olds


def _move_facts(store: Store, old_chat: str, new: Channel) -> None:
    """The ids that the old chat had before lead straight to the new one too."""
    facts, platform = store.facts, new.platform
    earlier = facts.find(Upgrade, platform=platform, chat=old_chat)
    for name in (old_chat, *(upgrade.old_chat for upgrade in earlier)):
        facts.put(Upgrade(platform, old_chat=name, chat=new.chat, channel=new.id))
    for stored in facts.find(StoredChat, platform=platform, chat=old_chat):
        facts.add(stored._replace(chat=new.chat))
    for member in facts.find(Member, platform=platform, chat=old_chat):
        facts.add(member._replace(chat=new.chat))
    for last in facts.find(LastDigest, platform=platform, chat=old_chat):
        facts.add(last._replace(chat=new.chat, channel=new.id))
    for kind in StoredChat, Member, LastDigest:
        facts.delete(kind, platform=platform, chat=old_chat)


def _move_tombstones(store: Store, old_chat: str, new: Channel) -> None:
    for old in store.tombstones.of_chat(new.platform, old_chat):
        # The new chat uses the old message ids again, for other posts.
        if not tombstones.names_a_message(old):
            tombstones.merge(store, old._replace(chat=new.chat, channel=old.channel and new.id))
    store.tombstones.delete_chat(new.platform, old_chat)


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
            check_at=None,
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
