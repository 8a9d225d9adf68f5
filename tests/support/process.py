"""The installed `dejalink` command, run as a person would run it."""

import asyncio
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.support.platform import eventually

COMMAND = str(Path(sys.executable).with_name("dejalink"))


class Dejalink:
    """One installation: a folder, a database in it, and at most one `run` process."""

    def __init__(self, folder, **env):
        self.folder = Path(folder)
        self.database = self.folder / "dejalink.db"
        self.log_file = self.folder / "run.log"
        self.process = None
        self.command = (COMMAND,)
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "DEJALINK_DATABASE_URL": f"sqlite:///{self.database}",
            "DEJALINK_ALLOWED_CHATS": "*",  # an empty one gives the default: the owner's chats
            **env,
        }

    async def cli(self, *args, stdin=b"", **env):
        """Run a command to its end. The result has `returncode`, `stdout` and `stderr`."""
        done = await asyncio.to_thread(
            subprocess.run,
            [COMMAND, *map(str, args)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=self.folder,
            env=self.env | env,
            timeout=120,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    async def start(self, **env):
        with self.log_file.open("ab") as log:
            self.process = await asyncio.create_subprocess_exec(
                *self.command, "run", stdout=log, stderr=log, cwd=self.folder, env=self.env | env
            )

    async def stop(self, sig=signal.SIGTERM):
        """Return the exit code."""
        if self.process.returncode is None:
            self.process.send_signal(sig)
        return await asyncio.wait_for(self.process.wait(), 30)

    @property
    def log(self):
        return self.log_file.read_text()

    def query(self, sql, *parameters):
        with closing(sqlite3.connect(self.database, timeout=30)) as connection:
            return connection.execute(sql, parameters).fetchall()

    def change(self, sql):
        with closing(sqlite3.connect(self.database, timeout=30)) as connection, connection:
            connection.execute(sql)

    def count(self, table):
        return self.query(f"SELECT count(*) FROM {table}")[0][0]

    async def settled(self, sightings=None):
        """Wait until this many are stored, no event waits, and every answer is out."""
        if sightings is not None:
            await eventually(lambda: self.count("sighting") == sightings)
        # A fetch that has been put off, such as for a key that never comes, may wait for good.
        await eventually(lambda: not self.count("inbox WHERE due_at IS NULL OR failures = 0"))
        await eventually(lambda: not self.count("post WHERE due_at IS NOT NULL"))

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        if self.process:
            await self.stop(signal.SIGKILL)
