"""The page reader's process. `process.py` starts it, and describes what the two exchange."""

import asyncio
import asyncio.sslproto
import faulthandler
import gc
import json
import os
import signal
import sys
import threading
from dataclasses import asdict
from ipaddress import ip_network
from typing import Any, NoReturn

from bot.pages.fetcher import Fetcher, ParserStuck
from bot.pages.process import Hop
from bot.runtime.limits import acting_for

MAX_STALL = 10.0  # seconds without the event loop, after which the process ends itself


class Server:
    def __init__(self, proxy: str | None, allow: list[str], language: str) -> None:
        self._fetcher = Fetcher(proxy, list(map(ip_network, allow)), language)
        self._fetcher.start()
        self._tasks: dict[int, asyncio.Task[None]] = {}

    def take(self, number: int, *request: Any) -> None:
        if request:
            self._tasks[number] = task = asyncio.create_task(self._answer(number, *request))
            task.add_done_callback(lambda _: self._tasks.pop(number))
        elif number in self._tasks:
            self._tasks[number].cancel()

    async def _answer(
        self, number: int, chat: str, url: str, seconds: float, is_redirector: bool
    ) -> None:
        try:
            with acting_for(chat):
                _send(number, asdict(await self._fetcher.fetch(url, seconds, is_redirector)), None)
        except ParserStuck:
            # Not marked as failed, so that this page alone is not tried again.
            _send(number, asdict(Hop()), "ParserStuck")
            os._exit(1)
        except Exception as error:  # its message could hold the URL
            _send(number, asdict(Hop()), type(error).__name__)


def _send(*message: object) -> None:
    try:
        sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
        sys.stdout.buffer.flush()
    except OSError:
        os._exit(0)


def _listen(loop: asyncio.AbstractEventLoop, server: Server) -> NoReturn:
    """On a thread, because Windows can't wait for standard input in an event loop."""
    try:
        for line in sys.stdin.buffer:
            loop.call_soon_threadsafe(server.take, *json.loads(line))
    finally:
        os._exit(0)  # the pipe closes with the parent, however that ends


async def _serve(settings: list[Any]) -> NoReturn:
    server = Server(*settings)
    threading.Thread(target=_listen, args=(asyncio.get_running_loop(), server)).start()
    # From here on, a library's warning or traceback could hold a URL.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    while True:
        # This timer needs no interpreter lock, so it also ends a pattern that never returns.
        faulthandler.dump_traceback_later(MAX_STALL, exit=True)
        _send()
        await asyncio.sleep(1)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows sends Ctrl-C to the whole console
    # The loop needs the interpreter lock back after each system call, also while a page is parsed.
    sys.setswitchinterval(0.0005)
    # asyncio fills a buffer of this size for every TLS connection. Its own choice is 256 KiB.
    asyncio.sslproto.SSLProtocol.max_size = 2**15
    gc.freeze()
    if settings := sys.stdin.buffer.readline():
        asyncio.run(_serve(json.loads(settings)))


if __name__ == "__main__":
    main()
