"""Coming and going: invitations, upgraded rooms, and being removed.

Joining and leaving are fetches, so the inbox keeps them and tries them again, each room by itself.
"""

import logging
from collections.abc import Callable

from cachetools import LRUCache

from adapters.matrix.api import Json, list_at, object_at, text_at
from adapters.matrix.client import MatrixClient
from adapters.matrix.refs import JoinRef, LeaveRef
from adapters.matrix.rooms import MEMBER, PLATFORM, Room, RoomEvent, server_of
from bot.model import Event, Joined, Left, Moved, whole_chat
from bot.ports import Refused
from bot.settings import Settings
from bot.text import printable

log = logging.getLogger(__name__)

DIRECT = "m.direct"  # the account's list of direct chats, for each person


def inviters(settings: Settings) -> tuple[str, ...]:
    """Users and servers, the owners first."""
    named = (each.partition(":") for each in sorted(settings.owners))
    return *(user for platform, _, user in named if platform == PLATFORM), *settings.matrix_inviters


def may_invite(settings: Settings, user: str) -> bool:
    allowed = {each.lower() for each in inviters(settings)}
    return not allowed.isdisjoint({user.lower(), server_of(user).lower(), "*"})


def say_who_may_invite(settings: Settings) -> None:
    if allowed := ", ".join(inviters(settings)):
        log.info(
            "Matrix: invite %s to a room. It accepts that from %s.", settings.matrix_user, allowed
        )
    else:
        log.warning(
            "Matrix: nobody may invite the bot. Set DEJALINK_OWNERS=matrix:@you:example.org."
        )


class Membership:
    def __init__(
        self, client: MatrixClient, settings: Settings, serves: Callable[[str], bool]
    ) -> None:
        self._client = client
        self._settings = settings
        self._serves = serves
        self._is_owners = settings.allowed_chats is None  # else the operator lists the rooms
        self._direct: dict[str, set[str]] = {}
        self._unanswered: LRUCache[str, JoinRef] = LRUCache(1000)  # by room

    def learn_direct_chats(self, sync: Json) -> None:
        for event in list_at(object_at(sync, "account_data"), "events"):
            if object_at(event).get("type") == DIRECT:
                for person in (content := object_at(event, "content")):
                    self._direct.setdefault(person, set()).update(list_at(content, person))

    def is_direct(self, room_id: str) -> bool:
        return any(room_id in rooms for rooms in self._direct.values())

    def invited(self, room_id: str, invitation: Json) -> list[Event]:
        events = [*map(object_at, list_at(object_at(invitation, "invite_state"), "events"))]
        about_us = MEMBER, self._client.user
        ours = [each for each in events if (each.get("type"), each.get("state_key")) == about_us]
        if not ours:
            return []
        true_one = ours[-1]  # our server adds it last; the inviter's server wrote those before it
        direct = object_at(true_one, "content").get("is_direct") is True
        ref = JoinRef(inviter=text_at(true_one, "sender"), direct=direct)
        if not self._is_owners or self._serves(room_id) or self._upgraded_to(room_id):
            return self._accept(room_id, ref)
        names = [object_at(each, "content") for each in events if each.get("type") == "m.room.name"]
        title = text_at(names[-1], "name") if names else None
        asked = Joined(whole_chat(PLATFORM, room_id), greet=False, by=ref.inviter, title=title)
        if not (accepted := self._accept(room_id, ref)):
            self._unanswered[room_id] = ref
        return [asked, *accepted]

    def allowed_since(self) -> list[Event]:
        """Accept the invitations to rooms that `dejalink chats` has let in."""
        rooms = filter(self._serves, list(self._unanswered))
        return [self._unanswered.pop(room).fetch(room, in_order=False) for room in rooms]

    def upgraded(self, old: Room, tombstone: RoomEvent) -> list[Event]:
        """The tombstone counts as an invitation. A private room takes a real one, from anyone."""
        ref = JoinRef(inviter=tombstone.sender, direct=old.direct)
        if new := self._client.rooms.get(old.successor):  # the move is for that room's worker
            return [ref.fetch(new.id, in_order=False)] if self._predecessor(new) is old else []
        return self._accept(old.successor, ref) if old.successor else []

    def arrived(self, room: Room) -> list[Event]:
        if room.is_space:
            log.info("Matrix: %s is a space. Invite the bot to its rooms instead.", room.id)
            return []
        old = self._predecessor(room)
        was_greeted = old is not None and old.encrypted == room.encrypted
        return [*self.move(room), Joined(room.channel, greet=not was_greeted)]

    def departure(self, room: Room) -> list[Event]:
        """After a room's events: its data is erased in time if the bot is out, or is left alone."""
        if not room.joined:
            return [Left(room.channel)]
        if room.is_space or room.is_deserted:
            return [LeaveRef(leave=room.id).fetch(room.id, in_order=False)]
        return []

    async def join(self, room_id: str, ref: JoinRef) -> list[Event]:
        client, room_id = self._client, ref.successor or room_id
        if room_id in client.rooms:
            return [] if ref.successor else self.move(client.rooms[room_id])
        if not self._is_welcome(room_id, ref.inviter):  # the settings may be newer than the ref
            return []
        via = dict.fromkeys(("via", "server_name"), server_of(ref.inviter))  # the new name, the old
        await client.encryption.invited(room_id, ref.inviter)
        try:
            if ref.direct:
                self._direct.setdefault(ref.inviter, set()).add(room_id)
                await self._save_direct_chats()
            await client.api.call("POST", "join", room_id, body={}, query=via)
        except Refused as error:
            name = printable(room_id, 255)
            log.info("Matrix: could not join %s (%s). Invite the bot there.", name, error)
        return []

    async def leave(self, room_id: str) -> None:
        room = self._client.rooms.get(room_id)
        try:
            if room and (room.successor or room.is_space or room.is_deserted):  # still
                await self._client.api.post("rooms", room_id, "leave", body={})
        except Refused as error:
            log.info("Matrix: could not leave %s (%s).", room_id, error)

    def _accept(self, room_id: str, ref: JoinRef) -> list[Event]:
        """Another's invitation is ignored: declining would spend the account's rate limit."""
        if not self._is_welcome(room_id, ref.inviter):
            return []
        if not self._serves(room_id) and (old := self._upgraded_to(room_id)):
            room_id, ref = old.id, ref.model_copy(update={"successor": room_id})
        return [ref.fetch(room_id, in_order=False)]

    def _is_welcome(self, room_id: str, inviter: str) -> bool:
        if may_invite(self._settings, inviter) or self._upgraded_to(room_id):
            return self._may_serve(room_id)
        if self._is_owners and self._serves(room_id):
            return True
        log.info(
            "Matrix: not joining %s, as %s is no owner and not in DEJALINK_MATRIX_INVITERS.",
            printable(room_id, 255),
            printable(inviter, 255),
        )
        return False

    def _may_serve(self, room_id: str) -> bool:
        return self._is_owners or self._serves(room_id)

    def _upgraded_to(self, room_id: str) -> Room | None:
        rooms = self._client.rooms.values()
        return next((r for r in rooms if r.successor == room_id and self._serves(r.id)), None)

    async def _save_direct_chats(self) -> None:
        chats = {person: sorted(rooms) for person, rooms in self._direct.items()}
        await self._client.api.put("user", self._client.user, "account_data", DIRECT, body=chats)

    def _predecessor(self, new: Room) -> Room | None:
        """Each must name the other, or anyone could make a room that inherits another's links."""
        old = self._client.rooms.get(new.predecessor)
        return old if old and old.successor == new.id and self._may_serve(new.id) else None

    def move(self, new: Room) -> list[Event]:
        if (old := self._predecessor(new)) and (self._serves(old.id) or self._serves(new.id)):
            return [
                Moved(new.channel, old.id),
                LeaveRef(leave=old.id).fetch(new.id, in_order=False),
            ]
        return []
