"""The door through which an adapter hands its platform's events to the core.

An event takes its place in its space's order as the call begins, and the call returns once the
event is durable. Spaces never wait for each other.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import partial

from cachetools import LRUCache

from bot.chat import joining, moving
from bot.chat.answering.record import OWN_ID, record
from bot.chat.answering.schedule import FLOOD, Scheduler
from bot.chat.answering.unsettle import LATE
from bot.chat.commands import Commands, introductions
from bot.chat.commands.dispatch import Dispatcher
from bot.chat.core import Core
from bot.chat.privacy import forgetting, retention
from bot.model import HOUR, MINUTE, Channel, MessageId, Post, PostedLink, Request
from bot.ports import Extras, Outlet, Responder, TryLater
from bot.runtime.backoff import Backoff, patiently
from bot.runtime.tasks import InOrder, Tasks, contained, repeat
from bot.runtime.turns import acting_for, intake_of
from bot.text import Term, printable
from bot.wording.introductions import TERMS
from bot.wording.languages import language_for
from bot.wording.voice import Voice

__all__ = ["PATIENCE", "Backoff", "Core", "Service", "patiently"]

log = logging.getLogger(__name__)

PATIENCE = 2.0  # seconds that an answer waits for a page; after that it is sent, then edited
MAX_WAITING = 1000  # events of one space
SWEEP_EVERY = 5.0  # finds what a crash or another process left
RETRY_VISITS_EVERY = 20.0


class Service:
    def __init__(self, core: Core, outlet: Outlet, patience: float = PATIENCE) -> None:
        self.core = core
        self.outlet = outlet
        self.extras = outlet if isinstance(outlet, Extras) else Extras()
        self._events = InOrder()
        self.scheduler = Scheduler(
            core, outlet, self.extras, patience, self.allows, self._events.caught_up, self._waiting
        )
        self._background = Tasks()
        self._commands = Commands(self)
        self._dispatcher = Dispatcher(core, self._commands, self._events, self._background)
        self._turned_away: LRUCache[str, None] = LRUCache(10_000)
        self._warned_of_lateness_at = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Inside, unsettled posts are finished: those from before a crash too."""
        for job in (
            (
                "look for unsettled posts",
                self.scheduler.sweep,
                SWEEP_EVERY,
                self.scheduler.more_to_do,
            ),
            ("retry failed visits", self._retry_visits, RETRY_VISITS_EVERY, None),
        ):
            self._background.start(repeat(self.core.clock, *job))
        try:
            yield
        finally:
            self.connected(False)
            await self._events.finished(within=3)  # no history would bring a deletion back
            await self._events.stop()
            await self._background.stop()
            await self.scheduler.stop()

    # Events

    async def post(self, post: Post) -> None:
        """A message: new, edited or newly previewed. Its answer follows in the background.

        Raises `TryLater` if too many of its space's events are waiting.
        """
        if not post.links and post.edited_at is None:
            return
        if self._waiting(post.channel.space) >= MAX_WAITING:
            raise TryLater
        await self._handle([post.channel.space], "store a post", partial(self._record, post))

    async def deleted(self, channel: Channel, message_ids: Iterable[MessageId]) -> None:
        """Any messages: posts, answers or neither."""
        deliverer = self.scheduler.deliverer
        ids = [each for each in message_ids if not deliverer.is_withdrawing(channel, each)]
        erase = partial(forgetting.messages_deleted, self.core, channel, ids)
        await self._change([channel.space], "erase deleted posts", erase)

    async def channel_deleted(self, channel: Channel) -> None:
        erase = partial(retention.drop_channel, self.core, channel)
        await self._change([channel.space], "erase a deleted channel", erase)

    async def moved(self, old_space: str, new: Channel) -> None:
        """A group or a room was upgraded."""
        self.allows(new.space)  # tells the operator if the new id must be listed
        move = partial(moving.move, self.core, old_space, new)
        await self._handle([old_space, new.space], "move an upgraded chat", move)

    async def presence(self, space: str, present: bool) -> None:
        """The bot is in a server or chat, or was removed from it."""
        whole, at = self._whole(space), None if present else self.core.clock.now()
        save = partial(self.core.db.write, whole, joining.set_present, whole, at)
        # Data from before a chat was struck off the list must still be erased in time.
        await self._handle([space], "note the bot's presence", save, in_any_chat=not present)

    async def joined(self, channel: Channel, language: str | None = None) -> None:
        """The bot has just been added. It greets this channel, once."""

        async def arrive() -> None:
            if await self.core.db.write(channel, joining.arrive, channel, language):
                self._background.start(contained(self._greet(channel), "greet a chat"))

        await self._handle([channel.space], "join a chat", arrive)

    async def access_changed(self, space: str) -> None:
        """Who can read what may have changed, and with it what an answer may tell of."""
        whole, now = self._whole(space), self.core.clock.now()
        unsettle = partial(
            self.core.db.write, whole, lambda store: store.posts.unsettle_across(whole, None, now)
        )
        await self._change([space], "follow a change of permissions", unsettle)

    async def command(self, request: Request, responder: Responder) -> None:
        """Returns once the command has taken effect. Its reply follows in the background."""
        if self.allows(space := request.channel.space):
            with acting_for(self._name(space)):
                await self._dispatcher.dispatch(request, responder)

    async def clean(
        self, channel: Channel, links: Sequence[PostedLink]
    ) -> list[tuple[PostedLink, str, str | None]]:
        """Each link that can be cleaned, with its canonical URL and title. Stores nothing."""
        with acting_for(self._name(channel.space)):
            return await self._commands.clean(links) if self.allows(channel.space) else []

    async def handled(self) -> None:
        """Wait until every event that has come in so far is durable."""
        await self._events.finished()

    async def settled(self) -> None:
        """Take what is unsettled now, and wait until its answers are out."""
        await self.scheduler.idle()
        await self.scheduler.sweep()
        await self.scheduler.idle()

    # What an adapter may ask and keep

    def allows(self, space: str) -> bool:
        name, allowed = self._name(space), self.core.allowed_chats
        if allowed is None or name in allowed or self.outlet.platform == "terminal":
            return True
        if name not in self._turned_away:
            self._turned_away[name] = None
            log.info("Ignoring %s: it is not in DEJALINK_ALLOWED_CHATS.", printable(name, 300))
        return False

    async def spaces(self) -> set[str]:
        """The servers and chats that have data, and that the bot is in as far as it knows."""
        return {channel.space for channel in await self._channels()}

    async def private_spaces(self) -> set[str]:
        return {channel.space for channel in await self._channels() if channel.private}

    async def note(self, name: str) -> str | None:
        return await self.core.db.read(lambda db: db.notes.get(f"{self.outlet.platform} {name}"))

    async def set_note(self, name: str, value: str) -> None:
        name = f"{self.outlet.platform} {name}"
        await self.core.db.write(self._whole(""), lambda db: db.notes.put(name, value))

    async def signed_in(self, author_id: str) -> None:
        """The bot's own id, so that an import does not take its answers for posts."""
        await self.set_note(OWN_ID, author_id)

    def connected(self, connected: bool) -> None:
        self.core.metrics.connected.labels(self.outlet.platform).set(connected)

    async def language(self, channel: Channel) -> str:
        return (await self.core.db.read(self.core.preferences, channel))["language"]

    def term(self, term: Term, language: str | None = None) -> str:
        return Voice(language_for(language) or self.core.default_language).plain(TERMS[term])

    # Inside

    def _name(self, space: str) -> str:
        return f"{self.outlet.platform}:{space}"

    def _waiting(self, space: str) -> int:
        return self._events.waiting[self._name(space)]

    def _whole(self, space: str) -> Channel:
        """Names a space to the store, which locks and finds spaces by any channel of theirs."""
        return Channel(self.outlet.platform, space, space)

    async def _channels(self) -> list[Channel]:
        stored = await self.core.db.read(lambda db: db.channels.all(self.outlet.platform))
        return [s.channel for s in stored if s.channel.space and s.removed_at is None]

    async def _handle(
        self,
        spaces: Sequence[str],
        what: str,
        work: Callable[[], Awaitable[object]],
        in_any_chat: bool = False,  # also in one that is not allowed
    ) -> None:
        if in_any_chat or self.allows(spaces[0]):
            with acting_for(intake_of(self._name(spaces[0]))):
                await asyncio.shield(self._events.add({*map(self._name, spaces)}, what, work))

    async def _change(
        self, spaces: Sequence[str], what: str, work: Callable[[], Awaitable[object]]
    ) -> None:
        """An event that returns whether it unsettled any post."""

        async def change() -> None:
            if await work():
                self.scheduler.look_for_more()

        await self._handle(spaces, what, change)

    async def _record(self, post: Post) -> None:
        # A flood is stored slowly, which leaves time to read the other chats' events behind it.
        # But once there is no room for more, Telegram's stream waits for it.
        has_time = FLOOD < self._waiting(post.channel.space) < 0.9 * MAX_WAITING
        write = self.core.db.write_paced if has_time else self.core.db.write
        if recorded := await write(post.channel, record, self.core, post):
            self.core.metrics.posts.labels(self.outlet.platform).inc()
            self.scheduler.take_new(post, recorded)
            if recorded.unsettled_others:
                self.scheduler.look_for_more()
            self._warn_if_late(post)

    def _warn_if_late(self, post: Post) -> None:
        now = self.core.clock.now()
        is_fresh = not (post.from_history or post.edited_at or post.previews)
        if is_fresh and now - post.posted_at > LATE and now - self._warned_of_lateness_at > HOUR:
            self._warned_of_lateness_at = now
            log.warning(
                "A post on %s came in %d minutes after its date, too late for an answer. "
                "Unless the bot was down, this machine's clock is fast: set it right.",
                *(self.outlet.platform, (now - post.posted_at) // MINUTE),
            )

    async def _greet(self, channel: Channel) -> None:
        prefs = await self.core.db.read(self.core.preferences, channel)
        voice = Voice(prefs["language"], self.extras.command_prefix)
        greeting = introductions.greeting(prefs, voice, await self.extras.caveats(channel))
        await patiently(partial(self.extras.announce, channel, greeting), self.core.clock)

    async def _retry_visits(self) -> None:
        now = self.core.clock.now()
        if await self.core.db.write(
            self._whole(""), lambda store: store.posts.unsettle_retries(now)
        ):
            self.scheduler.look_for_more()
