"""Time to answer and CPU a post at 30 posts a second, beside the last release and an echo bot.

Every post has a tracker and a page of its own, which dejalink reads over TLS before it answers.
"""

import asyncio
import statistics
import time
from functools import partial
from typing import NamedTuple

from tests.benchmarks import release
from tests.benchmarks.live import PLATFORMS, running_dejalink, running_echo
from tests.support.platform import eventually
from tests.support.processes import cpu_seconds

RATE = 30
WARM_UP, POSTS = 100, 900
ROOMS = 100  # so that none nears Telegram's 20 answers a minute
HOSTS = {"20 hosts": 20, "a new host each": WARM_UP + POSTS}


class Milliseconds(NamedTuple):
    median: float
    p95: float
    cpu: float

    def __str__(self):
        return f"median {self.median:.1f} ms, p95 {self.p95:.1f} ms, CPU {self.cpu:.1f} ms"


async def measure(kind, running, hosts):
    links = [
        f"https://site{number % hosts}.web.example/story-{number // 2}?utm_source=x"
        for number in range(WARM_UP + POSTS)
    ]
    async with kind() as platform:
        rooms = [platform.room() for _ in range(ROOMS)]
        async with running(platform) as process:
            await asyncio.sleep(3)  # Discord's library is not ready for 2 s
            start, posted = time.monotonic(), {}
            for number, link in enumerate(links):
                await asyncio.sleep(start + number / RATE - time.monotonic())
                if number == WARM_UP:
                    cpu_before = cpu_seconds(process.pid)
                room, at = rooms[number % ROOMS], time.monotonic()
                posted[room, await platform.post(room, "ana", link)] = at
            await eventually(lambda: len(platform.sent) == len(posted), 120)
            cpu = cpu_seconds(process.pid) - cpu_before
    waits = [(sent.at - posted[sent.room, sent.reply_to]) * 1e3 for sent in platform.sent[WARM_UP:]]
    p95 = statistics.quantiles(waits, n=20)[-1]
    return Milliseconds(statistics.median(waits), p95, cpu * 1e3 / POSTS)


def main():
    with release.checked_out() as folder:
        for kind in PLATFORMS:
            bare = asyncio.run(measure(kind, running_echo, 20))
            print(f"{kind.name}, echo bot: {bare}")
            for name, hosts in HOSTS.items():
                old = asyncio.run(measure(kind, partial(running_dejalink, release=folder), hosts))
                ours = asyncio.run(measure(kind, running_dejalink, hosts))
                print(f"{kind.name}, {name}: {release.COMMIT} {old}; dejalink {ours}")
                print(
                    f"  adds {ours.p95 - bare.p95:.0f} ms at p95; {ours.cpu / old.cpu:.2f} the CPU"
                )
