"""Who is an admin, who joins or is banned, and where the bot itself stands."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress

from cachetools import LRUCache, TTLCache
from telegram import ChatMember, User
from telegram.error import ChatMigrated, Forbidden, TelegramError

from adapters.telegram.api import FAILURES, Api, Json, describe, says
from adapters.telegram.naming import SUPERGROUP_BASE, channel_for, chat_of
from bot.model import SECOND, Channel, Fetch, HistoryHidden, Left, MaybeDeleted, Moved, now
from bot.ports import Inbox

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


class Rights:
    """Where the bot may delete members' messages, as far as it has lately heard."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._may_delete: TTLCache[int, bool] = TTLCache(1000, _RIGHTS_SECONDS)  # by chat

    def may_delete(self, chat_id: int) -> bool:
        """In a private chat it may always delete what it is sent."""
        return chat_id > 0 or self._may_delete.get(chat_id, True)

    def remember(self, chat_id: int, own_membership: Json) -> None:
        self._may_delete[chat_id] = bool(own_membership.get("can_delete_messages"))

    async def learn(self, chat_id: int) -> None:
        if chat_id < 0:
            self.remember(chat_id, await _own_membership(self._api, chat_id))


class Newcomers:
    """Whether they can read what came before. The look-up waits in their own chat's queue."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._learnt: LRUCache[int, tuple[int, bool]] = LRUCache(1000)  # when, and if visible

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


def joined(notice: Json, users: Iterable[Json]) -> Fetch | None:
    """For `Newcomers`. Anyone can read all of a public group or a broadcast channel."""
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


async def is_admin(
    api: Api, chat_id: int, sender_id: int, has_right: Callable[[Json], bool] = has_admin_status
) -> bool:
    """Never cached, so that a demotion counts at once. False if Telegram will not say."""
    if sender_id == chat_id:  # a private chat, or an anonymous admin
        return True
    if sender_id < 0:  # someone who posts as a channel
        return False
    try:
        async with asyncio.timeout(LOOKUP_SECONDS):
            try:
                member = await api.json("getChatMember", chat_id=chat_id, user_id=sender_id)
                return has_right(member)
            except TelegramError:  # it is only sure to work for a bot that is an admin itself
                admins = await api.json("getChatAdministrators", chat_id=chat_id)
                return any(has_right(admin) for admin in admins if admin["user"]["id"] == sender_id)
    except FAILURES as error:
        log.warning("Could not learn the admins of Telegram chat %s: %s.", chat_id, describe(error))
        return False


async def is_blind(api: Api, chat_id: int) -> bool:
    """Whether privacy mode hides posts here. Asks afresh, as it may just have been put right."""
    if chat_id > 0:
        return False
    try:
        async with asyncio.timeout(LOOKUP_SECONDS):
            me = await api.bot.get_me()
        return in_privacy_mode(me) and not await is_admin(api, chat_id, me.id)
    except FAILURES:
        return False


async def roll_call(api: Api, inbox: Inbox) -> None:
    """Find the removals and upgrades whose updates expired while the bot was down."""
    for channel in await inbox.chats():
        if chat_of(channel) < 0 and inbox.serves(channel.chat):
            if missed := await _missed_in(api, channel):
                await inbox.accept([missed])
            await asyncio.sleep(ROLL_CALL_PAUSE)


async def _missed_in(api: Api, channel: Channel) -> Left | Moved | None:
    chat_id = chat_of(channel)
    try:
        if chat_id > SUPERGROUP_BASE:
            # Only this reports an upgrade: asked about itself, a bot hears of the old group.
            await api.json("getChatAdministrators", chat_id=chat_id)
        elif not is_present(await _own_membership(api, chat_id)):
            return Left(channel)
    except ChatMigrated as error:
        return Moved(channel_for(error.new_chat_id), channel.chat)
    except FAILURES as error:
        if isinstance(error, Forbidden) and says(error, "kicked", "not a member", "deleted"):
            return Left(channel)
    return None


async def _own_membership(api: Api, chat_id: int) -> Json:
    me = await api.me()
    member: Json = await api.json("getChatMember", chat_id=chat_id, user_id=me.id)
    return member
