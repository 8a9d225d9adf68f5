"""Which other channels a post is compared with, and which of their posts its author is told of."""

from collections.abc import Mapping, Sequence

from bot.chat.core import Core
from bot.chat.preferences import Preferences
from bot.model import Channel
from bot.ports import Ability, Platform
from bot.records import StoredPost, StoredSighting

Channels = Mapping[int, Channel]  # those that a post is compared with, by row id


def opens(post: StoredPost, thread: Channel) -> bool:
    """A thread has the id of its opening post: in a forum its first, else one in its channel."""
    return thread.parent is not None and post.shown_id == thread.id


def is_opened_on(prefs: Preferences, post: StoredPost) -> bool:
    return post.channel_id != prefs.channel_id and opens(post, prefs.channel)


def looks_elsewhere(prefs: Preferences, copies: Sequence[StoredSighting] | None) -> bool:
    return prefs["scope"] == "server" or bool(copies and opens(copies[0].post, prefs.channel))


async def channels_in_scope(
    core: Core,
    platform: Platform | None,
    prefs: Preferences,
    copies: Sequence[StoredSighting] | None,
    since: int,
) -> Channels:
    """The channel itself, and those of its server or forum whose posts may be told of in it.

    Only the channels that share a key with the `copies`, if there are any, are looked at.
    """
    here = prefs.channel
    found = {prefs.channel_id: here} if prefs.channel_id else {}
    if (
        platform
        and looks_elsewhere(prefs, copies)
        and Ability.SCOPE in platform.info(here).abilities
    ):
        if copies is None:
            others = await core.db.read(lambda store: store.channels.all(here.platform, here.chat))
        else:
            keys = {key for copy in copies for key in copy.sighting.keys}
            others = await core.db.read(lambda store: store.channels.with_keys(here, keys, since))
        near = (o for o in others if prefs["scope"] == "server" or o.channel.parent == here.parent)
        found |= {o.id: o.channel for o in near if platform.may_cite(o.channel, here)}
    return found


def is_told(post: StoredPost, earlier: StoredPost, prefs: Preferences, channels: Channels) -> bool:
    """A person who brings a feed's story into a conversation is doing what the feed is for."""
    here, there = prefs.channel, channels[earlier.channel_id]
    if here.id == there.id or opens(earlier, here):
        return True
    if there.parent == here.parent and opens(post, here) and opens(earlier, there):
        return True
    return prefs["scope"] == "server" and (post.automated or not earlier.automated)


async def leaves_some_out(core: Core, platform: Platform, prefs: Preferences) -> bool:
    """The same for any link, or it would tell what was posted in a hidden channel."""
    here = prefs.channel
    if prefs["scope"] != "server" or Ability.SCOPE not in platform.info(here).abilities:
        return False
    known = await core.db.read(lambda store: store.channels.all(here.platform, here.chat))
    return any(o.channel.title and not platform.may_cite(o.channel, here) for o in known)
