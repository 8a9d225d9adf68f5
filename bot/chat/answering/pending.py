"""What happens to a copy may change the answers to later copies of its story."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from bot.chat.core import Core
from bot.model import MINUTE, Channel
from bot.records import StoredSighting
from bot.store import Store

# A post this old is recorded and not answered: the conversation has moved on.
LATE = 10 * MINUTE


def make_later_pending(
    store: Store,
    core: Core,
    channel: Channel,
    copies: Sequence[StoredSighting],
    *,
    in_other_channels: bool,
    unchanged: Collection[int] = (),
) -> bool:
    """Make the posts pending that share a key with these copies of one post. False if none do.

    Lists, and answers `in_other_channels`, matter when something that they may tell of has gone or
    changed.
    """
    now = core.clock.now()
    by_time: dict[int, list[StoredSighting]] = defaultdict(list)
    for copy in copies:
        by_time[copy.seen_at].append(copy)
    count = store.lists.outdate(copies[0].post.id, now) if copies and in_other_channels else 0
    for together in by_time.values():
        if keys := {key for copy in together for key in copy.sighting.keys}.difference(unchanged):
            count += store.posts.set_later_pending(together[0], keys, now - LATE, now)
            if in_other_channels:
                count += store.posts.set_pending_across(channel, keys, now)
    return count > 0
