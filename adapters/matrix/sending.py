"""Putting events into rooms: encrypted where the room is, and within the account's rate limit."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from weakref import WeakValueDictionary

from adapters.matrix.api import Json, Limited, text_at
from adapters.matrix.client import Client
from adapters.matrix.events import ENCRYPTED

# A longer wait is left to the core, which knows whether the event is still wanted by then.
LONGEST_WAIT = 30.0
# Calls that may be refused in one turn. The first finds out how long to wait.
REFUSALS = 3
# A call that takes longer, as when a large room gets a new key, is made again out of turn.
SECONDS_FOR_A_TURN = 3.0

Call = Callable[[], Awaitable[Json]]


class Sender:
    """The limit is for the whole account, so once it is reached the rooms take turns.

    A room has one event under way at a time. However many more it has, another room's event waits
    for only that one.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._rooms: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._turn = asyncio.Lock()  # taken only while the limit is felt

    async def send(self, room_id: str, kind: str, content: Json, transaction: str) -> str:
        """Return the event's id. The server takes a transaction once, and repeats its answer."""
        call = partial(self._put, room_id, kind, content, transaction)
        return text_at(await self._within_limit(room_id, call), "event_id")

    async def redact(self, room_id: str, event_id: str) -> None:
        path = "rooms", room_id, "redact", event_id, f"redact-{event_id}"
        await self._within_limit(room_id, partial(self._client.api.put, *path, body={}))

    async def _put(self, room_id: str, kind: str, content: Json, transaction: str) -> Json:
        room = self._client.room(room_id)
        if room.encrypted:
            kind, content = ENCRYPTED, await self._client.encryption.encrypt(room, kind, content)
        return await self._client.api.put("rooms", room_id, "send", kind, transaction, body=content)

    async def _within_limit(self, room_id: str, call: Call) -> Json:
        async with self._rooms.setdefault(room_id, asyncio.Lock()):
            if not self._turn.locked():
                with suppress(Limited):
                    return await call()
            async with self._turn:
                for _ in range(REFUSALS):
                    try:
                        return await asyncio.wait_for(call(), SECONDS_FOR_A_TURN)
                    except TimeoutError:
                        break
                    except Limited as error:
                        if not error.seconds or error.seconds > LONGEST_WAIT:
                            raise
                        await asyncio.sleep(error.seconds)
            return await call()
