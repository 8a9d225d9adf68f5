"""What each event does when its turn has come."""

import logging
from functools import partial

from bot.chat import joining, moving
from bot.chat.answering import asking
from bot.chat.answering.pending import LATE
from bot.chat.answering.record import Recorded, record
from bot.chat.answering.schedule import Scheduler
from bot.chat.commands.dispatch import Dispatcher
from bot.chat.core import Core, InTurn
from bot.chat.inbox.workers import dequeue
from bot.chat.privacy import forgetting, retention
from bot.model import (
    HOUR,
    MINUTE,
    AccessChanged,
    Channel,
    ChannelDeleted,
    Command,
    Deleted,
    Event,
    HistoryHidden,
    Joined,
    Left,
    MaybeDeleted,
    Moved,
    Post,
    whole_chat,
)
from bot.store import Store

log = logging.getLogger(__name__)


class Handling:
    def __init__(
        self, core: Core, scheduler: Scheduler, dispatcher: Dispatcher, in_turn: InTurn
    ) -> None:
        self._core = core
        self._scheduler = scheduler
        self._dispatcher = dispatcher
        self._in_turn = in_turn
        self._warned_of_lateness_at = 0

    async def handle(self, event: Event, row_id: int | None) -> None:
        done = partial(dequeue, self._core, event.channel, row_id)
        if isinstance(event, Post):
            await self._store(event, row_id)
            return
        if isinstance(event, Command):
            await self._dispatcher.run(event, done)
        else:
            await self._follow(event)
            await done()
        self._scheduler.look_for_more()

    def stored(self, post: Post, recorded: Recorded) -> None:
        self._core.metrics.posts.labels(post.channel.platform).inc()
        self._scheduler.take_new(post, recorded)
        if recorded.others_pending:
            self._scheduler.look_for_more()
        self._warn_if_late(post)

    async def _store(self, post: Post, row_id: int | None) -> None:
        def store_and_dequeue(store: Store) -> Recorded | None:
            if row_id:
                store.queue.delete(row_id)
            return record(store, self._core, post)

        if recorded := await self._core.db.write_progress(post.channel, store_and_dequeue):
            self.stored(post, recorded)
        if row_id and len(recorded.added if recorded else ()) < len(post.links):
            # Its row held links that are ignored, forgotten, or shut out by an earlier command.
            self._core.db.scrub_soon()

    async def _follow(self, event: Event) -> None:
        core, channel, now = self._core, event.channel, self._core.clock.now()
        match event:
            case Deleted():
                is_ours = partial(self._scheduler.deliverer.is_withdrawing, channel)
                ids = [each for each in event.message_ids if not is_ours(each)]
                await forgetting.messages_deleted(core, channel, ids)
            case MaybeDeleted():
                await core.db.write(channel, asking.suspect, event, now)
            case HistoryHidden():
                await core.db.write(channel, joining.hide_history, event)
            case ChannelDeleted():
                await retention.drop_channel(core, channel)
            case Joined(greet=True):
                if await core.db.write(channel, joining.arrive, channel, event.language):
                    self._dispatcher.greet(channel)
            case Joined():
                await core.db.write(channel, joining.set_present, channel, None)
            case Left():
                await core.db.write(channel, joining.set_present, channel, now)
            case Moved() if event.old_chat != channel.chat:
                move = partial(moving.move, core, event.old_chat, channel)
                await self._in_turn(whole_chat(channel.platform, event.old_chat), move)
            case AccessChanged():
                await core.db.write(channel, _follow_access, channel, now)

    def _warn_if_late(self, post: Post) -> None:
        now = self._core.clock.now()
        is_fresh = not (post.from_history or post.edited_at or post.previews)
        if is_fresh and now - post.posted_at > LATE and now - self._warned_of_lateness_at > HOUR:
            self._warned_of_lateness_at = now
            log.warning(
                "A post on %s came in %d minutes after its date, too late for an answer. "
                "Unless the bot was down, this machine's clock is fast: set it right.",
                *(post.channel.platform, (now - post.posted_at) // MINUTE),
            )


def _follow_access(store: Store, channel: Channel, now: int) -> None:
    store.posts.set_pending_across(channel, None, now)
    store.queue.hasten(channel, now)
