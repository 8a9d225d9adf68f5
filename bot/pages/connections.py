"""What lies under aiohttp: look-ups and connections, bounded in number, bytes and time.

A TLS handshake costs more than all the rest of a visit, so connections are reused. But aiohttp
sets no limit on idle ones, and it decodes whatever a server sends, as fast as it comes.
"""

import asyncio
import socket
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection
from cachetools import FIFOCache

from bot.runtime.limits import Limit
from bot.runtime.tasks import Tasks

MAX_CONNECTIONS, SHARE_OF_CONNECTIONS = 64, 8  # in use at once: in all, and by one chat
MAX_IDLE = 64
IDLE_SECONDS = 30
MAX_RESPONSE = 2**20 + 2**18  # bytes as sent: a whole body, with its headers and framing
SLICE = 2**13  # bytes decoded at a time
QUICK = 0.0005  # seconds of CPU in which a slice of any ordinary response is decoded
# After a slower slice, a connection pauses this many times as long as it went over. That allows for
# all of a chat's connections, and for joining tiny chunks, which takes longer than decoding them.
PAUSE = 5 * SHARE_OF_CONNECTIONS


class PageRequest:
    """The request in hand. aiohttp can't pass it to a resolver or a connection."""

    def __init__(self, seconds: float) -> None:
        self.deadline = asyncio.timeout(seconds)
        self.is_oversized = False
        self._allowed = seconds
        self._clock = asyncio.get_running_loop().time

    @property
    def seconds(self) -> float:
        """How long the site has taken."""
        return self._allowed - ((self.deadline.when() or 0) - self._clock())

    @contextmanager
    def off_the_clock(self) -> Iterator[None]:
        """For a wait that is not the site's fault."""
        left = self._allowed - self.seconds
        self.deadline.reschedule(None)
        try:
            yield
        finally:
            self.deadline.reschedule(self._clock() + left)


current_request: ContextVar[PageRequest] = ContextVar("request")


class Resolver(AbstractResolver):
    """Names that never resolve hold up only the chat that posted them."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(MAX_CONNECTIONS, "resolver")
        self._look_ups = Limit(per_chat=SHARE_OF_CONNECTIONS, total=MAX_CONNECTIONS)
        self._releases = Tasks()

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        turn = AsyncExitStack()
        with current_request.get().off_the_clock():
            await turn.enter_async_context(self._look_ups.slot())
        lookup = asyncio.get_running_loop().run_in_executor(
            self._threads, socket.getaddrinfo, host, port, family, socket.SOCK_STREAM
        )

        # A look-up can't be interrupted, so it keeps its turn even if the request gives up.
        async def release() -> None:
            async with turn:
                await asyncio.gather(lookup, return_exceptions=True)

        self._releases.start(release())
        return [
            ResolveResult(
                hostname=host, host=str(address[0]), port=port, family=kind, proto=proto, flags=0
            )
            for kind, _, proto, _, address in await asyncio.shield(lookup)
        ]

    async def close(self) -> None:
        await self._releases.stop()
        self._threads.shutdown(wait=False, cancel_futures=True)


class Pool(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(limit=0, keepalive_timeout=IDLE_SECONDS, **options)
        self._idle = _Idle(MAX_IDLE)

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        connection = await super().connect(*arguments, **options)
        transport, decoder = connection.transport, connection.protocol
        if transport is None or decoder is None:
            return connection
        self._idle.pop(transport, None)
        valve = _Valve(transport, decoder, current_request.get())
        transport.set_protocol(valve)

        def released() -> None:
            valve.shut()
            if decoder.should_close or transport.is_closing():
                transport.abort()  # a polite TLS goodbye would wait for the server's
            else:
                self._idle[transport] = None

        connection.add_callback(released)
        return connection


class _Idle(FIFOCache[asyncio.Transport, None]):
    def popitem(self) -> tuple[asyncio.Transport, None]:
        oldest = super().popitem()
        oldest[0].abort()
        return oldest


class _Valve(asyncio.Protocol):
    """Stands between a connection and aiohttp, for one response and the idle time after it.

    A body in one-byte chunks, or an endless row of `100 Continue`, takes seconds to decode. That
    happens on the event loop, where no `Limit` can reach it, so it goes in slices with pauses.
    """

    def __init__(
        self, transport: asyncio.Transport, decoder: asyncio.Protocol, request: PageRequest
    ) -> None:
        self._transport = transport
        self._decoder = decoder
        self._request = request
        self._room = MAX_RESPONSE
        self._backlog = bytearray()
        self._loss: list[Exception | None] = []  # passed on once the backlog has been
        self._is_paused = self._is_shut = False

    def shut(self) -> None:
        """The response is over. A server that has more to say loses its connection."""
        self._is_shut = True
        if self._backlog:
            self._backlog.clear()
            self._transport.abort()

    def data_received(self, data: bytes) -> None:
        if self._is_shut:
            self._transport.abort()
            return
        self._backlog += data[: self._room]
        self._room = max(0, self._room - len(data))
        self._flow()
        if not self._room:
            self._request.is_oversized = True
            self._transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._loss.append(exc)
        self._flow()

    def _flow(self) -> None:
        loop = asyncio.get_running_loop()
        if self._backlog and not self._is_paused:
            piece = bytes(self._backlog[:SLICE])
            del self._backlog[:SLICE]
            start = time.thread_time()
            self._decoder.data_received(piece)
            self._is_paused = True
            loop.call_later(PAUSE * max(0, time.thread_time() - start - QUICK), self._resume)
        if self._loss and not self._backlog:
            # Not at once, for aiohttp then drops what it has decoded and not yet handed over.
            loop.call_later(0, self._decoder.connection_lost, self._loss.pop())

    def _resume(self) -> None:
        self._is_paused = False
        self._flow()
