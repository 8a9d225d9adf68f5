"""Encrypted rooms: publishing our keys, fetching other devices', and sharing a room's with them."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple, ParamSpec, TypeVar
from uuid import uuid4

from cachetools import TTLCache
from vodozemac import GroupSession

from adapters.matrix.api import Json, MatrixApi, Unavailable, list_at, object_at, text_at
from adapters.matrix.internals import ONE_TIME_KEY, Machine
from adapters.matrix.keyfolder import KeyFolder
from adapters.matrix.rooms import ENCRYPTED, MESSAGE, Room, RoomEvent
from bot.model import now
from bot.ports import Refused
from bot.runtime.tasks import contained

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

# A large room's key is shared a few members at a time, so that other rooms get the thread too.
USERS_AT_ONCE = 25
KEYS_AT_ONCE = 500  # of a bundle, likewise
LARGEST_BUNDLE = 16 * 2**20  # bytes: some 25,000 keys
LOW_STOCK = 40  # of the 50 one-time keys that a device publishes
# The server tells us when someone's devices change. This is for servers that were unreachable.
SECONDS_TO_TRUST_DEVICE_LISTS = 3600


class OwnKey(NamedTuple):
    """What the bot encrypts with in a room."""

    session: GroupSession
    made_at: int
    readers: object  # it is replaced when this would differ


class Encryption:
    def __init__(self, api: MatrixApi, machine: Machine, thread: ThreadPoolExecutor) -> None:
        self._api = api
        self._machine = machine
        self._thread = thread
        self.fingerprint = machine.fingerprint
        self._listed: TTLCache[str, bool] = TTLCache(100_000, SECONDS_TO_TRUST_DEVICE_LISTS)
        self._own_keys: dict[str, OwnKey] = {}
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
        await self._to_devices(await self._run(self._machine.repairs))

    async def invited(self, room_id: str, inviter: str) -> None:
        await self._run(self._machine.room_keys.invited, room_id, inviter)

    async def accept_bundle(self, room_id: str) -> None:
        """Take the keys to a room's earlier messages, if the bot's inviter has sent them."""
        if not (file := await self._run(self._machine.room_keys.bundle, room_id)):
            return
        try:
            data = await self._api.download(text_at(file, "url"), LARGEST_BUNDLE)
        except (Refused, Unavailable) as error:  # the messages that need no bundle are still read
            log.warning("Matrix: could not get the earlier keys of %s (%s).", room_id, error)
            return
        keys = await self._run(self._machine.open_bundle, file, data)
        for at in range(0, len(keys), KEYS_AT_ONCE):
            await self._run(self._machine.add_bundled, room_id, keys[at : at + KEYS_AT_ONCE])

    async def has_key(self, room_id: str, session_id: str, sender: str) -> bool:
        return bool(await self._run(self._machine.room_keys.of, room_id, session_id, sender))

    async def decrypt(self, room_id: str, event: RoomEvent) -> RoomEvent | None:
        """None while its key is missing. Only a message is opened: anything else is forged."""
        if event.type != ENCRYPTED or not event.content:
            return event
        payload = await self._run(self._machine.decrypt, room_id, event)
        if payload is None:
            return None
        if text_at(payload, "type") != MESSAGE:
            return event
        return replace(event, type=MESSAGE, content=object_at(payload, "content"))

    async def encrypt(self, room: Room, kind: str, content: Json) -> Json:
        """One call at a time for each room."""
        users = list(room.members)
        groups = [users[at : at + USERS_AT_ONCE] for at in range(0, len(users), USERS_AT_ONCE)]
        for group in groups:
            await self._list_devices(group)
        devices = await self._run(self._machine.devices, users)
        shared = room.history_visibility in ("shared", "world_readable")
        # Whoever came and went between two messages may have been given the key by an inviter.
        readers = devices, room.last_departure, shared
        key, (most, longest) = self._own_keys.get(room.id), room.key_lifetime
        is_spent = key and (key.session.message_index >= most or now() - key.made_at >= longest)
        if not key or is_spent or key.readers != readers:
            key = OwnKey(await self._run(self._machine.new_room_key, room.id), now(), readers)
            for group in groups:
                await self._claim(await self._run(self._machine.without_session, group))
                await self._to_devices(
                    await self._run(self._machine.room_key_for, room.id, key.session, group, shared)
                )
            self._own_keys[room.id] = key
        inside = {key: value for key, value in content.items() if key != "m.relates_to"}
        outside = {key: value for key, value in content.items() if key == "m.relates_to"}
        return await self._run(self._machine.encrypt, room.id, key.session, kind, inside) | outside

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

    async def _to_devices(self, messages: Json) -> None:
        if messages:
            await self._api.put("sendToDevice", ENCRYPTED, uuid4().hex, body={"messages": messages})
