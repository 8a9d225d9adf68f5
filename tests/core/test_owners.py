"""By default the bot serves only the chats that its owner chose."""

import asyncio
import logging
import re
from dataclasses import replace
from functools import partial
from uuid import uuid4

import pytest

from bot.chat import owners
from bot.chat.inbox import strangers
from bot.chat.privacy import retention
from bot.model import DAY, Channel, Deleted, Fetch, Joined, Left, Moved, PostedLink
from bot.records import StoredChat
from tests.core.test_inbox import on_disk
from tests.support.chat import ELSEWHERE, ROOM, FakePlatform, open_chat
from tests.support.platform import eventually

LINK = "https://news.example/whispered"
TRACKED = f"{LINK}?utm_source=x"
open_private = partial(open_chat, allowed_chats=None)


def private_with(name):
    return Channel("test", name, name, private=True)


class WithLinks(FakePlatform):
    def owner_link(self, code, *, private):
        return f"https://chat.example/?{'start' if private else 'startgroup'}={code}"


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(strangers, "GRACE", 0)
    monkeypatch.setattr(strangers, "PAUSE", 0)


@pytest.fixture
async def chat(url):
    async with open_private(url, owners={"test:owner", "other:ana"}) as chat:
        yield chat


async def invitation(chat, caplog):
    await chat.inbox._sweep()
    return re.findall(r"\?(start\w*)=(\S+)", caplog.text)[-1]


async def is_served(chat, channel):
    asked = len(chat.web.asked)
    await chat.post("ben", TRACKED, channel, message_id=uuid4().hex)
    return len(chat.web.asked) > asked


async def test_a_strangers_group_is_told_once_and_leaves_no_link(url):
    greetings = []
    for _ in range(2):
        async with open_private(url, owners={"test:owner"}) as chat:
            await chat.deliver(Joined(ROOM, by="eve", title="Eve's"))
            post = await chat.post("eve", TRACKED)
            await chat.accept(Fetch(ROOM), Deleted(ROOM, ("1",)))
            greetings += chat.platform.greetings
            for typed in f"/check {LINK}", "/allow", "/start guessed", "/help", f"/forget {LINK}":
                asker = await chat.ask("eve", typed)
                await chat.settled()
                assert ("private" in str(asker.calls)) == (typed in ("/help", "/allow"))
            assert (chat.answer(post), chat.web.asked, await chat.count("channel")) == (None, [], 0)
            assert await chat.rows("SELECT title, served FROM chat") == [("Eve's", False)]
    assert len(greetings) == 1 and "/allow" in greetings[0]
    assert b"whispered" not in on_disk(url)


async def test_a_broadcast_channel_is_listed_but_told_nothing(chat):
    await chat.deliver(Joined(ROOM, greet=False))
    await chat.post("eve", TRACKED, broadcast=True)
    assert (chat.platform.greetings, await chat.count("chat")) == ([], 1)


async def test_a_stranger_gets_links_cleaned_in_private_and_inline_with_no_visit(chat, url):
    post = await chat.post("eve", TRACKED, place := private_with("eve"))
    await chat.deliver(post)
    assert [shown.text for shown in chat.platform.messages.values()] == [LINK]
    assert await chat.command("eve", f"/check {TRACKED}", place) == LINK
    assert "private" in await chat.command("eve", "/start", place)
    assert [c.url for c in await chat.inbox.preview(place, [PostedLink(TRACKED)])] == [LINK]
    assert chat.web.asked == [] and b"whispered" not in on_disk(url)
    await chat.inbox.preview(private_with("owner"), [PostedLink(TRACKED)])
    assert chat.web.asked == [LINK]


async def test_a_member_who_is_no_owner_can_opt_out_in_private(chat):
    assert "private" not in await chat.command("ana", "/forget me always", private_with("ana"))
    assert not await is_served(chat, private_with("ana"))


async def test_strangers_take_turns_at_opting_out(chat, monkeypatch):
    monkeypatch.setattr(strangers, "PAUSE", 1000)
    confirm = "/forget me always confirm"
    await chat.inbox.accept([chat.typed(name, confirm, private_with(name)) for name in "abc"])
    await eventually(lambda: chat.clock.is_waited_on(900))
    assert await chat.count("tombstone") == 1


@pytest.mark.parametrize("how", ["added", "allowed", "managed", "invited", "private"])
async def test_the_ways_in_which_a_chat_comes_to_be_served(url, how):
    room = private_with("owner") if how == "private" else ROOM
    async with open_private(url, owners={"test:owner"}) as chat:
        chat.platform.may_invite = lambda user: user == "friend"
        chat.platform.manages = lambda *_: asyncio.sleep(0, how == "managed")
        if how in ("allowed", "private"):
            await chat.command("owner", "/allow" if how == "allowed" else "/help", room)
        else:
            await chat.deliver(Joined(room, by={"added": "owner", "invited": "friend"}.get(how)))
            assert [text[:10] for text in chat.platform.greetings] == ["I take the"]
        assert await is_served(chat, room) and not await is_served(chat, ELSEWHERE)
    async with open_private(url) as chat:  # it outlasts the owner, and a change of the id
        assert await is_served(chat, room)
        await chat.deliver(Moved(upgraded := Channel("test", "new", "new"), room.chat))
        assert await is_served(chat, upgraded)


async def test_a_denied_chat_is_not_served_again_because_the_owner_manages_it(chat):
    chat.platform.manages = lambda *_: asyncio.sleep(0, True)
    await chat.deliver(Joined(ROOM))
    await chat.rows("UPDATE chat SET served = false, denied = true")
    await chat.inbox._sweep()
    await chat.deliver(Left(ROOM))
    chat.clock.advance(3600)
    await chat.deliver(Joined(ROOM))
    assert not await is_served(chat, ROOM)


async def test_a_served_chat_that_holds_nothing_is_erased_after_removal_too(chat):
    await chat.core.db.write(ROOM, owners.decide, ROOM, True, 1, "Harbour")
    await chat.deliver(Left(ROOM))
    for days, chats_left in (1, 1), (30, 0):
        chat.clock.advance(days * DAY / 1000)
        await retention.tidy(chat.core)
        assert await chat.count("chat") == chats_left


async def test_the_code_is_good_once_across_restarts_and_processes(database_url, caplog):
    async with open_private(database_url, platform=WithLinks()) as chat:
        first = await invitation(chat, caplog)
    caplog.clear()
    async with (
        open_private(database_url, platform=WithLinks()) as one,
        open_private(database_url, platform=WithLinks()) as two,
    ):
        assert (await invitation(one, caplog)) == first and len(first[1]) >= 32
        await one.inbox.accept([Joined(ROOM, by="ana"), one.typed("ana", f"/start {first[1]}")])
        if database_url.startswith("postgres"):
            await two.post("ben", LINK, message_id="early")
            assert await two.count("post") == 1
        assert "private" in await two.command("eve", f"/start {first[1]}", ELSEWHERE)
        assert await is_served(one, ROOM) and not await is_served(two, ELSEWHERE)
        assert await one.rows("SELECT user_id FROM owner") == [("ana",)]
        assert one.platform.greetings == []  # the reply to /start was the greeting


async def test_an_anonymous_admins_code_serves_the_chat_and_names_no_owner(url, caplog):
    async with open_private(url, platform=WithLinks()) as chat:
        _, code = await invitation(chat, caplog)
        await chat.command("group", f"/start {code}", anonymous=True)
        assert await is_served(chat, ROOM) and not chat.inbox.owners
        kind, second = await invitation(chat, caplog)
        assert kind == "start" and second != code
        await chat.command("eve", f"/start {code}", private_with("eve"))
        await chat.command("ana", f"/start {second}", private_with("ana"))
        assert chat.inbox.owners == {"ana"}


@pytest.mark.parametrize("settings", [{"allowed_chats": {"*"}}, {"owners": {"test:ana"}}])
async def test_no_code_is_offered_where_none_is_needed(url, caplog, settings):
    async with open_private(url, platform=WithLinks(), **settings) as chat:
        await chat.inbox._sweep()
    assert "chat.example" not in caplog.text


async def test_with_a_list_even_the_owner_opens_no_other_chat(url):
    async with open_chat(url, allowed_chats={"test:server"}, owners={"test:owner"}) as chat:
        asker = await chat.ask("owner", "/allow", ELSEWHERE)
        await chat.post("owner", TRACKED, private_with("owner"))
        assert (asker.calls, chat.platform.messages, await chat.count("chat")) == ([], {}, 0)


async def test_what_is_remembered_of_strangers_is_bounded(chat, monkeypatch):
    monkeypatch.setattr(owners, "MOST_TURNED_AWAY", 5)
    monkeypatch.setattr(strangers, "MOST_WAITING", 20)
    groups = [replace(ROOM, id=f"g{number}", chat=f"g{number}") for number in range(50)]
    await chat.inbox.accept([Joined(group, by="eve") for group in groups])
    await chat.settled()
    kept = await chat.core.db.read(lambda store: store.facts.find(StoredChat))
    assert (len(chat.platform.greetings), len(kept)) == (20, 5)
    await chat.deliver(Left(replace(ROOM, id=kept[0].chat, chat=kept[0].chat)))
    assert await chat.count("chat") == 4


@pytest.mark.parametrize(
    ("cause", "named"),
    [
        ("/settings mode off", "/settings mode auto"),
        ("/settings ignore hush.example", "hush.example"),
        ("/forget me always", "You opted out"),
    ],
)
async def test_help_names_the_cause_of_silence(chat, cause, named):
    await chat.command("owner", "/allow")
    assert named not in await chat.command("admin", "/help")
    await chat.command("admin", cause)
    assert named in await chat.command("admin", "/help")
