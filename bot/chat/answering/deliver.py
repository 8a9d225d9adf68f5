"""Makes the chat show the answer that a post should have: one send, edit or deletion at a time."""

import asyncio
import logging
from enum import Enum, auto
from typing import Any

from bot.chat.answering.answer import Answer
from bot.chat.answering.pacing import Lane
from bot.chat.answering.record import LATE
from bot.chat.core import Core
from bot.model import MINUTE, Channel, now
from bot.ports import AnswerGone, Outlet, Refused, TryLater
from bot.records import StoredPost
from bot.store import Store

log = logging.getLogger(__name__)

# An answer that has waited this long behind a flood or an outage would only be noise.
STALE = 2 * MINUTE
SECONDS_TO_FINISH = 5
# A crash repeats every answer that was sent but not yet stored, so a backlog goes out a few at a
# time. A slow call gives up its place: it must not hold up other chats.
STEPS_AT_ONCE = 8
SLOW_CALL = 0.25

Changes = dict[str, Any]  # to a post's row


class Outcome(Enum):
    MOVED_ON = auto()  # something changed, or will on another try: look again
    SETTLED = auto()
    CLAIMED = auto()  # by another process


def needs_delivery(post: StoredPost, answer: Answer | None) -> bool:
    if post.answer_id is not None:
        shown = post.answer_digest, post.answer_reply_to
        return answer is None or (answer.digest, answer.reply_to) != shown
    in_time = post.answers_sent > 0 or now() - post.posted_at <= LATE
    return answer is not None and in_time and not post.muted


class Delivery:
    def __init__(self, core: Core, outlet: Outlet) -> None:
        self._core = core
        self._outlet = outlet
        self._lanes: dict[str, Lane] = {}
        self._under_way: set[asyncio.Task[Outcome]] = set()
        self._places = asyncio.Semaphore(STEPS_AT_ONCE)
        self._started_at = now()
        self.withdrawing: set[int] = set()  # our own deletions, which must not pass for a person's

    async def deliver(
        self, channel: Channel, post: StoredPost, answer: Answer | None, *, final: bool
    ) -> Outcome:
        """Take one step towards `answer`. If it is `final`, reaching it settles the post."""
        lane = self._lane(channel)
        async with lane.turn(correction=post.answer_id is not None):
            async with self._places:
                give_way = asyncio.Event()
                step = asyncio.create_task(self._step(lane, channel, post, answer, final, give_way))
                self._under_way.add(step)
                step.add_done_callback(self._under_way.discard)
                step.add_done_callback(lambda _: give_way.set())
                await give_way.wait()
            # Shielded: a stop between sending an answer and storing its id would double it.
            return await asyncio.shield(step)

    async def finish(self) -> None:
        if self._under_way:
            await asyncio.wait(self._under_way, timeout=SECONDS_TO_FINISH)
        for step in self._under_way:
            step.cancel()

    def drop_idle_lanes(self) -> None:
        self._lanes = {name: lane for name, lane in self._lanes.items() if not lane.is_idle}

    def _lane(self, channel: Channel) -> Lane:
        limit = self._outlet.messages_per_minute(channel)
        name = channel.space if limit else channel.id
        if name not in self._lanes:
            self._lanes[name] = Lane(limit)
        return self._lanes[name]

    async def _step(
        self,
        lane: Lane,
        channel: Channel,
        post: StoredPost,
        answer: Answer | None,
        final: bool,
        give_way: asyncio.Event,
    ) -> Outcome:
        db = self._core.db
        if refusal := await db.read(_claim, post):
            return refusal
        try:
            if_slow = asyncio.get_running_loop().call_later(SLOW_CALL, give_way.set)
            what, changes = await self._try(lane, channel, post, answer)
            if_slow.cancel()
            self._core.metrics.answers.labels(channel.platform, what).inc()
            done = final and not needs_delivery(post._replace(**changes), answer)
            settled = await db.write(channel, _save, post, changes, done)
        finally:
            self.withdrawing.discard(post.answer_id or 0)
            await db.read(lambda store: store.posts.release(post.id))
        return Outcome.SETTLED if settled else Outcome.MOVED_ON

    async def _try(
        self, lane: Lane, channel: Channel, post: StoredPost, answer: Answer | None
    ) -> tuple[str, Changes]:
        """Return what happened, for the metrics, and what to store about it."""
        if post.answer_id is None and now() - max(post.due_at or 0, self._started_at) > STALE:
            return "dropped", {"muted": True}
        try:
            result = await self._call(channel, post, answer)
        except TryLater as error:
            lane.failed(error)
            return "retried", {}
        except Refused as error:
            log.info("%s refused an answer: %s", channel.name, error)
            if answer and _is_editable(post, answer) and not isinstance(error, AnswerGone):
                return "refused", {"answer_digest": answer.digest}  # it stays as it is
            return "refused", {"answer_id": None, "muted": True}
        lane.succeeded()
        return result

    async def _call(
        self, channel: Channel, post: StoredPost, answer: Answer | None
    ) -> tuple[str, Changes]:
        if post.answer_id is None:
            assert answer, "with nothing shown, only an answer needs delivery"
            nonce = f"{post.message_id}-{post.answers_sent}"
            return "sent", {
                "answer_id": await self._outlet.send(channel, answer.text, answer.reply_to, nonce),
                "answer_reply_to": answer.reply_to,
                "answer_digest": answer.digest,
                "answers_sent": post.answers_sent + 1,
            }
        if answer and _is_editable(post, answer):
            await self._outlet.edit(channel, post.answer_id, answer.text)
            return "edited", {"answer_digest": answer.digest}
        self.withdrawing.add(post.answer_id)
        await self._outlet.delete(channel, post.answer_id)
        return "deleted", {"answer_id": None}


def _is_editable(post: StoredPost, answer: Answer) -> bool:
    """No edit can change what a message replies to."""
    return post.answer_id is not None and post.answer_reply_to == answer.reply_to


def _claim(store: Store, post: StoredPost) -> Outcome | None:
    """None if the post is now ours to answer, and is still as it was read."""
    if not store.posts.claim(post.id):
        return Outcome.CLAIMED
    if store.posts.get(post.id) == post:
        return None
    store.posts.release(post.id)
    return Outcome.MOVED_ON


def _save(store: Store, post: StoredPost, changes: Changes, done: bool) -> bool:
    settled = done and settle(store, post)
    if changes:
        store.posts.update(post.id, **changes)
    return settled


def settle(store: Store, post: StoredPost) -> bool:
    """False if the post has changed since it was read."""
    settled = store.posts.settle(post)
    if settled and not post.author_id:
        store.posts.delete(post.id)  # erased, and kept only until its answer was gone
    return settled
