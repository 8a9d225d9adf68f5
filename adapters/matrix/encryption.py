"""Encrypted rooms: publishing our keys, fetching other devices', and sharing a room's with them."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import ParamSpec, TypeVar
from uuid import uuid4

from cachetools import TTLCache

from adapters.matrix.api import Json, MatrixApi, Unavailable, list_at, object_at, text_at
from adapters.matrix.internals import ONE_TIME_KEY, Device, Machine
from adapters.matrix.keyfolder import KeyFolder
from adapters.matrix.rooms import ENCRYPTED, MESSAGE, Room, RoomEvent
from bot.ports import Refused
from bot.runtime.tasks import contained

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

# A large room's key is shared a few members at a time, so that other rooms get the thread too.
USERS_AT_ONCE = 25
LOW_STOCK = 40  # of the 50 one-time keys that a device publishes
# The server tells us when someone's devices change. This is for servers that were unreachable.
SECONDS_TO_TRUST_DEVICE_LISTS = 3600


class Encryption:
    def __init__(self, api: MatrixApi, machine: Machine, thread: ThreadPoolExecutor) -> None:
        self._api = api
        self._machine = machine
        self._thread = thread
        self.fingerprint = machine.fingerprint
        self._listed: TTLCache[str, bool] = TTLCache(100_000, SECONDS_TO_TRUST_DEVICE_LISTS)
        self._recipients: dict[str, frozenset[Device]] = {}  # of each room's present key
        self._unpublished: Json | None = None
        self._upkeep_due = asyncio.Event()
        self._is_open = True

    @classmethod
    async def open(cls, api: MatrixApi, folder: KeyFolder, device: str) -> "Encryption":
        thread = ThreadPoolExecutor(1, "matrix-keys")  # it ends when nothing refers to it
        machine = await asyncio.wrap_future(thread.submit(folder.open_machine, device))
        return cls(api, machine, thread)

    def close(self) -> None:
        self._is_open = False
        self._thread.submit(self._machine.close)
        self._thread.shutdown()

    async def _run(self, call: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        if not self._is_open:  # a send was under way when the session ended
            raise Unavailable("signed out")
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._thread, partial(call, *args, **kwargs))

    async def publish(self, *, device_too: bool = False) -> None:
        """Others need one of our one-time keys before they can first send us a room's key."""
        if self._unpublished is None:
            stock = object_at(
                await self._api.post("keys", "upload", body={}), "one_time_key_counts"
            )
            on_server = None if device_too else stock.get(ONE_TIME_KEY, 0)
            self._unpublished = await self._run(self._machine.keys_to_publish, on_server)
        if not self._unpublished:
            return
        try:
            await self._api.post("keys", "upload", body=self._unpublished)
        except Refused as error:
            if device_too:
                raise
            # After a restore the server may have other keys with these ids, so move past them.
            log.info("Matrix: the server refused some one-time keys (%s).", error)
        await self._run(self._machine.published)
        self._unpublished = None

    async def receive(self, sync: Json) -> None:
        """Store the keys in a sync, which the next sync deletes."""
        lists = object_at(sync, "device_lists")
        for user in list_at(lists, "changed") + list_at(lists, "left"):
            self._listed.pop(user, None)
        events = list_at(object_at(sync, "to_device"), "events")
        if events:
            await self._run(self._machine.receive, events)
        if events or object_at(sync, "device_one_time_keys_count").get(ONE_TIME_KEY, 0) < LOW_STOCK:
            self._upkeep_due.set()

    async def keep_up(self) -> None:
        """Runs beside the sync loop, which must not wait for other people's servers."""
        while True:
            await contained(self._renew(), "renew the Matrix keys")
            await self._upkeep_due.wait()
            self._upkeep_due.clear()

    async def _renew(self) -> None:
        await self.publish()
        await self._claim(await self._run(self._machine.with_broken_session))
        if messages := await self._run(self._machine.repairs):
            await self._to_devices({"messages": messages})

    async def has_key(self, room_id: str, session_id: str) -> bool:
        return await self._run(self._machine.has_key, room_id, session_id)

    async def decrypt(self, room_id: str, event: RoomEvent) -> RoomEvent:
        """Raises KeyMissing. Only a message is opened: a redaction or state in there is forged."""
        if event.type != ENCRYPTED or not event.content:
            return event
        payload = await self._run(self._machine.decrypt, room_id, event.content)
        if text_at(payload, "type") != MESSAGE:
            return event
        return replace(event, type=MESSAGE, content=object_at(payload, "content"))

    async def encrypt(self, room: Room, kind: str, content: Json) -> Json:
        """One call at a time for each room. Its key changes whenever its members' devices do."""
        users = list(room.members)
        groups = [users[at : at + USERS_AT_ONCE] for at in range(0, len(users), USERS_AT_ONCE)]
        for group in groups:
            await self._list_devices(group)
        devices = await self._run(self._machine.devices, users)
        usable = await self._run(self._machine.has_room_key, room.id)
        if not usable or devices != self._recipients.get(room.id):
            await self._run(self._machine.new_room_key, room.id)
            for group in groups:
                await self._claim(await self._run(self._machine.without_session, group))
                for body in await self._run(self._machine.room_key_for, room.id, group):
                    await self._to_devices(body)
            await self._run(self._machine.room_key_shared, room.id)
            self._recipients[room.id] = devices
        inside = {key: value for key, value in content.items() if key != "m.relates_to"}
        outside = {key: value for key, value in content.items() if key == "m.relates_to"}
        return await self._run(self._machine.encrypt, room.id, kind, inside) | outside

    async def _list_devices(self, users: list[str]) -> None:
        unknown = [user for user in users if not self._listed.get(user)]
        if not unknown:
            return
        self._listed.update(dict.fromkeys(unknown, False))
        query = {"device_keys": {user: [] for user in unknown}, "timeout": 5000}
        found = await self._api.post("keys", "query", body=query)
        await self._run(self._machine.learn_devices, object_at(found, "device_keys"))
        # Whoever is no longer listed changed their devices meanwhile, and is asked about again.
        self._listed.update({user: True for user in unknown if user in self._listed})

    async def _claim(self, devices: dict[str, list[str]]) -> None:
        if devices:
            wanted = {user: dict.fromkeys(ids, ONE_TIME_KEY) for user, ids in devices.items()}
            body = {"one_time_keys": wanted, "timeout": 5000}
            claimed = await self._api.post("keys", "claim", body=body)
            await self._run(self._machine.start_sessions, object_at(claimed, "one_time_keys"))

    async def _to_devices(self, body: Json) -> None:
        await self._api.put("sendToDevice", ENCRYPTED, uuid4().hex, body=body)
