"""Keeps a bounded number of pending posts in hand. The rest wait in the database."""

import asyncio
import logging
from collections.abc import Callable

from bot.chat.answering.asking import Asker
from bot.chat.answering.deliver import Deliverer
from bot.chat.answering.reconcile import Job, Reconciler
from bot.chat.answering.record import Recorded
from bot.chat.core import Core, InTurn
from bot.model import Channel, Post, whole_chat
from bot.ports import Platform
from bot.runtime.tasks import Tasks

log = logging.getLogger(__name__)

JOBS_FOR_A_CHANNEL = 50
JOBS_FOR_A_CHAT = 100
JOBS_IN_ALL = 1000  # past this, only a chat with nothing in hand gets one more
BACKLOG_SHARE = 0.5  # the rest of each limit is kept for new posts
REST_AFTER_A_BUG = 60.0


class Scheduler:
    def __init__(
        self, core: Core, platform: Platform, in_turn: InTurn, serves: Callable[[str], bool]
    ) -> None:
        self._core = core
        self._platform = platform
        self._serves = serves
        self._jobs: dict[int, Job] = {}
        self._tasks = Tasks()
        self._overflowed = False
        self._stopped = False
        self.more_to_do = asyncio.Event()
        self.look_for_more = look = self.more_to_do.set
        self.asker = Asker(core, platform, look)
        self.deliverer = Deliverer(core, platform, in_turn, self.asker)
        self._reconciler = Reconciler(core, platform, self.deliverer, self.asker, look)
        core.metrics.in_hand.labels(platform.name).set_function(lambda: len(self._jobs))

    def is_ours(self, channel: Channel) -> bool:
        return self._platform.info(channel).is_ours and self._serves(channel.chat)

    def take_new(self, post: Post, recorded: Recorded) -> None:
        self._take(Job(post.channel, recorded.post_id, post, recorded.to_visit), share=1.0)

    async def sweep(self) -> None:
        """Take what is waiting in the database: after a flood, a crash or another's change."""
        platform = self._platform.name
        self._overflowed = False
        due = await self._core.db.read(lambda store: store.posts.due(platform, JOBS_FOR_A_CHAT + 1))
        for channel, post_id, revision in due:
            in_hand = self._jobs.get(post_id)
            if self.is_ours(channel) and not (in_hand and in_hand.revision == revision):
                self._take(Job(channel, post_id), BACKLOG_SHARE)
        self.deliverer.drop_idle_rates()

    async def retry_visits(self) -> None:
        """Those that failed, and are due to be made again."""
        now, no_chat = self._core.clock.now(), whole_chat("", "")
        if await self._core.db.write(no_chat, lambda store: store.posts.set_retries_pending(now)):
            self.look_for_more()

    async def idle(self) -> None:
        """Take what is pending now, and wait until its answers are out."""
        await self._tasks.idle()
        await self.sweep()
        await self._tasks.idle()

    async def stop(self) -> None:
        """What is cut short stays pending in the database, for the next start."""
        self._stopped = True
        await self._tasks.stop()
        await self.asker.tasks.stop()
        await self.deliverer.finish()

    def _take(self, job: Job, share: float) -> None:
        channel = job.channel
        for_chat = JOBS_FOR_A_CHAT * share if len(self._jobs) < JOBS_IN_ALL else 1
        if in_hand := self._jobs.get(job.post_id):
            in_hand.changed.set()
        elif (
            self._stopped
            or self._tasks.count(channel) >= JOBS_FOR_A_CHANNEL * share
            or self._tasks.count(channel.chat_name) >= for_chat
        ):
            self._overflowed = True
        else:
            self._jobs[job.post_id] = job
            self._tasks.start(self._work(job), channel, chat=channel.chat_name)

    async def _work(self, job: Job) -> None:
        try:
            await self._reconciler.reconcile(job)
        except Exception:
            log.exception("Could not settle a post in %s; it will be retried.", job.channel.name)
            await self._core.clock.sleep(REST_AFTER_A_BUG)
        finally:
            del self._jobs[job.post_id]
            if self._overflowed or job.changed.is_set():
                self.look_for_more()
