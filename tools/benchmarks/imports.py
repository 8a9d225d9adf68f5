"""CPU a message and peak memory of `dejalink import`, for 100,000 and 1,000,000 messages.

One message in four has a link; of those, half have a tracker and one in ten is a repeat.
The short import runs before and after the long one and its times are averaged, because a shared
machine changes speed from one minute to the next. The two formats run side by side.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tests.support.exports import write_discord, write_telegram
from tests.support.process import COMMAND, Dejalink

SHORT, LONG = 100_000, 1_000_000
FILE = "export.json"
FORMATS = {
    "telegram": partial(write_telegram, chat_id=-1_000_000_000_055),
    "discord": partial(write_discord, guild_id=1, channel_id=2),
}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def messages(count):
    chance, start = random.Random(1), time.time() - 10 * count
    for number in range(1, count + 1):
        text = "Nothing but words, as in most messages."
        if number % 4 == 0:
            story = number - 400 * (chance.random() < 0.1)
            tracker = chance.choice(["", "?utm_source=x"])
            text = f"https://site{story % 500}.example/2026/story-{story}{tracker} is worth a look"
        yield number, start + 10 * number, text


def write_export(folder, platform, count):
    with Path(folder, FILE).open("w", encoding="utf-8") as out:
        FORMATS[platform](out, messages=messages(count))


# A child's peak memory starts from its parent's size, so a small process stands between the two.
_MEASURED = """
import os, sys
_, status, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(status, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def measure(platform, count):
    with tempfile.TemporaryDirectory() as folder:
        write_export(folder, platform, count)
        command = [sys.executable, "-c", _MEASURED, COMMAND, "import", FILE]
        start = time.perf_counter()
        printed = subprocess.check_output(command, cwd=folder, env=Dejalink(folder).env, text=True)
        seconds = time.perf_counter() - start
    status, cpu_seconds, peak = map(float, printed.splitlines()[-1].split())
    assert status == 0 and f"{count:,} messages: {count // 4:,} links" in printed, printed
    return Cost(seconds, cpu_seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def compare(platform, short, long):
    start_up = measure(platform, 8).cpu_seconds  # left in, it would flatter the long import

    def microseconds(count):
        cost = measure(platform, count)
        each = (cost.cpu_seconds - start_up) / count * 1e6
        print(
            f"{platform}, {count:,} messages: {each:.0f} µs of CPU each, "
            f"{cost.seconds:.0f} s in all, peak {cost.megabytes:.0f} MB\n",
            end="",  # one write, or the two threads' lines would mix
        )
        return each

    before, at_length, after = map(microseconds, (short, long, short))
    ratio = at_length / ((before + after) / 2)
    print(f"  {platform}: {ratio:.2f} times the cost a message\n", end="")


def main(options):
    of_one = partial(compare, short=options.scaled(SHORT), long=options.scaled(LONG))
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(of_one, [kind.name for kind in options.platforms]))
