"""500 posts on real Synapse, with 10 SIGKILLs of the bot, one of the server, and failed calls."""

import asyncio

from tests.benchmarks.live import installation
from tests.support.faults import fault_run
from tests.support.matrix import CrashingMatrix
from tests.support.synapse import PYTHON

POSTS = 500


async def run():
    async with CrashingMatrix(after=POSTS // 2) as platform, installation() as dejalink:
        return await fault_run(dejalink, platform, posts=POSTS, kills=10, seconds=60, seed=1)


def main():
    if not PYTHON.exists():
        print("Skipped: `make matrix-tools` installs Synapse.")
        return
    damage = asyncio.run(run())._asdict()
    print(", ".join(f"{count} {name.replace('_', ' ')}" for name, count in damage.items()))
