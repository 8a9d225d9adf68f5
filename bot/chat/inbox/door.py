"""Decides which chats are served: all, those on the operator's list, or by default the owner's."""

import asyncio
import hmac
import logging
from collections.abc import Callable

from cachetools import LRUCache

from bot.chat import owners
from bot.chat.core import EVERY_CHAT, Core
from bot.model import Channel, Command, Event, Joined, Moved, Post, whole_chat
from bot.ports import Platform
from bot.runtime.limits import acting_for
from bot.store import Store
from bot.text import printable

log = logging.getLogger(__name__)


class Door:
    def __init__(self, core: Core, platform: Platform) -> None:
        self._core = core
        self._platform = platform
        self._ownership = owners.Ownership()
        self._reading = asyncio.Lock()  # or an older reading could replace a newer
        self._code_shown = ""
        self._not_listed: LRUCache[str, None] = LRUCache(10_000)
        self._is_public = platform.name == "terminal" or EVERY_CHAT in (core.allowed_chats or ())
        self.is_owners = core.allowed_chats is None and not self._is_public

    @property
    def owners(self) -> frozenset[str]:
        named = (each.partition(":") for each in self._core.owners)
        ours = (user for platform, _, user in named if platform == self._platform.name)
        return self._ownership.owners.union(ours, self._platform.owners)

    def serves(self, chat: str) -> bool:
        if self._is_public or self.is_owners:
            return self._is_public or chat in self._ownership.served
        name = f"{self._platform.name}:{chat}"
        is_listed = name in (self._core.allowed_chats or ())
        if not is_listed and name not in self._not_listed:
            self._not_listed[name] = None
            log.info("Ignoring %s: it is not in DEJALINK_ALLOWED_CHATS.", printable(name, 300))
        return is_listed

    async def refresh(self) -> None:
        """Another process, or `dejalink chats`, may have changed something."""
        if self.is_owners:
            async with self._reading:
                self._ownership = await self._core.db.read(owners.ownership, self._platform.name)

    async def invite_an_owner(self) -> None:
        """Print the link that names one: at each start, and again if its code named nobody."""
        platform = self._platform
        if not self.is_owners or self.owners or not platform.owner_link("", private=False):
            return
        if not self._ownership.code:
            await self._change(lambda store: owners.make_code(store, platform.name))
        if (code := self._ownership.code) and code != self._code_shown:
            private, self._code_shown = bool(self._code_shown), code
            link = platform.owner_link(code, private=private)
            step = "An anonymous admin can't be it, so" if private else "To add it to a group,"
            text = "%s: the bot has no owner yet. %s open this link. It works once, and makes you "
            log.info(f"{text}the owner:\n%s", platform.name.title(), step, link, extra={"qr": link})

    async def hear(self, event: Event) -> None:
        """Serve the event's chat if the event asks for that."""
        if not self.is_owners:
            return
        if isinstance(event, Command) and self._is_the_code(event):
            user = None if event.anonymous else event.author.id
            name, code = self._platform.name, self._ownership.code
            await self.open(event, lambda store: owners.redeem(store, name, code, user))
        elif not self.serves(event.channel.chat) and self._is_vouched_for(event):
            await self.open(event)
        else:
            await self.make_sure(event.channel)

    async def make_sure(self, chat: Channel) -> None:
        """Before an event is dropped: another process may have let its chat in just now."""
        if self.is_owners and self._core.db.is_shared and not self.serves(chat.chat):
            with acting_for(f"{chat.platform} strangers"):
                known = await self._core.db.read(owners.decision, chat)
            if known and known.served:
                await self.refresh()

    async def open(self, event: Event, if_so: Callable[[Store], bool] = bool) -> None:
        def serve(store: Store) -> None:
            if if_so(store):
                owners.decide(store, event.channel, True, self._core.clock.now(), title_in(event))

        was_served = self.serves(event.channel.chat)
        await self._change(serve)
        if self.serves(event.channel.chat) and not was_served:
            name = label(event.channel, title_in(event))
            log.info("Now serving %s. To try it, post one link there twice.", name)

    def _is_the_code(self, command: Command) -> bool:
        code, given = self._ownership.code, ascii(command.argument.strip())
        is_open = bool(code) and command.name == "start" and not self.owners
        return is_open and hmac.compare_digest(ascii(code), given)

    def _is_vouched_for(self, event: Event) -> bool:
        match event:
            case Joined(by=str(user)):
                return user in self.owners or self._platform.may_invite(user)
            case Moved():
                return self.serves(event.old_chat)
            case Command(name="allow"):
                return event.author.id in self.owners
            case Command() | Post() if event.channel.private:
                return event.author.id in self.owners
        return False

    async def _change(self, change: Callable[[Store], None]) -> None:
        await self._core.db.write(whole_chat(self._platform.name, ""), change)
        await self.refresh()


def title_in(event: Event) -> str:
    """Of its chat. A channel's title is that only where the channel is the whole chat."""
    channel = event.channel
    if isinstance(event, Post | Command) and channel.private:
        return event.author.name
    own = channel.title if channel.id == channel.chat else None
    return (event.title if isinstance(event, Joined) else None) or own or ""


def label(chat: Channel, title: str) -> str:
    name = printable(chat.chat_name, 300)
    return f'"{printable(title, 100)}" ({name})' if title else name
