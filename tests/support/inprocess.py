"""The `dejalink` command inside this process, which spares a test the start of a new one."""

import asyncio
import logging
import os
import sys
import tempfile
from contextlib import chdir, contextmanager
from subprocess import CompletedProcess
from unittest.mock import patch

from click.testing import CliRunner

from bot import app
from bot.cli import main
from bot.links import load_rules
from tests.support.chat import built_in_rules
from tests.support.process import Dejalink
from tests.support.reader import local_reader


@contextmanager
def starting_quickly():
    """Pages are read in this process, and the built-in rules are loaded only once."""

    def load(files):
        return load_rules(files) if files else built_in_rules()

    with (
        patch.object(app, "Reader", local_reader),
        patch("bot.environment.load_rules", load),
    ):
        yield


def _run(environment, args, stdin):
    with (
        patch.dict(os.environ, {"HOME": os.devnull} | environment, clear=True),
        patch.object(sys, "argv", ["dejalink", *map(str, args)]),
        patch.object(logging.getLogger(), "handlers", []),
        patch("bot.cli.streams.signal"),  # only the main thread may set a handler
        starting_quickly(),
        CliRunner().isolation() as (stdout, stderr, _),
        tempfile.TemporaryFile("w+") as file,  # commands read standard input by its descriptor
        patch.object(sys, "stdin", file),
    ):
        file.buffer.write(stdin.encode() if isinstance(stdin, str) else stdin)
        file.seek(0)
        try:
            main()
        except SystemExit as stop:
            sys.stdout.flush()
            sys.stderr.flush()
            said = stdout.getvalue().decode(), stderr.getvalue().decode()
            return CompletedProcess(args, stop.code or 0, *said)


async def run_command(environment, *args, stdin=b""):
    """On a thread, so that this loop's stand-ins can answer it."""
    return await asyncio.to_thread(_run, environment, args, stdin)


class InProcess(Dejalink):
    """An installation whose commands run here."""

    async def cli(self, *args, stdin=b"", **env):
        with chdir(self.folder):
            return await run_command(self.env | env, *args, stdin=stdin)
