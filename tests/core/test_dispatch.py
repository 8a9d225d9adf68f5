"""Commands through the service: order, limits, buttons, and faults."""

import asyncio

from bot.chat.commands import dispatch
from bot.ports import Caveat
from tests.support.chat import ELSEWHERE, ROOM, FakeResponder, open_chat
from tests.support.platform import eventually

LINK = "https://news.example/tides"


async def reply_to(responder):
    return await eventually(lambda: [call for call in responder.calls if call[0] != "defer"])


async def test_a_command_takes_effect_in_order_with_the_posts_around_it(chat):
    before, after = (chat.compose("ana", f"{LINK}/{name}") for name in ("before", "after"))
    switch = chat.ask("admin", "/settings ignore news.example")
    await asyncio.gather(chat.service.post(before), switch, chat.service.post(after))
    assert await chat.rows("SELECT url FROM link") == [(f"{LINK}/before",)]


async def test_the_askers_standing_is_looked_up(chat):
    responder = await chat.ask("ben", "/settings mode off", responder=FakeResponder(admin=True))
    assert "Saved" in (await reply_to(responder))[0][1]


async def test_a_members_press_on_an_admins_button_disturbs_nothing(chat):
    await chat.post("ana", LINK)
    for pressed in (
        "/forget channel confirm",
        "/forget channel cancel",
        "/settings mode",
        "/settings",
    ):
        ((kind, text),) = await reply_to(await chat.ask("ben", pressed, pressed=True))
        assert (kind, text[:13]) == ("tell_asker", "Only an admin")
    cancelled = await chat.ask("admin", "/forget channel cancel", pressed=True)
    assert await reply_to(cancelled) == [("replace", "Nothing was erased.")]
    assert await chat.count("post") == 1


async def test_an_unknown_button_is_out_of_date(chat):
    ((kind, text),) = await reply_to(await chat.ask("ben", "/gone", pressed=True))
    assert kind == "tell_asker" and "out of date" in text


async def test_a_command_that_raises_gets_a_reply(chat):
    chat.outlet.caveats = None
    responder = await chat.ask("ana", "/help")
    assert await reply_to(responder) == [("reply", "That did not work. Please try again.")]


async def test_a_slow_command_is_deferred_and_holds_up_no_post(chat, monkeypatch):
    monkeypatch.setattr(dispatch, "QUICK", 0)
    slow = chat.web.hold(LINK)
    responder = await chat.ask("ana", f"/check {LINK}")
    assert chat.answer(await chat.post("ben", f"{LINK}/2?fbclid=1"))
    await eventually(lambda: responder.calls)
    slow.set()
    await reply_to(responder)
    assert [kind for kind, _ in responder.calls] == ["defer", "reply"]


async def test_a_member_past_the_rate_gets_one_refusal(chat):
    responder = FakeResponder()
    for _ in range(dispatch.PER_MINUTE + 10):
        await chat.ask("ana", "/forget", responder=responder)
    assert await reply_to(await chat.ask("ben", "/forget"))
    assert await reply_to(await chat.ask("ana", "/forget", ELSEWHERE))
    await eventually(lambda: any("commands a minute" in text for _, text in responder.calls))
    assert len(responder.calls) == dispatch.PER_MINUTE + 1
    chat.clock.advance(61)
    assert "/forget me" in (await reply_to(await chat.ask("ana", "/forget")))[0][1]


async def test_a_pile_of_slow_commands_drops_nobodys_forgetting(chat):
    chat.web.hold(LINK)
    await chat.post("cy", f"{LINK}/2")
    pile = [await chat.ask(f"member {number}", f"/check {LINK}") for number in range(200)]
    assert "busy" in (await reply_to(pile[dispatch.SLOW_WAITING]))[0][1]
    for channel in (ELSEWHERE, ROOM):
        assert "Forgotten" in (await reply_to(await chat.ask("cy", "/forget me", channel)))[0][1]
    assert await reply_to(await chat.ask("cy", f"/check {LINK}/2", ELSEWHERE))
    assert chat.web.asked.count(LINK) == dispatch.SLOW_FOR_A_SPACE


async def test_the_bot_greets_once_for_each_time_that_it_is_added(url):
    async with open_chat(url) as chat:
        chat.outlet.hindrances = [Caveat.PRIVACY_MODE]
        await chat.service.joined(ROOM)
        (greeting,) = await eventually(lambda: chat.outlet.greetings)
    for part in (
        "trackers",
        "clean and new",
        "visit",
        "store",
        "/forget me always",
        "Privacy mode",
    ):
        assert part in greeting
    async with open_chat(url) as chat:
        await chat.service.joined(ROOM)
        await chat.service.presence(ROOM.chat, False)
        await chat.service.joined(ROOM)
        await chat.service.joined(ELSEWHERE)
        await eventually(lambda: len(chat.outlet.greetings) >= 2)
        await chat.settled()
        assert len(chat.outlet.greetings) == 2
