"""Drives the member in matrix_element.mjs."""

import asyncio
import json
import shutil
from pathlib import Path

from tests.support.platform import eventually
from tests.support.synapse import TOOLS, require

MODULES = TOOLS / "element/node_modules"
NODE = shutil.which("node", path=TOOLS / "node/bin") or "node"
ENCRYPTION = {
    "type": "m.room.encryption",
    "state_key": "",
    "content": {"algorithm": "m.megolm.v1.aes-sha2"},
}


class Element:
    """Use with `async with`."""

    def __init__(self, server):
        require(MODULES / "matrix-js-sdk", "matrix-js-sdk")
        self._server = server
        account = server.register("element")
        self.user, self.token = account["user_id"], account["access_token"]
        self._arguments = server.url, self.user, account["device_id"], self.token
        self._results = asyncio.Queue()
        self.read = []  # the events of others that it could decrypt

    async def __aenter__(self):
        script, pipe = Path(__file__).with_suffix(".mjs"), asyncio.subprocess.PIPE
        self._process = await asyncio.create_subprocess_exec(
            NODE, script, MODULES, *self._arguments, stdin=pipe, stdout=pipe, limit=2**20
        )
        self._reader = asyncio.create_task(self._read())
        try:
            await self._result()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_):
        if self._process.returncode is None:
            self._process.kill()
        await self._reader
        await self._process.communicate()

    async def _read(self):
        async for line in self._process.stdout:
            message = json.loads(line)
            if "read" in message:
                self.read.append(message["read"])
            else:
                self._results.put_nowait(message)
        self._results.put_nowait(None)

    async def _result(self):
        message = await asyncio.wait_for(self._results.get(), 60)
        assert message, "matrix_element.mjs ended: see its stderr"
        return message["result"]

    async def order(self, *order):
        self._process.stdin.write(json.dumps(order).encode() + b"\n")
        return await self._result()

    async def encrypted_room(self, *invite):
        """As Element makes a private room."""
        options = {"preset": "private_chat", "initial_state": [ENCRYPTION]}
        return await self.order("create", options | {"invite": invite})

    async def post(self, room_id, text, **more):
        return await self.order("send", room_id, {"msgtype": "m.text", "body": text} | more)

    def related_to(self, event_id):
        relations = ((e, e["content"].get("m.relates_to") or {}) for e in self.read)
        return [e for e, r in relations if r.get("m.in_reply_to", r).get("event_id") == event_id]

    async def answer(self, event_id):
        """Wait for the one event that replies or reacts to this one, or edits it."""
        (only,) = await eventually(lambda: self.related_to(event_id))
        return only
