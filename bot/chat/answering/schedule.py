"""Keeps a bounded number of unsettled posts in hand. The rest wait in the database."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress

from bot.chat.answering.deliver import Delivery
from bot.chat.answering.reconcile import Job, Reconciler
from bot.chat.core import Core
from bot.model import Channel
from bot.ports import Outlet

log = logging.getLogger(__name__)

JOBS_PER_CHANNEL = 100
BACKLOG_PER_CHANNEL = 50  # the rest of the room is kept for new posts
JOBS_IN_ALL = 1000  # past this, only a channel with nothing in hand gets one more
SWEEP_EVERY = 5.0  # finds what a crash or another process left
SWEEP_AT_MOST_EVERY = 0.1
REST_AFTER_A_BUG = 60.0


class Scheduler:
    def __init__(self, core: Core, outlet: Outlet, patience: float) -> None:
        self._core = core
        self._outlet = outlet
        self._more = asyncio.Event()
        self._jobs: dict[int, tuple[Job, asyncio.Task[None]]] = {}
        self._load: Counter[str] = Counter()
        self._overflowed = False
        self.delivery = Delivery(core, outlet)
        self._reconciler = Reconciler(core, outlet, self.delivery, patience, self.look_for_more)
        core.metrics.in_hand.labels(outlet.platform).set_function(lambda: len(self._jobs))

    def look_for_more(self) -> None:
        self._more.set()

    def take(self, channel: Channel, post_id: int, revision: int | None = None) -> None:
        """A `revision` comes with a post from the backlog."""
        room = JOBS_PER_CHANNEL if revision is None else BACKLOG_PER_CHANNEL
        if in_hand := self._jobs.get(post_id):
            job, _ = in_hand
            if revision != job.revision:
                job.changed.set()
        elif self._load[channel.id] >= (room if len(self._jobs) < JOBS_IN_ALL else 1):
            self._overflowed = True
        else:
            job = Job(channel, post_id)
            self._jobs[post_id] = job, asyncio.create_task(self._work(job))
            self._load[channel.id] += 1

    async def _work(self, job: Job) -> None:
        try:
            await self._reconciler.reconcile(job)
        except Exception:
            log.exception("Could not settle a post in %s; it will be retried.", job.channel.name)
            await asyncio.sleep(REST_AFTER_A_BUG)
        finally:
            del self._jobs[job.post_id]
            self._load[job.channel.id] -= 1
            if not self._load[job.channel.id]:
                del self._load[job.channel.id]
            if self._overflowed or job.changed.is_set():
                self.look_for_more()

    async def sweep(self) -> None:
        platform = self._outlet.platform
        self._more.clear()
        self._overflowed = False
        due = await self._core.db.read(lambda db: db.posts.due(platform, JOBS_PER_CHANNEL + 1))
        for channel, post_id, revision in due:
            if self._outlet.serves(channel):
                self.take(channel, post_id, revision)
        self.delivery.drop_idle_lanes()

    async def sweep_forever(self) -> None:
        while True:
            await self.sweep()
            await asyncio.sleep(SWEEP_AT_MOST_EVERY)
            with suppress(TimeoutError):
                async with asyncio.timeout(SWEEP_EVERY):
                    await self._more.wait()

    async def idle(self) -> None:
        while self._jobs:
            await asyncio.wait([task for _, task in self._jobs.values()])

    async def stop(self) -> None:
        """What is cut short stays unsettled in the database, for the next start."""
        tasks = [task for _, task in self._jobs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.delivery.finish()
