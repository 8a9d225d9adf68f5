"""The real process against simcord, a model of Discord that shares no beliefs with our stand-in.

It has no server of its own, so one is put over its router and its events.
"""

import asyncio
import itertools
import json
from datetime import UTC, datetime

import pytest
from aiohttp import web
from simcord import interactions
from simcord._clock import Clock
from simcord.backend import Backend, serializers
from simcord.backend.errors import BackendError
from simcord.http.router import dispatch

from tests.discord_adapter.conftest import TRACKED, URL
from tests.support.platform import eventually

pytestmark = pytest.mark.process

COMMAND, PRESS, SLASH, ON_MESSAGE, EPHEMERAL = 2, 3, 1, 3, 1 << 6


class WallClock(Clock):
    def now(self):
        return datetime.now(UTC)


class Simcord:
    """One server with one channel. "admin" owns it."""

    def __init__(self):
        self.backend = backend = Backend(clock=WallClock())
        self.people = {name: backend.make_user(name).id for name in ("admin", "ana", "ben")}
        self.guild = backend.create_guild("Harbour", owner_id=self.people["admin"])
        for name in ("ana", "ben"):
            backend.add_member(self.guild.id, self.people[name])
        self.channel = backend.create_channel(self.guild.id, "general").id
        self.refusals = []

    async def serve_api(self, request):
        body = await request.json() if request.can_read_body else None
        path, status = f"/{request.match_info['path']}", 200
        try:
            result = dispatch(
                self.backend, request.method, path, json=body, params={**request.query}
            )
        except BackendError as error:
            self.refusals.append(f"{request.method} {path}")
            result, status = error.to_json(), error.status
        if result is None:
            return web.Response(status=204)
        return web.Response(
            body=json.dumps(result).encode(), status=status, content_type="application/json"
        )

    async def serve_gateway(self, request):
        await (socket := web.WebSocketResponse()).prepare(request)
        frames, sequence, backend = asyncio.Queue(), itertools.count(1), self.backend

        def tell(event, data):
            frames.put_nowait(json.dumps({"op": 0, "t": event, "s": next(sequence), "d": data}))

        async def write():
            while True:
                await socket.send_str(await frames.get())

        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
        writer = asyncio.create_task(write())
        async for frame in socket:
            if frame.json()["op"] == 1:
                await socket.send_json({"op": 11})
                continue
            ready = {"user": serializers.user_payload(backend.bot_user), "session_id": "1"}
            ready["guilds"] = [{"id": str(self.guild.id), "unavailable": True}]
            tell("READY", ready | {"resume_gateway_url": str(request.url)})
            described = serializers.guild_create_payload(backend, self.guild)
            tell("GUILD_CREATE", described | {"unavailable": False})
            backend.subscribers[:] = [tell]
        writer.cancel()
        return socket

    @property
    def messages(self):
        return self.backend.messages[self.channel]

    def post(self, person, text):
        return self.backend.create_message(self.channel, self.people[person], text).id

    async def answer(self, post, containing):
        def replies():
            to_it = [m for m in self.messages.values() if str(post) in str(m.reference)]
            return [m for m in to_it if containing in m.content]

        (only,) = await eventually(replies)
        return only

    async def slash(self, person, command, /, **options):
        declared = await eventually(lambda: self.backend.find_command(command, None))
        types = {option["name"]: option["type"] for option in declared["options"]}
        given = [{"name": n, "type": types[n], "value": value} for n, value in options.items()]
        data = {"id": declared["id"], "name": command, "type": SLASH, "options": given}
        return await self._interact(person, COMMAND, data)

    async def menu(self, person, label, post):
        declared = self.backend.find_command(label, None, ON_MESSAGE)
        data = {"id": declared["id"], "name": label, "type": ON_MESSAGE, "target_id": str(post)}
        resolved = {"messages": {str(post): self._payload(self.messages[post])}}
        return await self._interact(person, COMMAND, data | {"resolved": resolved})

    async def press(self, person, message, label):
        buttons = [button for row in message.components for button in row["components"]]
        pressed = next(button for button in buttons if label in button["label"].lower())
        data = {"custom_id": pressed["custom_id"], "component_type": 2}
        before = json.dumps([message.content, message.components])
        self._begin(person, PRESS, data, message)
        await eventually(lambda: json.dumps([message.content, message.components]) != before)

    async def _interact(self, person, kind, data):
        record = self._begin(person, kind, data)
        await eventually(lambda: record.message_id and self.messages[record.message_id].content)
        assert self.messages[record.message_id].flags & EPHEMERAL
        return self.messages[record.message_id]

    def _begin(self, person, kind, data, message=None):
        place = {"channel_id": self.channel, "guild_id": self.guild.id}
        record, payload = interactions.base_payload(
            self.backend, type=kind, user_id=self.people[person], data=data, **place
        )
        if message:
            record.source_message_id, payload["message"] = message.id, self._payload(message)
        self.backend.emit("INTERACTION_CREATE", payload)
        return record

    def _payload(self, message):
        return serializers.message_payload(self.backend, message)


@pytest.fixture
async def sim(dejalink):
    sim, app = Simcord(), web.Application()
    app.router.add_route("*", "/api/v10/{path:.*}", sim.serve_api)
    app.router.add_get("/gateway", sim.serve_gateway)
    await (runner := web.AppRunner(app, shutdown_timeout=0.1)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    address = f"127.0.0.1:{runner.addresses[0][1]}"
    sim.earlier = sim.post("ana", f"{URL}&from=before")
    await dejalink.start(
        DISCORD_BOT_TOKEN="simcord.test.token",
        DEJALINK_DISCORD_API_URL=f"http://{address}/api/v10",
        DEJALINK_DISCORD_GATEWAY_URL=f"ws://{address}/gateway",
    )
    try:
        await eventually(lambda: sim.backend.subscribers)
        yield sim
        assert await dejalink.stop() == 0
    finally:
        await runner.cleanup()
    assert "Traceback" not in dejalink.log
    assert sim.refusals == ["GET /gateway/bot"]  # which simcord lacks


async def test_the_main_job(sim):
    first = sim.post("ana", TRACKED)
    cleaned = await sim.answer(first, "new here")
    assert URL in cleaned.content and "utm_source" not in cleaned.content
    second = sim.post("ben", URL)
    repeat = await sim.answer(second, "Same link")
    assert f"/{sim.guild.id}/{sim.channel}/{first}" in repeat.content

    sim.backend.edit_message(sim.channel, first, {"content": f"{TRACKED}&page=2"})
    await sim.answer(first, "page=2")
    await eventually(lambda: repeat.id not in sim.messages)
    sim.backend.delete_message(sim.channel, first)
    await eventually(lambda: cleaned.id not in sim.messages)

    await sim.slash("admin", "settings", name="notice", value="react")
    third = sim.post("ana", URL)
    await eventually(lambda: sim.messages[third].reactions)
    await sim.slash("admin", "settings", name="original", value="replace")
    replaced = sim.post("ana", f"Look at this {TRACKED}&page=3")
    await eventually(lambda: replaced not in sim.messages)
    assert any(f"Look at this {URL}&page=3" in m.content for m in sim.messages.values())


async def test_every_command(sim):
    assert "/stories" in (await sim.slash("ana", "help")).content
    post = sim.post("ana", URL)
    repeat = sim.post("ben", TRACKED)
    await sim.answer(repeat, "Same link")
    assert str(post) in (await sim.slash("ben", "check", link=TRACKED)).content
    assert str(post) in (await sim.menu("ben", "Was this posted before?", repeat)).content
    assert URL in (await sim.menu("ben", "Clean links", repeat)).content

    assert "from=before" not in (await sim.slash("ben", "stories")).content
    await sim.slash("admin", "backfill")
    assert str(sim.earlier) in (await sim.slash("ben", "stories")).content

    assert "admin" in (await sim.slash("ben", "settings", name="mode", value="off")).content
    panel = await sim.slash("admin", "settings")
    await sim.press("admin", panel, "when i answer")
    await sim.press("admin", panel, "every link")
    await sim.answer(sim.post("ben", f"{URL}&page=2"), "new here")

    await sim.menu("ana", "Forget this post", post)
    assert str(post) not in (await sim.slash("ben", "stories")).content
    await sim.slash("admin", "forget", what=f"{URL}&from=before")
    assert "from=before" not in (await sim.slash("ben", "stories")).content
