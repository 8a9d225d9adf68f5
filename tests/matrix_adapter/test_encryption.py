"""Encrypted rooms, with a member on Element's own library who accepts only signed devices."""

import json
import shutil
import signal
import stat
from contextlib import closing
from functools import partial

import pytest
from aiohttp import web

from adapters.matrix.internals import Machine
from tests.matrix_adapter.conftest import BY_PASSWORD, OTHER, TRACKED, URL
from tests.support.matrix import Place
from tests.support.matrix_element import Element
from tests.support.platform import eventually
from tests.support.synapse import PASSWORD


@pytest.fixture
async def element(matrix):
    async with Element(matrix.server) as member:
        yield member


async def greeted_room(matrix, element):
    room = await element.encrypted_room(matrix.user)
    (greeting,) = await eventually(lambda: element.read)
    assert all(word in greeting["content"]["body"] for word in ("encrypted", "store", "visit"))
    return room


def from_the_bot(matrix, element, room):
    page = matrix.server.call(element.token, "GET", "rooms", room, "messages", dir="b", limit=100)
    return [e for e in page["chunk"] if e["sender"] == matrix.user and "state_key" not in e]


@pytest.mark.process
async def test_a_strict_client_reads_the_answers_before_and_after_a_restart(
    matrix, element, dejalink
):
    env = matrix.env | BY_PASSWORD
    await dejalink.start(**env)
    await matrix.connected()
    room = await greeted_room(matrix, element)
    first = await element.post(room, f"confidential {TRACKED}")
    assert (await element.answer(first))["content"]["body"].startswith(f"{URL} · ")

    await dejalink.stop(signal.SIGKILL)
    while_down = await element.post(room, f"{URL}&fbclid=1")
    await dejalink.start(**env)
    await matrix.connected()
    for post in (while_down, await element.post(room, f"{URL}&fbclid=2")):
        assert URL in (await element.answer(post))["content"]["body"]

    events = from_the_bot(matrix, element, room)
    assert {event["type"] for event in events} == {"m.room.encrypted"} and len(events) == 4
    assert "news.example" not in json.dumps(events)
    assert matrix.relay.requests.count(("POST", "login")) == 1
    kept = [*(dejalink.folder / "matrix").glob("*"), *(dejalink.folder / "matrix").glob("*/*")]
    assert len(kept) >= 3 and not any(stat.S_IMODE(each.stat().st_mode) & 0o077 for each in kept)
    assert not any(secret in dejalink.log for secret in (PASSWORD, "confidential", "Traceback"))


async def test_late_keys_edits_and_reactions(matrix, element, bot):
    await bot.start()
    room = await greeted_room(matrix, element)

    held = []

    async def hold_keys_back(request, pass_on):
        answer = await pass_on()
        if "since" not in request.query:
            return answer
        sync = json.loads(answer.body)
        if releasing:
            sync["to_device"] = {"events": held}
            matrix.relay.intercept = None
        else:
            held.extend(sync.pop("to_device", {}).get("events", []))
        return web.json_response(sync)

    releasing, matrix.relay.intercept = False, hold_keys_back
    await bot.restart()
    post = await element.post(room, TRACKED)
    await eventually(lambda: held and bot.count(f"inbox WHERE instr(event, '{post}')"))
    await bot.stop()
    releasing = True
    await bot.start()
    answer = await element.answer(post)

    new = {"msgtype": "m.text", "body": f"{OTHER}?fbclid=x"}
    edit = {"m.new_content": new, "m.relates_to": {"rel_type": "m.replace", "event_id": post}}
    await element.post(room, "* other", **edit)
    assert "/other " in (await element.answer(answer["id"]))["content"]["m.new_content"]["body"]

    await element.answer(await element.post(room, "!dejalink settings notice react"))
    invitation = {"user_id": matrix.server.member("ana")}
    matrix.server.call(element.token, "POST", "rooms", room, "invite", body=invitation)
    reaction = await element.answer(await matrix.post(Place(room), "ana", OTHER))
    assert reaction["type"] == "m.reaction"
    assert {event["type"] for event in from_the_bot(matrix, element, room)} == {"m.room.encrypted"}


async def test_an_invited_member_reads_the_bots_messages_if_history_was_shared(
    matrix, element, bot
):
    await bot.start()
    room = await greeted_room(matrix, element)
    shared = await element.answer(await element.post(room, TRACKED))
    async with Element(matrix.server) as newcomer:
        # In its strict mode, the library stops trusting an inviter's keys to anyone's messages
        # if it first learns of their device after it took the keys, as it may on joining.
        await newcomer.order("meet", matrix.user)
        await element.order("invite", room, newcomer.user)
        await newcomer.order("join", room)
        assert URL in (await newcomer.order("read", room, shared["id"]))["body"]


@pytest.mark.parametrize("by_inviter", [True, False])
async def test_backfill_reads_with_the_inviters_keys_and_says_when_it_cannot(
    matrix, element, bot, by_inviter
):
    await bot.start()
    await bot.stop()
    ana = matrix.server.member("ana")
    room = await element.encrypted_room(ana)
    matrix.server.call(ana, "POST", "join", room)
    await element.post(room, TRACKED)
    await element.order("invite", room, matrix.user)
    if not by_inviter:
        matrix.server.call(
            element.token, "POST", "rooms", room, "kick", body={"user_id": matrix.user}
        )
        matrix.server.call(ana, "POST", "rooms", room, "invite", body={"user_id": matrix.user})
    await bot.start()
    await eventually(lambda: element.read)
    await bot.restart()
    reply = (await element.answer(await element.post(room, "!dejalink backfill")))["content"][
        "body"
    ]
    assert f"Links added: {int(by_inviter)}" in reply
    assert ("couldn't read all" in reply) is not by_inviter


async def test_a_copy_of_an_encrypted_message_is_not_read(matrix, element, bot):
    await bot.start()
    room = await greeted_room(matrix, element)
    ana, call = matrix.server.member("ana"), matrix.server.call
    call(element.token, "POST", "rooms", room, "invite", body={"user_id": ana})
    call(ana, "POST", "join", room)
    await element.answer(post := await element.post(room, TRACKED))
    await bot.restart()
    content = call(element.token, "GET", "rooms", room, "event", post)["content"]
    for who in (element.token, ana):
        call(who, "PUT", "rooms", room, "send", "m.room.encrypted", "copy", body=content)
    await element.answer(await element.post(room, f"{OTHER}?fbclid=x"))
    assert bot.count("post") == 2


async def test_the_rooms_state_says_when_its_key_changes(matrix, bot, room):
    def put(kind, **content):
        matrix.as_owner(room, "PUT", "state", kind, body=content)

    async def key():
        count = len(matrix.events) + 1
        await matrix.post(room, "ana", f"https://news.example/{count}?fbclid=x")
        await bot.settled(count)
        return list(matrix.events.values())[-1]["content"]["session_id"]

    encrypt = partial(put, "m.room.encryption", algorithm="m.megolm.v1.aes-sha2")
    encrypt(rotation_period_msgs=2, rotation_period_ms="soon")
    keys = [await key(), await key(), await key()]
    encrypt()
    put("m.room.history_visibility", history_visibility="joined")
    keys += [await key(), await key()]
    matrix.call(room, "passer-by", "POST", "leave")
    keys.append(await key())
    encrypt(rotation_period_ms=1)
    keys.append(await key())
    assert [keys.index(each) for each in keys] == [0, 0, 2, 3, 3, 5, 6]


async def test_a_new_device_can_send_its_key_when_the_one_time_keys_have_run_out(
    matrix, element, bot
):
    await bot.start()
    await bot.stop()
    wanted = {"one_time_keys": {matrix.user: {matrix.device: "signed_curve25519"}}}
    for _ in range(60):
        matrix.server.call(element.token, "POST", "keys", "claim", body=wanted)
    room = await element.encrypted_room(matrix.user)
    matrix.server.call(matrix.token, "POST", "join", room)
    await element.order("trusts", matrix.user, matrix.device)
    post = await element.post(room, TRACKED)
    await bot.start()
    assert URL in (await element.answer(post))["content"]["body"]


async def test_lost_keys_are_replaced_with_the_password(matrix, element, bot):
    await bot.start(**BY_PASSWORD)
    room = await greeted_room(matrix, element)
    for lose in (lambda: (bot.keys / "keys.db").unlink(), lambda: shutil.rmtree(bot.keys)):
        await bot.stop()
        lose()
        await bot.start(**BY_PASSWORD)
        device = json.loads((bot.keys / "account.json").read_text())["device"]
        await element.order("trusts", matrix.user, device)
        assert URL in (await element.answer(await element.post(room, TRACKED)))["content"]["body"]
    assert "signs in as a new device" in bot.log and "not cross-signed" not in bot.log


async def test_encryption_turned_on_while_the_bot_was_down_lets_no_plain_text_out(
    matrix, bot, room
):
    await bot.stop()
    await matrix.post(room, "ana", TRACKED)
    body = {"algorithm": "m.megolm.v1.aes-sha2"}
    matrix.as_owner(room, "PUT", "state", "m.room.encryption", body=body)
    await bot.start()
    await bot.settled(1)
    assert [event["type"] for event in matrix.events.values()] == ["m.room.encrypted"]


async def test_a_room_gets_a_new_key_when_a_device_may_no_longer_read_it(
    matrix, bot, room, tmp_path
):
    member = matrix.server.register("guest")
    token = member["access_token"]
    with closing(Machine(member["user_id"], member["device_id"], tmp_path / "k.db", "x")) as device:
        matrix.server.call(token, "POST", "keys", "upload", body=device.keys_to_publish(None))
    body = {"algorithm": "m.megolm.v1.aes-sha2"}
    matrix.as_owner(room, "PUT", "state", "m.room.encryption", body=body)
    for count, change in enumerate((("join", room.id), (), ("rooms", room.id, "leave")), 1):
        if change:
            matrix.server.call(token, "POST", *change)
        await matrix.post(room, "ana", f"https://news.example/{count}?fbclid=x")
        await bot.settled(count)
    first, same, later = (event["content"]["session_id"] for event in matrix.events.values())
    assert first == same != later
