"""`original replace` loses nobody's words, whichever step fails and wherever the bot is killed.

The bot's calls come in this order: send the repost, delete the original and, if that is refused,
delete the repost and send the ordinary answer. Each case has a chat of its own, and all run at
once. The words are looked for after every call, not only at the end.
"""

import signal

import pytest

from tests.support.mishaps import Call, Mishaps
from tests.support.platform import eventually

URL = "https://news.example/tides?id=7"
WORDS = "Worth reading to the end"

pytestmark = pytest.mark.needs("replace")


def fails(status):
    return Call(status, works=False)


def seems_to_fail():
    return Call(502)


class Cases:
    def __init__(self, platform, bot):
        self._platform, self._bot = platform, bot
        self.mishaps = Mishaps(platform, self._look_for_the_words)
        self._names, self._posts = {}, {}
        self.lost = set()

    async def play(self, plans):
        """`plans` has the calls of each case, by its name."""
        platform = self._platform
        self._names = {platform.room(): name for name in plans}
        await self._bot.start(**self.mishaps.env)
        for room in self._names:
            await platform.let_moderate(room)
            await platform.command(room, "admin", "/settings original replace")
        for room, name in self._names.items():
            self.mishaps.plan(room, plans[name])
            self._posts[room] = await platform.post(room, "ana", f"{WORDS} {URL}&utm_source=x")

    def _left(self, room):
        reposts = [s for s in self._platform.sent if s.room == room and WORDS in s.text]
        original = ["original"] if self._platform.stands(room, self._posts[room]) else []
        return original + ["repost" for sent in reposts if not sent.deleted]

    def _look_for_the_words(self, room):
        if room in self._posts and not self._left(room):
            self.lost.add(self._names[room])

    def left(self):
        return {name: self._left(room) for room, name in self._names.items()}


@pytest.fixture
async def cases(platform, bot):
    async with (cases := Cases(platform, bot)).mishaps:
        yield cases
        await bot.dejalink.stop()
    assert not cases.lost


async def test_failed_calls(platform, bot, cases):
    ok, refused = Call, lambda: fails(403)
    original, repost, both = ["original"], ["repost"], ["original", "repost"]
    # Telegram can't tell that a send is a retry, so a repost that may have arrived is not repeated.
    resends = platform.name != "telegram"
    table = {
        "nothing fails": ([], repost),
        "send 403": ([refused()], original),
        "send 429": ([fails(429)], repost),
        "send 500": ([fails(500)], repost if resends else original),
        "send works, 502": ([seems_to_fail()], repost if resends else both),
        "send works, 502, then 403": ([seems_to_fail(), refused()], both),
        "delete 403": ([ok(), refused()], original),
        "delete 429": ([ok(), fails(429)], repost),
        "delete 503": ([ok(), fails(503)], repost),
        "delete 503, then 403": ([ok(), fails(503), refused()], both),
        "delete works, 502": ([ok(), seems_to_fail()], repost),
        "delete works, 502, then 403": ([ok(), seems_to_fail(), refused()], repost),
        "delete works, 502, then 429": ([ok(), seems_to_fail(), fails(429)], repost),
        "taking back 403": ([ok(), refused(), refused()], both),
        "taking back 429": ([ok(), refused(), fails(429)], original),
        "taking back 500": ([ok(), refused(), fails(500)], original),
        "taking back works, 502": ([ok(), refused(), seems_to_fail()], original),
        "answer 403": ([ok(), refused(), ok(), refused()], original),
        "answer 429": ([ok(), refused(), ok(), fails(429)], original),
        "answer 500": ([ok(), refused(), ok(), fails(500)], original),
    }
    if platform.name == "matrix":  # a room on Synapse takes a second to set up
        table = {
            name: table[name] for name in ("send works, 502", "delete 403", "delete works, 502")
        }
    await cases.play({name: calls for name, (calls, _) in table.items()})
    await bot.settled(len(table))
    assert cases.left() == {name: left for name, (_, left) in table.items()}


@pytest.mark.process(forked=True)
async def test_a_kill(platform, bot, cases):
    # On Discord the bot reads the post again, and so would see that a deletion had worked.
    in_doubt = (lambda: fails(502)) if platform.name == "discord" else seems_to_fail
    leading_to = {
        "send": list,
        "delete": lambda: [Call()],
        "second delete": lambda: [Call(), in_doubt()],
        "taking back": lambda: [Call(), fails(403)],
        "answer": lambda: [Call(), fails(403), Call()],
    }
    moments = {
        "never arrives": lambda: Call(502, works=False, stalls="before"),
        "has worked": lambda: Call(stalls="after"),
        "arrives after the restart": lambda: Call(stalls="before"),
    }
    plans = {
        f"{step} {moment}": [*earlier(), last()]
        for step, earlier in leading_to.items()
        for moment, last in moments.items()
    }
    if platform.name == "matrix":  # where the account's calls take turns, so stalls add up
        plans = {name: plans[name] for name in ("send has worked", "delete has worked")}
    cut_short = [calls[-1] for calls in plans.values()]
    await cases.play(plans)
    await eventually(lambda: all(call.stalled for call in cut_short), 60)
    await bot.dejalink.stop(signal.SIGKILL)
    assert all(cases.left().values()), cases.left()

    await bot.start(**cases.mishaps.env)
    await bot.settled(len(plans))
    for call in cut_short:
        call.resume.set()
    await eventually(lambda: all(call.over for call in cut_short))
    await bot.settled(len(plans))
    assert all(cases.left().values()), cases.left()
