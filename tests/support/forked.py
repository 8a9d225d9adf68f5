"""A bot in a real process that starts at once, for the tests that kill it again and again.

Importing takes most of a start, so it is forked from a server that has imported everything.
"""

import multiprocessing
import os
import sys

from tests.support.platform import eventually
from tests.support.process import Dejalink

_SERVER = multiprocessing.get_context("forkserver")
_ADAPTERS = [f"adapters.{name}.platform" for name in ("telegram", "discord", "matrix")]
# Each child imports the main script again, which is pytest's.
_SERVER.set_forkserver_preload(["pytest", __name__, "bot.cli", "bot.app", "uvloop", *_ADAPTERS])


def _run(folder, environment, log_file):
    from bot.cli import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with log_file.open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    sys.argv = ["dejalink", "run"]
    main()


class _Child(_SERVER.Process):
    """With as much of asyncio's `Process` as an installation uses."""

    @property
    def returncode(self):
        return self.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)

    async def wait(self):
        await eventually(lambda: self.exitcode is not None)
        return self.exitcode


class Forked(Dejalink):
    async def start(self, **env):
        self.log_file.touch()
        self.process = _Child(target=_run, args=(self.folder, self.env | env, self.log_file))
        self.process.start()
