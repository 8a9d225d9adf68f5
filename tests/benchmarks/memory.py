"""Memory of the bot's processes on both platforms over 100,000 posts, beside idle echo bots.

Each post has a page of its own or repeats one, and one in four has a tracker.
"""

import asyncio

from tests.benchmarks.live import installation, running_echo
from tests.support.discord import Discord
from tests.support.platform import eventually
from tests.support.processes import megabytes
from tests.support.telegram import Telegram

POSTS = 100_000
ROOMS = 250  # on each platform
BURST = 200
SAMPLES = 10


async def run():
    async with Telegram() as telegram, Discord() as discord, installation() as dejalink:
        places = [(p, p.room()) for _ in range(ROOMS) for p in (telegram, discord)]
        for platform in (telegram, discord):
            async with running_echo(platform) as echo:
                print(f"MB of an idle {platform.name} echo bot: {megabytes(echo.pid):.0f}")
        await dejalink.start(**telegram.env, **discord.env)
        await telegram.connected()
        await discord.connected()

        samples, peak = [], 0
        for number in range(1, POSTS + 1):
            platform, room = places[number % len(places)]
            story = number - len(places) * (number % 11 == 0)
            tracker = "?utm_source=x" * (number // len(places) % 4 == number % 4)
            link = f"https://site{story % 50}.web.example/story-{story}{tracker}"
            await platform.post(room, f"person {number % 1000}", link)
            if number % BURST == 0:
                await caught_up(dejalink, number)
                peak = max(peak, megabytes(dejalink.process.pid))
            if number % (POSTS // SAMPLES) == 0:
                samples.append(megabytes(dejalink.process.pid))
        answers = len(telegram.sent) + len(discord.sent)
    print(f"MB after each {POSTS // SAMPLES:,} posts: {' '.join(f'{mb:.0f}' for mb in samples)}")
    print(f"  peak {peak:.0f} MB, with {answers:,} answers")
    print(f"  at the end, {samples[-1] / samples[SAMPLES // 2 - 1]:.2f} times as much as halfway")


async def caught_up(dejalink, posts):
    await eventually(lambda: dejalink.query("SELECT max(id) FROM post") == [(posts,)], 120)
    await eventually(lambda: not dejalink.count("post WHERE due_at IS NOT NULL"), 120)


def main():
    asyncio.run(run())
