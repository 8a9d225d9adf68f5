"""Commands through the inbox: order, limits, buttons, and faults."""

from bot.chat.commands import dispatch
from bot.model import Joined, Left
from bot.ports import Caveat, TryLater
from tests.support.chat import ELSEWHERE, ROOM, Asker, open_chat
from tests.support.platform import eventually

LINK = "https://news.example/tides"
UNKNOWN = "I don't know that command."


async def reply_to(asker):
    return await eventually(lambda: [call for call in asker.calls if call[0] != "acknowledge"])


async def test_a_command_takes_effect_in_order_with_the_posts_around_it(chat):
    before, after = (chat.compose("ana", f"{LINK}/{name}") for name in ("before", "after"))
    await chat.accept(before, chat.typed("admin", "/settings ignore news.example"), after)
    assert await chat.rows("SELECT url FROM link") == [(f"{LINK}/before",)]


async def test_the_askers_standing_is_looked_up(chat):
    chat.platform.admins.add("ben")
    asker = await chat.ask("ben", "/settings mode off")
    assert "Saved" in (await reply_to(asker))[0][1]


async def test_a_members_press_on_an_admins_button_disturbs_nothing(chat):
    await chat.post("ana", LINK)
    for pressed in (
        "/forget channel confirm",
        "/forget channel cancel",
        "/settings mode",
        "/settings",
    ):
        ((kind, text),) = await reply_to(await chat.ask("ben", pressed, pressed=True))
        assert (kind, text[:6]) == ("toast", "Only a")
    cancelled = await chat.ask("admin", "/forget channel cancel", pressed=True)
    assert await reply_to(cancelled) == [("replace", "Nothing was erased.")]
    assert await chat.count("post") == 1


async def test_an_unknown_button_is_out_of_date(chat):
    ((kind, text),) = await reply_to(await chat.ask("ben", "/gone", pressed=True))
    assert kind == "toast" and "out of date" in text


async def test_a_mistyped_command_gets_one_line(chat):
    assert await chat.command("ben", "/setings") == f"{UNKNOWN} Did you mean /settings?"
    assert await chat.command("ben", "/weather") == f"{UNKNOWN} For more, send /help."


async def test_a_command_that_raises_gets_a_reply(chat):
    chat.platform.caveats = None
    asker = await chat.ask("ana", "/help")
    assert await reply_to(asker) == [("reply", "That did not work. Please try again.")]


async def test_a_slow_command_is_acknowledged_and_holds_up_no_post(chat, monkeypatch):
    monkeypatch.setattr(dispatch, "QUICK", 0)
    slow = chat.web.hold(LINK)
    asker = await chat.ask("ana", f"/check {LINK}")
    post = await chat.post("ben", f"{LINK}/2?fbclid=1", wait=False)
    await eventually(lambda: chat.answer(post) and asker.calls)
    slow.set()
    await reply_to(asker)
    assert [kind for kind, _ in asker.calls] == ["acknowledge", "reply"]


async def test_a_member_past_the_rate_gets_one_refusal(chat):
    asker, chat.platform.commands_per_minute = Asker(), 30
    for _ in range(30 + 10):
        await chat.ask("ana", "/forget", handle=asker)
    assert await reply_to(await chat.ask("ben", "/forget"))
    assert await reply_to(await chat.ask("ana", "/forget", ELSEWHERE))
    await eventually(lambda: any("commands a minute" in text for _, text in asker.calls))
    assert len(asker.calls) == 30 + 1
    chat.clock.advance(61)
    assert "/forget me" in (await reply_to(await chat.ask("ana", "/forget")))[0][1]


async def test_a_pile_of_slow_commands_drops_nobodys_forgetting(chat):
    chat.web.hold(LINK)
    await chat.post("cy", f"{LINK}/2")
    pile = [await chat.ask(f"member {number}", f"/check {LINK}") for number in range(200)]
    assert "busy" in (await reply_to(pile[dispatch.MOST_READING]))[0][1]
    for channel in (ELSEWHERE, ROOM):
        assert "Forgotten" in (await reply_to(await chat.ask("cy", "/forget me", channel)))[0][1]
    assert await reply_to(await chat.ask("cy", f"/check {LINK}/2", ELSEWHERE))
    assert chat.web.asked.count(LINK) == dispatch.READING_FOR_A_CHAT


async def test_the_bot_greets_once_for_each_time_that_it_is_added(url):
    async with open_chat(url) as chat:
        chat.platform.hindrances = [Caveat.PRIVACY_MODE]
        await chat.accept(Joined(ROOM))
        (greeting,) = await eventually(lambda: chat.platform.greetings)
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
        await chat.accept(Joined(ROOM))
        await chat.accept(Left(ROOM))
        await chat.accept(Joined(ROOM))
        await chat.accept(Joined(ELSEWHERE))
        await eventually(lambda: len(chat.platform.greetings) >= 2)
        await chat.settled()
        assert len(chat.platform.greetings) == 2


async def test_a_backfill_outlasts_a_passing_fault_and_only_one_runs_in_a_chat(chat):
    chat.platform.earlier = [chat.compose("ana", f"{LINK}/{n}", hours_ago=1) for n in range(5)]
    chat.platform.failures.append(TryLater(seconds=60))
    first = await chat.ask("admin", "/backfill")
    await eventually(lambda: chat.clock.is_waited_on(50))
    assert "already" in (await reply_to(await chat.ask("admin", "/backfill")))[0][1]
    chat.clock.advance(60)
    await reply_to(first)
    assert await chat.count("post") == 5


async def test_a_flood_of_slow_commands_is_not_a_flood_of_acknowledgements(chat, monkeypatch):
    monkeypatch.setattr(dispatch, "QUICK", 0.01)
    monkeypatch.setattr(dispatch, "MOST_REPLIES", 0)
    commands = [chat.typed(f"member {number}", "/help") for number in range(100)]
    await chat.accept(*commands)
    await chat.settled()
    assert sum(len(command.handle.calls) for command in commands) == dispatch.MOST_READING
