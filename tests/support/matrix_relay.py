"""Stands between the bot and Synapse, to see its requests and to make chosen ones fail."""

import asyncio
from collections import deque
from contextlib import suppress

import aiohttp
from aiohttp import web
from yarl import URL

_ERRORS = {
    429: {"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 50},
    403: {"errcode": "M_FORBIDDEN"},
}


class Relay:
    """Use with `async with`. `on_event(room, id)` hears of an event before the bot does."""

    def __init__(self, upstream, on_event):
        self._upstream = upstream
        self._on_event = on_event
        self._under_way = set()
        self.requests = []  # as the method and the path's parts
        self.listeners = set()  # the filter of each process that waits for news
        self.failures = deque()  # statuses for the next events
        # A coroutine function that gets each request and the call that passes it on.
        self.intercept = None

    async def __aenter__(self):
        self._http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True))
        server = web.Server(self._handle, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        for task in self._under_way:
            task.cancel()
        await self._runner.cleanup()
        await self._http.close()

    async def _handle(self, request):
        self._under_way.add(task := asyncio.current_task())
        task.add_done_callback(self._under_way.discard)
        path = request.rel_url.parts[4:]
        self.requests.append((request.method, *path))
        if path == ("sync",) and request.query.get("timeout") != "0":
            self.listeners.add(request.query["filter"])
        with suppress(aiohttp.ClientError, OSError):  # the server is down, or the bot was killed
            body = await request.read()
            if self.intercept:
                return await self.intercept(request, lambda: self._pass_on(request, path, body))
            return await self._pass_on(request, path, body)
        return web.Response(status=502)

    async def _pass_on(self, request, path, body):
        is_event = request.method == "PUT" and path[2:3] in (("send",), ("redact",))
        if is_event and self.failures:
            status = self.failures.popleft()
            return web.json_response(_ERRORS.get(status, {"errcode": "M_UNKNOWN"}), status=status)
        url = URL(self._upstream + request.raw_path, encoded=True)
        headers = {k: v for k, v in request.headers.items() if k == "Authorization"}
        async with self._http.request(request.method, url, data=body, headers=headers) as answer:
            body = await answer.read()
            if is_event and answer.status == 200:
                self._on_event(path[1], (await answer.json())["event_id"])
            return web.Response(body=body, status=answer.status, content_type="application/json")
