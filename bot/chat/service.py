"""The door through which an adapter hands its platform's events to the core."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from bot.chat.answering.record import OWN_ID, record
from bot.chat.answering.schedule import Scheduler
from bot.chat.core import Core
from bot.chat.privacy import forgetting, retention
from bot.model import Channel, Post, now
from bot.ports import Outlet

PATIENCE = 2.0  # seconds that an answer waits for a page; after that it is sent, then edited


class Service:
    """Await the events of a chat in their order. Each returns once it is durable."""

    def __init__(self, core: Core, outlet: Outlet, patience: float = PATIENCE) -> None:
        self.core = core
        self.outlet = outlet
        self.scheduler = Scheduler(core, outlet, patience)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Inside, unsettled posts are finished: those from before a crash too."""
        sweeper = asyncio.create_task(self.scheduler.sweep_forever())
        try:
            yield
        finally:
            self.connected(False)
            sweeper.cancel()
            await self.scheduler.stop()

    def connected(self, connected: bool) -> None:
        self.core.metrics.connected.labels(self.outlet.platform).set(connected)

    async def signed_in(self, author_id: str) -> None:
        """The bot's own id, so that an import does not take its answers for posts."""
        await self.set_note(OWN_ID, author_id)

    async def post(self, post: Post) -> None:
        """A message: new, edited or newly previewed. Its answer follows in the background."""
        if not post.links and post.edited_at is None:
            return
        if recorded := await self.core.db.write(post.channel, record, self.core, post):
            self.core.metrics.posts.labels(self.outlet.platform).inc()
            self.scheduler.take(post.channel, recorded.post_id)
            if recorded.unsettled_others:
                self.scheduler.look_for_more()

    async def deleted(self, channel: Channel, message_ids: Iterable[int]) -> None:
        """Any messages: posts, answers or neither."""
        ids = [each for each in message_ids if each not in self.scheduler.delivery.withdrawing]
        if await self.core.db.write(channel, forgetting.messages_deleted, channel, ids):
            self.scheduler.look_for_more()

    async def channel_deleted(self, channel: Channel) -> None:
        await retention.drop_channel(self.core.db, channel)

    async def moved(self, old_space: str, new: Channel) -> None:
        await self.core.db.write(None, retention.move, old_space, new)

    async def presence(self, space: str, present: bool) -> None:
        """The bot was added to a server or chat, or removed from it."""
        platform, at = self.outlet.platform, None if present else now()
        await self.core.db.write(None, lambda db: db.channels.set_removed(platform, space, at))

    async def spaces(self) -> set[str]:
        """The servers and chats that have data, and that the bot is in as far as it knows."""
        stored = await self.core.db.read(lambda db: db.channels.all(self.outlet.platform))
        return {s.channel.space for s in stored if s.channel.space and s.removed_at is None}

    async def note(self, name: str) -> str | None:
        return await self.core.db.read(lambda db: db.notes.get(f"{self.outlet.platform} {name}"))

    async def set_note(self, name: str, value: str) -> None:
        name = f"{self.outlet.platform} {name}"
        await self.core.db.write(None, lambda db: db.notes.put(name, value))
