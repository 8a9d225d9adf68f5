"""A short form of the benchmark's fault run."""

from tests.support.faults import fault_run
from tests.support.matrix import CrashingMatrix


async def test_kills_of_the_bot_and_the_server_lose_and_double_nothing(dejalink):
    async with CrashingMatrix(after=10) as matrix:
        damage = await fault_run(dejalink, matrix, posts=20, kills=1, seconds=1, seed=1)
    assert not any(damage) and "Traceback" not in dejalink.log
