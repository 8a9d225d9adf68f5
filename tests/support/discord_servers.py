"""The stand-in's servers: their channels, threads, roles and messages, as the API gives them."""

import itertools
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

from tests.support.discord_gateway import Gateway
from tests.support.discord_permissions import (
    CONNECT,
    HISTORY,
    MANAGE_MESSAGES,
    MEMBER,
    PERSON,
    ROLE,
    VIEW,
    permissions_of,
)

EPOCH = 1420070400000
LONG_AGO = "2020-01-01T00:00:00+00:00"
TEXT, DM, VOICE, PUBLIC_THREAD, PRIVATE_THREAD, FORUM = 0, 1, 2, 11, 12, 15
OBFUSCATED, SPOILER_CHANNEL = 1 << 17, 1 << 21


@dataclass(frozen=True)
class Room:
    id: int
    guild: int | None
    parent: "Room | None" = None
    kind: int = TEXT


class Servers:
    def __init__(self):
        self.gateway = Gateway(self)
        self.guilds = {}  # that the bot is in: their rooms
        self.unavailable = set()
        self.rooms = {}
        self.archived = {}  # thread: when
        self.uninvited = set()  # the private threads that the bot is not in
        self.fields = defaultdict(dict)  # a room's or a server's id: more for its object
        self.usual_permissions = MEMBER  # everyone's, in a new server
        self.roles = {}  # server: {role: permissions}
        self.members = defaultdict(lambda: {"admin": []})  # server: {person: roles}
        self.overwrites = defaultdict(dict)  # room: {role or person: (kind, allow, deny)}
        self.messages = defaultdict(dict)
        self.last_ids = {}
        self._users = {}
        self._private_rooms = {}
        self._counter = itertools.count(1)
        self._guild_ids = (number << 22 for number in itertools.count(10**11))  # shards in turn
        self.me = self.user("dejalink", bot=True)

    # Places

    def room(self, beside=None, kind=TEXT, **fields):
        """With `beside`, in that room's server. Otherwise in one that the bot has long been in."""
        room = self._add(Room(self.new_id(), beside.guild if beside else self._found(), None, kind))
        self.fields[room.id] = fields
        if beside:
            self.announce(room, "CHANNEL_CREATE", self.gateway_channel(room))
        else:
            self.invite(room, unavailable=False)
        return room

    def sibling(self, room, title, *, restricted=False):
        sibling = self.room(beside=room, name=title)
        if restricted:
            self.restrict(sibling)
        return sibling

    def thread(self, room, *, announced=True, private=False, invited=True, **fields):
        kind = PRIVATE_THREAD if private else PUBLIC_THREAD
        thread = self._add(Room(self.new_id(), room.guild, room, kind))
        self.fields[thread.id] = fields
        if room.kind == FORUM:
            self.last_ids[room] = thread.id
        if not invited:
            self.uninvited.add(thread)
        elif announced and self.permissions(thread):
            self.announce(thread, "THREAD_CREATE", self.channel(thread) | {"newly_created": True})
        return thread

    def private_room(self, person):
        if person not in self._private_rooms:
            self._private_rooms[person] = self._add(Room(self.new_id(), None, None, DM))
        return self._private_rooms[person]

    def change(self, room, **fields):
        self.fields[room.id] |= fields
        if not room.parent:
            self.announce(room, "CHANNEL_UPDATE", self.gateway_channel(room))
        elif self.permissions(room):
            self.announce(room, "THREAD_UPDATE", self.channel(room))

    def delete_room(self, room):
        event = "THREAD_DELETE" if room.parent else "CHANNEL_DELETE"
        self.announce(room, event, self.gateway_channel(room))
        for gone in [r for r in self.rooms.values() if room in (r, r.parent)]:
            del self.rooms[gone.id]
            self.guilds[room.guild].remove(gone)

    def archive(self, thread, seconds_ago=0):
        self.archived[thread] = timestamp(seconds_ago)
        self.change(thread)

    # Permissions

    def set_role(self, room, role, permissions):
        """In the room's server. With None for `permissions`, the role is deleted."""
        roles = self.roles[room.guild]
        channels = [r for r in self.rooms.values() if r.guild == room.guild and not r.parent]
        was_hidden = {channel: self.is_hidden(channel) for channel in channels}
        if permissions is None:
            del roles[role]
            self.announce(room, "GUILD_ROLE_DELETE", {"role_id": str(role)})
        else:
            event = "GUILD_ROLE_UPDATE" if role in roles else "GUILD_ROLE_CREATE"
            roles[role] = permissions
            self.announce(room, event, {"role": self._role(room.guild, role)})
        for channel in channels:
            if self.is_hidden(channel) != was_hidden[channel]:
                self.change(channel)

    def overwrite(self, room, target, kind, allow=0, deny=0):
        self.overwrites[room][target] = kind, allow, deny
        self.change(room)

    def restrict(self, room):
        """Hide it from all but the bot and a role of its own."""
        self.set_role(room, staff := self.new_id(), 0)
        self.overwrites[room] |= dict.fromkeys([staff, own_role(room.guild)], (ROLE, VIEW, 0))
        self.overwrite(room, room.guild, ROLE, deny=VIEW)

    def deny(self, room, permissions):
        """To the bot alone."""
        self.overwrite(room, int(self.me["id"]), PERSON, deny=permissions)

    async def hide_history(self, room, person):
        self.overwrite(room, int(self.user(person)["id"]), PERSON, deny=HISTORY)

    def require_two_factor(self, room):
        self.fields[room.guild]["mfa_level"] = 1
        self.announce(room, "GUILD_UPDATE", self.guild(room.guild))

    async def appoint(self, room, person):
        self.overwrite(room, int(self.user(person)["id"]), PERSON, allow=MANAGE_MESSAGES)

    async def let_moderate(self, room):
        self.set_role(room, own_role(room.guild), MANAGE_MESSAGES)

    def permissions(self, room):
        """The bot's."""
        if not room.guild:
            return MEMBER
        if room in self.uninvited:
            return 0
        return self.permissions_of(int(self.me["id"]), [own_role(room.guild)], room)

    def is_hidden(self, room):
        """From the bot."""
        return not self.permissions(room) & VIEW

    def standing(self, room, user):
        """A person's roles and permissions. They hold what it takes to read there, if any does."""
        roles = sorted(self.roles[room.guild].keys() - {room.guild, own_role(room.guild)})
        for held in [[], *([role] for role in roles), roles]:
            permissions = self.permissions_of(int(user["id"]), held, room)
            if permissions & HISTORY and (permissions & CONNECT or room.kind != VOICE):
                break
        return held, permissions

    def permissions_of(self, member, held, room):
        overwrites = self.overwrites[room.parent or room]
        return permissions_of(member, held, room.guild, self.roles[room.guild], overwrites)

    # The bot's membership

    async def add_bot(self, person="admin", language=None, members=None):
        """To a server that the person owns. `members` has others, each with their permissions.

        Discord does not say who added it, so `language` is the Community server's own.
        """
        room = self._add(Room(self.new_id(), self._found()))
        self.fields[room.guild] = {"joined_at": timestamp(), "system_channel_id": str(room.id)}
        self.fields[room.guild]["owner_id"] = self.user(person)["id"]
        self.members[room.guild] = {person: []}
        for name, permissions in (members or {}).items():
            self.roles[room.guild][role := self.new_id()] = permissions
            self.members[room.guild][name] = [role]
        if language:
            chosen = {"preferred_locale": locale_of(language), "features": ["COMMUNITY"]}
            self.fields[room.guild] |= chosen
        self.invite(room)
        return room

    def invite(self, room, **fields):
        """Only a server that was joined just now comes without the field `unavailable`."""
        self.guilds[room.guild] = [r for r in self.rooms.values() if r.guild == room.guild]
        self.gateway.dispatch(room.guild, "GUILD_CREATE", self.guild(room.guild) | fields)

    def kick(self, room):
        del self.guilds[room.guild]
        self.gateway.dispatch(room.guild, "GUILD_DELETE", {"id": str(room.guild)})

    def begin_outage(self, room):
        self.unavailable.add(room.guild)
        gone = {"id": str(room.guild), "unavailable": True}
        self.gateway.dispatch(room.guild, "GUILD_DELETE", gone)

    def end_outage(self, room):
        self.unavailable.remove(room.guild)
        self.invite(room, unavailable=False)

    # State, and its objects as the API gives them

    def new_id(self, seconds_ago=0):
        return int((time.time() - seconds_ago) * 1000 - EPOCH) << 22 | next(self._counter)

    def _found(self):
        guild = next(self._guild_ids)
        self.roles[guild] = {guild: self.usual_permissions, own_role(guild): 0}
        return guild

    def _add(self, room):
        self.rooms[room.id] = room
        self.guilds.get(room.guild, []).append(room)
        return room

    def announce(self, room, event, data):
        if not room.guild:
            self.gateway.dispatch(None, event, data)
        elif room.guild in self.guilds and room.guild not in self.unavailable:
            self.gateway.dispatch(room.guild, event, data | {"guild_id": str(room.guild)})

    def user(self, name, bot=False):
        if (name, bot) not in self._users:
            user = {"id": str(self.new_id()), "username": name, "discriminator": "0"}
            self._users[name, bot] = user | {"avatar": None, "bot": bot}
        return self._users[name, bot]

    def user_with(self, id):
        return next(user for user in self._users.values() if user["id"] == id)

    def member(self, guild, user, room=None):
        if user != self.me:
            roles = [str(role) for role in self.standing(room, user)[0]]
            return {"user": user, "roles": roles, "flags": 0, "joined_at": LONG_AGO}
        joined_at = self.fields[guild].get("joined_at", LONG_AGO)
        return {"user": user, "roles": [str(own_role(guild))], "flags": 0, "joined_at": joined_at}

    def channel(self, room):
        last = self.last_ids.get(room)
        channel = {"id": str(room.id), "type": room.kind, "last_message_id": last and str(last)}
        if not room.guild:
            return channel | {"recipients": []}
        channel |= {"guild_id": str(room.guild), "name": "general"} | self.fields[room.id]
        if room.kind == VOICE:
            channel |= {"bitrate": 64000, "user_limit": 0}
        if not room.parent:
            overwrites = [
                {"id": str(id), "type": kind, "allow": str(allow), "deny": str(deny)}
                for id, (kind, allow, deny) in self.overwrites[room].items()
            ]
            return {"position": 0, "permission_overwrites": overwrites} | channel
        return channel | {
            "parent_id": str(room.parent.id),
            "owner_id": self.user("admin")["id"],
            "message_count": 0,
            "member_count": 1,
            "thread_metadata": {
                "archived": room in self.archived,
                "auto_archive_duration": 1440,
                "archive_timestamp": self.archived.get(room, LONG_AGO),
            },
        }

    def gateway_channel(self, room):
        """The gateway obfuscates a channel that the bot cannot view. An interaction does not."""
        channel = self.channel(room)
        if room.parent or not self.is_hidden(room):
            return channel
        fake = {"id": str(room.guild), "type": ROLE, "allow": "0", "deny": str(VIEW)}
        return channel | {
            "name": "___hidden___",
            "flags": OBFUSCATED,
            "nsfw": False,
            "last_message_id": None,
            "permission_overwrites": [fake],
        }

    def guild(self, guild):
        rooms = [room for room in self.guilds[guild] if room not in self.archived]
        return {
            "id": str(guild),
            "name": "A server",
            "owner_id": self.user("admin")["id"],
            "preferred_locale": "en-US",
            "roles": [self._role(guild, role) for role in self.roles[guild]],
            "members": [self.member(guild, self.me)],
            "channels": [self.gateway_channel(room) for room in rooms if not room.parent],
            "threads": [self.channel(r) for r in rooms if r.parent and self.permissions(r)],
            "joined_at": LONG_AGO,
            **self.fields[guild],
        }

    def _role(self, guild, id):
        role = {"id": str(id), "name": "A role", "permissions": str(self.roles[guild][id])}
        own = {"managed": True, "tags": {"bot_id": self.me["id"]}}
        return role | own if id == own_role(guild) else role


def own_role(guild):
    """The one that Discord makes for a bot when it is added."""
    return guild + 1


def timestamp(seconds_ago=0):
    return datetime.fromtimestamp(time.time() - seconds_ago, UTC).isoformat()


def locale_of(language):
    return {"en": "en-US", "es": "es-ES", "zh-Hans": "zh-CN"}.get(language, language)
