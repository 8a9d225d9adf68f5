"""Turns discord.py's messages and channels into the core's records."""

from collections.abc import AsyncIterator
from datetime import datetime

import discord

from adapters.discord.posts import Preview, channel_at, links_in
from bot.model import Author, Channel, Post, PostedLink


def milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def time_of(snowflake: int) -> int:
    return (snowflake >> 22) + discord.utils.DISCORD_EPOCH


def snowflake_at(time: int) -> int:
    return max(0, time - discord.utils.DISCORD_EPOCH) << 22


def channel_of(place: discord.abc.Snowflake, guild_id: int | None) -> Channel:
    parent_id = place.parent_id if isinstance(place, discord.Thread) else None
    return channel_at(guild_id, place.id, parent_id)


def author_of(user: discord.User | discord.Member) -> Author:
    return Author(str(user.id), user.display_name)


def links_of(message: discord.Message) -> tuple[PostedLink, ...]:
    parts: list[discord.Message | discord.MessageSnapshot] = [message, *message.message_snapshots]
    return tuple(link for part in parts for link in links_in(part.content, _previews(part.embeds)))


def _previews(embeds: list[discord.Embed]) -> list[Preview]:
    # Any bot or webhook can write a rich embed. The other types are Discord's own reading.
    return [
        Preview(embed.url, embed.title, embed.provider.name)
        for embed in embeds
        if embed.type not in (None, "rich") and embed.url and embed.title
    ]


def is_post(client: discord.Client, message: discord.Message) -> bool:
    """False for our own messages, and for Discord's notices, which may repeat people's text."""
    return message.author != client.user and not message.is_system()


def post_of(message: discord.Message, channel: Channel) -> Post:
    # Forwards and crossposts have a reference too.
    replied = message.reference if message.type is discord.MessageType.reply else None
    return Post(
        channel,
        message.id,
        author_of(message.author),
        time_of(message.id),
        links_of(message),
        edited_at=milliseconds(message.edited_at) if message.edited_at else None,
        reply_to=replied.message_id if replied else None,
        automated=message.author.bot or message.webhook_id is not None,
    )


async def history(client: discord.Client, channel: Channel, since: int) -> AsyncIterator[Post]:
    """Oldest first, a page at a time."""
    place = client.get_partial_messageable(int(channel.id))
    async for message in place.history(limit=None, after=discord.Object(snowflake_at(since))):
        if is_post(client, message):
            yield post_of(message, channel)
