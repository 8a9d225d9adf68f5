"""Finds the deletions that a platform did not report, by asking it about posts.

A post is asked about a few times after it was answered, when it is cited or listed, before it is
reposted, and when its author is banned. Only a sure "gone" counts, and is then like any deletion.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress

from bot.chat.core import Core
from bot.chat.privacy.forgetting import messages_deleted
from bot.model import DAY, MINUTE, SECOND, Channel, MaybeDeleted
from bot.ports import Platform, Probe, Refused, TryLater
from bot.records import Member, StoredPost
from bot.runtime.limits import Limit
from bot.runtime.tasks import Tasks, contained
from bot.store import Store

FIRST_CHECK = 20 * SECOND  # after the answer
LATER_CHECKS = 10 * MINUTE, 55 * MINUTE, DAY  # after the post
AGAIN_AFTER_A_FAULT = MINUTE
LATEST_OF_THE_BANNED = 50  # posts in each channel
# Where every question is a call, these keep asking far below the limits that answers need.
CHATS_AT_ONCE = 6
PAUSE = 1.0  # seconds after each
TAKEN_AT_ONCE = 10  # posts of one chat, before a newer one can go first

Placed = tuple[Channel, StoredPost]


class Asker:
    def __init__(self, core: Core, platform: Platform, on_erased: Callable[[], None]) -> None:
        self._core = core
        self._platform = platform
        self._on_erased = on_erased
        self._at_once = Limit(per_chat=1, total=CHATS_AT_ONCE)
        self.tasks = Tasks()

    def first_check(self, post: StoredPost) -> int | None:
        """When to ask about a post that has just been answered."""
        if self._platform.reports_deletions or post.repost_id or post.answers_sent:
            return post.check_at or self.next_check(post)
        return self._core.clock.now() + FIRST_CHECK

    async def before_showing(self, posts: Iterable[Placed]) -> bool:
        """Return whether any was gone. Where asking is costly, `after_showing` does it instead."""
        asked = posts if self._platform.reports_deletions else ()
        return any(await asyncio.gather(*(self.finds_gone(*placed) for placed in asked)))

    def after_showing(self, store: Store, posts: Iterable[StoredPost]) -> None:
        """Where deletions are reported, this only marks them for a check after downtime."""
        for post in posts:
            if not self._platform.reports_deletions:
                ask_soon(store, post, self._core.clock.now())
            elif _can_ask(post) and not post.check_at:
                store.posts.annotate(post.id, check_at=self._core.clock.now() + DAY)

    async def finds_gone(self, channel: Channel, post: StoredPost) -> bool:
        """Ask now, and erase the post if it is gone."""
        try:
            return await self._ask(channel, post)
        except TryLater:
            await self._core.db.write_progress(channel, ask_soon, post, self._core.clock.now())
        return False

    async def wait_for(self, channel: Channel, post: StoredPost) -> None:
        """Ask out of turn, with the usual pause. Raise `TryLater` if that brings no answer."""
        if _can_ask(post):
            await self._core.db.write_progress(channel, ask_soon, post, self._core.clock.now())
            if not await self._check(channel, post.id):
                raise TryLater("a post could not be asked about")

    async def sweep(self, serves: Callable[[Channel], bool]) -> None:
        name, now = self._platform.name, self._core.clock.now()
        due = await self._core.db.read(lambda db: db.posts.checks_due(name, now, TAKEN_AT_ONCE))
        by_chat: dict[str, list[tuple[Channel, int]]] = defaultdict(list)
        for channel, post_id in due:
            if not self.tasks.count(channel.chat_name) and serves(channel):
                by_chat[channel.chat_name].append((channel, post_id))
        for chat, posts in by_chat.items():
            self.tasks.start(self._check_all(posts), chat=chat)

    async def _check_all(self, posts: list[tuple[Channel, int]]) -> None:
        for channel, post_id in posts:
            async with self._at_once.slot():
                await contained(self._check(channel, post_id), "ask about a post")

    async def _check(self, channel: Channel, post_id: int) -> bool:
        """Return whether the platform answered."""
        db, clock, is_answered = self._core.db, self._core.clock, False
        if not (post := await db.write_progress(channel, _take, post_id, clock.now())):
            return False
        with suppress(TryLater):
            if not await self._ask(channel, post):
                is_shown = post.answer_id or post.repost_id
                at = self.next_check(post) if is_shown else None
                await db.write_progress(channel, lambda db: db.posts.annotate(post_id, check_at=at))
            is_answered = True
        if not self._platform.reports_deletions:
            await clock.sleep(PAUSE)
        return is_answered

    async def _ask(self, channel: Channel, post: StoredPost) -> bool:
        """An album is gone only once all of its items are."""
        read, is_told = self._core.db.read, self._platform.reports_deletions
        if not _can_ask(post) or (not is_told and await read(_is_out_of_sight, channel, post)):
            return False
        messages = await read(_items_of, post) if post.album else [post.shown_id or ""]
        reacted = post.answer_id is not None and post.answer_form == "reaction"
        answer_id = None if reacted else post.answer_id
        with suppress(Refused):
            for message_id in messages:
                if await self._platform.exists(channel, Probe(message_id, reacted, answer_id)):
                    return False
            erased = await messages_deleted(self._core, channel, messages)
            self._on_erased()
            return erased
        return False

    def next_check(self, post: StoredPost) -> int | None:
        """Where deletions are reported, the last only marks the post for a check after downtime."""
        now = self._core.clock.now()
        ages = LATER_CHECKS[-1:] if self._platform.reports_deletions else LATER_CHECKS
        return next((post.posted_at + age for age in ages if post.posted_at + age > now), None)


def ask_soon(store: Store, post: StoredPost, now: int) -> None:
    if _can_ask(post):
        store.posts.annotate(post.id, check_at=now)


def suspect(store: Store, event: MaybeDeleted, now: int) -> None:
    if event.author_id is None:
        store.posts.hasten_checks(event.channel, now)
        return
    for stored in store.channels.all(event.channel.platform, event.channel.chat):
        for post in store.posts.batch(
            stored.id, LATEST_OF_THE_BANNED, author_id=event.author_id, newest_first=True
        ):
            ask_soon(store, post, now)


def _can_ask(post: StoredPost) -> bool:
    """An import's ids may be another account's, and an upgraded chat's posts have none."""
    return bool(post.author_id and post.shown_id and not post.imported)


def _is_out_of_sight(store: Store, channel: Channel, post: StoredPost) -> bool:
    """What was posted before the bot's removal may be "not found" by it, and yet stand."""
    removals = store.facts.find(Member, platform=channel.platform, chat=channel.chat, user_id="")
    return any(post.posted_at < removal.joined_at for removal in removals)


def _items_of(store: Store, post: StoredPost) -> list[str]:
    items = (c.sighting.item_id for c in store.sightings.of_post(post.id))
    return list(dict.fromkeys(filter(None, (post.shown_id, *items))))


def _take(store: Store, post_id: int, now: int) -> StoredPost | None:
    """Puts its check off, so that no other process makes it too, and a fault only delays it."""
    post = store.posts.get(post_id)
    if post is None or post.check_at is None or post.check_at > now:
        return None
    # Asking may clear or repeat the bot's reaction, so it must not cross a step that changes that.
    is_busy = post.due_at is not None and (post.answer_id is None or post.answer_form == "reaction")
    store.posts.annotate(post_id, check_at=now + (5 * SECOND if is_busy else AGAIN_AFTER_A_FAULT))
    return None if is_busy else post
