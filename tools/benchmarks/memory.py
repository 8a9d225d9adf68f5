"""Memory of the bot's processes on both platforms over 10,000 posts, beside idle echo bots.

Each post has a page of its own or repeats one, and one in four has a tracker.
"""

import asyncio

from tests.support.discord import Discord
from tests.support.platform import eventually
from tests.support.processes import megabytes
from tests.support.telegram import Telegram
from tools.benchmarks.live import installation, running_echo

POSTS = 10_000
ROOMS = 250  # on each platform
BURST = 200
SAMPLES = 10


async def run(posts):
    async with Telegram() as telegram, Discord() as discord, installation() as dejalink:
        places = [(p, p.room()) for _ in range(ROOMS) for p in (telegram, discord)]
        for platform in (telegram, discord):
            async with running_echo(platform) as echo:
                print(f"MB of an idle {platform.name} echo bot: {megabytes(echo.pid):.0f}")
        await dejalink.start(**telegram.env, **discord.env)
        await telegram.connected()
        await discord.connected()

        samples, peak = [], 0
        for number in range(1, posts + 1):
            platform, room = places[number % len(places)]
            story = number - len(places) * (number % 11 == 0)
            tracker = "?utm_source=x" * (number // len(places) % 4 == number % 4)
            link = f"https://site{story % 50}.web.example/story-{story}{tracker}"
            await platform.post(room, f"person {number % 1000}", link)
            is_sample = number % (posts // SAMPLES) == 0
            if number % BURST == 0 or is_sample:
                await caught_up(dejalink, number)
                peak = max(peak, megabytes(dejalink.process.pid))
            if is_sample:
                samples.append(megabytes(dejalink.process.pid))
                print(f"MB after {number:,} posts: {samples[-1]:.0f}")
        answers = len(telegram.sent) + len(discord.sent)
    print(f"  peak {peak:.0f} MB, with {answers:,} answers")
    print(f"  at the end, {samples[-1] / samples[SAMPLES // 2 - 1]:.2f} times as much as halfway")


async def caught_up(dejalink, posts):
    await eventually(lambda: dejalink.query("SELECT max(id) FROM post") == [(posts,)], 120)
    await eventually(lambda: not dejalink.count("post WHERE due_at IS NOT NULL"), 120)


def main(options):
    asyncio.run(run(options.scaled(POSTS // SAMPLES) * SAMPLES))
