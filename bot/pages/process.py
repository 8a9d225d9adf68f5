"""Runs the fetcher in a process of its own, where no page can hold up the bot or see its tokens.

The two exchange lines of JSON over the child's standard input and output. Its end is `child.py`.

    to the child    [proxy, allowed networks, language]       once
                    [number, chat, url, seconds, is_redirector]   fetch this
                    [number]                                  never mind
    from the child  [number, hop, name of an unexpected error or null]
                    []                                        every second, as a sign of life
"""

import asyncio
import json
import logging
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from bot.model import Page
from bot.pages.guard import Networks
from bot.runtime.limits import current_chat

MAX_SILENCE = 15.0  # seconds, after which the child is killed
MAX_LINE = 2**18

# How the names begin of the variables that Python, TLS and look-ups need. The child gets no other.
_INHERITED = (
    *("PATH", "SYSTEMROOT", "WINDIR", "LANG", "LC_", "LD_LIBRARY_PATH", "DYLD_"),
    *("PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"),
    *("SSL_CERT_", "OPENSSL_", "RES_OPTIONS", "LOCALDOMAIN", "HOSTALIASES"),
)

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Hop:
    """One step of a visit: all that the bot's own process learns of an address."""

    ok: bool = False  # it redirects, or answers 2xx and is no wall
    failed: bool = False  # by a fault that may pass
    target: str | None = None  # where it sends its visitors
    page: Page | None = None
    canonical: str | None = None
    amp: bool = False  # the canonical is an AMP page's
    seconds: float = 0.0  # that the site took, without any wait for a turn


class FetcherProcess:
    """Like a `Fetcher`. The process starts when it is needed, and again after it has died."""

    def __init__(self, proxy: str | None, allow: Networks, language: str) -> None:
        self._settings = [proxy, list(map(str, allow)), language]
        self._environment = {k: v for k, v in os.environ.items() if k.startswith(_INHERITED)} | {
            "PYTHONPATH": os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path),
            "MALLOC_ARENA_MAX": "1",  # or glibc keeps a heap of freed pages for each thread
        }
        self._child: _Child | None = None

    def start(self) -> None:
        self._running()

    async def close(self) -> None:
        if self._child:
            await self._child.close()

    async def fetch(self, url: str, seconds: float, is_redirector: bool) -> Hop:
        return await self._running().ask(current_chat(), url, seconds, is_redirector)

    def _running(self) -> "_Child":
        if not self._child or self._child.has_ended:
            self._child = _Child(self._environment)
            self._child.send(*self._settings)
        return self._child


class _Child:
    """One life of the process."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.has_ended = False
        self._numbers = count()
        self._answers: dict[int, asyncio.Future[Hop]] = {}
        self._unsent = bytearray()  # until the process has started
        self._input: asyncio.StreamWriter | None = None
        self._starting = asyncio.create_task(
            asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "bot.pages.child"),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                env=environment,
                limit=MAX_LINE,
                start_new_session=True,  # Ctrl-C is for the parent, which then ends the child
            )
        )
        self._life = asyncio.create_task(self._live())

    def send(self, *message: object) -> None:
        self._unsent += json.dumps(message).encode() + b"\n"
        self._flush()

    async def ask(self, *request: object) -> Hop:
        number = next(self._numbers)
        answer = self._answers[number] = asyncio.Future[Hop]()
        self.send(number, *request)
        try:
            return await answer
        finally:
            del self._answers[number]
            if answer.cancelled():
                self.send(number)

    async def close(self) -> None:
        self.has_ended = True
        with suppress(OSError):
            (await self._starting).kill()
        await self._life

    def _flush(self) -> None:
        if self._input and not self._input.is_closing():
            self._input.write(bytes(self._unsent))
            self._unsent.clear()

    async def _live(self) -> None:
        try:
            process = await self._starting
        except OSError as error:
            self._end(f"could not start: {error.strerror}")
            return
        assert process.stdin and process.stdout
        self._input = process.stdin
        self._flush()
        how = "has ended"
        try:
            await self._listen(process.stdout)
        except (TimeoutError, ValueError, TypeError):
            how = "has stopped answering"
        finally:
            self._end(how)
            process.stdin.close()
            # At the end of its output it is dead already, and a signal would race asyncio's wait.
            if not process.stdout.at_eof():
                with suppress(ProcessLookupError):
                    process.kill()
            await process.communicate()

    async def _listen(self, output: asyncio.StreamReader) -> None:
        clock = asyncio.get_running_loop().time
        async with asyncio.timeout(MAX_SILENCE) as silence:
            while (line := await output.readline()).endswith(b"\n"):
                silence.reschedule(clock() + MAX_SILENCE)
                if message := json.loads(line):
                    self._answer(*message)

    def _answer(self, number: int, fields: dict[str, Any], error: str | None) -> None:
        if error:
            log.warning("Reading a page failed with %s", error)
        page = fields.pop("page")
        if (answer := self._answers.get(number)) and not answer.done():
            answer.set_result(Hop(**fields, page=page and Page(**page)))

    def _end(self, how: str) -> None:
        if not self.has_ended:
            log.warning("The page reader's process %s. The next visit starts another.", how)
        self.has_ended = True
        for answer in self._answers.values():
            if not answer.done():
                answer.set_result(Hop(failed=True))
