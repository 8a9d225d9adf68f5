"""matrix-nio's encryption machine, which its documentation does not cover, and its key store.

nio's public client can't stand in for it. That one encrypts only for rooms that its own sync loop
has filled, decrypts only messages that name their sender's key, and lets one malformed key fail
all that came with it.

Every method blocks on SQLite or on arithmetic, so `Encryption` calls them on a thread of its own.
"""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nio import KeysClaimResponse, KeysQueryResponse, KeysUploadResponse, OlmEvent, ToDeviceEvent
from nio.crypto import InboundGroupSession, Olm
from nio.store import SqliteStore

from adapters.matrix.api import Json, object_at, text_at

log = logging.getLogger(__name__)

# Its warnings quote what it has decrypted.
logging.getLogger("nio").setLevel(logging.CRITICAL)

Device = tuple[str, str]  # a user, and the id of one of their devices

ONE_TIME_KEY = "signed_curve25519"


class KeyMissing(Exception):
    """The sender has not given us the key to this message, or not yet."""


class Machine:
    def __init__(self, user: str, device: str, file: Path, pickle_key: str) -> None:
        store = SqliteStore(user, device, str(file.parent), pickle_key, file.name)
        self._database = store.database
        try:
            # Held until it is closed: two processes with one set of keys would ruin them.
            self._database.pragma("locking_mode", "exclusive")
            with self._database.atomic("EXCLUSIVE"):
                self._olm = Olm(user, device, store)
        except BaseException:
            self._database.close()
            raise
        self.fingerprint: str = self._olm.account.identity_keys["ed25519"]

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _foreign_input(self) -> Iterator[None]:
        """nio raises all kinds of errors on malformed keys. They must cost only their owner."""
        try:
            yield
        except Exception as error:
            if type(error).__module__ == "peewee":  # the fault is the store's, such as a full disk
                raise
            log.debug("Matrix: skipped a malformed key (%s).", type(error).__name__)

    def keys_to_publish(self, on_server: int | None) -> Json | None:
        """Enough one-time keys to fill the stock. With None, the server lacks the device's too."""
        self._olm.account.shared = on_server is not None
        self._olm.uploaded_key_count = on_server
        if not self._olm.should_upload_keys:
            return None
        keys: Json = self._olm.share_keys()
        self._olm.save_account()  # first, or a crash would publish keys that we no longer have
        return keys

    def published(self) -> None:
        self._olm.handle_response(KeysUploadResponse(0, 0))

    def receive(self, events: list[Json]) -> None:
        """In one transaction, as opening a message uses up the key that it was sent to."""
        with self._database.atomic():
            for raw in events:
                with self._foreign_input():
                    if isinstance(event := ToDeviceEvent.parse_event(raw), OlmEvent):
                        self._olm.handle_to_device_event(event)

    def _session(self, room: str, session_id: str) -> InboundGroupSession | None:
        """By its id alone: messages need no longer name their sender's key."""
        by_sender = self._olm.inbound_group_store[room].values()
        return next((each[session_id] for each in by_sender if session_id in each), None)

    def has_key(self, room: str, session_id: str) -> bool:
        return self._session(room, session_id) is not None

    def decrypt(self, room: str, content: Json) -> Json:
        """The event's type and content, or nothing if it is malformed."""
        session = self._session(room, text_at(content, "session_id"))
        if session is None:
            raise KeyMissing
        with self._foreign_input():
            payload = object_at(json.loads(session.decrypt(content["ciphertext"])[0]))
            if payload.get("room_id") == room:
                return payload
        return {}

    def learn_devices(self, users: Json) -> None:
        with self._database.atomic():
            for user, devices in users.items():
                with self._foreign_input():
                    self._olm.handle_response(KeysQueryResponse({user: devices}, {}))

    def devices(self, users: Iterable[str]) -> frozenset[Device]:
        active = self._olm.device_store.active_user_devices
        return frozenset((user, device.id) for user in users for device in active(user))

    def without_session(self, users: list[str]) -> dict[str, list[str]]:
        return dict(self._olm.get_missing_sessions(users))

    def with_broken_session(self) -> dict[str, list[str]]:
        return dict(self._olm.get_users_for_key_claiming()) if self._olm.wedged_devices else {}

    def start_sessions(self, claimed: Json) -> None:
        with self._database.atomic():
            for user in claimed:
                for device, key in object_at(claimed, user).items():
                    with self._foreign_input():
                        self._olm.handle_response(KeysClaimResponse({user: {device: key}}, {}))

    def repairs(self) -> Json:
        """Messages that make devices with a broken session take up the new one. Each goes once."""
        messages: Json = {}
        for each in self._olm.outgoing_to_device_messages:
            messages.setdefault(each.recipient, {})[each.recipient_device] = each.content
        self._olm.outgoing_to_device_messages.clear()
        self._olm.wedged_devices.clear()
        return messages

    def has_room_key(self, room: str) -> bool:
        """False also once the key has been used for as long as one should be."""
        return not self._olm.should_share_group_session(room)

    def new_room_key(self, room: str) -> None:
        self._olm.create_outbound_group_session(room)

    def room_key_for(self, room: str, users: list[str]) -> list[Json]:
        """Bodies of to-device requests. Nobody verifies devices for a bot, so all get it."""
        with self._database.atomic():
            shares = self._olm.share_group_session_parallel(room, users, True)
            return [body for _, body in shares]

    def room_key_shared(self, room: str) -> None:
        self._olm.outbound_group_sessions[room].shared = True

    def encrypt(self, room: str, kind: str, content: Json) -> Json:
        return dict(self._olm.group_encrypt(room, {"type": kind, "content": content}))
