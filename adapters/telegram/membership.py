"""Who is an admin, and where the bot itself stands."""

import asyncio
import logging

from bot.chat.service import Service
from telegram import ChatMember
from telegram.error import ChatMigrated, Forbidden, TelegramError

from adapters.telegram.api import FAILURES, Api, Json, describe, says
from adapters.telegram.naming import SUPERGROUP_BASE, channel_for

log = logging.getLogger(__name__)

# For the operator. Members are told through `Caveat.PRIVACY_MODE`.
PRIVACY_MODE = (
    "Privacy mode is on, so in groups where the bot is not an admin it sees no links. Make it an "
    "admin, or turn privacy mode off in BotFather (Bot Settings, Group Privacy) and then remove "
    "the bot from each group and add it again."
)
LOOKUP_SECONDS = 5  # the chat's later updates wait for a lookup
_ROLL_CALL_PAUSE = 1.0
_ADMINS = (ChatMember.OWNER, ChatMember.ADMINISTRATOR)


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
    except FAILURES as error:
        log.warning("Could not learn the admins of Telegram chat %s: %s.", chat_id, describe(error))
        return False


async def is_blind(api: Api, chat_id: int) -> bool:
    """Whether privacy mode hides posts here. Asks afresh, as it may just have been put right."""
    if chat_id > 0:
        return False
    try:
        async with asyncio.timeout(LOOKUP_SECONDS):
            me = await api.raw("getMe")
        return in_privacy_mode(me) and not await is_admin(api, chat_id, me["id"])
    except FAILURES:
        return False


async def roll_call(api: Api, service: Service, bot_id: int) -> None:
    """Find the removals and upgrades whose updates expired while the bot was down."""
    for space in await service.spaces():
        chat_id = int(space)
        if chat_id > 0 or not service.allows(space):
            continue
        try:
            if chat_id > SUPERGROUP_BASE:
                # Only this reports an upgrade: asked about itself, a bot hears of the old group.
                await api.raw("getChatAdministrators", chat_id=chat_id)
            elif not is_present(await api.raw("getChatMember", chat_id=chat_id, user_id=bot_id)):
                await service.presence(space, False)
        except ChatMigrated as error:
            await service.moved(space, channel_for(error.new_chat_id))
        except FAILURES as error:
            if isinstance(error, Forbidden) and says(error, "kicked", "not a member", "deleted"):
                await service.presence(space, False)
        await asyncio.sleep(_ROLL_CALL_PAUSE)
