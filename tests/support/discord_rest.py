"""The stand-in's REST API, with Discord's limits and error codes."""

import asyncio
import json
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.support import discord_limits as limits
from tests.support.discord_limits import ApiError, buttons
from tests.support.discord_markup import parse
from tests.support.discord_permissions import (
    CONNECT,
    EMBED,
    HISTORY,
    MANAGE_MESSAGES,
    REACT,
    SEND,
    SEND_IN_THREADS,
    VIEW,
)
from tests.support.discord_servers import (
    LONG_AGO,
    PRIVATE_THREAD,
    PUBLIC_THREAD,
    TEXT,
    VOICE,
    own_role,
)
from tests.support.platform import Sent

SUPPRESS_EMBEDS, EPHEMERAL, SILENT = 1 << 2, 1 << 6, 1 << 12


@dataclass
class Interaction:
    room: object
    sent: Sent | None = None  # the reply, or the message whose button was pressed
    callback: int | None = None  # the type of the first response
    flags: int = 0
    choices: list | None = None
    answered: bool = False
    expired: bool = False
    at: float = field(default_factory=time.monotonic)


def respond(body, status=200):
    # discord.py takes no charset after the type, and a 429 without Via is a ban to it.
    headers = {
        "Content-Type": "application/json",
        "Via": "1.1 google",
        "X-RateLimit-Limit": "1000",
        "X-RateLimit-Remaining": "999",
        "X-RateLimit-Reset-After": "1",
    }
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


class Rest:
    def __init__(self, discord):
        self.discord = discord
        self.calls = []  # (handler name, ids in the path, status)
        self.failures = deque()  # for the next sends, edits and deletes
        self.refused = {}  # handler name: the status that it gives once
        self.lost = {}  # the same, or "hang up", after doing what was asked
        self.broken = {}  # handler name: the status it always gives
        self.held = {}  # handler name: an Event that its response waits for
        self.commands = {}
        self.interactions = {}
        self.nonces = {}
        self.honours_nonces = True
        self.by_id = {}
        self.reactions = defaultdict(set)
        self.identifies_left = 1000
        self.reset_after = 3_600_000
        self.announced_gateway = None

    def routes(self):
        message = "/channels/{channel}/messages/{message}"
        for method, path, handler in [
            ("GET", "/users/@me", self.user),
            ("GET", "/users/@me/guilds", self.own_guilds),
            ("GET", "/oauth2/applications/@me", self.application),
            ("GET", "/gateway/bot", self.gateway_bot),
            ("PUT", "/applications/{application}/commands", self.sync),
            ("POST", "/users/@me/channels", self.open_dm),
            ("GET", "/guilds/{guild}/members/{user}", self.member),
            ("GET", "/channels/{channel}", self.channel),
            ("GET", "/channels/{channel}/messages", self.history),
            ("POST", "/channels/{channel}/messages", self.send),
            ("GET", message, self.message),
            ("PATCH", message, self.edit),
            ("DELETE", message, self.delete),
            ("PUT", message + "/reactions/{emoji}/@me", self.react),
            ("DELETE", message + "/reactions/{emoji}/@me", self.unreact),
            ("GET", "/channels/{channel}/threads/archived/public", self.public_archive),
            ("GET", "/channels/{channel}/users/@me/threads/archived/private", self.joined_archive),
            ("POST", "/webhooks/{application}/{token}", self.follow_up),
            ("POST", "/interactions/{id}/{token}/callback", self.callback),
            ("PATCH", "/webhooks/{application}/{token}/messages/@original", self.edit_original),
            ("DELETE", "/webhooks/{application}/{token}/messages/@original", self.delete_original),
        ]:
            yield web.route(method, f"/api/v10{path}", self._guarded(handler))

    def count(self, name):
        return sum(call[0] == name for call in self.calls)

    def _guarded(self, handler):
        name = handler.__name__

        async def handle(request):
            try:
                body = await request.json() if request.can_read_body else dict(request.query)
            except ConnectionError:
                return web.Response(status=400)
            path = dict(request.match_info)
            try:
                authorised = request.headers.get("Authorization") == f"Bot {self.discord.token}"
                if not authorised and "token" not in path:
                    raise ApiError(401)
                if name in self.refused:
                    raise ApiError(self.refused.pop(name))
                if name in self.broken:
                    raise ApiError(self.broken[name])
                if self.failures and name in ("send", "edit", "delete", "react", "unreact"):
                    status = self.failures.popleft()
                    raise ApiError(status, 50013 if status == 403 else 0)
                result = handler(body, **path)
                if self.lost.get(name) == "hang up":
                    del self.lost[name]
                    request.transport.abort()
                if name in self.lost:
                    raise ApiError(self.lost.pop(name))
                response = web.Response(status=204) if result is None else respond(result)
            except ApiError as error:
                problem = {"message": "Refused", "code": error.code, "retry_after": 0.05}
                response = respond(problem, error.status)
            self.calls.append((name, tuple(path.values()), response.status))
            if name in self.held:
                await asyncio.shield(self.held[name].wait())
            return response

        return handle

    def user(self, _):
        return self.discord.me | {"mfa_enabled": self.discord.owner_has_two_factor}

    def own_guilds(self, _):
        roles = self.discord.roles
        held = {id: roles[id][id] | roles[id][own_role(id)] for id in self.discord.guilds}
        return [{"id": str(id), "name": "A server", "permissions": str(held[id])} for id in held]

    def application(self, _):
        discord = self.discord
        members = [
            {"user": discord.user(person), "role": role, "membership_state": 1 + accepted}
            for person, (role, accepted) in (discord.team or {}).items()
        ]
        team = {"id": "7", "name": "A team", "icon": None, "members": members}
        return {
            "team": team | {"owner_user_id": members[0]["user"]["id"]} if members else None,
            "id": self.discord.me["id"],
            "name": "dejalink",
            "description": "",
            "icon": None,
            "bot_public": True,
            "bot_require_code_grant": False,
            "owner": discord.user("team7" if members else discord.owner),  # a team has a fake one
            "verify_key": "",
            "flags": 1 << 19 if self.discord.content_intent else 0,
        }

    def gateway_bot(self, _):
        return {
            "url": self.announced_gateway or self.discord.gateway_url,
            "shards": self.discord.shards,
            "session_start_limit": {
                "total": 1000,
                "remaining": self.identifies_left,
                "reset_after": self.reset_after,
                "max_concurrency": 1,
            },
        }

    def sync(self, commands, application):
        limits.check_commands(commands)
        self.commands = {command["name"]: command for command in commands}
        return [c | {"id": "1", "application_id": application} for c in commands]

    def _room(self, channel):
        room = self.discord.rooms.get(int(channel))
        if not room:
            raise ApiError(404, 10003)
        if room.guild and (room.guild not in self.discord.guilds or not self._may(room, VIEW)):
            raise ApiError(403, 50001)
        if room.guild in self.discord.unavailable:
            raise ApiError(503)
        return room

    def _may(self, room, permission):
        return self.discord.permissions(room) & permission

    def _readable(self, channel):
        room = self._room(channel)
        if room.kind == VOICE and not self._may(room, CONNECT):
            raise ApiError(403, 50001)
        return room

    def _find(self, room, message):
        if not (found := self.discord.messages[room].get(int(message))):
            raise ApiError(404, 10008)
        return found

    def public_archive(self, query, channel):
        return self._archive(query, channel, PUBLIC_THREAD, self.discord.archived.get)

    def joined_archive(self, query, channel):
        if self._room(channel).kind != TEXT:
            raise ApiError(400, 50024)
        return self._archive(query, channel, PRIVATE_THREAD, lambda thread: str(thread.id))

    def _archive(self, query, channel, kind, order):
        room, limit = self._room(channel), int(query["limit"])
        if not self._may(room, HISTORY):
            raise ApiError(403, 50001)
        threads = [t for t in self.discord.archived if (t.parent, t.kind) == (room, kind)]
        threads = [t for t in threads if self._may(t, VIEW) and order(t) < query.get("before", "~")]
        page = [self.discord.channel(t) for t in sorted(threads, key=order, reverse=True)[:limit]]
        return {"threads": page, "members": [], "has_more": len(threads) > limit}

    def open_dm(self, body):
        user = self.discord.user_with(str(body["recipient_id"]))
        room = self.discord.private_room(user["username"])
        return self.discord.channel(room) | {"recipients": [user]}

    def member(self, _, guild, user):
        if int(guild) not in self.discord.guilds:
            raise ApiError(404, 10004)
        user = self.discord.user_with(user)
        roles = self.discord.members[int(guild)].get(user["username"])
        if roles is None:
            raise ApiError(404, 10007)
        return {"user": user, "roles": [*map(str, roles)], "flags": 0, "joined_at": LONG_AGO}

    def channel(self, _, channel):
        return self.discord.channel(self._room(channel))

    def history(self, query, channel):
        room, limit = self._readable(channel), int(query.get("limit", 50))
        if limit > 100:
            raise ApiError(400, 50035)
        messages = self.discord.messages[room] if self._may(room, HISTORY) else {}
        after, before = int(query.get("after", 0)), int(query.get("before", 1 << 64))
        ids = sorted(id for id in messages if after < id < before)
        page = ids[:limit] if "after" in query else ids[-limit:]
        return [messages[id] for id in reversed(page)]

    def message(self, _, channel, message):
        if not self._may(room := self._readable(channel), HISTORY):
            raise ApiError(403, 50001)
        return self._find(room, message)

    def send(self, body, channel):
        room, nonce = self._room(channel), body.get("nonce", "")
        if not self._may(room, SEND_IN_THREADS if room.parent else SEND):
            raise ApiError(403, 50013)
        if body.get("embeds") and not self._may(room, EMBED):
            raise ApiError(403, 50013)
        if len(nonce) > 25:
            raise ApiError(400, 50035)
        if self.honours_nonces and body.get("enforce_nonce") and nonce in self.nonces:
            return self.nonces[nonce]
        reply_to = None
        if reference := body.get("message_reference"):
            if not self._may(room, HISTORY):
                raise ApiError(400, 160002)
            if int(reference["message_id"]) in self.discord.messages[room]:
                reply_to = int(reference["message_id"])
            elif reference.get("fail_if_not_exists", True):
                raise ApiError(400, 50035)
        self.nonces[nonce] = message = self._create(room, body, reply_to)
        return message

    def edit(self, body, channel, message):
        found = self._find(room := self._room(channel), message)
        if room in self.discord.archived:
            raise ApiError(400, 50083)
        if int(message) in self.by_id:
            return self._change(int(message), body)
        if body.keys() - {"flags"}:
            raise ApiError(403, 50005)
        self._moderate(room)
        flags = found["flags"] & ~SUPPRESS_EMBEDS | body["flags"] & SUPPRESS_EMBEDS
        self.discord.amend(room, int(message), {"flags": flags, "embeds": []})
        return found

    def delete(self, _, channel, message):
        self._find(room := self._room(channel), message)
        if int(message) not in self.by_id:
            self._moderate(room)
        self.discord.remove(room, [int(message)])

    def _moderate(self, room):
        if not self._may(room, MANAGE_MESSAGES):
            raise ApiError(403, 50013)
        requires_two_factor = self.discord.fields[room.guild].get("mfa_level")
        if requires_two_factor and not self.discord.owner_has_two_factor:
            raise ApiError(403, 60003)

    def react(self, _, channel, message, emoji):
        self.message(None, channel, message)
        if not self._may(self._room(channel), REACT):
            raise ApiError(403, 50013)
        self.reactions[int(message)].add(emoji)

    def unreact(self, _, channel, message, emoji):
        self._find(self._room(channel), message)
        self.reactions[int(message)].discard(emoji)

    def callback(self, body, id, token):
        interaction = self.interactions[token]
        if interaction.callback:
            raise ApiError(400, 40060)
        if time.monotonic() - interaction.at > 3:
            raise ApiError(404, 10062)
        data = body.get("data") or {}
        interaction.flags = data.get("flags", 0)
        if body["type"] in (4, 5):  # a new message, at once or later
            interaction.sent = None
        if body["type"] == 8:
            interaction.choices = limits.check_choices(data["choices"])
        if body["type"] in (4, 7):
            self._answer(interaction, data)
        interaction.callback = body["type"]
        return {"interaction": {"id": id, "type": 2}}

    def edit_original(self, body, application, token):
        return self._answer(self._begun(token), body)

    def delete_original(self, _, application, token):
        interaction = self._begun(token)
        if interaction.sent:  # or else it was still "thinking"
            interaction.sent.deleted = True
        interaction.answered = True

    def follow_up(self, body, application, token):
        interaction = self._begun(token)
        interaction.sent, interaction.flags = None, body.get("flags", 0)
        return self._answer(interaction, body)

    def _begun(self, token):
        interaction = self.interactions[token]
        if not interaction.callback:
            raise ApiError(404, 10015)
        if interaction.expired:
            raise ApiError(401, 50027)
        return interaction

    def _answer(self, interaction, body):
        if interaction.sent:
            message = self._change(interaction.sent.id, body)
        else:
            message = self._create(interaction.room, body | {"flags": interaction.flags}, None)
            interaction.sent = self.by_id[int(message["id"])][0]
        interaction.answered = True
        return message

    def _create(self, room, body, reply_to):
        limits.check_message(body)
        flags = body.get("flags", 0)
        message = self.discord.compose(room, self.discord.me, "", reply_to) | {"flags": flags}
        private = bool(flags & EPHEMERAL)
        silent = private or bool(flags & SILENT)
        sent = Sent(int(message["id"]), room, reply_to, "", [], [], [], silent, False, private)
        show(sent, message, body)
        sent.previews &= private or bool(self._may(room, EMBED))
        self.by_id[sent.id] = sent, message
        self.discord.sent.append(sent)
        if not private:
            self.discord.publish(room, message)
        return message

    def _change(self, message_id, body):
        sent, message = self.by_id[message_id]
        body = {part: message[part] for part in ("content", "embeds")} | body
        limits.check_message(body)
        if "flags" in body:
            message["flags"] = message["flags"] & ~SUPPRESS_EMBEDS | body["flags"] & SUPPRESS_EMBEDS
        show(sent, message, body)
        sent.edits += 1
        if not sent.private:
            self.discord.announce(sent.room, "MESSAGE_UPDATE", message)
        return message


def show(sent, message, body):
    message["content"] = (body.get("content") or "").strip()
    message["embeds"] = body.get("embeds") or []
    hidden = message["flags"] & SUPPRESS_EMBEDS  # a bot's own embeds too
    seen = parse(message["content"])
    sent.previews = seen.previews and not hidden
    for embed in [] if hidden else message["embeds"]:
        seen.text += "\n" if seen.text else ""
        parse(embed["description"].strip(), seen)
    sent.show(text=seen.text, links=seen.links, spoilers=seen.spoilers)
    allowed = body.get("allowed_mentions")
    pings = allowed is None or any(allowed.get(whom) for whom in ("parse", "users", "roles"))
    sent.active = [mention for mention in seen.active if pings or "@" not in mention]
    if sent.reply_to and (allowed is None or allowed.get("replied_user")):
        sent.active.append("the author replied to")
    if "components" in body:
        message["components"] = body["components"]
        labelled = {b["label"]: b.get("custom_id") or b["url"] for b in buttons(body)}
        sent.show(text=seen.text, buttons=labelled)
