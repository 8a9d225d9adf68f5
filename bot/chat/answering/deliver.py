"""Takes one step in the chat, at the chat's rate, and stores what came of it."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from bot.chat.answering.answer import Answer
from bot.chat.answering.asking import Asker
from bot.chat.answering.rate import SendRate
from bot.chat.answering.repost import replace_original
from bot.chat.answering.steps import OPTIONAL, Step, next_step
from bot.chat.core import Core, InTurn
from bot.model import MINUTE, SECOND, Channel, Post
from bot.ports import Ability, Gone, InDoubt, Platform, Refused, Target, TryLater
from bot.records import Form, PostChanges, StoredPost
from bot.runtime.limits import Limit
from bot.runtime.tasks import Tasks
from bot.store import Store
from bot.text import Message
from bot.wording import answers as words
from bot.wording.voice import Voice

log = logging.getLogger(__name__)

# An answer that has waited this long behind a flood or an outage would only be noise.
STALE = 2 * MINUTE
SECONDS_TO_FINISH = 5
# A crash leaves in doubt every answer that is under way, so a backlog goes out a few at a
# time. A slow call gives up its place: it must not hold up other chats.
STEPS_AT_ONCE = 8
STEPS_FOR_A_CHAT = 4
SLOW_CALL = 0.25

_SENDS = Step.SEND, Step.SEND_WITH_PREVIEW, Step.REPOST  # made twice, they would show twice


class Outcome(Enum):
    LOOK_AGAIN = auto()  # something changed, or will on another try
    SETTLED = auto()
    CLAIMED = auto()  # by another process


@dataclass(slots=True, kw_only=True)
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


class Deliverer:
    def __init__(self, core: Core, platform: Platform, in_turn: InTurn, asker: Asker) -> None:
        self._core = core
        self._platform = platform
        self._in_turn = in_turn
        self._asker = asker
        self._rates: dict[str, SendRate] = {}
        self._under_way = Tasks()
        self._at_once = Limit(per_chat=STEPS_FOR_A_CHAT, total=STEPS_AT_ONCE)
        self._started_at = core.clock.now()
        self._withdrawing: set[tuple[str, str | None]] = set()
        core.metrics.paced.labels(platform.name).set_function(lambda: len(self._rates))

    def is_withdrawing(self, channel: Channel, message_id: str) -> bool:
        """Our own deletion of an answer must not pass for a person's, which is final."""
        return (channel.id, message_id) in self._withdrawing

    async def deliver(self, delivery: Delivery) -> Outcome:
        rate = self._rate(delivery.channel)
        async with rate.next_call(correction=delivery.post.answer_id is not None):
            async with self._at_once.slot():
                give_way = asyncio.Event()
                step = self._under_way.start(self._claim_and_take(delivery, rate, give_way))
                step.add_done_callback(lambda _: give_way.set())
                await give_way.wait()
            # Shielded: a stop between sending an answer and storing its id would double it.
            return await asyncio.shield(step)

    async def paced(self, channel: Channel, send: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Make a send that is no answer at the chat's rate. A stop waits for it too."""
        rate = self._rate(channel)
        async with rate.next_call(correction=True):
            await asyncio.shield(self._under_way.start(send()))
            rate.succeeded()

    async def finish(self) -> None:
        await self._under_way.stop(after=SECONDS_TO_FINISH)

    def drop_idle_rates(self) -> None:
        self._rates = {name: rate for name, rate in self._rates.items() if not rate.is_idle}

    def _rate(self, channel: Channel) -> SendRate:
        limit = self._platform.info(channel).messages_per_minute
        name = channel.chat if limit else channel.id
        if name not in self._rates:
            self._rates[name] = SendRate(limit, self._core.clock)
        return self._rates[name]

    async def _claim_and_take(
        self, delivery: Delivery, rate: SendRate, give_way: asyncio.Event
    ) -> Outcome:
        db, channel, post = self._core.db, delivery.channel, delivery.post
        sending_at = self._core.clock.now() if delivery.step in _SENDS else None
        if refusal := await db.write_progress(channel, _begin, post, sending_at):
            return refusal
        if_slow = asyncio.get_running_loop().call_later(SLOW_CALL, give_way.set)
        try:
            outcome, changes = await self._attempt(delivery, rate)
            if_slow.cancel()
            self._core.metrics.answers.labels(channel.platform, outcome).inc()
            more = next_step(post._replace(**changes), delivery.answer, delivery.abilities)
            done = delivery.final and not more
            settled = await db.write_progress(channel, self._save, delivery, changes, done)
        finally:
            self._withdrawing.discard((channel.id, post.answer_id))
            if db.is_shared:
                await db.read(lambda store: store.posts.release(post.id))
        return Outcome.SETTLED if settled else Outcome.LOOK_AGAIN

    async def _attempt(self, delivery: Delivery, rate: SendRate) -> tuple[str, PostChanges]:
        """Return what happened, for the metrics, and what to store about it."""
        post, now = delivery.post, self._core.clock.now()
        waited = now - max(post.due_at or 0, self._started_at)
        if delivery.answer and post.answer_id is None and waited > STALE:
            return "dropped", {"muted": True}
        # The process died during a send. A missing answer is better than a doubled one.
        recognised_since = now - self._platform.nonce_lasts * SECOND
        if delivery.step in _SENDS and post.sending_at and post.sending_at <= recognised_since:
            return "dropped", {"muted": True}
        try:
            changes = await self._take(delivery)
        except TryLater as error:
            rate.failed(error)
            # With nonces, a platform tries again even in doubt, so the first attempt's time counts.
            in_doubt = delivery.step in _SENDS and self._platform.nonce_lasts and not error.seconds
            return "retried", {"sending_at": post.sending_at or (now if in_doubt else None)}
        except Refused as error:
            log.info("%s refused an answer: %s", delivery.channel.name, error)
            return "refused", _after_refusal(delivery, error, now)
        rate.succeeded()
        return delivery.step.value, changes

    def _save(self, store: Store, delivery: Delivery, changes: PostChanges, done: bool) -> bool:
        settled = done and settle(store, delivery.post)
        store.posts.update(delivery.post.id, **PostChanges(sending_at=None) | changes)
        if delivery.answer and "answer_digest" in changes:
            self._asker.after_showing(store, {copy.post for copy in delivery.answer.cites})
        return settled

    async def _take(self, delivery: Delivery) -> PostChanges:
        channel, post, answer = delivery.channel, delivery.post, delivery.answer
        match delivery.step:
            case Step.DELETE_REPOST if post.repost_id:
                await withdraw(self._platform, channel, delivery.voice, post.repost_id)
                return {"repost_id": None}
            case Step.DELETE | Step.UNREACT if post.answer_id:
                if post.answer_id != post.shown_id:  # a reaction may go by the id of its post
                    self._withdrawing.add((channel.id, post.answer_id))
                if delivery.step is Step.UNREACT:
                    await self._platform.unreact(channel, post.answer_id)
                else:
                    await withdraw(self._platform, channel, delivery.voice, post.answer_id)
                return {"answer_id": None, "cites_elsewhere": False}
            case Step.REPOST if answer and delivery.original:
                if await self._asker.finds_gone(channel, post):
                    return {}
                await replace_original(
                    self._core,
                    self._platform,
                    self._in_turn,
                    original=delivery.original,
                    post=post,
                    answer=answer,
                    voice=delivery.voice,
                )
                return {"check_at": self._asker.next_check(post)}
            case Step.EDIT if answer and post.answer_id:
                message = _message(answer, with_preview=post.answer_form == "preview")
                await self._platform.edit(channel, post.answer_id, message)
                return _told(answer)
        assert answer and post.shown_id, "every other step shows a first answer"
        return await self._show(delivery, answer, post.shown_id)

    async def _show(self, delivery: Delivery, answer: Answer, shown_id: str) -> PostChanges:
        platform, channel, post = self._platform, delivery.channel, delivery.post
        nonce = f"{post.message_id}-{post.answers_sent}"
        sent = _told(answer)
        sent["check_at"] = self._asker.first_check(post)
        sent |= {"answer_reply_to": answer.reply_to, "answers_sent": post.answers_sent + 1}
        if delivery.step is Step.REACT:
            reaction_id = await platform.react(channel, shown_id, nonce)
            return sent | {"answer_id": reaction_id, "answer_form": "reaction"}
        if with_preview := delivery.step is Step.SEND_WITH_PREVIEW:
            await platform.hide_preview(channel, shown_id)
        to = Target(channel, reply_to=answer.reply_to)
        answer_id = await platform.send(to, _message(answer, with_preview=with_preview), nonce)
        form: Form = "preview" if with_preview else "reply"
        return sent | {"answer_id": answer_id, "answer_form": form}


def _after_refusal(delivery: Delivery, error: Refused, now: int) -> PostChanges:
    step, answer = delivery.step, delivery.answer
    if isinstance(error, InDoubt):
        return {"muted": True}
    if isinstance(error, Gone) and delivery.post.answer_id is None and answer:
        return {"muted": True, "check_at": now}  # the post, it seems; only asking makes that sure
    if step in OPTIONAL:
        delivery.abilities &= ~OPTIONAL[step]
        return {}
    if step is Step.DELETE_REPOST:
        return {"repost_id": None}
    if answer and step is Step.EDIT and not isinstance(error, Gone):
        return {"answer_digest": answer.digest}  # it stays as it is
    return {"answer_id": None, "muted": True}


async def withdraw(platform: Platform, channel: Channel, voice: Voice, message_id: str) -> None:
    """What cannot be deleted, as on Telegram after 48 hours, can often still be emptied."""
    try:
        await platform.delete(channel, message_id)
    except Gone:
        pass
    except Refused:
        with suppress(Gone):
            await platform.edit(channel, message_id, voice.say(words.ANSWER_REMOVED))


def _told(answer: Answer) -> PostChanges:
    return {"answer_digest": answer.digest, "cites_elsewhere": answer.cites_elsewhere}


def _message(answer: Answer, *, with_preview: bool) -> Message:
    previewed = (replace(line, preview=not line.spoiler) for line in answer.text)
    return Message(tuple(previewed) if with_preview else answer.text)


def _begin(store: Store, post: StoredPost, sending_at: int | None) -> Outcome | None:
    """None if the post is now ours to answer, and is still as it was read."""
    if not store.posts.claim(post.id):
        return Outcome.CLAIMED
    if store.posts.get(post.id) != post:
        store.posts.release(post.id)
        return Outcome.LOOK_AGAIN
    if sending_at and not post.sending_at:
        store.posts.annotate(post.id, sending_at=sending_at)
    return None


def settle(store: Store, post: StoredPost, shown: Answer | None = None) -> bool:
    """False if the post has changed since it was read."""
    settled = store.posts.settle(post)
    # An answer can look the same, as a reaction does, and yet have come to rest on other posts.
    if settled and shown and post.answer_id and shown.cites_elsewhere != post.cites_elsewhere:
        store.posts.update(post.id, cites_elsewhere=shown.cites_elsewhere)
    if settled and not post.author_id:
        store.posts.delete(post.id)  # erased, and kept only until its answer was gone
    return settled
