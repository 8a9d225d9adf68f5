"""Stands between the bot and Synapse, to see its requests and to make chosen ones fail."""

from collections import deque

from aiohttp import web
from yarl import URL

from tests.support.go_between import GoBetween

_ERRORS = {
    429: {"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 50},
    403: {"errcode": "M_FORBIDDEN"},
}


class Relay(GoBetween):
    """Use with `async with`. `on_event(room, id)` hears of an event before the bot does."""

    def __init__(self, upstream, on_event):
        self._upstream = upstream
        self._on_event = on_event
        self.requests = []  # as the method and the path's parts
        self.listeners = set()  # the filter of each process that waits for news
        self.failures = deque()  # statuses for the next events
        # A coroutine function that gets each request and the call that passes it on.
        self.intercept = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    async def answer(self, request):
        path = request.rel_url.parts[4:]
        self.requests.append((request.method, *path))
        if path == ("sync",) and request.query.get("timeout") != "0":
            self.listeners.add(request.query["filter"])
        body = await request.read()
        if self.intercept:
            return await self.intercept(request, lambda: self._pass_on(request, path, body))
        return await self._pass_on(request, path, body)

    async def _pass_on(self, request, path, body):
        is_event = request.method == "PUT" and path[2:3] in (("send",), ("redact",))
        if is_event and self.failures:
            status = self.failures.popleft()
            return web.json_response(_ERRORS.get(status, {"errcode": "M_UNKNOWN"}), status=status)
        url = URL(self._upstream + request.raw_path, encoded=True)
        headers = {k: v for k, v in request.headers.items() if k == "Authorization"}
        async with self.http.request(request.method, url, data=body, headers=headers) as answer:
            body = await answer.read()
            if is_event and answer.status == 200:
                self._on_event(path[1], (await answer.json())["event_id"])
            return web.Response(body=body, status=answer.status, content_type="application/json")
