"""matrix-nio's encryption machine, which its documentation does not cover, and its key store.

nio's public client can't stand in for it. That one encrypts only for rooms that its own sync loop
has filled, decrypts only messages that name their sender's key, and lets one malformed key fail
all that came with it. It knows nothing of shared history, or of whose a room's key is.

Every method blocks on SQLite or on arithmetic, so `Encryption` calls them on a thread of its own.
"""

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

from nio import (
    Api,
    KeysClaimResponse,
    KeysQueryResponse,
    KeysUploadResponse,
    OlmEvent,
    ToDeviceEvent,
)
from nio.crypto import Olm, decrypt_attachment
from nio.store import SqliteStore
from vodozemac import (
    ExportedSessionKey,
    GroupSession,
    InboundGroupSession,
    MegolmMessage,
    SessionKey,
)

from adapters.matrix.api import Json, list_at, object_at, text_at
from adapters.matrix.rooms import RoomEvent

log = logging.getLogger(__name__)
logging.getLogger("nio").setLevel(logging.CRITICAL)  # its warnings quote what it has decrypted

UNKNOWN = ""  # as a key's sender: a bundle does not say whose its keys are

_SET_UP = (
    """CREATE TABLE IF NOT EXISTS room_keys
    (room, session, sender, pickle, PRIMARY KEY (room, session, sender)) WITHOUT ROWID""",
    """CREATE TABLE IF NOT EXISTS opened
    (session, position, event, PRIMARY KEY (session, position)) WITHOUT ROWID""",
    "CREATE TABLE IF NOT EXISTS bundles (room, sender, file, PRIMARY KEY (room, sender))",
    "CREATE TABLE IF NOT EXISTS inviters (room PRIMARY KEY, sender)",
    # Earlier releases left the keys to nio, which does not record their senders.
    """INSERT OR IGNORE INTO room_keys
    SELECT room_id, session_id, '', CAST(session AS TEXT) FROM megolminboundsessions""",
    "DELETE FROM megolminboundsessions",
)

Device = tuple[str, str]  # a user, and the id of one of their devices

ONE_TIME_KEY = "signed_curve25519"
_MEGOLM = "m.megolm.v1.aes-sha2"
_BUNDLE = "m.room_key_bundle", "io.element.msc4268.room_key_bundle"


class RoomKeys:
    """The keys to rooms' messages, each with who gave it, in tables beside nio's."""

    def __init__(self, sql: Callable[..., Any], pickle_key: str) -> None:
        self._sql = sql
        self._secret = sha256(pickle_key.encode()).digest()
        for statement in _SET_UP:
            sql(statement)

    def add(self, room: str, sender: str, key: InboundGroupSession) -> None:
        """Each sender's copy is apart, so nobody can claim or spoil a key by passing it on."""
        known = self._copies(room, key.session_id).get(sender)
        if known is None or key.first_known_index < known.first_known_index:
            row = room, key.session_id, sender, key.pickle(self._secret)
            self._sql("REPLACE INTO room_keys VALUES (?, ?, ?, ?)", row)

    def of(self, room: str, session: str, sender: str) -> list[InboundGroupSession]:
        """Nothing if the key is known to be someone else's."""
        copies = self._copies(room, session)
        if sender not in copies and copies.keys() != {UNKNOWN}:
            return []
        return [copies[each] for each in (sender, UNKNOWN) if each in copies]

    def _copies(self, room: str, session: str) -> dict[str, InboundGroupSession]:
        query = "SELECT sender, pickle FROM room_keys WHERE room = ? AND session = ?"
        rows = self._sql(query, (room, session))
        return {who: InboundGroupSession.from_pickle(key, self._secret) for who, key in rows}

    def is_replay(self, session: str, position: int, event: str) -> bool:
        """Each position in a key belongs to the first event that was opened with it."""
        self._sql("INSERT OR IGNORE INTO opened VALUES (?, ?, ?)", (session, position, event))
        query = "SELECT event FROM opened WHERE session = ? AND position = ?"
        return list(self._sql(query, (session, position))) != [(event,)]

    def invited(self, room: str, sender: str) -> None:
        self._sql("REPLACE INTO inviters VALUES (?, ?)", (room, sender))

    def add_bundle(self, room: str, sender: str, file: Json) -> None:
        self._sql("REPLACE INTO bundles VALUES (?, ?, ?)", (room, sender, json.dumps(file)))

    def bundle(self, room: str) -> Json | None:
        """The file of earlier keys that the bot's inviter sent. Anyone else's does not count."""
        query = "SELECT file FROM bundles NATURAL JOIN inviters WHERE room = ?"
        rows = self._sql(query, (room,)).fetchall()
        return json.loads(rows[0][0]) if rows else None


class Machine:
    def __init__(self, user: str, device: str, file: Path, pickle_key: str) -> None:
        store = SqliteStore(user, device, str(file.parent), pickle_key, file.name)
        self._database = store.database
        try:
            # Held until it is closed: two processes with one set of keys would ruin them.
            self._database.pragma("locking_mode", "exclusive")
            with self._database.atomic("EXCLUSIVE"):
                self._olm = Olm(user, device, store)
                self.room_keys = RoomKeys(self._database.execute_sql, pickle_key)
        except BaseException:
            self._database.close()
            raise
        self._olm._handle_olm_event = self._take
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
        if on_server is None:
            keys["fallback_keys"] = self._fallback_key()
        self._olm.save_account()  # first, or a crash would publish keys that we no longer have
        return keys

    def _fallback_key(self) -> Json:
        """The server gives it out when the stock runs dry, as it may while the bot is down."""
        account = self._olm.account._account
        account.generate_fallback_key()
        ((name, public),) = account.fallback_key.items()
        key = {"key": public.to_base64(), "fallback": True}
        signature = {f"ed25519:{self._olm.device_id}": self._olm.sign_json(key)}
        return {
            f"{ONE_TIME_KEY}:fallback{name}": key | {"signatures": {self._olm.user_id: signature}}
        }

    def published(self) -> None:
        self._olm.handle_response(KeysUploadResponse(0, 0))

    def receive(self, events: list[Json]) -> None:
        """In one transaction, as opening a message uses up the key that it was sent to."""
        with self._database.atomic():
            for raw in events:
                with self._foreign_input():
                    if isinstance(event := ToDeviceEvent.parse_event(raw), OlmEvent):
                        self._olm.handle_to_device_event(event)

    def _take(self, sender: str, sender_key: str, payload: Json) -> None:
        """A message to this device, which nio has opened and found to name both ends rightly."""
        device, content = payload.get("sender_device_keys"), payload["content"]
        if device is not None:
            name, signing_key = device["device_id"], payload["keys"]["ed25519"]
            stated = [device["keys"][f"{kind}:{name}"] for kind in ("curve25519", "ed25519")]
            if [device["user_id"], *stated] != [sender, sender_key, signing_key]:
                return
            if not self._olm.verify_json(device, signing_key, sender, name):
                return
        room = text_at(content, "room_id")
        if payload["type"] == "m.room_key" and content["algorithm"] == _MEGOLM:
            key = InboundGroupSession(SessionKey(content["session_key"]))
            self.room_keys.add(room, sender, key)
        elif payload["type"] in _BUNDLE and device:
            self.room_keys.add_bundle(room, sender, object_at(content, "file"))

    def open_bundle(self, file: Json, data: bytes) -> list[Json]:
        with self._foreign_input():
            plain = decrypt_attachment(data, file["key"]["k"], file["hashes"]["sha256"], file["iv"])
            return list_at(json.loads(plain), "room_keys")
        return []

    def add_bundled(self, room: str, keys: list[Json]) -> None:
        with self._database.atomic():
            for each in keys:
                with self._foreign_input():
                    if (each["room_id"], each["algorithm"]) == (room, _MEGOLM):
                        key = ExportedSessionKey(each["session_key"])
                        self.room_keys.add(room, UNKNOWN, InboundGroupSession.import_session(key))

    def decrypt(self, room: str, event: RoomEvent) -> Json | None:
        """Its type and content; empty if it is another room's or a copy. None without the key."""
        session = text_at(event.content, "session_id")
        for key in self.room_keys.of(room, session, event.sender):
            # A key opens nothing from before it was given, where a bundle's copy may.
            with self._foreign_input():
                opened = key.decrypt(MegolmMessage.from_base64(event.content["ciphertext"]))
                payload = json.loads(opened.plaintext)
                is_new = payload["room_id"] == room and not self.room_keys.is_replay(
                    session, opened.message_index, event.id
                )
                return payload if is_new else {}
        return None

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

    def new_room_key(self, room: str) -> GroupSession:
        key = GroupSession()
        self.room_keys.add(room, self._olm.user_id, InboundGroupSession(key.session_key))
        return key

    def room_key_for(self, room: str, key: GroupSession, users: list[str], shared: bool) -> Json:
        """To-device messages. Nobody verifies devices for a bot, so all get one."""
        olm, messages = self._olm, defaultdict[str, Json](dict)
        content = {
            "algorithm": _MEGOLM,
            "room_id": room,
            "session_id": key.session_id,
            "session_key": key.session_key.to_base64(),
            # Element's library ignores the specification's "shared_history", and reads this name.
            "m.shared_history": shared,
        }
        with self._database.atomic():
            for user, name in self.devices(users):
                device = olm.device_store[user][name]
                if session := olm.session_store.get(device.curve25519):
                    messages[user][name] = olm._olm_encrypt(session, device, "m.room_key", content)
        return messages

    def encrypt(self, room: str, key: GroupSession, kind: str, content: Json) -> Json:
        plain = Api.to_json({"room_id": room, "type": kind, "content": content})
        return {
            "algorithm": _MEGOLM,
            "sender_key": self._olm.account.identity_keys["curve25519"],
            "device_id": self._olm.device_id,
            "session_id": key.session_id,
            "ciphertext": key.encrypt(plain.encode()).to_base64(),
        }
