"""Who is an admin, who joins or is banned, and where the bot itself stands."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress

from cachetools import LRUCache, TTLCache
from telegram import ChatMember, User
from telegram.error import ChatMigrated, Forbidden, TelegramError

from adapters.telegram.api import FAILURES, Api, Json, describe, says
from adapters.telegram.messages import language_of
from adapters.telegram.naming import SUPERGROUP_BASE, channel_for, chat_of
from bot.model import SECOND, Channel, Fetch, HistoryHidden, Joined, Left, MaybeDeleted, Moved, now
from bot.ports import Inbox
from bot.runtime.tasks import Tasks

log = logging.getLogger(__name__)

# For the operator. Members are told through `Caveat.PRIVACY_MODE`.
PRIVACY_MODE = (
    "Privacy mode is on, so in groups where the bot is not an admin it sees no links. Make it an "
    "admin, or turn privacy mode off in BotFather (Bot Settings, Group Privacy) and then remove "
    "the bot from each group and add it again."
)
LOOKUP_SECONDS = 5  # the chat's later events wait for a lookup
ROLL_CALL_PAUSE = 1.0
_RIGHTS_SECONDS = 60  # behind a webhook, news of a promotion may go to another process
_ADMINS = (ChatMember.OWNER, ChatMember.ADMINISTRATOR)

INVITED = "added"  # the invitation's parameter; Telegram then sends "/start added" in the group
UPGRADE_SECONDS = 2.0  # how long a change of status waits for a message that explains it
_RECENT_SECONDS = 30


def joined(notice: Json, users: Iterable[Json]) -> Fetch | None:
    """For `hidden_from`, in the chat's own queue. Anyone can read a public group or a channel."""
    chat, ids = notice["chat"], " ".join(str(int(user["id"])) for user in users)
    if chat["type"] not in ("group", "supergroup") or chat.get("username"):
        return None
    at = int(notice["date"]) * SECOND
    return Fetch(channel_for(int(chat["id"])), ids, since=at, in_order=True)


def banned(notice: Json, user: Json) -> MaybeDeleted:
    return MaybeDeleted(channel_for(int(notice["chat"]["id"])), str(int(user["id"])))


def member_changed(change: Json) -> Fetch | MaybeDeleted | None:
    member = change["new_chat_member"]
    if member["status"] == ChatMember.BANNED:
        return banned(change, member["user"])
    is_new = is_present(member) and not is_present(change["old_chat_member"])
    return joined(change, [member["user"]]) if is_new else None


def in_privacy_mode(me: User) -> bool:
    return me.can_read_all_group_messages is False


def has_admin_status(member: Json) -> bool:
    return member["status"] in _ADMINS


def is_present(member: Json) -> bool:
    gone = member["status"] in (ChatMember.LEFT, ChatMember.BANNED)
    return not gone and member.get("is_member", True)


def may_delete(member: Json) -> bool:
    return member["status"] == ChatMember.OWNER or bool(member.get("can_delete_messages"))


class Members:
    """What has to be asked about the people in a chat, and about the bot's own rights there."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._may_delete: TTLCache[int, bool] = TTLCache(1000, _RIGHTS_SECONDS)  # by chat
        # When it was learnt whether newcomers can read a chat's history, and whether they can.
        self._learnt: LRUCache[int, tuple[int, bool]] = LRUCache(1000)

    def bot_may_delete(self, chat_id: int) -> bool:
        """As far as it has lately heard. In a private chat it may always."""
        return chat_id > 0 or self._may_delete.get(chat_id, True)

    def remember_rights(self, chat_id: int, own_membership: Json) -> None:
        self._may_delete[chat_id] = may_delete(own_membership)

    async def learn_rights(self, chat_id: int) -> None:
        if chat_id < 0:
            self.remember_rights(chat_id, await self._member(chat_id))

    async def hidden_from(self, join: Fetch) -> list[HistoryHidden]:
        """One look-up serves all who joined before it. If it fails, the history is hidden."""
        chat_id = chat_of(join.channel)
        learnt_at, is_visible = self._learnt.get(chat_id, (0, False))
        if learnt_at < join.since + (SECOND if is_visible else 0):  # dates are whole seconds
            is_visible = False
            with suppress(*FAILURES):
                async with asyncio.timeout(LOOKUP_SECONDS):
                    chat = await self._api.json("getChat", chat_id=chat_id)
                is_visible = bool(chat.get("has_visible_history"))
            self._learnt[chat_id] = now(), is_visible
        hidden = [] if is_visible else join.ref.split()
        return [HistoryHidden(join.channel, user_id, join.since) for user_id in hidden]

    async def is_admin(self, chat_id: int, sender_id: int) -> bool:
        """A sender with the chat's own id is an anonymous admin, or in a private chat."""
        return sender_id == chat_id or await self.has_right(chat_id, sender_id, has_admin_status)

    async def has_right(self, chat_id: int, sender_id: int, right: Callable[[Json], bool]) -> bool:
        """Never cached, so that a demotion counts at once. False if Telegram will not say."""
        if sender_id == chat_id and chat_id > 0:  # a private chat
            return True
        if sender_id != chat_id and sender_id < 0:  # someone who posts as a channel
            return False
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                if sender_id > 0:
                    with suppress(TelegramError):  # only sure to work for a bot that is an admin
                        return right(await self._member(chat_id, sender_id))
                admins = await self._api.json("getChatAdministrators", chat_id=chat_id)
            if sender_id == chat_id:  # it may be any of the anonymous admins, so all need the right
                anonymous = [one for one in admins if one.get("is_anonymous")]
                return bool(anonymous) and all(map(right, anonymous))
            return any(right(one) for one in admins if one["user"]["id"] == sender_id)
        except FAILURES as error:
            reason = describe(error)
            log.warning("Could not learn the admins of Telegram chat %s: %s.", chat_id, reason)
            return False

    async def is_blind(self, chat_id: int) -> bool:
        """Whether privacy mode hides posts here. Asks afresh: it may just have been put right."""
        if chat_id > 0:
            return False
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                me = await self._api.bot.get_me()
            return in_privacy_mode(me) and not await self.is_admin(chat_id, me.id)
        except FAILURES:
            return False

    async def roll_call(self, inbox: Inbox) -> None:
        """Find the removals and upgrades whose updates expired while the bot was down."""
        for channel in await inbox.chats():
            if chat_of(channel) < 0 and inbox.serves(channel.chat):
                if missed := await self._missed_in(channel):
                    await inbox.accept([missed])
                await asyncio.sleep(ROLL_CALL_PAUSE)

    async def _missed_in(self, channel: Channel) -> Left | Moved | None:
        chat_id = chat_of(channel)
        try:
            if chat_id > SUPERGROUP_BASE:
                # Only this reports an upgrade: asked about itself, a bot hears of the old group.
                await self._api.json("getChatAdministrators", chat_id=chat_id)
            elif not is_present(await self._member(chat_id)):
                return Left(channel)
        except ChatMigrated as error:
            return Moved(channel_for(error.new_chat_id), channel.chat)
        except FAILURES as error:
            if isinstance(error, Forbidden) and says(error, "kicked", "not a member", "deleted"):
                return Left(channel)
        return None

    async def _member(self, chat_id: int, user_id: int | None = None) -> Json:
        """The bot itself, if nobody is named."""
        user_id = (await self._api.me()).id if user_id is None else user_id
        member: Json = await self._api.json("getChatMember", chat_id=chat_id, user_id=user_id)
        return member


class Arrivals:
    """Tells the bot's being added to a group from what only looks like it.

    Telegram signals one arrival up to three times, in any order: by a change of the bot's status,
    by a message that names the new member, and by a /start for whoever used an invitation. Some
    groups show no such message. An upgrade to a supergroup changes the status in just the same way,
    and is explained only by a message of its own.
    """

    def __init__(self, inbox: Inbox, me: User, tasks: Tasks) -> None:
        self._inbox = inbox
        self._me = me
        self._tasks = tasks
        # The groups that the bot has just come into, and whether each may still need a greeting.
        self._recent: TTLCache[int, bool] = TTLCache(1000, _RECENT_SECONDS)

    def status_changed(self, change: Json) -> Joined | Left:
        chat, member = change["chat"], change["new_chat_member"]
        chat_id = int(chat["id"])
        if not is_present(member):
            self._recent.pop(chat_id, None)
            return Left(channel_for(chat_id))
        is_new = chat_id < 0 and not is_present(change["old_chat_member"])
        by = str(change["from"]["id"]) if is_new else None
        if chat["type"] in ("group", "supergroup"):
            blind = in_privacy_mode(self._me) and not has_admin_status(member)
            if blind and (by in self._inbox.owners or self._inbox.serves(str(chat_id))):
                log.warning("Telegram chat %s: %s", chat_id, PRIVACY_MODE)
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
