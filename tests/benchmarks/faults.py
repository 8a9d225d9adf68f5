"""2,000 posts on each platform, with 20 SIGKILLs each of the page reader and of the bot.

One post in twenty also meets a 429 or a 5xx.
"""

import asyncio

from tests.benchmarks.live import PLATFORMS, installation
from tests.support.faults import fault_run

POSTS, KILLS, SECONDS = 2000, 20, 100


async def run(kind):
    async with kind() as platform, installation() as dejalink:
        return await fault_run(
            dejalink, platform, posts=POSTS, kills=KILLS, seconds=SECONDS, seed=1
        )


def main():
    for kind in PLATFORMS:
        damage = asyncio.run(run(kind))._asdict()
        counts = (f"{count} {name.replace('_', ' ')}" for name, count in damage.items())
        print(f"{kind.name}: {', '.join(counts)}")
