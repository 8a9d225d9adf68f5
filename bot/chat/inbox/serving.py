"""Serves one platform: gives it its inbox, and starts it again when it fails."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import TypeVar

from bot.chat.answering.schedule import Scheduler
from bot.chat.answering.sightings import sightings_of
from bot.chat.commands.check import looked_at_briefly
from bot.chat.commands.correcting import ListCorrector
from bot.chat.commands.digest import Digests
from bot.chat.commands.dispatch import Dispatcher
from bot.chat.core import Core
from bot.chat.inbox.door import Door
from bot.chat.inbox.gate import Gate
from bot.chat.inbox.handling import Handling
from bot.chat.inbox.strangers import Strangers, opts_out
from bot.chat.inbox.workers import Workers, dequeue
from bot.errors import UserError
from bot.model import Channel, Command, Event, Left, Moved, Post, PostedLink
from bot.ports import Cleaned, Platform, TryLater
from bot.runtime.limits import acting_for
from bot.runtime.retry import FIRST_PAUSE, retry
from bot.runtime.tasks import Tasks, repeat
from bot.text import Term
from bot.wording.introductions import TERMS
from bot.wording.languages import language_for
from bot.wording.voice import Voice

log = logging.getLogger(__name__)

T = TypeVar("T")

# Seconds. The sweeps find what a crash or another process left, and what has become due.
SWEEP_EVERY = 1.0
SWEEP_POSTS_EVERY = 5.0
RETRY_VISITS_EVERY = 20.0
RESTART_AFTER_A_BUG = 60.0


class StoredInbox:
    """Implements `bot.ports.Inbox`."""

    def __init__(self, core: Core, platform: Platform) -> None:
        self._core = core
        self._platform = platform
        self.door = Door(core, platform)
        self._strangers = Strangers(core, platform, self.door, self._let_in)
        self._workers = Workers(core, platform, self._admit, self._handle)
        self._scheduler = Scheduler(core, platform, self._in_turn, self.serves)
        self._dispatcher = Dispatcher(core, platform, self._in_turn, self._scheduler.asker)
        self._lists = ListCorrector(core, platform, self._dispatcher)
        self._digests = Digests(core, platform, self._scheduler)
        self._handling = Handling(core, self._scheduler, self._dispatcher, self._in_turn)
        self._gate = Gate(core, platform.name, self._workers, self._handling.stored)
        self._periodic = Tasks()

    @property
    def is_listening(self) -> bool:
        return self._workers.is_listening

    async def accept(
        self, events: Sequence[Event], cursors: Mapping[str, str] | None = None
    ) -> None:
        wanted = []
        for event in events:
            await self.door.hear(event)
            is_strange = self.door.is_owners and not self.serves(event.channel.chat)
            if is_strange:
                self._strangers.meet(event)
            if not (is_strange and opts_out(event)) and self._admit(event):
                wanted.append(event)
        if wanted or cursors:
            await self._gate.accept(wanted, cursors or {})

    async def _let_in(self, event: Event) -> None:
        if self._admit(event):
            await self._gate.accept([event], {})

    async def cursor(self, name: str) -> str | None:
        name = f"{self._platform.name} {name}"
        return await self._core.db.read(lambda store: store.cursors.get(name))

    def listening(self, on: bool = True) -> None:
        self._workers.is_listening = on
        self._core.metrics.connected.labels(self._platform.name).set(on)
        if on and not self._periodic:
            clock, start, posts = self._core.clock, self._periodic.start, self._scheduler
            with acting_for(""):
                start(repeat(clock, "look for what is due", self._sweep, SWEEP_EVERY))
                what = "look for pending posts"
                start(repeat(clock, what, posts.sweep, SWEEP_POSTS_EVERY, posts.more_to_do))
                start(repeat(clock, "retry visits", posts.retry_visits, RETRY_VISITS_EVERY))

    def serves(self, chat: str) -> bool:
        return self.door.serves(chat)

    @property
    def owners(self) -> frozenset[str]:
        return self.door.owners

    async def chats(self) -> list[Channel]:
        stored = await self._core.db.read(lambda store: store.channels.all(self._platform.name))
        present = [s.channel for s in stored if s.channel.chat and s.removed_at is None]
        private = {channel.chat for channel in present if channel.private}
        chats = dict.fromkeys(channel.chat for channel in present)
        return [Channel(self._platform.name, c, c, private=c in private) for c in chats]

    async def preview(self, channel: Channel, links: Sequence[PostedLink]) -> list[Cleaned]:
        with acting_for(channel.chat_name):
            # The channel is the asker's private chat, which has their id.
            if self.serves(channel.chat) or (self.door.is_owners and channel.chat in self.owners):
                found = await looked_at_briefly(self._core, links)
            else:
                found = sightings_of(links if self.door.is_owners else (), self._core.rules)
        return [Cleaned(link.with_anchor, link.title) for link in found]

    async def terms(self, channel: Channel, language: str | None = None) -> Mapping[Term, str]:
        prefs = await self._core.db.read(self._core.preferences, channel)
        voice = Voice(language_for(language) or prefs["language"])
        return {term: voice.plain(phrase) for term, phrase in TERMS.items()}

    async def idle(self) -> None:
        await self._strangers.tasks.idle()
        await self._gate.passed()
        await self._workers.sweep()
        await self._workers.tasks.idle()
        await self._dispatcher.tasks.idle()
        await self._scheduler.idle()

    async def aclose(self) -> None:
        """What is cut short stays in the database, for the next start."""
        self.listening(False)
        await self._periodic.stop()
        await self._strangers.tasks.stop()
        await self._gate.stop()
        await self._digests.tasks.stop()
        await self._scheduler.stop()  # before the workers, since a repost ends in its chat's turn
        await self._workers.tasks.stop()
        await self._dispatcher.tasks.stop()
        await self._lists.tasks.stop()

    async def _sweep(self) -> None:
        await self.door.refresh()
        await self.door.invite_an_owner()
        await self._workers.sweep()
        await self._scheduler.asker.sweep(self._scheduler.is_ours)
        await self._lists.sweep(self._scheduler.is_ours)
        await self._digests.sweep()

    def _admit(self, event: Event) -> bool:
        """Asked once for each event, as it arrives or is fetched."""
        is_wanted = self._is_wanted(event)
        return is_wanted and (not isinstance(event, Command) or self._dispatcher.admit(event))

    def _is_wanted(self, event: Event) -> bool:
        if isinstance(event, Post) and not event.links and event.edited_at is None:
            return False
        if isinstance(event, Moved):  # asking about both tells the operator to list the new id
            return self.serves(event.channel.chat) | self.serves(event.old_chat)
        if self.door.is_owners and opts_out(event):
            return True
        # Data from before a chat was struck off the list must still be erased in time.
        return isinstance(event, Left) or self.serves(event.channel.chat)

    async def _handle(self, event: Event, row_id: int | None) -> None:
        """A row may be older than the list of allowed chats."""
        await self.door.make_sure(event.channel)
        if self._is_wanted(event):
            await self._handling.handle(event, row_id)
        else:
            await dequeue(self._core, event.channel, row_id)

    async def _in_turn(self, channel: Channel, work: Callable[[], Awaitable[T]]) -> T:
        await self._gate.passed()
        return await self._workers.in_turn(channel, work)


@asynccontextmanager
async def open_inbox(core: Core, platform: Platform) -> AsyncIterator[StoredInbox]:
    """The platform is closed last, so that a send that is under way can end."""
    try:
        async with aclosing(StoredInbox(core, platform)) as inbox:
            await inbox.door.refresh()
            yield inbox
    finally:
        await platform.close()


async def serve(core: Core, platform: Platform) -> None:
    """Until cancelled, or until the platform returns or raises `UserError`."""

    async def run_once() -> bool:
        """Return whether to go on. A failure after a good spell begins the pauses anew."""
        try:
            await platform.run(inbox)
        except TryLater as error:
            if not inbox.is_listening:
                raise
            log.warning("%s: %s. Connecting again.", name, error)
            pause = error.seconds or FIRST_PAUSE
        except UserError:
            raise
        except Exception:
            log.exception("The %s adapter failed; it will be started again.", name)
            pause = RESTART_AFTER_A_BUG
        else:
            return False
        inbox.listening(False)
        await core.clock.sleep(pause)
        return True

    name = platform.name.title()
    async with open_inbox(core, platform) as inbox:
        while await retry(run_once, attempts=None, report_as=name, clock=core.clock):
            pass
