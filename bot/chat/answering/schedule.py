"""Keeps a bounded number of unsettled posts in hand. The rest wait in the database."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable

from bot.chat.answering.deliver import Deliverer
from bot.chat.answering.reconcile import Job, Reconciler
from bot.chat.answering.record import Recorded
from bot.chat.core import Core
from bot.model import Channel, Post
from bot.ports import Extras, Outlet
from bot.runtime.tasks import Tasks
from bot.runtime.turns import acting_for

log = logging.getLogger(__name__)

JOBS_FOR_A_CHANNEL = 50
JOBS_FOR_A_SPACE = 100
JOBS_IN_ALL = 1000  # past this, only a space with nothing in hand gets one more
BACKLOG_SHARE = 0.5  # the rest of each limit is kept for new posts
REST_AFTER_A_BUG = 60.0
# With more events than this waiting, a space's posts are only stored, and are answered afterwards.
FLOOD = 25
FLOOD_PAUSE = 0.1


class Scheduler:
    def __init__(
        self,
        core: Core,
        outlet: Outlet,
        extras: Extras,
        patience: float,
        allows: Callable[[str], bool],
        caught_up: Callable[[], Awaitable[object]],
        events_waiting: Callable[[str], int],
    ) -> None:
        self._core = core
        self._outlet = outlet
        self._allows = allows
        self._events_waiting = events_waiting
        self._jobs: dict[int, Job] = {}
        self._tasks = Tasks()
        self._load: Counter[Channel | str] = Counter()  # of each channel and each space
        self._overflowed = False
        self.more_to_do = asyncio.Event()
        self.deliverer = Deliverer(core, outlet, extras, caught_up)
        self._reconciler = Reconciler(
            core, outlet, extras, self.deliverer, patience, self.look_for_more
        )
        core.metrics.in_hand.labels(outlet.platform).set_function(lambda: len(self._jobs))
        core.metrics.paced.labels(outlet.platform).set_function(lambda: self.deliverer.chats_paced)

    def look_for_more(self) -> None:
        self.more_to_do.set()

    def take_new(self, post: Post, recorded: Recorded) -> None:
        self._take(Job(post.channel, recorded.post_id, post, recorded.to_visit), share=1.0)

    async def sweep(self) -> None:
        """Take what is waiting in the database: after a flood, a crash or another's change."""
        platform = self._outlet.platform
        self._overflowed = False
        due = await self._core.db.read(
            lambda store: store.posts.due(platform, JOBS_FOR_A_SPACE + 1)
        )
        for channel, post_id, revision in due:
            in_hand = self._jobs.get(post_id)
            is_ours = self._outlet.serves(channel) and self._allows(channel.space)
            if is_ours and not (in_hand and in_hand.revision == revision):
                self._take(Job(channel, post_id), BACKLOG_SHARE)
        self.deliverer.drop_idle_paces()

    async def idle(self) -> None:
        while self._jobs:
            await self._tasks.finished()

    async def stop(self) -> None:
        """What is cut short stays unsettled in the database, for the next start."""
        await self._tasks.stop()
        self._jobs.clear()
        self._load.clear()
        await self.deliverer.finish()

    def _take(self, job: Job, share: float) -> None:
        channel = job.channel
        for_space = JOBS_FOR_A_SPACE * share if len(self._jobs) < JOBS_IN_ALL else 1
        if in_hand := self._jobs.get(job.post_id):
            in_hand.changed.set()
        elif (
            self._load[channel] >= JOBS_FOR_A_CHANNEL * share
            or self._load[channel.space] >= for_space
        ):
            self._overflowed = True
        else:
            self._jobs[job.post_id] = job
            self._load.update((channel, channel.space))
            with acting_for(f"{channel.platform}:{channel.space}"):
                self._tasks.start(self._work(job))

    async def _work(self, job: Job) -> None:
        try:
            while self._events_waiting(job.channel.space) > FLOOD:
                await asyncio.sleep(FLOOD_PAUSE)
            await self._reconciler.reconcile(job)
        except Exception:
            log.exception("Could not settle a post in %s; it will be retried.", job.channel.name)
            await self._core.clock.sleep(REST_AFTER_A_BUG)
        finally:
            del self._jobs[job.post_id]
            self._load -= Counter((job.channel, job.channel.space))
            if self._overflowed or job.changed.is_set():
                self.look_for_more()
