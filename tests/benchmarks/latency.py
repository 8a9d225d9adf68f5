"""Time from a post to its answer at 30 posts a second, beside a bare echo bot.

Every post has a tracker and a page of its own, which dejalink reads over TLS before it answers.
"""

import asyncio
import statistics
import time

from tests.benchmarks.live import PLATFORMS, running_dejalink, running_echo
from tests.support.platform import eventually

RATE = 30
WARM_UP, POSTS = 100, 900
ROOMS = 100  # so that none nears Telegram's 20 answers a minute


async def milliseconds(kind, running):
    """The median and the 95th percentile."""
    async with kind() as platform:
        rooms = [platform.room() for _ in range(ROOMS)]
        async with running(platform):
            await asyncio.sleep(3)  # Discord's library is not ready for 2 s
            start, posted = time.monotonic(), {}
            for number in range(WARM_UP + POSTS):
                await asyncio.sleep(start + number / RATE - time.monotonic())
                room, at = rooms[number % ROOMS], time.monotonic()
                link = f"https://site{number % 20}.example/story-{number // 2}?utm_source=x"
                posted[room, await platform.post(room, "ana", link)] = at
            await eventually(lambda: len(platform.sent) == len(posted))
    waits = [(sent.at - posted[sent.room, sent.reply_to]) * 1e3 for sent in platform.sent[WARM_UP:]]
    return statistics.median(waits), statistics.quantiles(waits, n=20)[-1]


def main():
    for kind in PLATFORMS:
        bare = asyncio.run(milliseconds(kind, running_echo))
        ours = asyncio.run(milliseconds(kind, running_dejalink))
        print(
            f"{kind.name}, ms (median, p95): dejalink {ours[0]:.1f}, {ours[1]:.1f}; "
            f"echo bot {bare[0]:.1f}, {bare[1]:.1f}"
        )
        print(f"  adds {ours[1] - bare[1]:.0f} ms at p95 (under 50)")
