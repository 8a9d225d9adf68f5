"""Tells the bot's being added to a group from what only looks like it.

Telegram signals one arrival up to three times, in any order: by a change of the bot's status, by a
message that names the new member, and by a /start for whoever used an invitation. Some groups show
no such message. An upgrade to a supergroup changes the status in just the same way, and is
explained only by a message of its own.
"""

import asyncio
import logging

from bot.chat.service import Service
from cachetools import TTLCache

from adapters.telegram import membership
from adapters.telegram.api import Json
from adapters.telegram.messages import language_of
from adapters.telegram.naming import channel_for
from adapters.telegram.tasks import Tasks, Work

log = logging.getLogger(__name__)

UPGRADE_SECONDS = 2.0  # how long a change of status waits for a message that explains it
_RECENT_SECONDS = 30


class Arrivals:
    """The methods return what must be done before their update is confirmed."""

    def __init__(self, service: Service, me: Json, tasks: Tasks) -> None:
        self._service = service
        self._me = me
        self._tasks = tasks
        # Groups that have just been greeted, or were upgraded and need not be.
        self._recent: TTLCache[int, None] = TTLCache(1000, _RECENT_SECONDS)

    def status_changed(self, change: Json) -> Work | None:
        chat, member = change["chat"], change["new_chat_member"]
        chat_id, present = int(chat["id"]), membership.is_present(member)
        if not present:
            self._recent.pop(chat_id, None)
            self._tasks.cancel(("arrival", chat_id))
        elif chat["type"] in ("group", "supergroup"):
            if membership.in_privacy_mode(self._me) and not membership.has_admin_status(member):
                log.warning("Telegram chat %s: %s", chat_id, membership.PRIVACY_MODE)
            if not membership.is_present(change["old_chat_member"]):
                if chat["type"] == "group":
                    return self.added(chat, change["from"])
                self._tasks.start(self._added_soon(chat, change["from"]), ("arrival", chat_id))
        return self._service.presence(str(chat_id), present)

    def added(self, chat: Json, adder: Json) -> Work | None:
        chat_id = int(chat["id"])
        if chat_id in self._recent:
            return None
        self._recent[chat_id] = None
        channel = channel_for(chat_id, None, chat.get("username"), chat.get("title"))
        return self._service.joined(channel, language_of(adder))

    def upgraded(self, old_id: int, new_id: int) -> Work:
        self._recent[new_id] = None
        return self._service.moved(str(old_id), channel_for(new_id))

    def is_new_in(self, chat_id: int) -> bool:
        return chat_id in self._recent or self._tasks.is_running(("arrival", chat_id))

    async def _added_soon(self, chat: Json, adder: Json) -> None:
        await asyncio.sleep(UPGRADE_SECONDS)
        if joining := self.added(chat, adder):
            await joining
