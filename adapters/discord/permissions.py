"""What the bot asks to be allowed, what it is allowed, and who is an admin or a moderator."""

import logging
from functools import cache

import discord

from adapters.discord.shard import Shard
from bot.model import Channel
from bot.ports import Ability, Caveat

log = logging.getLogger(__name__)

NO_TWO_FACTOR = (
    "The bot's owner has no two-factor authentication, so `original replace` and `no-preview` give "
    "the ordinary answer in servers that require it. Turn it on for that account, and start again."
)
# Manage Messages is left for an admin to grant, since only the setting `original` needs it.
ASKED = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    read_message_history=True,
    embed_links=True,
    add_reactions=True,
)
ALL_ABILITIES = ~Ability.NONE


def invite_url(application_id: int) -> str:
    return discord.utils.oauth_url(application_id, permissions=ASKED)


def granted(shard: Shard, channel: Channel) -> discord.Permissions:
    """Where the gateway has not said, all of them: Discord will refuse if it is not so."""
    if channel.private:
        return ASKED
    guild = shard.guild_of(channel.chat)
    place = guild and guild.get_channel(int(channel.parent or channel.id))
    if not (guild and place and guild.me):
        return discord.Permissions.all()
    permissions = (guild.get_thread(int(channel.id)) or place).permissions_for(guild.me)
    permissions.read_message_history = sees_history(permissions, place)
    # A bot has its owner's two-factor status.
    lacks_two_factor = guild.mfa_level.value and shard.user and not shard.user.mfa_enabled
    if permissions.manage_messages and lacks_two_factor:
        permissions.manage_messages = False
        _warn_once(guild.id)
    return permissions


@cache
def _warn_once(guild_id: int) -> None:
    log.warning("Discord: server %d requires 2FA for moderation. %s", guild_id, NO_TWO_FACTOR)


def sees_history(permissions: discord.Permissions, place: object) -> bool:
    return permissions.read_message_history and (permissions.connect or not is_voice(place))


def is_voice(place: object) -> bool:
    """The history of such a channel's chat also needs Connect."""
    return isinstance(place, discord.VoiceChannel | discord.StageChannel)


def can_send(permissions: discord.Permissions, channel: Channel) -> bool:
    sends = permissions.send_messages_in_threads if channel.parent else permissions.send_messages
    return permissions.view_channel and sends


def can_read(permissions: discord.Permissions) -> bool:
    return permissions.view_channel and permissions.read_message_history


def abilities(permissions: discord.Permissions, channel: Channel) -> Ability:
    moderates = permissions.manage_messages and can_send(permissions, channel)
    able = ALL_ABILITIES
    for ability, has_it in (
        (Ability.SCOPE, not channel.private),
        (Ability.HISTORY, can_read(permissions)),
        (Ability.REACT, can_read(permissions) and permissions.add_reactions),
        (Ability.HIDE_PREVIEW, moderates and permissions.embed_links),
        (Ability.REPLACE, moderates and can_read(permissions)),  # to keep the reply target
    ):
        if not has_it:
            able &= ~ability
    return able


def is_absent(shard: Shard, channel: Channel) -> bool:
    """Commands also come from servers that have the app's commands and not its bot."""
    return not (channel.private or shard.get_guild(int(channel.chat)))


def caveats(shard: Shard, channel: Channel) -> list[Caveat]:
    permissions, guild = granted(shard, channel), shard.guild_of(channel.chat)
    if not permissions.view_channel or is_absent(shard, channel):
        return [Caveat.CANNOT_VIEW]
    # The gateway tells of every open thread that the bot can see.
    is_private_thread = channel.parent and not channel.public_thread
    if is_private_thread and guild and not guild.get_thread(int(channel.id)):
        return [Caveat.NOT_IN_THREAD]
    found = []
    if not can_send(permissions, channel):
        found.append(Caveat.CANNOT_SEND_IN_THREADS if channel.parent else Caveat.CANNOT_SEND)
    if not permissions.read_message_history:
        found.append(Caveat.CANNOT_READ_HISTORY)
    return found


def moderates(member: discord.Member, channel: Channel) -> bool:
    if member.guild_permissions.administrator:
        return True
    place_id = channel.parent or channel.id
    if not (place := place_id.isdecimal() and member.guild.get_channel(int(place_id))):
        return False
    has = place.permissions_for(member)
    # Who is in a private thread is not known, but Manage Threads opens them all.
    is_open = not channel.parent or channel.public_thread or has.manage_threads
    return has.view_channel and has.manage_messages and is_open


def manages_server(permissions: discord.Permissions) -> bool:
    return permissions.administrator or permissions.manage_guild
