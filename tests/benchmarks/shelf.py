"""A /stories page at a million sightings, beside the last release on the same history.

That release fills the database. A copy is upgraded, and each version runs in its own process.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from storage.database import open_store
from tests.benchmarks import release

SIGHTINGS = 1_000_000
ROUNDS = 3
COMMANDS = {
    "no words": (1, "/stories"),
    "a word in every link": (1, "/stories e"),
    "a word in few links": (1, "/stories site37.example"),
    "a word in none": (1, "/stories zebra"),
    "one link posted 10,000 times": (0, "/stories"),
}
FILL = "import sys, tests.benchmarks.history as h; h.fill(sys.argv[1], int(sys.argv[2]))"
# It uses only what both versions' test support has. A page must fit a Telegram message.
SERVE = """
import asyncio, sys, time
from tests.benchmarks.history import CHANNELS
from tests.support.chat import open_chat

async def serve():
    async with open_chat(f"sqlite:///{sys.argv[1]}") as chat:
        chat.outlet.limit = 4096
        for line in sys.stdin:
            channel, command = line.strip().split(" ", 1)
            start = time.perf_counter()
            assert "stor" in await chat.command("ben", command, CHANNELS[int(channel)])
            print(time.perf_counter() - start, flush=True)

asyncio.run(serve())
"""


def python(folder, script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, cwd=folder, text=True, bufsize=1, **pipes)


def seconds(server, channel, command):
    server.stdin.write(f"{channel} {command}\n")
    return float(server.stdout.readline())


def main():
    with release.checked_out() as old_code, tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old.db"), Path(folder, "new.db")
        with python(old_code, FILL, old, SIGHTINGS) as filling:
            assert filling.wait() == 0
        shutil.copy(old, new)
        start = time.perf_counter()
        with open_store(f"sqlite:///{new}"):
            print(f"upgrading {SIGHTINGS:,} sightings: {time.perf_counter() - start:.0f} s")
        with python(old_code, SERVE, old) as theirs, python(os.curdir, SERVE, new) as ours:
            for name, asked in COMMANDS.items():
                rounds = [(seconds(theirs, *asked), seconds(ours, *asked)) for _ in range(ROUNDS)]
                before, after = map(statistics.median, zip(*rounds, strict=True))
                print(
                    f"{name}: {release.COMMIT} {before * 1e3:.0f} ms, dejalink {after * 1e3:.0f} ms"
                )
                print(f"  {after / before:.2f} times")
