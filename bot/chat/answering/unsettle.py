"""What happens to a copy may change the answers to later copies of its story."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from bot.chat.core import Core
from bot.model import MINUTE, Channel
from bot.records import Copy
from bot.store import Store

# A post this old is recorded and not answered: the conversation has moved on.
LATE = 10 * MINUTE


def unsettle_after(
    store: Store,
    core: Core,
    channel: Channel,
    copies: Sequence[Copy],
    *,
    in_other_channels: bool,
    unchanged: Collection[int] = (),
) -> bool:
    """Unsettle the posts that share a key with these copies of one post, and say if there were any.

    Answers `in_other_channels` matter when something that they may tell of has gone or changed.
    """
    now = core.clock.now()
    keys_by_time: dict[int, set[int]] = defaultdict(set)
    for copy in copies:
        keys_by_time[copy.seen_at] |= copy.sighting.keys.difference(unchanged)
    count = 0
    for seen_at, keys in keys_by_time.items():
        first = next(copy for copy in copies if copy.seen_at == seen_at)
        count += store.posts.unsettle_later(first, keys, now - LATE, now) if keys else 0
        count += (
            store.posts.unsettle_across(channel, keys, now) if keys and in_other_channels else 0
        )
    return count > 0
