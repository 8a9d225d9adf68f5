"""What the bot needs to be allowed, what it is allowed, and who is an admin."""

import discord

from bot.model import Channel

NEEDED = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    read_message_history=True,
)


def invite_url(application_id: int) -> str:
    return discord.utils.oauth_url(application_id, permissions=NEEDED)


def granted(client: discord.Client, channel: Channel) -> discord.Permissions:
    """Where the gateway has not said, all that is needed: Discord will refuse if it is not so."""
    guild = None if channel.private else client.get_guild(int(channel.space))
    if guild is None or guild.me is None or guild.default_role is None:
        return NEEDED
    place = guild.get_channel(int(channel.parent or channel.id))
    return place.permissions_for(guild.me) if place else NEEDED


def can_send(permissions: discord.Permissions, channel: Channel) -> bool:
    sends = permissions.send_messages_in_threads if channel.parent else permissions.send_messages
    return permissions.view_channel and sends


def can_read(permissions: discord.Permissions) -> bool:
    return permissions.view_channel and permissions.read_message_history


def lacking(permissions: discord.Permissions, channel: Channel) -> tuple[str, ...]:
    if not permissions.view_channel:
        return ("I lack the View Channel permission here, so I see no links.",)
    sentences = []
    if not can_send(permissions, channel):
        name = "Send Messages in Threads" if channel.parent else "Send Messages"
        sentences.append(f"I lack the {name} permission here, so I record links but cannot answer.")
    if not permissions.read_message_history:
        sentences.append(
            "I lack the Read Message History permission here, so I cannot answer as a reply or "
            "read earlier posts."
        )
    return tuple(sentences)


def manages_server(permissions: discord.Permissions) -> bool:
    return permissions.administrator or permissions.manage_guild


def manages_channel(permissions: discord.Permissions) -> bool:
    return manages_server(permissions) or permissions.manage_channels
