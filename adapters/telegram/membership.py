"""Who is an admin, and where the bot itself stands."""

import asyncio
import logging

from telegram import ChatMember
from telegram.error import ChatMigrated, Forbidden, TelegramError

from adapters.telegram.api import MALFORMED, Api, Json, describe, says
from adapters.telegram.naming import channel_for
from bot.chat.service import Service

log = logging.getLogger(__name__)

PRIVACY_MODE = (
    "Privacy mode is on, so in groups where the bot is not an admin it sees no links. Make it an "
    "admin, or turn privacy mode off in BotFather (Bot Settings, Group Privacy) and then remove "
    "the bot from each group and add it again."
)
LOOKUP_SECONDS = 5  # the chat's later updates wait for a lookup
_ROLL_CALL_PAUSE = 1.0
_ADMINS = (ChatMember.OWNER, ChatMember.ADMINISTRATOR)
_FAILURES = (TelegramError, TimeoutError, *MALFORMED)


def in_privacy_mode(me: Json) -> bool:
    return me.get("can_read_all_group_messages") is False


def has_admin_status(member: Json) -> bool:
    return member["status"] in _ADMINS


def is_present(member: Json) -> bool:
    gone = member["status"] in (ChatMember.LEFT, ChatMember.BANNED)
    return not gone and member.get("is_member", True)


async def is_admin(api: Api, chat_id: int, sender_id: int) -> bool:
    """Never cached, so that a demotion counts at once. False if Telegram will not say."""
    if sender_id == chat_id:  # a private chat, or an anonymous admin
        return True
    if sender_id < 0:  # someone who posts as a channel
        return False
    try:
        async with asyncio.timeout(LOOKUP_SECONDS):
            try:
                member = await api.raw("getChatMember", chat_id=chat_id, user_id=sender_id)
                return has_admin_status(member)
            except TelegramError:  # it is only sure to work for a bot that is an admin itself
                admins = await api.raw("getChatAdministrators", chat_id=chat_id)
                return any(admin["user"]["id"] == sender_id for admin in admins)
    except _FAILURES as error:
        log.warning("Could not learn the admins of Telegram chat %s: %s.", chat_id, describe(error))
        return False


async def lacking(api: Api, chat_id: int) -> tuple[str, ...]:
    """For /help. Asks afresh, since the operator may just have put it right."""
    if chat_id > 0:
        return ()
    try:
        async with asyncio.timeout(LOOKUP_SECONDS):
            me = await api.raw("getMe")
    except _FAILURES:
        return ()
    blind = in_privacy_mode(me) and not await is_admin(api, chat_id, me["id"])
    return (PRIVACY_MODE,) if blind else ()


async def roll_call(api: Api, service: Service, bot_id: int) -> None:
    """Find the removals and upgrades whose updates expired while the bot was down."""
    for space in await service.spaces():
        await asyncio.sleep(_ROLL_CALL_PAUSE)
        if int(space) > 0:
            continue
        try:
            if not is_present(await api.raw("getChatMember", chat_id=int(space), user_id=bot_id)):
                await service.presence(space, False)
        except ChatMigrated as error:
            await service.moved(space, channel_for(error.new_chat_id))
        except _FAILURES as error:
            if isinstance(error, Forbidden) and says(error, "kicked", "not a member", "deleted"):
                await service.presence(space, False)
