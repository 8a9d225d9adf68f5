"""Tells the bot's being added to a group from what only looks like it.

Telegram signals one arrival up to three times, in any order: by a change of the bot's status, by a
message that names the new member, and by a /start for whoever used an invitation. Some groups show
no such message. An upgrade to a supergroup changes the status in just the same way, and is
explained only by a message of its own.
"""

import asyncio
import logging

from cachetools import TTLCache
from telegram import User

from adapters.telegram import membership
from adapters.telegram.api import Json
from adapters.telegram.messages import language_of
from adapters.telegram.naming import channel_for
from bot.model import Joined, Left, Moved
from bot.ports import Inbox
from bot.runtime.tasks import Tasks

log = logging.getLogger(__name__)

INVITED = "added"  # the invitation's parameter; Telegram then sends "/start added" in the group
UPGRADE_SECONDS = 2.0  # how long a change of status waits for a message that explains it
_RECENT_SECONDS = 30


class Arrivals:
    def __init__(self, inbox: Inbox, me: User, tasks: Tasks) -> None:
        self._inbox = inbox
        self._me = me
        self._tasks = tasks
        # The groups that the bot has just come into, and whether each may still need a greeting.
        self._recent: TTLCache[int, bool] = TTLCache(1000, _RECENT_SECONDS)

    def status_changed(self, change: Json) -> Joined | Left:
        chat, member = change["chat"], change["new_chat_member"]
        chat_id = int(chat["id"])
        if not membership.is_present(member):
            self._recent.pop(chat_id, None)
            return Left(channel_for(chat_id))
        is_new = chat_id < 0 and not membership.is_present(change["old_chat_member"])
        by = str(change["from"]["id"]) if is_new else None
        if chat["type"] in ("group", "supergroup"):
            blind = membership.in_privacy_mode(self._me) and not membership.has_admin_status(member)
            if blind and (by in self._inbox.owners or self._inbox.serves(str(chat_id))):
                log.warning("Telegram chat %s: %s", chat_id, membership.PRIVACY_MODE)
            if is_new:
                if chat["type"] == "group":
                    return self.added(chat, change["from"])
                self._recent.setdefault(chat_id, True)
                self._tasks.start(self._greet_if_unexplained(chat, change["from"]))
        return Joined(channel_for(chat_id), greet=False, by=by, title=chat.get("title"))

    def added(self, chat: Json, adder: Json) -> Joined:
        chat_id = int(chat["id"])
        greet, self._recent[chat_id] = self._recent.get(chat_id, True), False
        channel = channel_for(chat_id, None, chat.get("username"), chat.get("title"))
        by = str(adder["id"]) if adder else None
        return Joined(channel, greet=greet, language=language_of(adder), by=by)

    def upgraded(self, old_id: int, new_id: int) -> Moved:
        self._recent[new_id] = False
        return Moved(channel_for(new_id), str(old_id))

    def is_new_in(self, chat_id: int) -> bool:
        return chat_id in self._recent

    async def _greet_if_unexplained(self, chat: Json, adder: Json) -> None:
        await asyncio.sleep(UPGRADE_SECONDS)
        if self._recent.get(int(chat["id"])):
            await self._inbox.accept([self.added(chat, adder)])
