"""The signed-in account: its rooms, and reading what is in them."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from json import dumps
from typing import NamedTuple, TypeVar

from bot.chat.service import Backoff

from adapters.matrix.api import Api, Json, Limited, Rejected, list_at, text_at
from adapters.matrix.config import Config
from adapters.matrix.encryption import Encryption
from adapters.matrix.events import Event, parse, parse_all
from adapters.matrix.rooms import Room
from bot.ports import Refused, TryLater

log = logging.getLogger(__name__)

T = TypeVar("T")

PAGE = 100
# A call that fails this often while syncs succeed will never work. That takes about two minutes.
FAILURES_TO_GIVE_UP = 9


class Page(NamedTuple):
    events: list[Event]
    end: str | None  # the token to go on from


@dataclass(slots=True)
class Client:
    config: Config
    api: Api
    encryption: Encryption
    rooms: dict[str, Room] = field(default_factory=dict)  # those it has joined
    connected: bool = False

    def room(self, room_id: str) -> Room:
        if room_id not in self.rooms:
            raise Refused("the bot is not in the room")
        return self.rooms[room_id]

    async def insist(self, call: Callable[[], Awaitable[T]]) -> T:
        """Wait out any outage or rate limit, but not an event that the server cannot serve."""
        backoff, failures = Backoff(), 0
        while True:
            try:
                return await call()
            except TryLater as error:
                failures += self.connected and not isinstance(error, Limited)
                if failures >= FAILURES_TO_GIVE_UP:
                    raise Refused(str(error)) from None
                await asyncio.sleep(backoff.next(error.seconds))

    async def event(self, room_id: str, event_id: str) -> Event | None:
        """As it was first sent, or emptied if it is redacted. None if the bot may not see it."""
        try:
            return parse(await self.api.get("rooms", room_id, "event", event_id))
        except Rejected:
            return None

    async def related(self, room_id: str, event_id: str, kind: str, sender: str) -> list[Event]:
        """One sender's edits of an event, or reactions to it. Only the latest hundred are read."""
        path = "rooms", room_id, "relations", event_id, kind
        found = await self.api.call("GET", *path, query={"limit": str(PAGE)}, version="v1")
        return [event for event in parse_all(list_at(found, "chunk")) if event.sender == sender]

    async def pages(
        self,
        room_id: str,
        types: Sequence[str],
        start: str | None,
        until: str | None = None,
        *,
        backwards: bool = False,
    ) -> AsyncIterator[Page]:
        """Without `start`, from the room's beginning or, backwards, from its end."""
        fixed = {"dir": "b" if backwards else "f", "limit": str(PAGE)}
        fixed |= {"filter": dumps({"types": types})} | ({"to": until} if until else {})
        while True:
            query = fixed | ({"from": start} if start else {})
            found: Json = await self.insist(
                partial(self.api.get, "rooms", room_id, "messages", query=query)
            )
            end = text_at(found, "end") or None
            yield Page(parse_all(list_at(found, "chunk")), end)
            if end in (None, start, until):
                return
            start = end
