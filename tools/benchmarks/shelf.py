"""A /stories page at a million sightings."""

import asyncio
import statistics
import time

from tests.support.chat import open_chat
from tools.benchmarks.history import CHANNELS, shared_history

SIGHTINGS = 1_000_000
ROUNDS = 5
TELEGRAMS_LIMIT = 4096  # characters of a message, which a page must fit
COMMANDS = {
    "no words": ("/stories", CHANNELS[1]),
    "a word in every link": ("/stories e", CHANNELS[1]),
    "a word in few links": ("/stories site37.example", CHANNELS[1]),
    "a word in none": ("/stories zebra", CHANNELS[1]),
    "one link posted 10,000 times": ("/stories", CHANNELS[0]),
}


async def seconds(chat, command, channel):
    start = time.perf_counter()
    assert "stor" in await chat.command("ben", command, channel)
    return time.perf_counter() - start


async def run(path):
    async with open_chat(f"sqlite:///{path}") as chat:
        chat.platform.limit = TELEGRAMS_LIMIT
        for name, asked in COMMANDS.items():
            rounds = [await seconds(chat, *asked) for _ in range(ROUNDS)]
            print(f"{name}: {statistics.median(rounds) * 1e3:.0f} ms")


def main(options):
    asyncio.run(run(shared_history(options.scaled(SIGHTINGS))))
