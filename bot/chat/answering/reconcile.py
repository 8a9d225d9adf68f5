"""The one path that every pending post takes, whatever happened to it.

1. Read the post as it is stored now.
2. Start a visit for each page that is still unknown, and wait for them, but only so long.
3. Judge each link, and word the answer. A match by headline first needs the site's home page.
4. Compare that with what the chat shows, and take one step.
5. If there is no step to take and no page to wait for, settle the post. Else begin again.

Anything may change meanwhile. A change counts as a revision of the post, and neither a step nor
the settling goes ahead on an older revision. A crash leaves the post pending, to start again.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from bot.chat.answering.answer import AnswerContext, answer_for
from bot.chat.answering.asking import Asker
from bot.chat.answering.deliver import Deliverer, Delivery, Outcome, settle
from bot.chat.answering.pending import LATE
from bot.chat.answering.scope import Channels, channels_in_scope, looks_elsewhere
from bot.chat.answering.sightings import MAX_LINKS
from bot.chat.answering.steps import Step, next_step
from bot.chat.answering.verdict import Verdict, judge
from bot.chat.answering.visit import Visits, amend, wants_a_visit
from bot.chat.core import Core
from bot.chat.preferences import Mode, Preferences
from bot.model import Channel, Post
from bot.ports import Ability, Platform, Target
from bot.records import StoredPost, StoredSighting
from bot.store import Store
from bot.stories.secrecy import holds_secret, is_secret, storable
from bot.wording.voice import Voice

ALBUM_PAUSE = 1.0  # seconds for an album's other items to arrive

Visit = Callable[[Channel, StoredSighting], Awaitable[bool]]  # True if it made others pending


@dataclass(slots=True)
class Job:
    """A pending post that this process has in hand."""

    channel: Channel
    post_id: int
    original: Post | None = None  # as it came from the adapter, if it has just come
    to_visit: Sequence[StoredSighting] = ()  # if it has just been stored
    revision: int = -1  # as last read
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    refused: Ability = Ability.NONE
    visiting: dict[tuple[Visit, int], asyncio.Task[None]] = field(default_factory=dict)


class _Stored(NamedTuple):
    post: StoredPost
    prefs: Preferences
    copies: list[StoredSighting]  # those that are neither ignored nor secret
    to_visit: list[StoredSighting]
    not_to_retry: list[StoredSighting]  # the channel's settings no longer let us visit them
    verdicts: list[Verdict] | None = None  # if they could be judged in the same read


@dataclass(frozen=True, slots=True)
class Reconciler:
    core: Core
    platform: Platform
    deliverer: Deliverer
    asker: Asker
    look_for_more: Callable[[], None]  # called when other posts have become pending

    async def reconcile(self, job: Job) -> None:
        """Return once the post is settled, or is another process's to settle."""
        try:
            await self._until_settled(job, Visits(self.core))
        finally:
            for task in job.visiting.values():
                task.cancel()

    async def _until_settled(self, job: Job, visits: Visits) -> None:
        core, clock = self.core, self.core.clock
        deadline = clock.monotonic() + self.platform.page_wait
        self._start(job, visits.visit, job.to_visit)
        if job.original and job.original.album:
            await clock.sleep(ALBUM_PAUSE)
        elif job.to_visit:
            await clock.wait(job.changed, self.platform.page_wait)
        while True:
            job.changed.clear()
            for key in [key for key, task in job.visiting.items() if task.done()]:
                job.visiting.pop(key).result()
            may_wait = clock.monotonic() < deadline
            stored = await core.db.read(_load, core, job, visits, may_wait=may_wait)
            if stored is None:
                return
            post, prefs, channel = stored.post, stored.prefs, stored.prefs.channel
            job.revision = post.revision
            if stored.not_to_retry:
                await core.db.write(channel, amend, stored.not_to_retry, retry_at=None)

            self._start(job, visits.visit, stored.to_visit)
            if stored.to_visit and may_wait:
                await clock.wait(job.changed, deadline - clock.monotonic())
                continue

            channels, verdicts = await self._verdicts(stored, visits)
            unchecked = [copy for verdict in verdicts for copy in verdict.unchecked]
            if not stored.to_visit:
                self._start(job, visits.check_home_page, unchecked)
            waiting = stored.to_visit or unchecked
            if waiting and may_wait:
                await clock.wait(job.changed, deadline - clock.monotonic())
                continue

            voice = Voice(prefs["language"], self.platform.command_prefix)
            fits = partial(self.platform.fits, Target(channel, reply_to=post.shown_id))
            context = AnswerContext(post, prefs, channels, core.rules, voice, fits)
            answer = answer_for(context, verdicts) if self._may_answer(post) else None
            abilities = self._abilities(job, stored) if answer else Ability.NONE
            if step := next_step(post, answer, abilities):
                cited = {copy.post for copy in answer.cites} if answer else ()
                if await self.asker.before_showing((channels[p.channel_id], p) for p in cited):
                    continue
                delivery = Delivery(
                    step=step,
                    channel=channel,
                    post=post,
                    answer=answer,
                    abilities=abilities,
                    voice=voice,
                    original=job.original,
                    final=not waiting,
                )
                if await self.deliverer.deliver(delivery) is not Outcome.LOOK_AGAIN:
                    return
                job.refused |= abilities & ~delivery.abilities
                if step is Step.REPOST:
                    self.look_for_more()
            elif waiting:
                await job.changed.wait()
            elif await core.db.write_progress(channel, settle, post, answer):
                return

    def _start(self, job: Job, visit: Visit, copies: Sequence[StoredSighting]) -> None:
        """Those visits that are not under way already."""

        async def make(copy: StoredSighting) -> None:
            try:
                if await visit(job.channel, copy):
                    self.look_for_more()
            finally:
                job.changed.set()

        for copy in copies:
            if (visit, copy.id) not in job.visiting:
                job.visiting[visit, copy.id] = asyncio.create_task(make(copy))

    async def _verdicts(self, stored: _Stored, visits: Visits) -> tuple[Channels, list[Verdict]]:
        post, prefs = stored.post, stored.prefs
        if stored.verdicts is not None:
            return {post.channel_id: prefs.channel}, stored.verdicts
        since = post.posted_at - prefs.window
        channels = await channels_in_scope(self.core, self.platform, prefs, stored.copies, since)
        return channels, await self.core.db.read(_judge, self.core, stored, channels, visits)

    def _may_answer(self, post: StoredPost) -> bool:
        if post.answer_id is not None:
            return True
        in_time = post.answers_sent > 0 or self.core.clock.now() - post.posted_at <= LATE
        return in_time and not post.muted and post.message_id is not None

    def _abilities(self, job: Job, stored: _Stored) -> Ability:
        """A member's message is touched only while we hold it as it stands."""
        abilities = self.platform.info(stored.prefs.channel).abilities & ~job.refused
        original = job.original
        if original is None or original.edited_at != stored.post.edited_at:
            return abilities & ~(Ability.REPLACE | Ability.HIDE_PREVIEW)
        if original.handle is None or original.edited_at is not None:
            abilities &= ~Ability.REPLACE
        rules, links = self.core.rules, [link.url for link in original.links[:MAX_LINKS]]
        if stored.prefs["original"] == "replace" and any(holds_secret(url, rules) for url in links):
            abilities &= ~Ability.REPLACE  # its author could not take the repost back
        # Hiding would also take an ignored link's preview, and the embeds that a bot wrote.
        known = {copy.sighting.posted_url for copy in stored.copies}
        has_other_links = stored.post.links_skipped or any(
            url not in known and storable(url, rules) not in known for url in links
        )
        if has_other_links or original.automated or original.copy_of or original.forwarded:
            abilities &= ~Ability.HIDE_PREVIEW
        return abilities


def _load(store: Store, core: Core, job: Job, visits: Visits, *, may_wait: bool) -> _Stored | None:
    """None if there is nothing left to settle. If it `may_wait`, the pages come first."""
    # The post is read first: whatever changes after that also changes its revision.
    every = store.sightings.of_post(job.post_id)
    post = every[0].post if every else store.posts.get(job.post_id)
    if post is None or post.due_at is None:
        return None
    prefs = core.preferences(store, job.channel)
    if prefs.channel_id != post.channel_id:
        return None  # its chat was upgraded; it is picked up again there
    copies = [copy for copy in every if not prefs.ignores(copy.sighting.url)]
    copies = [copy for copy in copies if not is_secret(copy.sighting.with_anchor, core.rules)]
    due = [copy for copy in every if wants_a_visit(copy.sighting, core.clock.now())]
    may_visit = {copy.id for copy in copies} if _may_fetch(prefs) else set()
    to_visit = [copy for copy in due if copy.id in may_visit]
    not_to_retry = [copy for copy in due if copy.id not in may_visit and copy.sighting.retry_at]
    stored = _Stored(post, prefs, copies, to_visit, not_to_retry)
    # Across a server, only the event loop knows who may read what.
    if (to_visit and may_wait) or looks_elsewhere(prefs, copies):
        return stored
    channels = {post.channel_id: prefs.channel}
    return stored._replace(verdicts=_judge(store, core, stored, channels, visits))


def _may_fetch(prefs: Preferences) -> bool:
    return prefs.fetch and prefs.mode is not Mode.OFF


def _judge(
    store: Store, core: Core, stored: _Stored, channels: Channels, visits: Visits
) -> list[Verdict]:
    prefs = stored.prefs
    if prefs.mode is Mode.CLEAN:
        return [Verdict(copy, []) for copy in stored.copies]
    homes = visits.unreadable_homes if _may_fetch(prefs) else None
    since = stored.post.reads_since
    return judge(
        store, core.rules, stored.copies, prefs, channels, unreadable_homes=homes, reads_since=since
    )
