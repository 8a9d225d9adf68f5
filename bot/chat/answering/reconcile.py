"""The one path that every post takes, whatever happened to it: look, find out, deliver, repeat."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from bot.chat.answering.answer import Answer, answer_for
from bot.chat.answering.deliver import Delivery, Outcome, needs_delivery, settle
from bot.chat.answering.verdict import Case, load_case
from bot.chat.answering.visit import check_home_page, visit
from bot.chat.core import Core
from bot.chat.privacy import forgetting
from bot.model import Channel
from bot.ports import Outlet, Refused, TryLater


@dataclass(slots=True)
class Job:
    channel: Channel
    post_id: int
    revision: int = -1  # as last read
    changed: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass(frozen=True, slots=True)
class Reconciler:
    core: Core
    outlet: Outlet
    delivery: Delivery
    patience: float  # seconds that an answer waits for pages
    look_for_more: Callable[[], None]  # called when other posts were unsettled

    async def reconcile(self, job: Job) -> None:
        """Return once the post is settled, or is another process's to settle."""
        inquiries: dict[tuple[str, int], asyncio.Task[None]] = {}
        try:
            await self._until_settled(job, inquiries)
        finally:
            for task in inquiries.values():
                task.cancel()

    async def _until_settled(
        self, job: Job, inquiries: dict[tuple[str, int], asyncio.Task[None]]
    ) -> None:
        db = self.core.db
        deadline = time.monotonic() + self.patience
        while True:
            job.changed.clear()
            for key in [key for key, task in inquiries.items() if task.done()]:
                inquiries.pop(key).result()
            patient = time.monotonic() < deadline
            case = await db.read(load_case, self.core, job.channel, job.post_id, patient=patient)
            if case is None:
                return
            job.revision = case.post.revision
            channel = case.prefs.channel

            questions = self._questions(case)
            for key in questions.keys() - inquiries.keys():
                inquiries[key] = asyncio.create_task(self._inquire(questions[key]))
                inquiries[key].add_done_callback(lambda _: job.changed.set())
            if questions and patient:
                with suppress(TimeoutError):
                    async with asyncio.timeout(deadline - time.monotonic()):
                        await job.changed.wait()
                continue

            answer = answer_for(case, self.outlet.fits)
            if needs_delivery(case.post, answer):
                if answer and await self._cites_a_deleted_post(channel, answer):
                    continue
                outcome = await self.delivery.deliver(
                    channel, case.post, answer, final=not questions
                )
                if outcome is not Outcome.MOVED_ON:
                    return
            elif questions:
                await job.changed.wait()
            elif await db.write(channel, settle, case.post):
                return

    def _questions(self, case: Case) -> dict[tuple[str, int], Callable[[], Awaitable[bool]]]:
        """The pages that the answer still waits for."""
        core, channel = self.core, case.prefs.channel
        if case.unvisited:
            return {("page", c.id): partial(visit, core, channel, c) for c in case.unvisited}
        return {
            ("home", copy.id): partial(check_home_page, core, channel, copy)
            for verdict in case.verdicts
            for copy in verdict.unchecked
        }

    async def _inquire(self, question: Callable[[], Awaitable[bool]]) -> None:
        if await question():
            self.look_for_more()

    async def _cites_a_deleted_post(self, channel: Channel, answer: Answer) -> bool:
        """Deletions during downtime are never reported, so they are found here, and erased."""
        gone = []
        for post in answer.cites:
            with suppress(TryLater, Refused):
                if not post.imported and await self.outlet.is_deleted(channel, post.message_id):
                    gone.append(post.message_id)
        if gone:
            await self.core.db.write(channel, forgetting.messages_deleted, channel, gone)
            self.look_for_more()
        return bool(gone)
