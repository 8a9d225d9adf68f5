"""Stands between the bot and any platform's API, and makes chosen sends and deletes go wrong."""

import asyncio
import re
from collections import deque
from dataclasses import dataclass, field
from urllib.parse import unquote

from aiohttp import web
from yarl import URL

from tests.support.go_between import GoBetween

_WRITE = re.compile(
    r"POST .*/(sendMessage|deleteMessage)"  # Telegram
    r"|(POST|DELETE) .*/channels/\d+/messages(/\d+)?"  # Discord
    r"|PUT .*/(send|redact)/.*"  # Matrix
)
_REFUSALS = {
    "telegram": {
        403: {"ok": False, "error_code": 403, "description": "Forbidden: not enough rights"},
        429: {"ok": False, "description": "Too Many Requests", "parameters": {"retry_after": 1}},
    },
    "discord": {
        403: {"code": 50013, "message": "Missing Permissions"},
        429: {"retry_after": 0.05, "message": "You are being rate limited."},
    },
    "matrix": {
        403: {"errcode": "M_FORBIDDEN"},
        429: {"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 50},
    },
}


@dataclass
class Call:
    """What becomes of one send or delete."""

    status: int | None = None  # the error that the bot gets; None for the platform's own response
    works: bool = True  # whether it reaches the platform
    stalls: str | None = None  # "before" or "after" it does, until `resume` is set
    resume: asyncio.Event = field(default_factory=asyncio.Event)
    stalled: bool = False
    over: bool = False


class Mishaps(GoBetween):
    """Use with `async with`, and start the bot with `env`. `after_each` hears of each write."""

    def __init__(self, platform, after_each):
        self._platform, self._after_each = platform, after_each
        self._plans = {}

    def plan(self, room, calls):
        """The next sends and deletes in the room. Those after them work."""
        self._plans[room] = deque(calls)

    async def __aenter__(self):
        ((name, api),) = ((k, v) for k, v in self._platform.env.items() if v.startswith("http:"))
        self._api = URL(api)
        await super().__aenter__()
        self.env = {name: str(self._api.with_port(self.port))}
        return self

    async def answer(self, request):
        body = await request.read()
        if room := self._written_to(request, body):
            call = self._plans[room].popleft() if self._plans[room] else Call()
            response = await self._play(call, request, body)
            self._after_each(room)
            call.over = True
            return response
        return await self._pass_on(request, body)

    def _written_to(self, request, body):
        if _WRITE.fullmatch(f"{request.method} {request.path}"):
            where = re.search(r"chat_id=([^&]+)", body.decode()) or re.search(
                r"/(?:channels|rooms)/([^/]+)", request.path
            )
            name = f"{self._platform.name}:{unquote(where[1])}"
            return next((r for r in self._plans if self._platform.channel_name(r) == name), None)
        return None

    async def _play(self, call, request, body):
        async def stall(when):
            if call.stalls == when:
                call.stalled = True
                await call.resume.wait()

        await stall("before")
        response = await self._pass_on(request, body) if call.works else None
        await stall("after")
        if refusal := _REFUSALS[self._platform.name].get(call.status):
            response = web.json_response(refusal, status=call.status)
            # discord.py takes no charset after the type, and a 429 without Via is a ban to it.
            response.headers.update({"Content-Type": "application/json", "Via": "1.1 google"})
        elif call.status:
            response = web.Response(status=call.status, text="The server failed.")
        return response

    async def _pass_on(self, request, body):
        url = URL(f"{self._api.origin()}{request.raw_path}", encoded=True)
        headers = {k: v for k, v in request.headers.items() if k != "Accept-Encoding"}
        async with self.http.request(request.method, url, data=body, headers=headers) as answer:
            kept = {k: v for k, v in answer.headers.items() if re.match("Content-Type|Via|X-", k)}
            return web.Response(body=await answer.read(), status=answer.status, headers=kept)
