"""Two of nio's machines talk through our wrapper, with no server. An upgrade of nio shows here."""

import json

import pytest

from adapters.matrix import render
from adapters.matrix.internals import KeyMissing, Machine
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
    ana.machine.new_room_key(ROOM)
    (shared,) = ana.machine.room_key_for(ROOM, [bot.user])
    assert not ana.machine.has_room_key(ROOM)
    ana.machine.room_key_shared(ROOM)
    message = ana.machine.encrypt(ROOM, "m.room.message", {"body": "confidential"})

    with pytest.raises(KeyMissing):
        bot.machine.decrypt(ROOM, message)
    bot.receive(ana, shared["messages"][bot.user][bot.id])
    del message["sender_key"], message["device_id"]  # the specification has deprecated both
    assert bot.machine.decrypt(ROOM, message)["content"] == {"body": "confidential"}
    assert bot.machine.decrypt(ROOM, message | {"ciphertext": ["x"]}) == {}
    with pytest.raises(KeyMissing):
        bot.machine.decrypt("!other", message)
    assert not caplog.records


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
    machine.new_room_key(ROOM)
    machine.room_key_shared(ROOM)
    content = render.render((line("я" * (render.MAX_BYTES // 12)),))
    assert render.size(content) > render.MAX_BYTES
    encrypted = machine.encrypt(ROOM, "m.room.message", render.as_edit(content, "$" + "x" * 43))
    assert len(json.dumps(encrypted)) < 65_536 - 4_000  # the server adds ids and signatures
