"""The server's part of the benchmark's fault run. The scenarios kill the bot."""

import pytest

from tests.support.faults import fault_run
from tests.support.matrix import CrashingMatrix


@pytest.mark.slow
async def test_a_kill_of_the_server_loses_and_doubles_nothing(dejalink):
    async with CrashingMatrix(after=5) as matrix:
        damage = await fault_run(dejalink, matrix, posts=10, kills=0, seconds=0, seed=1)
    assert not any(damage) and "Traceback" not in dejalink.log
