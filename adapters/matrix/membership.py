"""Coming and going: invitations, upgraded rooms, and being removed."""

import logging
from functools import partial

from bot.chat.service import Service

from adapters.matrix.api import Json, list_at, object_at, text_at
from adapters.matrix.client import Client
from adapters.matrix.config import server_of
from adapters.matrix.events import MEMBER, Event
from adapters.matrix.rooms import Room
from bot.ports import Refused
from bot.text import printable

log = logging.getLogger(__name__)

DIRECT = "m.direct"  # the account's list of direct chats, for each person


class Membership:
    def __init__(self, client: Client, service: Service) -> None:
        self._client = client
        self._service = service
        self._user = client.config.user
        self._direct: dict[str, set[str]] = {}

    def note_direct_chats(self, sync: Json) -> None:
        for event in list_at(object_at(sync, "account_data"), "events"):
            if object_at(event).get("type") == DIRECT:
                for person in (content := object_at(event, "content")):
                    self._direct.setdefault(person, set()).update(list_at(content, person))

    def is_direct(self, room_id: str) -> bool:
        return any(room_id in rooms for rooms in self._direct.values())

    async def roll_call(self) -> None:
        """The bot may have been removed at a time that no sync covers."""
        for space in await self._service.spaces():
            if space not in self._client.rooms:
                await self._service.presence(space, False)

    async def invited(self, room_id: str, invitation: Json) -> None:
        """Another's invitation is ignored: declining would spend the account's rate limit."""
        events = map(object_at, list_at(object_at(invitation, "invite_state"), "events"))
        ours = [e for e in events if (e.get("type"), e.get("state_key")) == (MEMBER, self._user)]
        if ours:  # our server adds the true one last; the inviter's server wrote those before it
            is_direct = object_at(ours[-1], "content").get("is_direct") is True
            await self._join(room_id, text_at(ours[-1], "sender"), is_direct)

    async def _join(self, room_id: str, inviter: str, is_direct: bool) -> None:
        client, name = self._client, printable(room_id, 255)
        if not client.config.may_invite(inviter):
            log.info(
                "Matrix: not joining %s, as %s is not in DEJALINK_MATRIX_INVITERS.",
                name,
                printable(inviter, 255),
            )
            return
        if not self._service.allows(room_id):
            return
        via = dict.fromkeys(("via", "server_name"), server_of(inviter))  # the new name, the old
        try:
            if is_direct:
                self._direct.setdefault(inviter, set()).add(room_id)
                await client.insist(self._save_direct_chats)
            await client.insist(
                partial(client.api.call, "POST", "join", room_id, body={}, query=via)
            )
        except Refused as error:
            log.info("Matrix: could not join %s (%s). Invite the bot there.", name, error)

    async def _save_direct_chats(self) -> None:
        chats = {person: sorted(rooms) for person, rooms in self._direct.items()}
        await self._client.api.put("user", self._user, "account_data", DIRECT, body=chats)

    async def arrived(self, room: Room) -> None:
        old = self._client.rooms.get(room.predecessor)
        if old and await self._move(old, room) and old.encrypted == room.encrypted:
            await self._service.presence(room.id, True)  # its members have been greeted
        else:
            await self._service.joined(room.channel)

    async def upgraded(self, old: Room, tombstone: Event) -> None:
        """The tombstone counts as its sender's invitation. A private room takes a real one."""
        if new := self._client.rooms.get(old.successor):
            await self._move(old, new)
        elif old.successor:
            await self._join(old.successor, tombstone.sender, old.direct)

    async def _move(self, old: Room, new: Room) -> bool:
        """Each must name the other, or anyone could make a room that inherits another's links."""
        if (old.successor, new.predecessor) != (new.id, old.id) or not self._service.allows(new.id):
            return False
        await self._service.moved(old.id, new.channel)
        await self._leave(old)
        return True

    async def check(self, room: Room) -> None:
        """After a room's events: its data is erased in time if the bot is out, or is left alone."""
        if not room.joined:
            await self._service.presence(room.id, False)
        elif room.direct and list(room.members) == [self._user]:
            await self._leave(room)

    async def _leave(self, room: Room) -> None:
        try:
            if room.joined:
                leave = partial(self._client.api.post, "rooms", room.id, "leave", body={})
                await self._client.insist(leave)
        except Refused as error:
            log.info("Matrix: could not leave %s (%s).", room.id, error)
