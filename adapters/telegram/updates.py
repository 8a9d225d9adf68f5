"""Hands each update to the core: in order within a chat, side by side across chats."""

import asyncio
import logging
from functools import partial

from adapters.telegram import membership
from adapters.telegram.api import Api, Json
from adapters.telegram.asking import Asking
from adapters.telegram.messages import Incoming
from adapters.telegram.naming import channel_for
from adapters.telegram.outlet import TelegramOutlet
from adapters.telegram.tasks import Tasks, Work, log_skipped
from bot.chat.commands import Commands
from bot.chat.core import Core
from bot.chat.service import Service

log = logging.getLogger(__name__)

_REMEMBERED = 1000  # updates, so that a command that is delivered again is not run again
_MESSAGES = ("message", "edited_message", "channel_post", "edited_channel_post")


class Receiver:
    def __init__(self, api: Api, me: Json, core: Core, tasks: Tasks) -> None:
        outlet = TelegramOutlet(api, self._upgraded)
        self.service = Service(core, outlet)
        self._asking = Asking(api, me.get("username", ""), Commands(self.service), outlet, tasks)
        self._me = me
        self._tasks = tasks
        self._seen: dict[int, asyncio.Task[None] | None] = {}

    def accept(self, update: Json) -> asyncio.Task[None] | None:
        """Return what must finish before the update may be confirmed, if anything."""
        update_id = update["update_id"]
        if update_id not in self._seen:
            try:
                self._seen[update_id] = self._route(update)
            except Exception as error:  # Telegram would send it again for a day, before all others
                log_skipped(error)
                self._seen[update_id] = None
            if len(self._seen) > _REMEMBERED:
                del self._seen[next(iter(self._seen))]
        return self._seen[update_id]

    def _route(self, update: Json) -> asyncio.Task[None] | None:
        if kind := next((kind for kind in _MESSAGES if kind in update), None):
            return self._message(Incoming(update[kind]), edited=kind.startswith("edited"))
        if change := update.get("my_chat_member"):
            return self._own_status(change["chat"]["id"], change["new_chat_member"])
        if query := update.get("callback_query"):
            return self._in_chat(query["message"]["chat"]["id"], self._asking.pressed(query))
        if query := update.get("inline_query"):
            self._asking.inline(query)
        return None

    def _message(self, incoming: Incoming, edited: bool) -> asyncio.Task[None] | None:
        message, chat = incoming.message, incoming.message.chat
        if message.migrate_to_chat_id:
            return self._upgraded(chat.id, message.migrate_to_chat_id)
        if message.migrate_from_chat_id:
            return self._upgraded(message.migrate_from_chat_id, chat.id)
        # A channel's direct messages look like one group, but each person sees only their own.
        if chat.is_direct_messages or incoming.author.id == str(self._me["id"]):
            return None
        # An edit runs no command, but it takes back the links of a post that became one.
        if not edited and (typed := incoming.command()):
            return self._in_chat(chat.id, self._asking.typed(incoming, typed))
        return self._in_chat(chat.id, partial(self.service.post, incoming.post()))

    def _own_status(self, chat_id: int, member: Json) -> asyncio.Task[None] | None:
        present = membership.is_present(member)
        hidden = membership.in_privacy_mode(self._me) and not membership.has_admin_status(member)
        if present and hidden and chat_id < 0:
            log.warning("Telegram chat %s: %s", chat_id, membership.PRIVACY_MODE)
        return self._in_chat(chat_id, partial(self.service.presence, str(chat_id), present))

    def _upgraded(self, old_id: int, new_id: int) -> asyncio.Task[None]:
        move = partial(self.service.moved, str(old_id), channel_for(new_id))
        return self._tasks.in_turn((old_id, new_id), move)

    def _in_chat(self, chat_id: int, work: Work | None) -> asyncio.Task[None] | None:
        return self._tasks.in_turn((chat_id,), work) if work else None


def is_update(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("update_id"), int)
