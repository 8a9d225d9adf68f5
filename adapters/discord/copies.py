"""Recognises a member's post that another bot deleted and sent again through a webhook.

Embed fixers and PluralKit do that. Discord does not connect the two messages, so the latest posts
of each channel are remembered for a minute, in memory alone.
"""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import discord
from cachetools import TTLCache

from adapters.discord.posts import links_in
from bot.model import SECOND, Author, Post
from bot.ports import Refused

SENT_WITHIN = 10 * SECOND  # of the original
DELETED_WITHIN = 5.0  # seconds after a copy that comes first
KEPT_IN_A_CHANNEL = 20


@dataclass(slots=True)
class _Original:
    post: Post
    content: str
    names: tuple[str, ...]
    deleted: asyncio.Event = field(default_factory=asyncio.Event)
    deleted_by_us: bool = False
    copy_id: str | None = None
    copy_deleted: bool = False

    def is_copied_by(self, post: Post, content: str) -> bool:
        """PluralKit keeps the words and changes the name. A fixer changes the links' hosts."""
        if not 0 <= post.posted_at - self.post.posted_at <= SENT_WITHIN:
            return False
        ours, theirs = ({link.url for link in ls} for ls in (self.post.links, links_in(content)))
        if any(re.match(rf"{re.escape(name)}(?!\w)", post.author.name) for name in self.names):
            return bool(theirs) and all(any(_is_fixed(old, new) for old in ours) for new in theirs)
        return content in self.content and ours == theirs


class Copies:
    def __init__(self) -> None:
        self._recent: TTLCache[str, list[_Original]] = TTLCache(10_000, ttl=60)

    async def attributed(self, message: discord.Message, post: Post) -> Post | None:
        """The post, or the member's that it is a copy of. None if it was deleted meanwhile.

        Only what looks like a copy waits, to see whether its original is deleted.
        """
        recent = self._recent.get(post.channel.id, [])  # the latest first
        if not post.automated and post.links and not (post.edited_at or post.from_history):
            names = post.author.name, message.author.name
            recent[:] = _Original(post, message.content, names), *recent[: KEPT_IN_A_CHANNEL - 1]
            self._recent[post.channel.id] = recent
        if not message.webhook_id:
            return post
        known = [each for each in recent if each.copy_id == post.message_id]
        alike = (o for o in recent if not o.copy_id and o.is_copied_by(post, message.content))
        if not (original := known[0] if known else next(alike, None)):
            return post
        original.copy_id = post.message_id
        if not original.deleted.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(original.deleted.wait(), DELETED_WITHIN)
        if original.copy_deleted:
            return None
        if original.deleted_by_us or not original.deleted.is_set():
            with suppress(ValueError):
                recent.remove(original)  # its deletion would now be a moderator's
            return post
        return replace(
            original.post,
            message_id=post.message_id,
            author=Author(original.post.author.id, post.author.name),  # the name that all see
            links=tuple(links_in(message.content)),  # an embed may quote the post replied to
            previews=post.previews,
            edited_at=post.edited_at,
            sequence=int(original.post.message_id or 0),
            copy_of=original.post.message_id,
            handle=None,
        )

    def deleted(self, channel_id: str, message_ids: tuple[str, ...]) -> None:
        for original in self._recent.get(channel_id, ()):
            original.copy_deleted |= original.copy_id in message_ids
            if original.post.message_id in message_ids:
                original.deleted.set()

    @contextmanager
    def deleting(self, channel_id: str, message_id: str) -> Iterator[None]:
        """Our own deletion is no sign of a copy. The gateway may tell of it before the API does."""
        recent = self._recent.get(channel_id, ())
        ours = [o for o in recent if o.post.message_id == message_id and not o.deleted.is_set()]
        for original in ours:
            original.deleted_by_us = True
        try:
            yield
        except Refused:
            for original in ours:
                original.deleted_by_us = False
            raise


def _is_fixed(old: str, new: str) -> bool:
    """Whether it is the same link on another host, perhaps with less of its query."""
    (old_path, old_query), (path, query) = _path_and_query(old), _path_and_query(new)
    # With all of its query gone, a path of one word, such as /watch, names nothing.
    names_it = bool(query) or not old_query or "/" in path
    return old == new or (path == old_path != "" and query <= old_query and names_it)


def _path_and_query(url: str) -> tuple[str, set[str]]:
    address, _, query = url.partition("://")[2].partition("#")[0].partition("?")
    return address.partition("/")[2].rstrip("/"), set(query.split("&")) - {""}
