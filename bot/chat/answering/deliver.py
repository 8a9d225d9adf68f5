"""Takes one step in the chat, at the chat's pace, and stores what came of it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto

from bot.chat.answering.answer import Answer
from bot.chat.answering.pacing import Pace
from bot.chat.answering.repost import replace_original
from bot.chat.answering.steps import Step, next_step
from bot.chat.core import Core
from bot.chat.privacy.forgetting import messages_deleted
from bot.model import MINUTE, Channel, MessageId, Post
from bot.ports import Ability, AnswerGone, Extras, Outlet, PostGone, Refused, TryLater
from bot.records import PostChanges, StoredPost
from bot.runtime.tasks import Tasks
from bot.runtime.turns import Turns
from bot.store import Store
from bot.text import Text
from bot.wording import answers as words
from bot.wording.voice import Voice

log = logging.getLogger(__name__)

# An answer that has waited this long behind a flood or an outage would only be noise.
STALE = 2 * MINUTE
# Seconds. A post that has waited longer for its step is read again, in case it has changed. A
# change in less time than a call takes would be met by the next step in any case.
STILL_FRESH = 0.02
SECONDS_TO_FINISH = 5
# A crash repeats every answer that was sent but not yet stored, so a backlog goes out a few at a
# time. A slow call gives up its turn: it must not hold up other chats.
STEPS_AT_ONCE = 8
STEPS_FOR_A_SPACE = 4
SLOW_CALL = 0.25

# Where one of these is refused, the post gets a plain reply.
_OPTIONAL = {
    Step.REACT: Ability.REACT,
    Step.SEND_WITH_PREVIEW: Ability.HIDE_PREVIEW,
    Step.REPOST: Ability.REPLACE,
}


class Outcome(Enum):
    LOOK_AGAIN = auto()  # something changed, or will on another try
    SETTLED = auto()
    CLAIMED = auto()  # by another process


@dataclass(slots=True)
class Delivery:
    """One step for one post."""

    step: Step
    channel: Channel
    post: StoredPost
    answer: Answer | None
    abilities: Ability  # loses one that turns out to be refused
    voice: Voice
    original: Post | None  # as it came from the adapter, if this process heard it
    final: bool  # no page is awaited, so showing the answer settles the post
    judged_at: float  # by the monotonic clock


class Deliverer:
    def __init__(
        self, core: Core, outlet: Outlet, extras: Extras, caught_up: Callable[[], Awaitable[object]]
    ) -> None:
        self._core = core
        self._caught_up = caught_up
        self._outlet = outlet
        self._extras = extras
        self._paces: dict[str, Pace] = {}
        self._under_way = Tasks()
        self._turns = Turns(STEPS_AT_ONCE, STEPS_FOR_A_SPACE)
        self._started_at = core.clock.now()
        self._withdrawing: set[tuple[str, MessageId | None]] = set()

    @property
    def chats_paced(self) -> int:
        return len(self._paces)

    def is_withdrawing(self, channel: Channel, message_id: MessageId) -> bool:
        """Our own deletion of an answer must not pass for a person's, which is final."""
        return (channel.id, message_id) in self._withdrawing

    async def deliver(self, delivery: Delivery) -> Outcome:
        pace = self._pace(delivery.channel)
        async with pace.next_call(correction=delivery.post.answer_id is not None):
            async with self._turns.turn():
                give_way = asyncio.Event()
                step = self._under_way.start(self._claim_and_take(delivery, pace, give_way))
                step.add_done_callback(lambda _: give_way.set())
                await give_way.wait()
            # Shielded: a stop between sending an answer and storing its id would double it.
            return await asyncio.shield(step)

    async def finish(self) -> None:
        await self._under_way.finished(within=SECONDS_TO_FINISH)
        await self._under_way.stop()

    def drop_idle_paces(self) -> None:
        self._paces = {name: pace for name, pace in self._paces.items() if not pace.is_idle}

    def _pace(self, channel: Channel) -> Pace:
        limit = self._outlet.messages_per_minute(channel)
        name = channel.space if limit else channel.id
        if name not in self._paces:
            self._paces[name] = Pace(limit, self._core.clock)
        return self._paces[name]

    async def _claim_and_take(
        self, delivery: Delivery, pace: Pace, give_way: asyncio.Event
    ) -> Outcome:
        db, channel, post = self._core.db, delivery.channel, delivery.post
        has_waited = self._core.clock.monotonic() - delivery.judged_at > STILL_FRESH
        if (has_waited or db.is_shared) and (refusal := await db.read(_claim, post)):
            return refusal
        if_slow = asyncio.get_running_loop().call_later(SLOW_CALL, give_way.set)
        try:
            outcome, changes = await self._attempt(delivery, pace)
            if_slow.cancel()
            self._core.metrics.answers.labels(channel.platform, outcome).inc()
            more = next_step(post._replace(**changes), delivery.answer, delivery.abilities)
            done = delivery.final and not more
            settled = await db.write_progress(channel, _save, post, changes, done)
        finally:
            self._withdrawing.discard((channel.id, post.answer_id))
            if db.is_shared:
                await db.read(lambda store: store.posts.release(post.id))
        return Outcome.SETTLED if settled else Outcome.LOOK_AGAIN

    async def _attempt(self, delivery: Delivery, pace: Pace) -> tuple[str, PostChanges]:
        """Return what happened, for the metrics, and what to store about it."""
        step, post, answer = delivery.step, delivery.post, delivery.answer
        waited = self._core.clock.now() - max(post.due_at or 0, self._started_at)
        if answer and post.answer_id is None and waited > STALE:
            return "dropped", {"muted": True}
        try:
            changes = await self._take(delivery)
        except TryLater as error:
            pace.failed(error)
            return "retried", {}
        except Refused as error:
            log.info("%s refused an answer: %s", delivery.channel.name, error)
            if step in _OPTIONAL and isinstance(error, PostGone) and post.shown_id is not None:
                await messages_deleted(self._core, delivery.channel, [post.shown_id])
                return "refused", {}
            if step in _OPTIONAL:
                delivery.abilities &= ~_OPTIONAL[step]
                return "refused", {}
            if step is Step.DELETE_REPOST:
                return "refused", {"repost_id": None}
            if answer and step is Step.EDIT and not isinstance(error, AnswerGone):
                return "refused", {"answer_digest": answer.digest}  # it stays as it is
            return "refused", {"answer_id": None, "muted": True}
        pace.succeeded()
        return step.value, changes

    async def _take(self, delivery: Delivery) -> PostChanges:
        step, channel, post, answer = (
            delivery.step, delivery.channel, delivery.post, delivery.answer,
        )  # fmt: skip
        if step is Step.DELETE_REPOST:
            await self._withdraw(delivery, post.repost_id)
            return {"repost_id": None}
        if step in (Step.DELETE, Step.UNREACT):
            if post.answer_id != post.shown_id:  # a reaction may go by the id of its post
                self._withdrawing.add((channel.id, post.answer_id))
            if step is Step.UNREACT:
                await self._extras.unreact(channel, post.answer_id)
            else:
                await self._withdraw(delivery, post.answer_id)
            return {"answer_id": None, "cites_elsewhere": False}
        assert answer, "every other step shows an answer"
        if step is Step.REPOST:
            assert delivery.original, "without it, REPLACE is not among the abilities"
            await replace_original(
                self._core,
                self._outlet,
                self._extras,
                delivery.original,
                post,
                answer,
                delivery.voice,
                self._caught_up,
            )
            return {}
        told: PostChanges = {
            "answer_digest": answer.digest,
            "cites_elsewhere": answer.cites_elsewhere,
        }
        if step is Step.EDIT:
            text = _previewed(answer.text) if post.answer_form == "preview" else answer.text
            await self._outlet.edit(channel, post.answer_id, text)
            return told
        return told | await self._show(step, channel, post, answer)

    async def _show(
        self, step: Step, channel: Channel, post: StoredPost, answer: Answer
    ) -> PostChanges:
        nonce = f"{post.message_id}-{post.answers_sent}"
        sent: PostChanges = {
            "answer_reply_to": answer.reply_to,
            "answers_sent": post.answers_sent + 1,
        }
        if step is Step.REACT:
            reaction_id = await self._extras.react(channel, post.shown_id, nonce)
            return sent | {"answer_id": reaction_id, "answer_form": "reaction"}
        if step is Step.SEND_WITH_PREVIEW:
            await self._extras.hide_preview(channel, post.shown_id)
            text = _previewed(answer.text)
            answer_id = await self._outlet.send(channel, text, answer.reply_to, nonce)
            return sent | {"answer_id": answer_id, "answer_form": "preview"}
        answer_id = await self._outlet.send(channel, answer.text, answer.reply_to, nonce)
        return sent | {"answer_id": answer_id, "answer_form": "reply"}

    async def _withdraw(self, delivery: Delivery, message_id: MessageId | None) -> None:
        """What cannot be deleted, as on Telegram after 48 hours, can often still be emptied."""
        with suppress(AnswerGone):
            try:
                if Ability.DELETE not in delivery.abilities:
                    raise Refused("this platform deletes nothing")
                await self._outlet.delete(delivery.channel, message_id)
            except Refused as error:
                if isinstance(error, AnswerGone) or Ability.EDIT not in delivery.abilities:
                    raise
                emptied = delivery.voice.say(words.ANSWER_REMOVED).text
                await self._outlet.edit(delivery.channel, message_id, emptied)


def _previewed(text: Text) -> Text:
    return tuple(replace(line, preview=not line.spoiler) for line in text)


def _claim(store: Store, post: StoredPost) -> Outcome | None:
    """None if the post is now ours to answer, and is still as it was read."""
    if not store.posts.claim(post.id):
        return Outcome.CLAIMED
    if store.posts.get(post.id) == post:
        return None
    store.posts.release(post.id)
    return Outcome.LOOK_AGAIN


def _save(store: Store, post: StoredPost, changes: PostChanges, done: bool) -> bool:
    settled = done and settle(store, post)
    if changes:
        store.posts.update(post.id, **changes)
    return settled


def settle(store: Store, post: StoredPost, shown: Answer | None = None) -> bool:
    """False if the post has changed since it was read."""
    settled = store.posts.settle(post)
    # An answer can look the same, as a reaction does, and yet have come to rest on other posts.
    if settled and shown and post.answer_id and shown.cites_elsewhere != post.cites_elsewhere:
        store.posts.update(post.id, cites_elsewhere=shown.cites_elsewhere)
    if settled and not post.author_id:
        store.posts.delete(post.id)  # erased, and kept only until its answer was gone
    return settled
