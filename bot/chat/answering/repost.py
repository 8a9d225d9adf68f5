"""`original replace`: posts a member's message again with clean links, and deletes the original.

At every moment, and after any failure or crash, one of the two is in the chat:

1. The repost is sent, if the post is known to be current. If that fails, nothing has changed.
2. Its id is stored. If the post was edited, pinned or deleted meanwhile, or that cannot be ruled
   out, the repost is deleted instead.
3. The original is deleted. If the first attempt is refused, the repost is deleted instead. After
   an attempt that may have worked, or after a crash, the repost stays whatever happens.
"""

import logging
from contextlib import suppress
from functools import partial

from bot.chat.answering.answer import Answer
from bot.chat.answering.pending import make_later_pending
from bot.chat.answering.sightings import MAX_LINKS
from bot.chat.core import Core, InTurn
from bot.chat.privacy.forgetting import forget_post
from bot.model import Channel, Post
from bot.ports import Gone, Platform, Refused, TryLater
from bot.records import StoredPost
from bot.runtime.retry import retry
from bot.store import Store
from bot.stories.secrecy import storable
from bot.text import Style, foreign
from bot.wording import answers as words
from bot.wording.voice import Voice

log = logging.getLogger(__name__)


async def replace_original(
    core: Core,
    platform: Platform,
    in_turn: InTurn,
    *,
    original: Post,
    post: StoredPost,
    answer: Answer,
    voice: Voice,
) -> None:
    """Raises `Refused` if the post is to get the ordinary answer after all."""
    channel, message_id = original.channel, post.message_id
    assert message_id, "a post without an id is never answered"
    name = foreign(post.author_name, style=Style.TITLE) if post.author_name else words.SOMEONE
    clean = {s.posted_url: s.with_anchor for s in answer.tidied}
    stored_as = {link.url: storable(link.url, core.rules) for link in original.links[:MAX_LINKS]}
    links = {posted: clean[url] for posted, url in stored_as.items() if url and url in clean}
    byline = (voice.line(words.BYLINE(name=name)),)
    if not await platform.is_current(original):
        raise Refused("the post may have changed")
    repost_id = await platform.repost(original, links, byline, f"{post.message_id}-r")

    async def take_back() -> None:
        with suppress(TryLater, Refused):
            await retry(partial(platform.delete, channel, repost_id), clock=core.clock)

    async def delete_if_unchanged() -> None:
        if not await platform.is_current(original):
            return
        current = await in_turn(channel, partial(core.db.read, lambda db: db.posts.get(post.id)))
        if current and current.author_id and current.edited_at is None:
            await platform.delete(channel, message_id)

    # In turn, because an edit may be waiting behind another of the chat's events.
    store_id = partial(core.db.write, channel, _set_repost, core, channel, post.id, repost_id)
    try:
        if not (await platform.is_current(original) and await in_turn(channel, store_id)):
            raise Refused("the post may have changed")
    except (Refused, TryLater) as error:
        await take_back()
        raise error if isinstance(error, Refused) else Refused(str(error)) from None
    try:
        await platform.delete(channel, message_id)
    except Gone:  # a moderator was faster
        await core.db.write(channel, _forget_with_repost, core, channel, post.id)
    except Refused:
        await core.db.write(channel, _set_repost, core, channel, post.id, None)
        await take_back()
        raise
    except TryLater as error:
        await core.clock.sleep(error.seconds or 0)
        try:
            await retry(delete_if_unchanged, clock=core.clock)
        except (TryLater, Refused) as last:
            log.info("A reposted message may still stand in %s: %r.", channel.name, last)


def _set_repost(
    store: Store, core: Core, channel: Channel, post_id: int, repost_id: str | None
) -> bool:
    """False if the post is no longer the one that was reposted."""
    post = store.posts.get(post_id)
    if post is None or (repost_id and (not post.author_id or post.edited_at is not None)):
        return False
    store.posts.update(post_id, repost_id=repost_id)
    # Answers that already point at the post must point at the message that stays.
    make_later_pending(
        store, core, channel, store.sightings.of_post(post_id), in_other_channels=True
    )
    return True


def _forget_with_repost(store: Store, core: Core, channel: Channel, post_id: int) -> None:
    if post := store.posts.get(post_id):
        forget_post(store, core, channel, post, with_repost=True)
