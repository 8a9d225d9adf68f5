"""Turns discord.py's messages and channels into the core's records."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import discord

from adapters.discord.access import all_see_history
from adapters.discord.permissions import sees_history
from adapters.discord.posts import author_at, channel_at, hidden_link, links_in, links_in_embed
from adapters.discord.shard import Shard
from bot.model import Author, Channel, Post, PostedLink, Preview

# Any bot or webhook can write an embed of this type. The others are Discord's own reading.
_WRITTEN = (None, "rich")


class Body(NamedTuple):
    """A `Post.handle`: what it takes to write a message again."""

    content: str
    previews: bool


def time_of(snowflake: int) -> int:
    return (snowflake >> 22) + discord.utils.DISCORD_EPOCH


def snowflake_at(time: int) -> int:
    return max(0, time - discord.utils.DISCORD_EPOCH) << 22


def channel_of(place: discord.abc.Snowflake, guild_id: int | None) -> Channel:
    if isinstance(place, discord.Thread):
        return channel_at(guild_id, place.id, place.parent_id, place.name, not place.is_private())
    title = place.name if isinstance(place, discord.abc.GuildChannel) else None
    return channel_at(guild_id, place.id, title=title or None)


def author_of(user: discord.User | discord.Member) -> Author:
    return author_at(user.id, user.display_name, user.discriminator, user.bot)


def is_post(client: discord.Client, message: discord.Message) -> bool:
    """False for our own messages, and for Discord's notices, which may repeat people's text."""
    return message.author != client.user and not message.is_system()


def post_of(shard: Shard, message: discord.Message, channel: Channel, from_history: bool) -> Post:
    # Forwards and crossposts have a reference too.
    replied = message.reference if message.type is discord.MessageType.reply else None
    links = links_of(message)
    automated = message.author.bot or message.webhook_id is not None
    allowed = _allowed_to_author(message)
    return Post(
        channel,
        str(message.id),
        author_of(message.author),
        time_of(message.id),
        links,
        edited_at=round(message.edited_at.timestamp() * 1000) if message.edited_at else None,
        reply_to=str(replied.message_id) if replied and replied.message_id else None,
        automated=automated,
        previews=tuple(
            Preview(embed.url, embed.title, embed.provider.name)
            for part in _parts(message)
            for embed in part.embeds
            if embed.type not in _WRITTEN and embed.url
        ),
        forwarded=bool(message.message_snapshots),
        from_history=from_history,
        # History does not say which roles an author has.
        sees_history=all_see_history(shard, channel)
        if allowed is None
        else sees_history(allowed, message.channel),
        handle=_body(message, allowed) if links and not automated and not from_history else None,
    )


def links_of(message: discord.Message) -> tuple[PostedLink, ...]:
    links: list[PostedLink] = []
    for part in _parts(message):
        links += links_in(part.content)
        for embed in part.embeds:
            if embed.type in _WRITTEN:
                links += links_in_embed(embed.to_dict())
        # discord.py leaves the attribute unset where the message has no such field.
        links += _links_in_components(getattr(part, "components", ()))
    return tuple(links)


def _parts(message: discord.Message) -> list[discord.Message | discord.MessageSnapshot]:
    """The message itself, and the one that it forwards."""
    return [message, *message.message_snapshots]


def _links_in_components(components: Iterable[object]) -> Iterator[PostedLink]:
    for component in components:
        if isinstance(component, discord.Button):
            yield from hidden_link(component.url)
        elif isinstance(component, discord.TextDisplay):
            yield from links_in(component.content)
        else:
            inside = [*getattr(component, "children", ()), getattr(component, "accessory", None)]
            yield from _links_in_components(filter(None, inside))


def is_only_text(message: discord.Message) -> bool:
    """False if deleting the message would lose anything but its text."""
    has_more = message.attachments or message.stickers or message.poll or message.message_snapshots
    opens_thread = message.flags.has_thread or message.id == message.channel.id
    return not (has_more or opens_thread or message.pinned)


def _body(message: discord.Message, allowed: discord.Permissions | None) -> Body | None:
    if allowed is None or not is_only_text(message):
        return None
    # The copy must not show a preview that its author removed, or may not post.
    return Body(message.content, allowed.embed_links and not message.flags.suppress_embeds)


def _allowed_to_author(message: discord.Message) -> discord.Permissions | None:
    author, place = message.author, message.channel
    parent = place.parent if isinstance(place, discord.Thread) else place
    if isinstance(author, discord.Member) and isinstance(parent, discord.abc.GuildChannel):
        return place.permissions_for(author)
    return None


def mentions_bot(client: discord.Client, message: discord.Message) -> bool:
    """Whether it opens with a mention of the bot, or of the bot's role, which has the same name."""
    if not (message.content.startswith("<@") and client.user and message.guild):
        return False
    role = message.guild.self_role
    names = [f"<@{client.user.id}>", f"<@!{client.user.id}>", *([role.mention] if role else [])]
    return message.content.startswith(tuple(names))
