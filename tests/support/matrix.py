"""Drives real Synapse for the scenario suite. `sent` is read back from the server, as a member."""

import asyncio
import re
import time
from contextlib import suppress
from html import unescape
from typing import NamedTuple
from urllib.parse import quote
from uuid import uuid4

from tests.support.matrix_markup import shown, written
from tests.support.matrix_relay import Relay
from tests.support.platform import Platform, Sent, eventually
from tests.support.synapse import SERVER, MatrixError, shared_synapse


class Place(NamedTuple):
    id: str
    thread: str | None = None  # the root's id


class Matrix(Platform):
    name = "matrix"
    command_prefix = "!dejalink "
    features = frozenset(
        {"history", "deletions", "joining", "reactions", "replace", "threads together"}
    )

    def __init__(self):
        self.server = shared_synapse()
        account = self.server.register("dejalink")
        self.user, self.token = account["user_id"], account["access_token"]
        self.device = account["device_id"]
        self.relay = Relay(self.server.url, self._fetch)
        self.sent = []
        self.events = {}  # all of the bot's, as the server has them, by id
        self._joined = set()
        self._owners = {}  # for each room, who made it
        self._greeting_due = set()
        self._direct = {}
        self._authors = {}
        self._listeners = 0

    async def __aenter__(self):
        await self.relay.__aenter__()
        return self

    async def __aexit__(self, *error):
        await self.relay.__aexit__(*error)

    @property
    def env(self):
        return {
            "MATRIX_HOMESERVER": self.relay.url,
            "MATRIX_USER": self.user,
            "MATRIX_ACCESS_TOKEN": self.token,
            "DEJALINK_MATRIX_INVITERS": SERVER,
        }

    async def connected(self):
        await eventually(lambda: len(self.relay.listeners) > self._listeners, 60)
        self._listeners = len(self.relay.listeners)

    def fail(self, *statuses):
        self.relay.failures.extend(statuses)

    def call(self, room, person, method, *path, **more):
        """A call about the room, by a person who joins it first if need be."""
        user = self.server.member(person)
        if (room.id, person) not in self._joined:
            self.server.call(user, "POST", "join", room.id)
            self._joined.add((room.id, person))
        return self.server.call(user, method, "rooms", room.id, *path, **more)

    def create(self, owner="admin", **options):
        """A room without the bot."""
        body = {"preset": "public_chat"} | options
        room_id = self.server.call(self.server.member(owner), "POST", "createRoom", body=body)
        return self.adopt(room_id["room_id"], owner)

    def adopt(self, room_id, owner="admin"):
        """A room that this person has made in some other way."""
        self._owners[room_id] = owner
        self._joined.add((room_id, owner))
        return Place(room_id)

    def as_owner(self, room, method, *path, **more):
        return self.call(room, self._owners[room.id], method, *path, **more)

    def _with_bot(self, room):
        """As if it had always been there, so a running bot's greeting is left out of `sent`."""
        self.server.call(self.token, "POST", "join", room.id)
        if self._listeners:
            self._greeting_due.add(room.id)
        return room

    def room(self, **options):
        return self._with_bot(self.create(**options))

    def thread(self, room):
        return Place(room.id, self.send(room, "admin", written("A subject")))

    def private_room(self, person):
        room = self.create(person, preset="trusted_private_chat", invite=[self.user])
        self._direct.setdefault(self.server.member(person), []).append(room.id)
        path = "user", self.user, "account_data", "m.direct"
        self.server.call(self.token, "PUT", *path, body=self._direct)
        return self._with_bot(room)

    def invite_bot(self, room):
        self.as_owner(room, "POST", "invite", body={"user_id": self.user})

    def has_bot(self, room):
        return room.id in self.server.call(self.token, "GET", "joined_rooms")["joined_rooms"]

    async def add_bot(self, person="admin", language=None, **options):
        self.invite_bot(room := self.create(person, **options))
        await eventually(lambda: self.has_bot(room))
        return room

    def channel_name(self, room):
        return f"matrix:{room.id}"

    def jump(self, room, message_id):
        ids = "/".join(quote(each, safe="") for each in (room.id, message_id))
        return f"https://matrix.to/#/{ids}?via={SERVER}"

    def send(self, room, person, content, *, kind="m.room.message", reply_to=None, seconds_ago=0):
        """Any event. Return its id."""
        relation = {"m.in_reply_to": {"event_id": reply_to or room.thread}}
        if room.thread:
            relation |= {"rel_type": "m.thread", "event_id": room.thread}
            relation["is_falling_back"] = not reply_to
        if reply_to or room.thread:
            content = {"m.relates_to": relation} | content
        when = {"ts": int((time.time() - seconds_ago) * 1000)} if seconds_ago else {}
        sent = self.call(room, person, "PUT", "send", kind, uuid4().hex, body=content, **when)
        self._authors[sent["event_id"]] = person
        return sent["event_id"]

    async def post(self, room, person, text, *, reply_to=None, seconds_ago=0, bot=False):
        content = written(text, "m.notice" if bot else "m.text")
        return await asyncio.to_thread(
            self.send, room, person, content, reply_to=reply_to, seconds_ago=seconds_ago
        )

    async def edit(self, room, message_id, text, *, person=None):
        relation = {"rel_type": "m.replace", "event_id": message_id}
        content = written(f"* {text}") | {"m.new_content": written(text), "m.relates_to": relation}
        return self.send(Place(room.id), person or self._authors[message_id], content)

    async def delete(self, room, message_id):
        self.as_owner(room, "PUT", "redact", message_id, uuid4().hex)
        self._redacted(message_id)

    async def delete_unheard(self, room, message_id):
        await self.delete(room, message_id)

    async def ban(self, room, person, delete_posts=True):
        body = {"user_id": self.server.member(person)}
        body["org.matrix.msc4293.redact_events"] = delete_posts
        self.as_owner(room, "POST", "ban", body=body)

    def set_state(self, room, kind, key="", **content):
        self.as_owner(room, "PUT", "state", kind, key, body=content)

    async def hide_history(self, room, person):
        self.set_state(room, "m.room.history_visibility", history_visibility="joined")
        if (room.id, person) in self._joined:
            self.call(room, person, "POST", "leave")
        self.call(room, person, "POST", "join")

    async def command(self, room, person, text, *, reply_to=None, language=None):
        text = self.command_prefix + text.removeprefix("/")
        return await self.answer(room, await self.post(room, person, text, reply_to=reply_to))

    async def press(self, sent, person, label):
        """There are no buttons, so type what the reply gives after that label, or else last."""
        source = self.events[sent.id]["content"]["formatted_body"]
        typed = re.findall(f"<code>{self.command_prefix}(.*?)</code>", source.split(label, 1)[-1])
        return await self.command(sent.room, person, unescape(typed[0 if label in source else -1]))

    async def mention(self, room, person, text=""):
        content = written(f"[dejalink](https://matrix.to/#/{self.user}): {text}".strip())
        content |= {"body": f"dejalink: {text}".strip(), "m.mentions": {"user_ids": [self.user]}}
        return self.send(room, person, content)

    def reactions(self, room, message_id):
        relations = [e["content"].get("m.relates_to", {}) for e in self.events.values()]
        return [r["key"] for r in relations if "key" in r and r["event_id"] == message_id]

    def set_power(self, room, user, level):
        levels = self.as_owner(room, "GET", "state", "m.room.power_levels")
        levels["users"][user] = level
        self.as_owner(room, "PUT", "state", "m.room.power_levels", body=levels)

    async def appoint(self, room, person):
        levels = self.as_owner(room, "GET", "state", "m.room.power_levels")
        levels["users"][self.server.member(person)] = levels["redact"] = 25
        self.as_owner(room, "PUT", "state", "m.room.power_levels", body=levels)

    async def let_moderate(self, room):
        self.set_power(room, self.user, 50)

    def stands(self, room, message_id):
        return bool(self.as_owner(room, "GET", "event", message_id)["content"])

    def timeline(self, room):
        """Every event of the room, oldest first."""
        page = {"end": None}
        while "end" in page:
            start = {"from": page["end"]} if page["end"] else {}
            page = self.as_owner(room, "GET", "messages", dir="f", limit=500, **start)
            yield from page["chunk"]

    def _fetch(self, room_id, event_id):
        if room_id in self._owners:
            with suppress(MatrixError):  # the room's owner has left
                self._record(self.as_owner(Place(room_id), "GET", "event", event_id))

    def _record(self, event):
        if event["event_id"] in self.events:
            return
        self.events[event["event_id"]] = event
        content, room_id = event["content"], event["room_id"]
        relation = content.get("m.relates_to", {})
        if event["type"] == "m.room.redaction":
            self._redacted(event["redacts"])
        elif event["type"] != "m.room.message" or not content:
            pass
        elif relation.get("rel_type") == "m.replace":
            for sent in self.sent:
                if sent.id == relation["event_id"]:
                    sent.show(**shown(content["m.new_content"]), edits=sent.edits + 1)
        elif not relation and room_id in self._greeting_due:
            self._greeting_due.remove(room_id)
        else:
            reply_to = relation.get("m.in_reply_to", {}).get("event_id")
            place = Place(room_id, relation.get("event_id"))
            self.sent.append(Sent(event["event_id"], place, reply_to, **shown(content)))

    def _redacted(self, event_id):
        self.events.get(event_id, {}).get("content", {}).clear()
        for sent in self.sent:
            sent.deleted |= sent.id == event_id


class CrashingMatrix(Matrix):
    """Its server is killed and started again after some posts, with the last one's answer due."""

    def __init__(self, after):
        super().__init__()
        self._posts_left = after
        self._looked_again = False

    async def post(self, *args, **kwargs):
        message_id = await super().post(*args, **kwargs)
        self._posts_left -= 1
        if self._posts_left == 0:
            self.server.kill()
            await asyncio.to_thread(self.server.start)
        return message_id

    def answers(self, room, message_id):
        """Asked once the run is over. The server may have stored an event and died unheard."""
        if not self._looked_again:
            self._looked_again = True
            for room_id in self._owners:
                for event in self.timeline(Place(room_id)):
                    if event["sender"] == self.user:
                        self._record(event)
        return super().answers(room, message_id)
