"""Hands one event of a room's timeline to the core: as a post, an edit, a deletion or a command."""

from dataclasses import replace
from functools import partial

from bot.chat.service import Service
from cachetools import LRUCache

from adapters.matrix.client import Client
from adapters.matrix.commands import MatrixResponder, command_in
from adapters.matrix.events import ENCRYPTED, MESSAGE, REDACTION, TOMBSTONE, Event
from adapters.matrix.internals import KeyMissing
from adapters.matrix.markup import links_in
from adapters.matrix.membership import Membership
from adapters.matrix.outlet import MatrixOutlet
from adapters.matrix.posts import as_it_stands, post_of
from adapters.matrix.progress import Progress
from adapters.matrix.rooms import Room
from adapters.matrix.sending import Sender
from bot.model import Post, Request


class Timeline:
    def __init__(
        self,
        client: Client,
        service: Service,
        outlet: MatrixOutlet,
        sender: Sender,
        membership: Membership,
        progress: Progress,
    ) -> None:
        self._client = client
        self._service = service
        self._standing = outlet.standing
        self._sender = sender
        self._membership = membership
        self._progress = progress
        # A redacted edit no longer says which post it changed.
        self._edited: LRUCache[tuple[str, str], str] = LRUCache(10_000)

    async def handle(self, room: Room, event: Event) -> None:
        if event.state_key is not None:
            if event.membership_of(room.bot) == "join":
                await self._membership.arrived(room)
            elif event.type == TOMBSTONE:
                await self._membership.upgraded(room, event)
        elif event.type == REDACTION:
            await self._redaction(room, event)
        elif event.type in (MESSAGE, ENCRYPTED) and event.sender != room.bot:
            try:
                event = await self._client.encryption.decrypt(room.id, event)
            except KeyMissing:
                self._progress.lock(room.id, event)
            if event.type == MESSAGE and event.content:
                await (self._edit if event.replaces else self._message)(room, event)

    async def unlock(self, room: Room) -> None:
        """Handle the messages whose keys have come. They may have been redacted meanwhile."""
        waiting = self._progress.locked.get(room.id, {})
        if not waiting:
            return
        known = await self._client.encryption.known({(room.id, s) for s, _ in waiting.values()})
        for event_id, (session_id, at) in list(waiting.items()):
            if (room.id, session_id) in known:
                if event := await self._fetch(room, event_id):
                    await self.handle(room, replace(event, at=at))
                waiting.pop(event_id, None)

    async def _fetch(self, room: Room, event_id: str) -> Event | None:
        event = await self._client.insist(partial(self._client.event, room.id, event_id))
        return event if event and not event.redacted_by else None

    async def _message(self, room: Room, event: Event) -> None:
        if command := command_in(room, event.content, event.reply_to is not None):
            await self._command(room, event, *command)
        elif (post := post_of(room, event)).links:
            self._standing[room.id, event.id] = event.thread
            await self._service.post(post)
        elif room.channel.private and event.content.get("msgtype") == "m.text":
            await self._command(room, event, "hint", "")

    async def _edit(self, room: Room, edit: Event) -> None:
        original = await self._fetch(room, edit.replaces or "")
        if original and edit.is_edit_of(original):
            try:
                original = await self._client.encryption.decrypt(room.id, original)
            except KeyMissing:  # the edit has the whole new text
                original = replace(original, type=MESSAGE)
            if original.type == MESSAGE:
                self._edited[room.id, edit.id] = original.id
                await self._service.post(_edited_at(post_of(room, original, edit), edit.at))

    async def _redaction(self, room: Room, redaction: Event) -> None:
        if not (target := room.redacted_in(redaction)):
            return
        self._standing.pop((room.id, target), None)
        await self._service.deleted(room.channel, [target])
        # Without its edit, a post has its earlier text again. The bot's own redaction of an edit
        # comes just before that of the post.
        edited = self._edited.pop((room.id, target), None)
        if edited and redaction.sender != room.bot and (post := await self._post(room, edited)):
            await self._service.post(_edited_at(post, redaction.at))

    async def _post(self, room: Room, event_id: str) -> Post | None:
        event = await self._fetch(room, event_id)
        return await as_it_stands(self._client, room, event) if event else None

    async def _command(self, room: Room, event: Event, name: str, argument: str) -> None:
        links = links_in(event.content, event.reply_to is not None)
        if not links and event.reply_to and (parent := await self._post(room, event.reply_to)):
            links = parent.links
        responder = MatrixResponder(self._sender, room, event)
        request = Request(
            room.channel,
            room.author(event.sender),
            name,
            argument,
            event.at,
            admin=await responder.is_admin(),
            reply_to=event.reply_to,
            links=links,
        )
        await self._service.command(request, responder)


def _edited_at(post: Post, at: int) -> Post:
    """A fetched event has its sender's word for its time, which can't be after its edit."""
    return replace(post, posted_at=min(post.posted_at, at), edited_at=at)
