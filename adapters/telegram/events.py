"""Turns updates into events, and hands them to the inbox."""

import asyncio
import logging
import traceback
from collections.abc import Sequence
from dataclasses import replace

from cachetools import LRUCache
from telegram import User

from adapters.telegram.api import Api, Json
from adapters.telegram.commands import command_for, has_code, pressed_command, typed_command
from adapters.telegram.inline import InlineQueries
from adapters.telegram.membership import INVITED, Arrivals, Members, banned, joined, member_changed
from adapters.telegram.messages import Incoming, TypedCommand
from bot.model import Command, Event, Fetch, MaybeDeleted, Post
from bot.ports import Inbox
from bot.runtime.tasks import Tasks

log = logging.getLogger(__name__)

_TAKEN = "taken"  # the cursor that names the latest updates which must not be taken twice
_MOST_TAKEN = 200  # a poll leaves 100 updates unconfirmed at most, and a webhook 40
_BEARS_REPEATING = (Post, Fetch, MaybeDeleted)
_MESSAGES = ("message", "edited_message", "channel_post", "edited_channel_post")
_SAID = ("text", "rich_message", "photo", "video", "document", "sticker", "voice")


class Receiver:
    def __init__(self, api: Api, inbox: Inbox, me: User, members: Members, tasks: Tasks) -> None:
        self._inbox = inbox
        self._members = members
        self._own_id, self._username = me.id, (me.username or "").lower()
        self._arrivals = Arrivals(inbox, me, tasks)
        self._inline = InlineQueries(api, inbox, tasks)
        self._changing_taken = asyncio.Lock()
        # Topics' new titles. Posts go on naming the one that their topic was opened under.
        self._renamed: LRUCache[str, str] = LRUCache(1000)
        self.updates_taken = 0
        # The chats and ids of messages that were lately pinned. `getChat` may miss a topic's.
        self.pinned: LRUCache[tuple[int, int], None] = LRUCache(1000)

    async def take(self, updates: Sequence[Json]) -> None:
        """Once this returns, they may be confirmed.

        After a crash, Telegram delivers them again. A post can bear it, but a command would run
        twice. So such events are named in a cursor, which is stored along with them.
        """
        events = {_name(update): event for update in updates if (event := self._read(update))}
        once_only = [name for name, e in events.items() if not isinstance(e, _BEARS_REPEATING)]
        if once_only:
            async with self._changing_taken:
                # Read each time: behind a webhook, the process that crashed may be another one.
                taken = dict.fromkeys((await self._inbox.cursor(_TAKEN) or "").split())
                fresh = [event for name, event in events.items() if name not in taken]
                latest = [*taken | dict.fromkeys(once_only)][-_MOST_TAKEN:]
                await self._inbox.accept(fresh, {_TAKEN: " ".join(latest)})
        else:
            await self._inbox.accept([*events.values()])
        self.updates_taken += len(updates)

    async def follow_upgrade(self, old_id: int, new_id: int) -> None:
        """For one that a refused call has shown."""
        await self._inbox.accept([self._arrivals.upgraded(old_id, new_id)])

    def _read(self, update: Json) -> Event | None:
        try:
            return self._event(update)
        except Exception as error:  # Telegram would send it again for a day, before all others
            # Say where, and not what: an error's text may quote the message.
            place = traceback.extract_tb(error.__traceback__)[-1]
            log.warning(
                "Skipped a Telegram update that could not be handled (%s in %s, line %s).",
                *(type(error).__name__, place.name, place.lineno),
            )
            return None

    def _event(self, update: Json) -> Event | None:
        if kind := next((kind for kind in _MESSAGES if kind in update), None):
            incoming = Incoming(update[kind])
            return self._notice(incoming) or self._message(incoming, kind.startswith("edited"))
        if change := update.get("my_chat_member"):
            self._members.remember_rights(int(change["chat"]["id"]), change["new_chat_member"])
            return self._arrivals.status_changed(change)
        if change := update.get("chat_member"):
            return member_changed(change)
        if query := update.get("callback_query"):
            return pressed_command(query)
        if query := update.get("inline_query"):
            self._inline.answer_soon(query)
        return None

    def _notice(self, incoming: Incoming) -> Event | None:
        """One of Telegram's own messages about the chat."""
        raw = incoming.raw
        if "migrate_to_chat_id" in raw:
            return self._arrivals.upgraded(incoming.chat_id, int(raw["migrate_to_chat_id"]))
        if "migrate_from_chat_id" in raw:
            return self._arrivals.upgraded(int(raw["migrate_from_chat_id"]), incoming.chat_id)
        if any(user["id"] == self._own_id for user in raw.get("new_chat_members", ())):
            return self._arrivals.added(raw["chat"], raw.get("from", {}))
        # A bot that is no admin learns of joins and bans only from these.
        if "new_chat_members" in raw or "community_chat_joined" in raw:
            return joined(raw, raw.get("new_chat_members") or [raw["from"]])
        if (user := raw.get("left_chat_member")) and str(user["id"]) != incoming.author.id:
            return banned(raw, user)
        if "pinned_message" in raw:
            self.pinned[incoming.chat_id, raw["pinned_message"]["message_id"]] = None
        if title := raw.get("forum_topic_edited", {}).get("name"):
            self._renamed[incoming.channel.id] = title
        return None

    def _message(self, incoming: Incoming, edited: bool) -> Post | Command | None:
        raw = incoming.raw
        # A channel's direct messages look like one group, but each person sees only their own.
        if raw["chat"].get("is_direct_messages") or incoming.author.id == str(self._own_id):
            return None
        # An edit runs no command, but it takes back the links of a post that became one.
        if not edited and (typed := incoming.command()):
            command = self._command(incoming, typed)
        elif incoming.ephemeral:  # the group does not see it, so it is no post
            return None
        elif edited or incoming.links:
            post = incoming.post()
            if title := self._renamed.get(post.channel.id):
                post = replace(post, channel=replace(post.channel, title=title))
            return post
        else:
            command = self._hint(incoming)
        return None if incoming.automated or incoming.broadcast else command

    def _command(self, incoming: Incoming, typed: TypedCommand) -> Command | None:
        if typed.addressee not in ("", self._username) or incoming.forwarded:
            return None
        # Telegram's apps send /start for whoever adds the bot by a link. The greeting answers it.
        invited = typed.argument == INVITED or self._arrivals.is_new_in(incoming.chat_id)
        if typed.name == "start" and incoming.chat_id < 0 and invited and not has_code(typed):
            return None
        return typed_command(incoming, typed)

    def _hint(self, incoming: Incoming) -> Command | None:
        """Telegram's own messages get none, and nor does each picture of an album."""
        said = not incoming.raw.keys().isdisjoint(_SAID) and "media_group_id" not in incoming.raw
        mentioned = incoming.mentions(self._username) and not incoming.forwarded
        is_to_the_bot = mentioned or (said and incoming.chat_id > 0)
        return command_for(incoming, "hint") if is_to_the_bot else None


def _name(update: Json) -> str:
    """Its id is not enough: after a week without updates, Telegram starts them again anywhere."""
    content = next(value for value in update.values() if isinstance(value, dict))
    number = content.get("message_id") or content.get("id")  # a press has an id, and no date
    return f"{update['update_id']}:{number}:{content.get('date')}"
