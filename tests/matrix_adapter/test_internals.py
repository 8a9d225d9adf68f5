"""Two of nio's machines talk through our wrapper, with no server. An upgrade of nio shows here."""

import json
from dataclasses import replace

import pytest
from nio.crypto.attachments import encrypt_attachment
from vodozemac import InboundGroupSession

from adapters.matrix import render
from adapters.matrix.internals import Machine
from adapters.matrix.rooms import ENCRYPTED, RoomEvent
from bot.text import line

ROOM = "!room"


class Device:
    def __init__(self, folder, user):
        self.user = user
        self.machine = Machine(user, "ID" + user[1], folder / f"{user[1]}.db", "secret")
        self.keys = self.machine.keys_to_publish(None)
        self.machine.published()
        self.id = self.keys["device_keys"]["device_id"]

    def learn(self, other):
        self.machine.learn_devices({other.user: {other.id: other.keys["device_keys"]}})

    def claim(self, other):
        key = dict([other.keys["one_time_keys"].popitem()])
        self.machine.start_sessions({other.user: {other.id: key}})

    def receive(self, sender, content):
        event = {"type": "m.room.encrypted", "sender": sender.user, "content": content}
        self.machine.receive([event])

    def meet(self, other):
        self.learn(other)
        self.claim(other)

    def give(self, other, key):
        messages = self.machine.room_key_for(ROOM, key, [other.user], True)
        other.receive(self, messages[other.user][other.id])

    def write(self, key, room=ROOM):
        content = self.machine.encrypt(room, key, "m.room.message", {"body": "confidential"})
        del content["sender_key"], content["device_id"]  # the specification has deprecated both
        return RoomEvent(f"${key.message_index}", ENCRYPTED, self.user, 0, content, {})

    def read(self, event, room=ROOM):
        payload = self.machine.decrypt(room, event)
        return "no key" if payload is None else payload.get("content", {}).get("body")


@pytest.fixture
def pair(tmp_path):
    devices = [Device(tmp_path, user) for user in ("@ana:home.example", "@bot:home.example")]
    yield devices
    for device in devices:
        device.machine.close()


def test_a_message_is_read_with_its_key_and_only_in_its_room(pair, caplog):
    ana, bot = pair
    broken = bot.keys["device_keys"] | {"user_id": "@eve:x", "signatures": 7}
    ana.machine.learn_devices({"@eve:x": {bot.id: broken}})
    ana.learn(bot)
    assert ana.machine.devices([bot.user, "@eve:x"]) == {(bot.user, bot.id)}
    assert ana.machine.without_session([bot.user]) == {bot.user: [bot.id]}
    ana.claim(bot)
    key = ana.machine.new_room_key(ROOM)
    early = ana.write(key)
    assert bot.read(early) == "no key"
    ana.give(bot, key)
    message = ana.write(key)
    assert bot.read(message) == "confidential"
    junk = replace(message, content=message.content | {"ciphertext": ["x"]})
    assert bot.read(early) == bot.read(junk) == bot.read(message, "!other") == "no key"
    assert bot.read(ana.write(key, "!other")) is None
    assert not caplog.records


def test_a_message_counts_once_and_only_from_its_keys_sender(pair):
    ana, bot = pair
    ana.meet(bot)
    ana.give(bot, key := ana.machine.new_room_key(ROOM))
    message = ana.write(key)
    ana.give(bot, key)  # a later copy opens less, and must not replace the first
    assert bot.read(replace(message, sender="@eve:x", id="$copy")) == "no key"
    assert bot.read(message) == bot.read(message) == "confidential"
    assert bot.read(replace(message, id="$copy")) is None


@pytest.mark.parametrize("fault", [None, "user_id", "keys", "algorithms"])
def test_a_key_is_dropped_if_the_device_that_it_names_is_not_its_senders(pair, fault):
    ana, bot = pair
    ana.meet(bot)
    device = dict(ana.keys["device_keys"])
    if fault == "algorithms":  # only the signature is wrong
        device[fault] = []
    elif fault:
        other_key = {f"curve25519:{ana.id}": "A" * 43}
        device[fault] = "@eve:x" if fault == "user_id" else device["keys"] | other_key
        del device["signatures"]
        device["signatures"] = {ana.user: {f"ed25519:{ana.id}": ana.machine._olm.sign_json(device)}}
    session = ana.machine._olm.session_store.get(
        bot.machine._olm.account.identity_keys["curve25519"]
    )
    encrypt = session.encrypt  # nio itself names no device
    session.encrypt = lambda text: encrypt(
        json.dumps(json.loads(text) | {"sender_device_keys": device})
    )
    ana.give(bot, key := ana.machine.new_room_key(ROOM))
    assert bot.read(ana.write(key)) == ("no key" if fault else "confidential")


def test_a_bundle_opens_earlier_messages_of_its_own_room(pair):
    ana, bot = pair
    key = ana.machine.new_room_key(ROOM)
    exported = InboundGroupSession(key.session_key).export_at(0).to_base64()
    entry = {"algorithm": "m.megolm.v1.aes-sha2", "room_id": ROOM, "session_key": exported}
    data, file = encrypt_attachment(json.dumps({"room_keys": [7, {}, entry]}).encode())
    early = ana.write(key)
    assert bot.machine.open_bundle(file, data + b" ") == []
    for room in (ROOM, "!other"):
        bot.machine.add_bundled(room, bot.machine.open_bundle(file, data))
    assert bot.read(ana.write(key, "!other"), "!other") == "no key"
    ana.meet(bot)
    ana.give(bot, key)
    assert bot.read(replace(early, sender="@eve:x")) == "no key"
    assert bot.read(early) == "confidential"


def test_keys_that_an_earlier_release_left_to_nio_are_kept(pair, tmp_path):
    ana, bot = pair
    key = ana.machine.new_room_key(ROOM)
    bot.machine._olm.create_group_session(
        "c", "e", ROOM, key.session_id, key.session_key.to_base64()
    )
    bot.machine.close()
    bot.machine = Machine(bot.user, bot.id, tmp_path / "b.db", "secret")
    assert bot.read(ana.write(key)) == "confidential"


def test_a_broken_session_is_replaced(pair):
    ana, bot = pair
    bot.learn(ana)
    ana_key, bot_key = (
        each.keys["device_keys"]["keys"][f"curve25519:{each.id}"] for each in (ana, bot)
    )
    in_a_lost_session = "Awog" + "A" * 43 + "QACIQ" + "A" * 32
    content = {"algorithm": "m.olm.v1.curve25519-aes-sha2", "sender_key": ana_key}
    bot.receive(ana, content | {"ciphertext": {bot_key: {"type": 1, "body": in_a_lost_session}}})
    assert bot.machine.with_broken_session() == {ana.user: [ana.id]}

    bot.claim(ana)
    ana.learn(bot)
    ana.receive(bot, bot.machine.repairs()[ana.user][ana.id])
    assert ana.machine.without_session([bot.user]) == {} == bot.machine.repairs()


def test_the_longest_answer_can_be_edited_in_an_encrypted_room(pair):
    machine = pair[0].machine
    key = machine.new_room_key(ROOM)
    content = render.render((line("я" * (render.MAX_BYTES // 12)),))
    assert render.size(content) > render.MAX_BYTES
    encrypted = machine.encrypt(
        ROOM, key, "m.room.message", render.as_edit(content, "$" + "x" * 43)
    )
    assert len(json.dumps(encrypted)) < 65_536 - 4_000  # the server adds ids and signatures
