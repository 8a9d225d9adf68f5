"""Connections: kept open between requests, and bounded in number, bytes and share of the loop.

A TLS handshake costs more than all the rest of a visit, so connections are reused. But aiohttp
sets no limit on idle ones, and it decodes whatever a server sends, as fast as it comes.
"""

import asyncio
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from cachetools import FIFOCache

from bot.pages.meter import Meter, current_meter

MAX_IDLE = 64
IDLE_SECONDS = 30
MAX_RESPONSE = 2**20 + 2**18  # bytes as sent: a whole body, with its headers and framing
SLICE = 2**13  # bytes decoded at a time
COSTLY = 0.02  # seconds of CPU, which is more than an ordinary response takes
HANDSHAKE_COST = 0.005  # seconds of CPU, roughly: asyncio does it where it can't be measured


class Pool(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(limit=0, keepalive_timeout=IDLE_SECONDS, **options)
        self._idle = _Idle(MAX_IDLE)

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        connection = await super().connect(*arguments, **options)
        transport, decoder = connection.transport, connection.protocol
        if transport is None or decoder is None:
            return connection
        meter = current_meter.get()
        if transport in self._idle:
            del self._idle[transport]
        elif transport.get_extra_info("sslcontext"):
            meter.charge(HANDSHAKE_COST)
        valve = _Valve(transport, decoder, meter)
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

    A body in one-byte chunks, or an endless row of `100 Continue`, takes seconds to decode.
    """

    def __init__(self, transport: asyncio.Transport, decoder: asyncio.Protocol, meter: Meter):
        self._transport = transport
        self._decoder = decoder
        self._meter = meter
        self._room = MAX_RESPONSE
        self._backlog = bytearray()
        self._loss: list[Exception | None] = []  # passed on once the backlog has been
        self._is_resting = self._is_shut = False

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
            self._meter.is_oversized = True
            self._transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._loss.append(exc)
        self._flow()

    def _flow(self) -> None:
        while self._backlog and not self._is_resting:
            with self._meter.charging():
                piece = bytes(self._backlog[:SLICE])
                del self._backlog[:SLICE]
                self._decoder.data_received(piece)
            if delay := self._meter.delay:
                self._is_resting = True
                asyncio.get_running_loop().call_later(delay, self._wake)
        if self._loss and not self._backlog:
            # Not at once, for aiohttp then drops what it has decoded and not yet handed over.
            asyncio.get_running_loop().call_later(
                0, self._decoder.connection_lost, self._loss.pop()
            )

    def _wake(self) -> None:
        # A chat's connections wake together. Of the costly ones, only the first goes on.
        if self._backlog and self._meter.cost > COSTLY and (delay := self._meter.delay):
            asyncio.get_running_loop().call_later(delay, self._wake)
            return
        self._is_resting = False
        self._flow()
