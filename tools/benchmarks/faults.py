"""Busy chats, with SIGKILLs of the page reader and of the bot, and calls that fail."""

import asyncio

from tests.support.faults import fault_run
from tests.support.forked import Forked
from tools.benchmarks.live import installation

POSTS, KILLS, SECONDS = 1000, 100, 100


async def run(stand_in, **sizes):
    async with stand_in as platform, installation(Forked) as dejalink:
        damage = await fault_run(dejalink, platform, **sizes, seed=1)
    counts = (f"{count} {name.replace('_', ' ')}" for name, count in damage._asdict().items())
    print(f"{platform.name}, {sizes['posts']} posts, {sizes['kills']} kills: {', '.join(counts)}")


def main(options):
    posts, kills = options.scaled(POSTS, at_least=20), options.scaled(KILLS)
    for kind in options.platforms:
        asyncio.run(run(kind(), posts=posts, kills=kills, seconds=options.scaled(SECONDS)))
