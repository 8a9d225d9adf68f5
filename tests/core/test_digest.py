"""The digest: what it tells, where it goes, and that no period gets two."""

import asyncio
import re
from datetime import UTC, datetime

import pytest

from bot.chat.preferences.table import SETTINGS
from bot.chat.preferences.timetable import last_period
from bot.model import HOUR, Channel, HistoryHidden, Left, Moved
from bot.ports import TryLater
from tests.support.chat import (
    BASIC_GROUP,
    ELSEWHERE,
    OTHER_ROOM,
    ROOM,
    THREAD,
    FakePlatform,
    open_chat,
    plain,
)
from tests.support.clock import MovableClock


def at(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()) * 1000


class Digesting(FakePlatform):
    def __init__(self):
        super().__init__()
        self.digests, self.send_failures = [], []

    async def send(self, to, message, nonce):
        if to.command or to.reply_to:
            return await super().send(to, message, nonce)
        self.digests.append((to.channel.id, name := f"digest {len(self.digests)}"))
        self.lists[name] = plain(message.text)
        if self.send_failures:  # and yet it arrived
            raise self.send_failures.pop()
        return name

    def told(self):
        """For each digest that stands, its channel and its stories' paths."""
        standing = [(where, self.lists[name]) for where, name in self.digests if name in self.lists]
        return [(where, re.findall(r"a\.example/(\w+)", text)) for where, text in standing]


def clock_at(text):
    (clock := MovableClock()).advance((at(text) - clock.now()) / 1000)
    return clock


async def go_to(text, *chats):
    clock = chats[0].clock
    clock.advance((at(text) - clock.now()) / 1000 + 1)
    await asyncio.gather(*(chat.inbox._digests.sweep() for chat in chats))
    for chat in chats:
        await chat.inbox._digests.tasks.idle()


@pytest.fixture(autouse=True)
def swept_by_hand(monkeypatch):
    async def sweep_all_else(inbox):
        await inbox._scheduler.asker.sweep(inbox._scheduler.is_ours)
        await inbox._lists.sweep(inbox._scheduler.is_ours)

    monkeypatch.setattr("bot.chat.inbox.serving.StoredInbox._sweep", sweep_all_else)


@pytest.fixture
async def chat(url):
    async with open_chat(url, platform=Digesting(), clock=clock_at("2031-03-03 12:00")) as opened:
        yield opened


async def post(chat, paths, *where, name="ana"):
    return [await chat.post(name, f"https://a.example/{path}", *where) for path in paths.split()]


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("Weekly  SUN 18:00 europe/berlin", "weekly sun 18:00 Europe/Berlin"),
        ("daily 7:05", "daily 7:05"),
        ("daily Asia/Tokyo", "daily Asia/Tokyo"),
        *((bad, None) for bad in ("daily sun", "daily 24:00", "weekly ../UTC", "off 9:00")),
    ],
)
def test_what_can_be_typed(typed, value):
    assert SETTINGS["digest"].parse(typed) == value


@pytest.mark.parametrize(
    ("value", "first", "hours"),
    [
        ("daily 2:30 Europe/Berlin", "2031-03-28", [23, 24]),  # 2:30 is skipped on the 30th
        ("daily 2:30 Europe/Berlin", "2031-10-24", [24, 25]),  # and comes twice on the 26th
        ("weekly fri 0:00 America/Santiago", "2031-09-01", [167, 168]),
    ],
)
def test_periods_follow_one_another_through_summer_time(value, first, hours):
    periods = sorted({last_period(value, at(first) + step * HOUR // 2) for step in range(700)})
    assert [end for _, end in periods[:-1]] == [start for start, _ in periods[1:]]
    assert sorted({(end - start) // HOUR for start, end in periods}) == hours


async def test_it_tells_the_periods_stories_the_most_posted_first(chat):
    await chat.reply("admin", "/settings digest daily")
    await chat.post("ana", "https://a.example/old", hours_ago=19)
    for path in "abcd":
        chat.web.page(f"https://a.example/{path}", f"Headline {path}", summary=f"Summary {path}")
    await post(chat, "a b c d old")
    await chat.accept(HistoryHidden(ROOM, "cy", chat.clock.now()))  # joined during the period
    await post(chat, "b", name="ben")
    await chat.post("ben", "||https://a.example/c||")
    await go_to("2031-03-03 17:59", chat)
    assert not chat.platform.digests
    chat.clock.advance(120)
    await post(chat, "late")
    await go_to("2031-03-03 18:02", chat)
    assert chat.platform.told() == [("room", ["c", "b", "old", "d", "a"])]
    heading, c, b, old, d, _ = chat.platform.lists["digest 0"].split("\n\n")
    assert heading == "Daily digest · 5 stories"
    assert all(row.startswith("||") for row in c.splitlines())
    assert b == "Headline b\nhttps://a.example/b\nSummary b\nana's post <jump/3> · posted 2 times"
    assert old.endswith("<jump/6>") and "Summary" not in d
    await go_to("2031-03-04 18:00", chat)
    await go_to("2031-03-05 18:00", chat)
    assert chat.platform.told()[1:] == [("room", ["late"])]


async def test_a_long_one_loses_its_last_stories_and_keeps_its_summaries(chat):
    await chat.reply("admin", "/settings digest weekly mon")
    for number in range(12):
        url = f"https://a.example/{number}/{'x' * 150}"
        chat.web.page(url, f"Headline {number} " * 9, summary="Summary " * 30)
        await chat.post("ana", url)
    await go_to("2031-03-03 18:00", chat)
    text = chat.platform.lists["digest 0"]
    assert len(text) <= 2000 and text.count("\nSummary") == 3 and text.endswith("/stories top 7d")


@pytest.mark.parametrize("scope", ["channel", "server"])
async def test_an_inherited_one_goes_to_each_channel_with_its_own_stories(chat, scope):
    hidden, own, off = (Channel("test", n, "server", "room") for n in ("hid", "own", "off"))
    chat.platform.restricted = {"hid"}
    await chat.reply("admin", "/settings server digest daily")
    await chat.reply("admin", f"/settings server scope {scope}")
    for channel in THREAD, OTHER_ROOM, hidden, own, off:
        await post(chat, channel.id, channel)
    await chat.reply("admin", "/settings digest daily 18:01", own)
    await chat.reply("admin", "/settings mode off", off)
    await go_to("2031-03-03 18:00", chat)
    assert sorted(chat.platform.told()) == [("other", ["other"]), ("room", ["thread"])]
    await go_to("2031-03-03 18:01", chat)
    in_scope = ["off", "own", "other", "thread"] if scope == "server" else ["own"]
    assert chat.platform.told()[2:] == [("own", in_scope)]


@pytest.mark.parametrize("why", ["mode off", "digest off", "removed", "not served"])
async def test_where_none_is_sent(chat, why):
    await chat.reply("admin", "/settings server digest daily")
    await post(chat, "a")
    if why == "removed":
        await chat.accept(Left(ROOM))
    elif why == "not served":
        chat.inbox.door.serves = lambda _: False
    else:
        await chat.reply("admin", f"/settings {why}")
    await go_to("2031-03-03 18:00", chat)
    assert not chat.platform.digests


async def test_it_waits_for_its_questions_and_later_loses_what_is_erased(chat):
    await chat.reply("admin", "/settings digest daily")
    spam, first, second = await post(chat, "spam a b")
    chat.platform.reports_deletions, chat.platform.deleted_unnoticed = False, {spam.message_id}

    async def unreachable(*_):
        raise TryLater

    chat.platform.exists = unreachable
    await go_to("2031-03-03 18:00", chat)
    assert not chat.platform.digests
    del chat.platform.exists
    await go_to("2031-03-03 18:01", chat)
    assert chat.platform.told() == [("room", ["b", "a"])]
    await post(chat, "later")
    for erased, left in (first, [("room", ["b"])]), (second, []):
        await chat.delete(ROOM, erased.message_id)
        await chat.asked()
        assert chat.platform.told() == left


async def test_one_that_may_have_arrived_is_not_sent_again(chat):
    chat.platform.nonce_lasts, chat.platform.send_failures = 0, [TryLater("502")]
    await chat.reply("admin", "/settings digest daily")
    await post(chat, "a")
    for minute in "00", "01":
        await go_to(f"2031-03-03 18:{minute}", chat)
    assert chat.platform.told() == [("room", ["a"])]


async def test_a_change_of_its_time_tells_no_story_twice(chat):
    await chat.reply("admin", "/settings digest daily")
    await post(chat, "a")
    await go_to("2031-03-03 18:00", chat)
    await post(chat, "b")
    await chat.reply("admin", "/settings digest weekly mon 18:30")
    await go_to("2031-03-03 18:30", chat)
    assert chat.platform.told() == [("room", ["a"]), ("room", ["b"])]


async def test_an_upgraded_group_gets_no_second(chat):
    await chat.reply("admin", "/settings digest daily", BASIC_GROUP)
    await post(chat, "a", BASIC_GROUP)
    await go_to("2031-03-03 18:00", chat)
    await chat.accept(Moved(ELSEWHERE, old_chat=BASIC_GROUP.chat))
    await go_to("2031-03-03 18:01", chat)
    assert chat.platform.told() == [("basic", ["a"])]


@pytest.mark.slow
async def test_restarts_downtime_summer_time_and_two_processes(database_url):
    """In Berlin, 2:30 is 1:30 UTC until it is skipped on 30 March, and 0:30 UTC from then on."""
    platform, clock = Digesting(), clock_at("2031-03-26 12:00")

    def start():
        return open_chat(database_url, platform=platform, clock=clock)

    days = {  # when the bot runs, and whether that is in time
        27: ("1:29 1:30 1:31 2:00", True),
        28: ("1:29 2:20", True),
        29: ("1:29 2:31 5:00", False),
        30: ("0:30 1:00 1:30 1:31 2:30", True),
        31: ("0:30 1:29 1:30", True),
    }
    expected = []
    for day, (times, is_in_time) in days.items():
        async with start() as chat:
            await chat.reply("admin", "/settings digest daily 2:30 Europe/Berlin")
            await chat.post("ana", f"https://a.example/{day}", message_id=str(day))
        for time in times.split():
            async with start() as one, start() as other:
                both = (one, other) if one.core.db.is_shared else (one,)
                await go_to(f"2031-03-{day} {time:0>5}", *both)
        expected += [("room", [str(day)])] * is_in_time
        assert platform.told() == expected
