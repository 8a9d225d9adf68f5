"""Turns each update into a call of the service, which keeps a chat's events in order."""

import asyncio
import logging
import traceback
from collections.abc import Coroutine
from dataclasses import replace
from typing import Any, Self

from cachetools import LRUCache, TTLCache

from adapters.telegram import membership
from adapters.telegram.api import Api, Json
from adapters.telegram.commands import (
    TelegramResponder,
    pressed_request,
    request_for,
    typed_request,
)
from adapters.telegram.inline import answer_inline
from adapters.telegram.messages import Incoming, Typed, language_of
from adapters.telegram.naming import channel_for
from adapters.telegram.outlet import INVITED, TelegramOutlet
from bot.chat.service import Core, Service
from bot.model import Request
from bot.ports import Refused, TryLater

log = logging.getLogger(__name__)

Work = Coroutine[Any, Any, object]
Handling = asyncio.Task[bool]  # its result: whether the update may be confirmed

_REMEMBERED = 1000  # of each kind of thing
_MESSAGES = ("message", "edited_message", "channel_post", "edited_channel_post")
_SAID = ("text", "rich_message", "photo", "video", "document", "sticker", "voice")
_ARRIVAL_SECONDS = 30  # within which all signs of one arrival in a group come
UPGRADE_SECONDS = 2.0  # how long a sign of an upgrade may come after the arrival that it explains


class Receiver:
    """Use with `async with`, which cancels what is left running."""

    def __init__(self, api: Api, me: Json, core: Core) -> None:
        self._outlet = TelegramOutlet(api, me, lambda *ids: self.start(self._upgraded(*ids)))
        self.service = Service(core, self._outlet)
        self._api, self._me, self._clock = api, me, core.clock
        self._username = me.get("username", "").lower()
        self._running: set[Handling] = set()
        # By update id, so that a command that is delivered again is not run again.
        self._seen: LRUCache[int, Handling | None] = LRUCache(_REMEMBERED)
        # Work that waits a moment, because a later update may make it needless.
        self._delayed: LRUCache[tuple[str, int], Handling] = LRUCache(_REMEMBERED)
        self._renamed: LRUCache[str, str] = LRUCache(_REMEMBERED)  # topics' new titles
        # Groups whose arrival is dealt with: they are greeted, or were upgraded and need not be.
        self._arrived: TTLCache[int, bool] = TTLCache(_REMEMBERED, _ARRIVAL_SECONDS)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running)

    def start(self, work: Work) -> Handling:
        """Tasks take their first steps in the order of their starts. A failure is only logged."""
        task = asyncio.create_task(_contained(work))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        task.add_done_callback(lambda _: work.close())  # if it was cancelled before it began
        return task

    def accept(self, update: Json) -> Handling | None:
        """Return what must finish before the update may be confirmed, if anything."""
        update_id = update["update_id"]
        if update_id not in self._seen or is_put_off(self._seen[update_id]):
            try:
                work = self._route(update)
            except Exception as error:  # Telegram would send it again for a day, before all others
                _log_skipped(error)
                work = None
            self._seen[update_id] = self.start(work) if work else None
        return self._seen[update_id]

    def _route(self, update: Json) -> Work | None:
        if kind := next((kind for kind in _MESSAGES if kind in update), None):
            return self._message(Incoming(update[kind]), edited=kind.startswith("edited"))
        if change := update.get("my_chat_member"):
            return self._own_status(change)
        if query := update.get("callback_query"):
            request = pressed_request(query, self._clock.now())
            under = query["message"]["message_id"]
            responder = TelegramResponder(self._api, self._outlet, request, under, query["id"])
            return self.service.command(request, responder)
        if query := update.get("inline_query"):
            self._cancel(key := ("inline", query["from"]["id"]))
            self._delayed[key] = self.start(answer_inline(self._api, self.service, query))
        return None

    def _cancel(self, key: tuple[str, int]) -> None:
        if task := self._delayed.pop(key, None):
            task.cancel()

    def _message(self, incoming: Incoming, edited: bool) -> Work | None:
        raw = incoming.raw
        if "migrate_to_chat_id" in raw:
            return self._upgraded(incoming.chat_id, int(raw["migrate_to_chat_id"]))
        if "migrate_from_chat_id" in raw:
            return self._upgraded(int(raw["migrate_from_chat_id"]), incoming.chat_id)
        if any(user["id"] == self._me["id"] for user in raw.get("new_chat_members", ())):
            return self._added(raw["chat"], raw.get("from", {}))
        if title := raw.get("forum_topic_edited", {}).get("name"):
            # Later posts still come with the title that the topic was opened under.
            self._renamed[incoming.channel.id] = title
        # A channel's direct messages look like one group, but each person sees only their own.
        if raw["chat"].get("is_direct_messages") or incoming.author.id == str(self._me["id"]):
            return None
        # An edit runs no command, but it takes back the links of a post that became one.
        if not edited and (typed := incoming.command()):
            return self._command(incoming, typed)
        if edited or incoming.links:
            post = incoming.post()
            if title := self._renamed.get(post.channel.id):
                post = replace(post, channel=replace(post.channel, title=title))
            return self.service.post(post)
        # Service messages get no hint, and nor does each picture of an album.
        said = not raw.keys().isdisjoint(_SAID) and "media_group_id" not in raw
        mentioned = incoming.mentions(self._username) and not incoming.forwarded
        if mentioned or (said and incoming.chat_id > 0):
            return self._ask(incoming, request_for(incoming, "hint"))
        return None

    def _command(self, incoming: Incoming, typed: Typed) -> Work | None:
        if typed.addressee not in ("", self._username) or incoming.forwarded:
            return None
        # Telegram's apps send /start for whoever adds the bot by a link. The greeting answers it.
        chat_id = incoming.chat_id
        arriving = chat_id in self._arrived or ("arrival", chat_id) in self._delayed
        if typed.name == "start" and chat_id < 0 and (arriving or typed.argument == INVITED):
            return None
        return self._ask(incoming, typed_request(incoming, typed))

    def _ask(self, incoming: Incoming, request: Request | None) -> Work | None:
        if not request or incoming.automated or incoming.broadcast:
            return None
        responder = TelegramResponder(
            self._api, self._outlet, request, incoming.id, spoiler=incoming.has_spoiler
        )
        return self.service.command(request, responder)

    def _own_status(self, change: Json) -> Work | None:
        chat, member = change["chat"], change["new_chat_member"]
        chat_id, present = int(chat["id"]), membership.is_present(member)
        if not present:
            self._arrived.pop(chat_id, None)
            self._cancel(("arrival", chat_id))
        elif chat["type"] in ("group", "supergroup"):
            if membership.in_privacy_mode(self._me) and not membership.has_admin_status(member):
                log.warning("Telegram chat %s: %s", chat_id, membership.PRIVACY_MODE)
            if not membership.is_present(change["old_chat_member"]):
                if chat["type"] == "group":
                    return self._added(chat, change["from"])
                waiting = self._added_unless_upgraded(chat, change["from"])
                self._delayed["arrival", chat_id] = self.start(waiting)
        return self.service.presence(str(chat_id), present)

    async def _added_unless_upgraded(self, chat: Json, adder: Json) -> None:
        """An upgrade also looks like joining a supergroup, until the message that explains it.

        A real arrival mostly has a message too, which brings the greeting without this wait.
        """
        await asyncio.sleep(UPGRADE_SECONDS)
        self._delayed.pop(("arrival", int(chat["id"])), None)
        if greeting := self._added(chat, adder):
            await greeting

    def _added(self, chat: Json, adder: Json) -> Work | None:
        chat_id = int(chat["id"])
        if chat_id in self._arrived:
            return None
        self._arrived[chat_id] = True
        channel = channel_for(chat_id, None, chat.get("username"), chat.get("title"))
        return self.service.joined(channel, language_of(adder))

    def _upgraded(self, old_id: int, new_id: int) -> Work:
        self._arrived[new_id] = True
        return self.service.moved(str(old_id), channel_for(new_id))


def is_update(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("update_id"), int)


def is_put_off(handling: Handling | None) -> bool:
    """Whether it ended without being stored, so that Telegram must deliver the update again."""
    return bool(handling and handling.done() and (handling.cancelled() or not handling.result()))


async def _contained(work: Work) -> bool:
    try:
        await work
    except (Refused, TryLater) as error:
        log.warning("A call to Telegram failed, or its chat is too busy: %r", error)
        return isinstance(error, Refused)
    except Exception as error:
        _log_skipped(error)
    return True


def _log_skipped(error: Exception) -> None:
    """Say where, and not what: an error's text may quote the message."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    log.warning(
        "Skipped a Telegram update that could not be handled (%s in %s, line %s).",
        *(type(error).__name__, place.name, place.lineno),
    )
