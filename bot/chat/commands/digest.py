"""The digest: the top of a period's shelf, sent unasked.

What is due follows from the settings and the clock. Only a channel's last digest is stored, and
that before it is sent, so a crash or a second process can lose a digest but never double it.
"""

import asyncio
import secrets
from functools import partial
from itertools import chain

from bot.chat import lists
from bot.chat.answering import asking
from bot.chat.answering.schedule import Scheduler
from bot.chat.commands.shelving import Query, read_shelf
from bot.chat.commands.stories import STORIES_PER_PAGE, entry_forms, post_list
from bot.chat.core import Core
from bot.chat.layout import dotted
from bot.chat.preferences import Mode
from bot.chat.preferences.inheritance import server_scope
from bot.chat.preferences.timetable import last_period
from bot.model import DAY, HOUR, MINUTE, Channel, whole_chat
from bot.ports import InDoubt, Platform, Refused, Target, TryLater
from bot.records import LastDigest, SentList
from bot.runtime.limits import Limit
from bot.runtime.retry import retry
from bot.runtime.tasks import Tasks, report
from bot.store import Store
from bot.text import Line, Message, Text
from bot.wording import shelf as wording
from bot.wording.phrases import Typed
from bot.wording.voice import Voice

REQUEST = "digest "  # and then its period: the `request` of a digest's `SentList`
SUMMARIES = 3
LATEST = HOUR  # after its time; later than that, a period gets none
# With a pause after each call, this keeps far below a platform's limit for the whole bot.
CHATS_AT_ONCE = 6


async def digest_of(
    core: Core, platform: Platform, channel: Channel, start: int, end: int
) -> lists.PostList | None:
    """None if there is nothing to tell. Its reader is whoever was there at the start."""
    prefs = await core.db.read(core.preferences, channel)
    threads = await core.db.read(_threads_of, channel)
    threads = {i: thread for i, thread in threads.items() if platform.may_cite(thread, channel)}
    query = Query("forever", top=True, reads_since=start, until=end)
    shelf = await read_shelf(core, platform, prefs, query, threads)
    stories = shelf.stories
    if "digest" not in prefs.own:  # or with `scope server`, every channel would get the same one
        here = {prefs.channel_id, *threads}
        stories = [s for s in stories if any(copy.post.channel_id in here for copy in s.copies)]
    if not stories:
        return None

    voice = Voice(prefs["language"], platform.command_prefix)
    fits = partial(platform.fits, Target(channel))
    is_weekly = prefs["digest"].startswith("weekly") or end - start > 2 * DAY
    name = wording.WEEKLY_DIGEST if is_weekly else wording.DAILY_DIGEST
    heading = voice.line(*dotted(name, wording.STORIES(count=len(stories))))
    rest = voice.line(Typed(f"stories top {'7d' if is_weekly else '24h'}"))
    entries: list[Text] = []
    text: Text = (heading,)
    for place, story in enumerate(stories[:STORIES_PER_PAGE], 1):
        forms = [*entry_forms(story, shelf, channel, voice, None, summarised=place <= SUMMARIES)]
        entries.append((Line(), *next((f for f in forms if fits(f * SUMMARIES)), forms[-1])))
        longer = (heading, *chain(*entries), *[Line(), rest] * (place < len(stories)))
        if not fits(longer):
            entries.pop()
            break
        text = longer
    return post_list(Message(text), stories[: len(entries)], shelf, f"{REQUEST}{start} {end}")


class Digests:
    def __init__(self, core: Core, platform: Platform, scheduler: Scheduler) -> None:
        self._core = core
        self._platform = platform
        self._scheduler = scheduler
        self._at_once = Limit(per_chat=1, total=CHATS_AT_ONCE)
        self._minute = 0
        self._taken: set[tuple[str, int]] = set()  # the scopes whose period is in hand, or done
        self.tasks = Tasks()

    async def sweep(self) -> None:
        now, name = self._core.clock.now() // MINUTE * MINUTE, self._platform.name
        if now == self._minute:
            return
        self._minute = now
        self._taken = {taken for taken in self._taken if now - taken[1] < LATEST}
        scopes = await self._core.db.read(lambda store: store.channels.with_digest(name))
        for _, scope, settings, _ in scopes:
            start, end = last_period(settings.get("digest", ""), now) or (0, 0)
            is_new = now - end < LATEST and (scope.id, end) not in self._taken
            if is_new and self._scheduler.is_ours(whole_chat(name, scope.chat)):
                self._taken.add((scope.id, end))
                self.tasks.start(self._send_all(scope, start, end), chat=scope.chat_name)
                await asyncio.sleep(0)  # a thousand may be due at once

    async def _send_all(self, scope: Channel, start: int, end: int) -> None:
        async with self._at_once.slot():
            channels = await self._core.db.read(_channels_of, scope)
        for channel in channels:
            try:
                async with self._at_once.slot():
                    await self._send(channel, start, end)
            except Exception as error:
                report(error, f"send a digest to {channel.name}")
                if not isinstance(error, Refused):  # the next minute's sweep takes it again
                    self._taken.discard((scope.id, end))

    async def _send(self, channel: Channel, start: int, end: int) -> None:
        core, asked = self._core, set[int]()
        while True:  # until every post that it shows has been asked about
            since = await core.db.read(_untold_since, core, channel, start, end)
            if not (since and self._scheduler.is_ours(channel)):
                return
            if not self._platform.all_see_history(channel):  # it would show what is kept from some
                return
            if not (digest := await digest_of(core, self._platform, channel, since, end)):
                return
            if not (new := [placed for placed in digest.shown if placed[1].id not in asked]):
                break
            for source, post in new:
                await self._scheduler.asker.wait_for(source, post)
                asked.add(post.id)
        if await core.db.write(channel, _claim, core, channel, start, end):
            send = partial(self._attempt, channel, digest, secrets.token_hex(8))
            await retry(partial(self._scheduler.deliverer.paced, channel, send), clock=core.clock)
            await core.clock.sleep(asking.PAUSE)

    async def _attempt(self, channel: Channel, digest: lists.PostList, nonce: str) -> None:
        try:
            message_id = await self._platform.send(Target(channel), digest, nonce)
        except TryLater as error:
            if error.seconds or self._platform.nonce_lasts:
                raise
            raise InDoubt(str(error)) from None

        def note(store: Store) -> None:
            if self._platform.reports_deletions:  # elsewhere, that would ask about them again
                self._scheduler.asker.after_showing(store, (post for _, post in digest.shown))
            place = channel.platform, channel.chat, channel.id, message_id
            lists.remember(store, SentList(*place, self._core.clock.now(), digest.request), digest)

        await self._core.db.write_progress(channel, note)


def _channels_of(store: Store, scope: Channel) -> list[Channel]:
    """Those that get a digest which is set on this scope. A thread gets none that it inherits."""
    if scope.id != server_scope(scope).id:
        return [scope]
    in_chat = [stored.channel for stored in store.channels.all(scope.platform, scope.chat)]
    parents = {c.parent: Channel(c.platform, c.parent, c.chat) for c in in_chat if c.parent}
    return [*(parents | {c.id: c for c in in_chat if not c.parent and c.id != scope.id}).values()]


def _threads_of(store: Store, channel: Channel) -> dict[int, Channel]:
    """Those that inherit its digest, and so have their stories in it."""
    return {
        stored.id: stored.channel
        for stored in store.channels.all(channel.platform, channel.chat)
        if stored.channel.parent == channel.id
        and "digest" not in stored.settings
        and stored.settings.get("mode") != Mode.OFF
    }


def _untold_since(store: Store, core: Core, channel: Channel, start: int, end: int) -> int | None:
    """None if the period is not, or no longer, to get a digest here."""
    prefs = core.preferences(store, channel)
    is_wanted = prefs.mode is not Mode.OFF and not prefs.removed_at
    is_due = last_period(prefs["digest"], end) == (start, end) and core.clock.now() < end + LATEST
    place = {"platform": channel.platform, "chat": channel.chat, "channel": channel.id}
    last = store.facts.find(LastDigest, **place)
    since = max([start, *(each.due_at for each in last)])  # the timetable may have been changed
    return since if is_wanted and is_due and since < end else None


def _claim(store: Store, core: Core, channel: Channel, start: int, end: int) -> bool:
    if is_ours := bool(_untold_since(store, core, channel, start, end)):
        store.facts.put(LastDigest(channel.platform, channel.chat, channel.id, end))
    return is_ours
