"""A stand-in for Discord on loopback: its servers, channels and messages, and people's actions."""

import itertools
import re
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

from aiohttp import web

from tests.support.discord_gateway import Gateway
from tests.support.discord_rest import HISTORY, SEND, SEND_IN_THREADS, VIEW, Interaction, Rest
from tests.support.platform import Platform, eventually

EPOCH = 1420070400000
LONG_AGO = "2020-01-01T00:00:00+00:00"
MEMBER = VIEW | SEND | HISTORY | SEND_IN_THREADS
MANAGE_CHANNELS, MANAGE_SERVER = 1 << 4, 1 << 5
POWERS = {"admin": MANAGE_CHANNELS | MANAGE_SERVER, "moderator": MANAGE_CHANNELS}


@dataclass(frozen=True)
class Room:
    id: int
    guild: int | None
    parent: "Room | None" = None


class Discord(Platform):
    """Besides "admin" there is "moderator", who manages channels but not the server."""

    name = "discord"
    token = "stand-in.discord.token"

    def __init__(self):
        self.sent = []
        self.content_intent = True
        self.shards = 1  # as recommended to the bot
        self.guilds = {}  # that the bot is in: their rooms
        self.unavailable = set()
        self.rooms = {}
        self.archived = set()
        self.denied = defaultdict(int)
        self.messages = defaultdict(dict)
        self.gateway = Gateway(self)
        self.rest = Rest(self)
        self._last_ids = {}
        self._users = {}
        self._private_rooms = {}
        self._counter = itertools.count(1)
        self._guild_ids = (number << 22 for number in itertools.count(10**11))  # shards in turn
        self._seen_readies = 0
        self.me = self.user("dejalink", bot=True)

    async def __aenter__(self):
        app = web.Application()
        app.add_routes([*self.rest.routes(), web.get("/gateway", self.gateway.serve)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url, self.gateway_url = f"http://{address}/api/v10", f"ws://{address}/gateway"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    @property
    def env(self):
        return {
            "DISCORD_BOT_TOKEN": self.token,
            "DEJALINK_DISCORD_API_URL": self.api_url,
            "DEJALINK_DISCORD_GATEWAY_URL": self.gateway_url,
        }

    async def connected(self):
        await eventually(lambda: self.gateway.readies > self._seen_readies, timeout=60)
        self._seen_readies = self.gateway.readies

    def fail(self, *statuses):
        self.rest.failures.extend(statuses)

    # Places

    def room(self, beside=None):
        """With `beside`, in that room's server."""
        room = self._add(Room(self._id(), beside.guild if beside else next(self._guild_ids)))
        if beside:
            self.announce(room, "CHANNEL_CREATE", self.channel(room))
        else:
            self.invite(room)
        return room

    def thread(self, room, *, announced=True):
        thread = self._add(Room(self._id(), room.guild, room))
        if announced:
            self.announce(thread, "THREAD_CREATE", self.channel(thread) | {"newly_created": True})
        return thread

    def private_room(self, person):
        if person not in self._private_rooms:
            self._private_rooms[person] = self._add(Room(self._id(), None))
        return self._private_rooms[person]

    def channel_name(self, room):
        return f"discord:{room.id}"

    def jump(self, room, message_id):
        return f"https://discord.com/channels/{room.guild or '@me'}/{room.id}/{message_id}"

    def delete_room(self, room):
        self.announce(room, f"{'THREAD' if room.parent else 'CHANNEL'}_DELETE", self.channel(room))
        for gone in [r for r in self.rooms.values() if room in (r, r.parent)]:
            del self.rooms[gone.id]
            self.guilds[room.guild].remove(gone)

    def archive(self, thread):
        self.archived.add(thread)
        self.announce(thread, "THREAD_UPDATE", self.channel(thread))

    def deny(self, room, permissions):
        self.denied[room] = permissions
        self.announce(room, "CHANNEL_UPDATE", self.channel(room))

    def invite(self, room):
        self.guilds[room.guild] = [r for r in self.rooms.values() if r.guild == room.guild]
        self.gateway.dispatch(room.guild, "GUILD_CREATE", self.guild(room.guild))

    def kick(self, room):
        del self.guilds[room.guild]
        self.gateway.dispatch(room.guild, "GUILD_DELETE", {"id": str(room.guild)})

    def begin_outage(self, room):
        self.unavailable.add(room.guild)
        gone = {"id": str(room.guild), "unavailable": True}
        self.gateway.dispatch(room.guild, "GUILD_DELETE", gone)

    def end_outage(self, room):
        self.unavailable.remove(room.guild)
        back = self.guild(room.guild) | {"unavailable": False}
        self.gateway.dispatch(room.guild, "GUILD_CREATE", back)

    # What people do

    async def post(self, room, person, text, *, reply_to=None, seconds_ago=0, bot=False, **fields):
        """`fields` go into the message object as they are."""
        message = self.compose(room, self.user(person, bot), text, reply_to, seconds_ago)
        self.publish(room, message | fields)
        return int(message["id"])

    async def edit(self, room, message_id, text):
        edited = datetime.now(UTC).isoformat()
        await self.update(room, message_id, content=text, edited_timestamp=edited)

    async def update(self, room, message_id, **fields):
        self.messages[room][message_id].update(fields)
        self.announce(room, "MESSAGE_UPDATE", self.messages[room][message_id])

    async def delete(self, room, *message_ids):
        self.remove(room, message_ids)

    async def command(self, room, person, text, *, reply_to=None):
        """A command in reply to a message is that message's menu entry."""
        if reply_to:
            return await self.menu(room, person, text.removeprefix("/"), reply_to)
        return await self.reply(await self.begin_command(room, person, text))

    async def begin_command(self, room, person, text):
        name, _, argument = text.removeprefix("/").partition(" ")
        await eventually(lambda: self.rest.commands)
        declared = {o["name"]: o["type"] for o in self.rest.commands[name].get("options", [])}
        options = [
            {"name": option, "type": declared[option], "value": value}
            for option, value in _options(name, argument).items()
            if value
        ]
        data = {"id": "1", "name": name, "type": 1, "options": options[::-1]}  # in any order
        return self._interact(Interaction(room), person, 2, data=data)

    async def menu(self, room, person, word, message_id):
        await eventually(lambda: self.rest.commands)
        (name,) = (n for n, c in self.rest.commands.items() if c["type"] == 3 and word in n.lower())
        data = {"id": "1", "name": name, "type": 3, "target_id": str(message_id)}
        data["resolved"] = {"messages": {str(message_id): self.messages[room][message_id]}}
        return await self.reply(self._interact(Interaction(room), person, 2, data=data))

    async def press(self, sent, person, label):
        data = {"custom_id": sent.buttons[label], "component_type": 2}
        message = self.rest.by_id[sent.id][1]
        interaction = Interaction(sent.room, sent)
        return await self.reply(self._interact(interaction, person, 3, data=data, message=message))

    async def reply(self, interaction):
        await eventually(lambda: interaction.answered)
        return interaction.sent

    def _interact(self, interaction, person, kind, **fields):
        room, id = interaction.room, str(self._id())
        self.rest.interactions[f"token{id}"] = interaction
        fields |= {
            "id": id,
            "application_id": self.me["id"],
            "type": kind,
            "token": f"token{id}",
            "version": 1,
            "attachment_size_limit": 1 << 20,
            "channel_id": str(room.id),
            "channel": self.channel(room),
            "app_permissions": str(self.permissions(room)),
        }
        if room.guild:
            powers = str(MEMBER | POWERS.get(person, 0))
            fields["member"] = _member(self.user(person)) | {"permissions": powers}
        else:
            fields["user"] = self.user(person)
        self.announce(room, "INTERACTION_CREATE", fields)
        return interaction

    # State, and its objects as the API gives them

    def _id(self, seconds_ago=0):
        return int((time.time() - seconds_ago) * 1000 - EPOCH) << 22 | next(self._counter)

    def _add(self, room):
        self.rooms[room.id] = room
        self.guilds.get(room.guild, []).append(room)
        return room

    def announce(self, room, event, data):
        if not room.guild:
            self.gateway.dispatch(None, event, data)
        elif room.guild in self.guilds and room.guild not in self.unavailable:
            self.gateway.dispatch(room.guild, event, data | {"guild_id": str(room.guild)})

    def publish(self, room, message):
        self.messages[room][int(message["id"])] = message
        self._last_ids[room] = max(int(message["id"]), self._last_ids.get(room, 0))
        if self.permissions(room) & VIEW:
            self.announce(room, "MESSAGE_CREATE", message)

    def remove(self, room, message_ids):
        for message_id in message_ids:
            del self.messages[room][message_id]
            if message_id in self.rest.by_id:
                self.rest.by_id[message_id][0].deleted = True
        ids, where = [str(id) for id in message_ids], {"channel_id": str(room.id)}
        if len(ids) == 1:
            self.announce(room, "MESSAGE_DELETE", where | {"id": ids[0]})
        else:
            self.announce(room, "MESSAGE_DELETE_BULK", where | {"ids": ids})

    def permissions(self, room):
        return MEMBER & ~self.denied[room.parent or room]

    def user(self, name, bot=False):
        if (name, bot) not in self._users:
            user = {"id": str(self._id()), "username": name, "discriminator": "0", "avatar": None}
            self._users[name, bot] = user | {"bot": bot}
        return self._users[name, bot]

    def compose(self, room, author, text, reply_to=None, seconds_ago=0):
        id = self._id(seconds_ago)
        message = {
            "id": str(id),
            "channel_id": str(room.id),
            "type": 19 if reply_to else 0,
            "author": author,
            "content": text,
            "timestamp": datetime.fromtimestamp(((id >> 22) + EPOCH) / 1000, UTC).isoformat(),
            "edited_timestamp": None,
            "embeds": [],
        }
        if reply_to:
            message["message_reference"] = {"channel_id": str(room.id), "message_id": str(reply_to)}
        return message

    def channel(self, room):
        last = self._last_ids.get(room)
        channel = {"id": str(room.id), "last_message_id": last and str(last)}
        if not room.guild:
            return channel | {"type": 1, "recipients": []}
        channel |= {"guild_id": str(room.guild), "name": "general"}
        if not room.parent:
            denial = {"id": self.me["id"], "type": 1, "allow": "0", "deny": str(self.denied[room])}
            return channel | {"type": 0, "position": 0, "permission_overwrites": [denial]}
        return channel | {
            "type": 11,
            "parent_id": str(room.parent.id),
            "owner_id": self.user("admin")["id"],
            "message_count": 0,
            "member_count": 1,
            "thread_metadata": {
                "archived": room in self.archived,
                "auto_archive_duration": 1440,
                "archive_timestamp": LONG_AGO,
            },
        }

    def guild(self, guild):
        rooms = [room for room in self.guilds[guild] if room not in self.archived]
        return {
            "id": str(guild),
            "name": "A server",
            "owner_id": self.user("admin")["id"],
            "roles": [{"id": str(guild), "name": "@everyone", "permissions": str(MEMBER)}],
            "members": [_member(self.me)],
            "channels": [self.channel(room) for room in rooms if not room.parent],
            "threads": [self.channel(room) for room in rooms if room.parent],
        }


def _member(user):
    return {"user": user, "roles": [], "flags": 0, "joined_at": LONG_AGO}


def _options(command, argument):
    """The fields in which a person would put a typed command's words."""
    pattern = {
        "check": r"(?P<link>.*)",
        "stories": r"(?P<period>\d+[hd]\b)? ?(?P<words>.*)",
        "settings": r"(?P<server>server\b)? ?(?P<name>\S*) ?(?P<value>.*)",
        "forget": r"(?P<what>.*)",
    }.get(command, ".*")
    options = re.fullmatch(pattern, argument, re.DOTALL).groupdict()
    return options | {"server": bool(options.get("server"))}
