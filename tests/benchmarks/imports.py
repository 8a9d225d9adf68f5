"""Time and peak memory of `dejalink import` for 100,000 and 1,000,000 messages of one chat.

One message in four has a link; of those, half have a tracker and one in ten is a repeat.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.support.exports import write_discord, write_telegram
from tests.support.process import COMMAND, Dejalink

SIZES = 100_000, 1_000_000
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
        (short, _), (long, peak) = (measure(write, count) for count in SIZES)
        print(f"{name}, seconds: {short:.0f} for {SIZES[0]:,}, {long:.0f} for {SIZES[1]:,}")
        print(f"  {long / short:.1f} times (at most 12); peak {peak:.0f} MB (under 250)")
