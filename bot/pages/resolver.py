"""Looks names up, so that those which never resolve hold up only the chat that posted them."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack

from aiohttp.abc import AbstractResolver, ResolveResult

from bot.pages.meter import current_meter
from bot.runtime.limits import Limit


class Resolver(AbstractResolver):
    def __init__(self, at_once: int, share: int) -> None:
        self._threads = ThreadPoolExecutor(at_once, "resolver")
        self._turns = Limit(per_chat=share, total=at_once)
        self._releases: set[asyncio.Task[None]] = set()

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        turn = AsyncExitStack()
        with current_meter.get().paused():
            await turn.enter_async_context(self._turns.slot())
        lookup = asyncio.get_running_loop().run_in_executor(
            self._threads, socket.getaddrinfo, host, port, family, socket.SOCK_STREAM
        )

        # A look-up can't be interrupted, so it keeps its turn even if the request gives up.
        async def release() -> None:
            async with turn:
                await asyncio.gather(lookup, return_exceptions=True)

        self._releases.add(task := asyncio.create_task(release()))
        task.add_done_callback(self._releases.discard)
        return [
            ResolveResult(
                hostname=host, host=str(address[0]), port=port, family=kind, proto=proto, flags=0
            )
            for kind, _, proto, _, address in await asyncio.shield(lookup)
        ]

    async def close(self) -> None:
        for task in self._releases:
            task.cancel()
        await asyncio.gather(*self._releases, return_exceptions=True)
        self._threads.shutdown(wait=False, cancel_futures=True)
