"""Time and peak memory of `dejalink import` for 100,000 and 1,000,000 messages of one chat.

One message in four has a link; of those, half have a tracker and one in ten is a repeat.
The short import runs before and after the long one and its times are averaged, because a shared
machine changes speed from one minute to the next.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.support.exports import write_discord, write_telegram
from tests.support.process import COMMAND, Dejalink

SHORT, LONG = 100_000, 1_000_000
SHORT_RUNS_A_SIDE = 3
FORMATS = {
    "Telegram": partial(write_telegram, chat_id=-1_000_000_000_055),
    "Discord": partial(write_discord, guild_id=1, channel_id=2),
}


def messages(count):
    chance, start = random.Random(1), time.time() - 10 * count
    for number in range(1, count + 1):
        text = "Nothing but words, as in most messages."
        if number % 4 == 0:
            story = number - 400 * (chance.random() < 0.1)
            tracker = chance.choice(["", "?utm_source=x"])
            text = f"https://site{story % 500}.example/2026/story-{story}{tracker} is worth a look"
        yield number, start + 10 * number, text


def measure(write, count):
    """Seconds and megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        with (file := Path(folder, "export.json")).open("w", encoding="utf-8") as out:
            write(out, messages=messages(count))
        start = time.perf_counter()
        importing = subprocess.Popen(
            [COMMAND, "import", file], cwd=folder, env=Dejalink(folder).env, stdout=subprocess.PIPE
        )
        _, status, usage = os.wait4(importing.pid, 0)
        seconds, (summary, _) = time.perf_counter() - start, importing.communicate()
    assert status == 0 and f"{count:,} messages: {count // 4:,} links" in summary.decode()
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main():
    for name, write in FORMATS.items():
        shorts = [measure(write, SHORT)[0] for _ in range(SHORT_RUNS_A_SIDE)]
        long, peak = measure(write, LONG)
        shorts += [measure(write, SHORT)[0] for _ in range(SHORT_RUNS_A_SIDE)]
        short, spread = statistics.mean(shorts), f"{min(shorts):.1f} to {max(shorts):.1f}"
        print(f"{name}, seconds: {short:.1f} ({spread}) for {SHORT:,}, {long:.0f} for {LONG:,}")
        print(f"  {long / short:.1f} times; peak {peak:.0f} MB")
