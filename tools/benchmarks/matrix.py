"""The same as `faults` on real Synapse, which is killed once too."""

import asyncio

from tests.support.matrix import CrashingMatrix
from tests.support.synapse import PYTHON
from tools.benchmarks.faults import run

POSTS, KILLS, SECONDS = 400, 100, 100


def main(options):
    if not PYTHON.exists():
        print("Skipped: `make matrix-tools` installs Synapse.")
        return
    posts, kills = options.scaled(POSTS, at_least=20), options.scaled(KILLS)
    stand_in = CrashingMatrix(after=posts // 2)
    asyncio.run(run(stand_in, posts=posts, kills=kills, seconds=options.scaled(SECONDS)))
