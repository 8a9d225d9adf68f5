"""A real pseudo-terminal, with a screen that shows what a person would see."""

import asyncio
import os
import signal
from contextlib import suppress

import pyte
from ptyprocess import PtyProcess

from tests.support.platform import eventually

ROWS, COLUMNS = 150, 400  # so that nothing wraps or scrolls away
BOTFATHER = """Done! Your new bot is at t.me/dejalink_bot. See /help for a list of commands.

Use this token to access the HTTP API:
{}
Keep your token secure: anyone who has it can control your bot.

The Bot API is described here: https://core.telegram.org/bots/api"""


class Terminal:
    """One command in it, used with `async with`."""

    def __init__(self, command, folder, env):
        self.raw = b""  # also what was erased since
        self._screen = pyte.Screen(COLUMNS, ROWS)
        self._screen.write_process_input = self.type
        self._stream = pyte.ByteStream(self._screen)
        env = {"TERM": "xterm-256color", "LANG": "C.UTF-8", **env}
        self._process = PtyProcess.spawn(command, cwd=folder, env=env, dimensions=(ROWS, COLUMNS))
        self._is_closed = False

    async def __aenter__(self):
        asyncio.get_running_loop().add_reader(self._process.fd, self._read)
        return self

    async def __aexit__(self, *_):
        asyncio.get_running_loop().remove_reader(self._process.fd)
        self._process.kill(signal.SIGKILL)
        self._process.close()

    def _read(self):
        data = b""
        with suppress(OSError):  # how Linux says that the program has ended
            data = os.read(self._process.fd, 65536)
        self._is_closed = not data
        self.raw += data
        self._stream.feed(data)

    @property
    def text(self):
        rows = (self._screen.buffer[y] for y in range(ROWS))
        lines = ("".join(row[x].data for x in range(max(row, default=-1) + 1)) for row in rows)
        return "\n".join(line.rstrip() for line in lines).rstrip()

    def type(self, keys):
        os.write(self._process.fd, keys.encode())

    async def shows(self, words, times=1):
        with suppress(AssertionError):  # the next one shows the screen
            await eventually(lambda: self.text.count(words) >= times or self._is_closed, 60)
        assert self.text.count(words) >= times, self.text

    async def asks(self, question, times=1):
        await self.shows(f"{question}:", times)

    async def answer(self, question, text, times=1):
        """Paste it as terminals do, between two marks, and press Enter."""
        await self.asks(question, times)
        self.type("\x1b[200~" + text.replace("\n", "\r") + "\x1b[201~\r")

    async def ended(self):
        """Return the exit code."""
        await eventually(lambda: self._is_closed and not self._process.isalive(), 60)
        return self._process.exitstatus
