"""A loopback server that stands between the bot and a platform's API."""

import asyncio
from abc import ABC, abstractmethod
from contextlib import suppress

import aiohttp
from aiohttp import web


class GoBetween(ABC):
    """Use with `async with`. It then has a `port`, and `http` to pass requests on with."""

    @abstractmethod
    async def answer(self, request): ...

    async def __aenter__(self):
        self._under_way = set()
        self.http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True))
        server = web.Server(self._handle, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, *_):
        for task in self._under_way:
            task.cancel()
        await self._runner.cleanup()
        await self.http.close()

    async def _handle(self, request):
        self._under_way.add(task := asyncio.current_task())
        task.add_done_callback(self._under_way.discard)
        with suppress(aiohttp.ClientError, OSError):  # the server is down, or the bot was killed
            return await self.answer(request)
        return web.Response(status=502)
