"""Time to answer and CPU a post at 30 posts a second, beside the last release and an echo bot.

Every post has a tracker and a page of its own, which dejalink reads over TLS before it answers.
The bots take turns of two seconds, so that a machine which changes speed favours none of them.
"""

import asyncio
import itertools
import statistics
import time
from contextlib import AsyncExitStack
from functools import partial

from tests.support.platform import eventually
from tests.support.processes import cpu_seconds
from tools.benchmarks import release
from tools.benchmarks.live import running_dejalink, running_echo

RATE = 30
POSTS_IN_A_TURN = 60
TURNS = 6  # after one to warm up
ROOMS = 100  # so that none nears Telegram's 20 answers a minute
HOSTS = {"20 hosts": 20, "a new host each": 10**9}


class Contender:
    """A running bot, with a stand-in platform of its own."""

    def __init__(self, platform, rooms, process):
        self.platform, self._rooms, self._process = platform, rooms, process
        self._numbers = itertools.count()
        self.start_again()

    def start_again(self):
        self._waits, self._cpu_seconds = [], 0

    async def take_a_turn(self, hosts, posts):
        sent, posted = self.platform.sent, {}
        earlier, cpu_before, start = len(sent), cpu_seconds(self._process.pid), time.monotonic()
        for place in range(posts):
            await asyncio.sleep(start + place / RATE - time.monotonic())
            number = next(self._numbers)
            link = f"https://site{number % hosts}.web.example/story-{number // 2}?utm_source=x"
            room, at = self._rooms[number % ROOMS], time.monotonic()
            posted[room, await self.platform.post(room, "ana", link)] = at
        await eventually(lambda: len(sent) == earlier + posts, 120)
        await asyncio.sleep(0.05)  # the last answer is still being noted
        self._cpu_seconds += cpu_seconds(self._process.pid) - cpu_before
        self._waits += [(s.at - posted[s.room, s.reply_to]) * 1e3 for s in sent[earlier:]]

    @property
    def p95(self):
        return statistics.quantiles(self._waits, n=20, method="inclusive")[-1]

    @property
    def cpu(self):
        return self._cpu_seconds * 1e3 / len(self._waits)

    def __str__(self):
        median = statistics.median(self._waits)
        return f"median {median:.1f} ms, p95 {self.p95:.1f} ms, CPU {self.cpu:.1f} ms"


async def race(contenders, hosts, turns, posts):
    for contender in contenders:
        await contender.take_a_turn(hosts, posts // 2)
        contender.start_again()
    for turn in range(turns):
        for contender in contenders[:: -1 if turn % 2 else 1]:
            await contender.take_a_turn(hosts, posts)


async def compare(kind, old_code, options):
    turns, posts = options.scaled(TURNS), POSTS_IN_A_TURN
    async with AsyncExitStack() as stack:

        async def enter(running):
            platform = await stack.enter_async_context(kind())
            rooms = [platform.room() for _ in range(ROOMS)]
            return Contender(platform, rooms, await stack.enter_async_context(running(platform)))

        echo = await enter(running_echo)
        old = await enter(partial(running_dejalink, release=old_code))
        ours = await enter(running_dejalink)
        await race([echo], 20, min(2, turns), posts)
        print(f"{kind.name}, echo bot: {echo}")
        began = time.monotonic()
        for name, hosts in HOSTS.items():
            await race([old, ours], hosts, turns, posts)
            print(f"{kind.name}, {name}: {release.COMMIT} {old}; dejalink {ours}")
            print(f"  {ours.p95 / old.p95:.2f} times the p95, {ours.cpu / old.cpu:.2f} the CPU")
        if kind.name == "telegram":
            asked, posts = len(ours.platform.calls["setMessageReaction"]), len(ours.platform.sent)
            rate = asked / (time.monotonic() - began)
            print(f"  {asked} questions about {posts} answered posts, {rate:.1f} a second")


def main(options):
    with release.checked_out() as old_code:
        for kind in options.platforms:
            asyncio.run(compare(kind, old_code, options))
