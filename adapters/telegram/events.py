"""Turns each update into a call of the service, which keeps a chat's events in order."""

from dataclasses import replace

from bot.chat.service import Core, Service
from cachetools import LRUCache

from adapters.telegram.api import Api, Json
from adapters.telegram.arrivals import Arrivals
from adapters.telegram.backlog import Backlog, Event
from adapters.telegram.commands import (
    Asked,
    TelegramResponder,
    pressed_request,
    request_for,
    typed_request,
)
from adapters.telegram.inline import answer_inline
from adapters.telegram.messages import Incoming, Typed
from adapters.telegram.outlet import INVITED, TelegramOutlet
from adapters.telegram.tasks import Handling, Tasks, Work, is_put_off, log_skipped
from bot.model import Post, Request

_REMEMBERED = 1000
_MESSAGES = ("message", "edited_message", "channel_post", "edited_channel_post")
_SAID = ("text", "rich_message", "photo", "video", "document", "sticker", "voice")


class Receiver:
    def __init__(self, api: Api, me: Json, core: Core, tasks: Tasks) -> None:
        def on_upgraded(old_id: int, new_id: int) -> None:
            tasks.start(self._arrivals.upgraded(old_id, new_id))

        self._outlet = TelegramOutlet(api, me, on_upgraded)
        self.service = Service(core, self._outlet)
        self.backlog = Backlog(self.service, tasks, self._handle)
        self._arrivals = Arrivals(self.service, me, tasks)
        self._api, self._tasks, self._clock = api, tasks, core.clock
        self._own_id, self._username = me["id"], me.get("username", "").lower()
        # By update id, so that a command that is delivered again is not run again.
        self._seen: LRUCache[int, Handling | None] = LRUCache(_REMEMBERED)
        # Topics' new titles. Posts go on naming the one that their topic was opened under.
        self._renamed: LRUCache[str, str] = LRUCache(_REMEMBERED)

    def accept(self, update: Json) -> Handling | None:
        """Return what must finish before the update may be confirmed, if anything."""
        update_id = update["update_id"]
        if update_id not in self._seen or is_put_off(self._seen[update_id]):
            try:
                self._seen[update_id] = self._start(self._route(update))
            except Exception as error:  # Telegram would send it again for a day, before all others
                log_skipped(error)
                self._seen[update_id] = None
        return self._seen[update_id]

    def _start(self, work: Event | Work | None) -> Handling | None:
        if isinstance(work, Post | Asked):
            return self.backlog.start(work) if self.service.allows(work.channel.chat) else None
        return self._tasks.start(work) if work else None

    async def _handle(self, event: Event) -> None:
        if isinstance(event, Post):
            await self.service.post(event)
        else:
            responder = TelegramResponder(self._api, self._outlet, self._tasks, event)
            responder.look_ahead()
            await self.service.command(event.request, responder)

    def _route(self, update: Json) -> Event | Work | None:
        if kind := next((kind for kind in _MESSAGES if kind in update), None):
            incoming = Incoming(update[kind])
            return self._notice(incoming) or self._message(incoming, kind.startswith("edited"))
        if change := update.get("my_chat_member"):
            self._outlet.note_rights(change["chat"]["id"], change["new_chat_member"])
            return self._arrivals.status_changed(change)
        if query := update.get("callback_query"):
            request = pressed_request(query, self._clock.now())
            return Asked(request, int(query["message"]["message_id"]), str(query["id"]))
        if query := update.get("inline_query"):
            answering = answer_inline(self._api, self.service, query)
            self._tasks.start(answering, ("inline", query.get("from", {}).get("id")))
        return None

    def _notice(self, incoming: Incoming) -> Work | None:
        """One of Telegram's own messages about the chat."""
        raw = incoming.raw
        if "migrate_to_chat_id" in raw:
            return self._arrivals.upgraded(incoming.chat_id, int(raw["migrate_to_chat_id"]))
        if "migrate_from_chat_id" in raw:
            return self._arrivals.upgraded(int(raw["migrate_from_chat_id"]), incoming.chat_id)
        if any(user["id"] == self._own_id for user in raw.get("new_chat_members", ())):
            return self._arrivals.added(raw["chat"], raw.get("from", {}))
        if title := raw.get("forum_topic_edited", {}).get("name"):
            self._renamed[incoming.channel.id] = title
        return None

    def _message(self, incoming: Incoming, edited: bool) -> Event | None:
        raw = incoming.raw
        # A channel's direct messages look like one group, but each person sees only their own.
        if raw["chat"].get("is_direct_messages") or incoming.author.id == str(self._own_id):
            return None
        # An edit runs no command, but it takes back the links of a post that became one.
        if not edited and (typed := incoming.command()):
            request = self._command(incoming, typed)
        elif edited or incoming.links:
            post = incoming.post()
            if title := self._renamed.get(post.channel.id):
                post = replace(post, channel=replace(post.channel, title=title))
            return post
        else:
            request = self._hint(incoming)
        if not request or incoming.automated or incoming.broadcast:
            return None
        return Asked(request, incoming.id, spoiler=incoming.has_spoiler)

    def _command(self, incoming: Incoming, typed: Typed) -> Request | None:
        if typed.addressee not in ("", self._username) or incoming.forwarded:
            return None
        # Telegram's apps send /start for whoever adds the bot by a link. The greeting answers it.
        invited = typed.argument == INVITED or self._arrivals.is_new_in(incoming.chat_id)
        if typed.name == "start" and incoming.chat_id < 0 and invited:
            return None
        return typed_request(incoming, typed)

    def _hint(self, incoming: Incoming) -> Request | None:
        """Telegram's own messages get none, and nor does each picture of an album."""
        said = not incoming.raw.keys().isdisjoint(_SAID) and "media_group_id" not in incoming.raw
        mentioned = incoming.mentions(self._username) and not incoming.forwarded
        return (
            request_for(incoming, "hint") if mentioned or (said and incoming.chat_id > 0) else None
        )


def is_update(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("update_id"), int)
