"""The stand-in's gateway: sessions, shards, intents and resuming."""

import asyncio
import json
from collections import deque

from aiohttp import WSMsgType, web

MESSAGE_CONTENT = 1 << 15
GUILD_MODERATION = 1 << 2
GUILD_MESSAGES = 1 << 9
DIRECT_MESSAGES = 1 << 12


class Session:
    def __init__(self, name, identify):
        self.name = name
        self.shard, self.count = identify.get("shard", (0, 1))
        self.intents = identify["intents"]
        self.sequence = 0
        self.replay = deque(maxlen=5000)
        self.outbox = None  # of its connection, while it has one

    def covers(self, guild):
        return self.shard == ((guild >> 22) % self.count if guild else 0)

    def dispatch(self, event, data):
        if event == "GUILD_BAN_ADD" and not self.intents & GUILD_MODERATION:
            return
        if event.startswith("MESSAGE_"):
            if not self.intents & (GUILD_MESSAGES if "guild_id" in data else DIRECT_MESSAGES):
                return
            if "content" in data and not self.intents & MESSAGE_CONTENT:
                data = data | {"content": "", "embeds": []}
        self.sequence += 1
        frame = json.dumps({"op": 0, "t": event, "s": self.sequence, "d": data})
        self.replay.append((self.sequence, frame))
        if self.outbox:
            self.outbox.put_nowait(frame)


class Gateway:
    def __init__(self, discord):
        self.discord = discord
        self.sessions = {}
        self.outboxes = set()
        self.resume_url = None  # if not its own
        self.connections = 0
        self.identifies = 0
        self.readies = 0
        self.resumes = 0
        self.open = True
        self.slow_replay = False  # then a test dispatches RESUMED itself
        self.fewest_shards = 1  # one for each 2,500 servers
        self.close_on_identify = None  # a close code

    def dispatch(self, guild, event, data):
        for session in self.sessions.values():
            if session.covers(guild):
                session.dispatch(event, data)

    def disconnect(self, *, resumable):
        for outbox in self.outboxes:
            outbox.put_nowait(4000)
        for session in self.sessions.values():
            session.outbox = None
        if not resumable:
            self.sessions.clear()

    async def serve(self, request):
        self.connections += 1
        if not self.open:
            return web.Response(status=503)
        socket = web.WebSocketResponse(timeout=1)
        await socket.prepare(request)
        outbox = asyncio.Queue()  # frames, or a close code
        self.outboxes.add(outbox)
        outbox.put_nowait(json.dumps({"op": 10, "d": {"heartbeat_interval": 41250}}))
        writer = asyncio.create_task(self._write(socket, outbox))
        try:
            async for message in socket:
                if message.type is WSMsgType.TEXT:
                    self._receive(json.loads(message.data), outbox)
        finally:
            writer.cancel()
            self.outboxes.discard(outbox)
            for session in self.sessions.values():
                if session.outbox is outbox:
                    session.outbox = None
        return socket

    async def _write(self, socket, outbox):
        try:
            while isinstance(frame := await outbox.get(), str):
                await socket.send_str(frame)
            await asyncio.shield(socket.close(code=frame))
        except ConnectionError:
            pass

    def _receive(self, frame, outbox):
        if frame["op"] == 1:
            outbox.put_nowait(json.dumps({"op": 11}))
        elif frame["d"].get("token") != self.discord.token:
            outbox.put_nowait(4004)
        elif frame["op"] == 2:
            self._identify(frame["d"], outbox)
        elif frame["op"] == 6:
            self._resume(frame["d"], outbox)

    def _identify(self, identify, outbox):
        self.identifies += 1
        if identify["intents"] & MESSAGE_CONTENT and not self.discord.content_intent:
            outbox.put_nowait(4014)
            return
        if self.close_on_identify:
            outbox.put_nowait(self.close_on_identify)
            return
        session = Session(f"session{self.identifies}", identify)
        if session.count < self.fewest_shards:
            outbox.put_nowait(4011)
            return
        session.outbox = outbox
        self.sessions = {name: s for name, s in self.sessions.items() if s.outbox}
        self.sessions[session.name] = session
        guilds = [guild for guild in self.discord.guilds if session.covers(guild)]
        ready = {
            "v": 10,
            "user": self.discord.rest.user(None),
            "guilds": [{"id": str(guild), "unavailable": True} for guild in guilds],
            "session_id": session.name,
            "resume_gateway_url": self.resume_url or self.discord.gateway_url,
            "shard": [session.shard, session.count],
            "application": {"id": self.discord.me["id"], "flags": 0},
        }
        session.dispatch("READY", ready)
        for guild in guilds:
            if guild not in self.discord.unavailable:
                session.dispatch("GUILD_CREATE", self.discord.guild(guild) | {"unavailable": False})
        self.readies += 1

    def _resume(self, resume, outbox):
        session = self.sessions.get(resume["session_id"])
        if not session or resume["seq"] + 1 < session.replay[0][0]:
            outbox.put_nowait(json.dumps({"op": 9, "d": False}))
            return
        self.resumes += 1
        session.outbox = outbox
        for sequence, frame in session.replay:
            if sequence > resume["seq"]:
                outbox.put_nowait(frame)
        if not self.slow_replay:
            session.dispatch("RESUMED", {})
