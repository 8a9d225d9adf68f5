"""What live messages and exported ones share, so that both give the same records."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bot.links.scan import Found, exchanged, find_links
from bot.model import Author, Channel, PostedLink

PLATFORM = "discord"

_AFTER_A_LABEL = re.compile(r"\]\( ?<?$")


def channel_at(
    guild_id: int | None,
    channel_id: int,
    parent_id: int | None = None,
    title: str | None = None,
    public_thread: bool = False,
) -> Channel:
    return Channel(
        PLATFORM,
        id=str(channel_id),
        chat=str(guild_id or channel_id),
        parent=str(parent_id) if parent_id else None,
        private=not guild_id,
        jump_prefix=f"https://discord.com/channels/{guild_id or '@me'}/{channel_id}/",
        title=title,
        public_thread=public_thread,
    )


def author_at(user_id: int, name: str, discriminator: object, is_bot: bool) -> Author:
    """Each name on a webhook is an author. It is hashed, since an id outlasts erasing."""
    if not (is_bot and discriminator == "0000"):  # what Discord gives a webhook
        return Author(str(user_id), name)
    digest = hashlib.blake2b(name.encode(errors="replace"), digest_size=6).hexdigest()
    return Author(f"{user_id}-{digest}", name)


def links_in(content: str) -> list[PostedLink]:
    return [
        PostedLink(link.url, link.spoiler, link.quoted, hidden=_has_label(content, link))
        for link in find_links(content)
        if not link.code
    ]


def _has_label(content: str, link: Found) -> bool:
    return bool(_AFTER_A_LABEL.search(content, max(0, link.start - 4), link.start))


def links_in_embed(embed: Mapping[str, Any]) -> list[PostedLink]:
    """Of one that a bot wrote. Its author line and pictures name the feed, not what it posts."""
    texts = [embed.get("description"), *(field.get("value") for field in embed.get("fields") or ())]
    written = [link for text in texts for link in links_in(str(text or ""))]
    return hidden_link(embed.get("url")) + written


def hidden_link(url: object) -> list[PostedLink]:
    """The link behind a title or a button, if it leads to the web."""
    return [replace(link, hidden=True) for link in links_in(f"<{url}>")[:1]]


def with_links(content: str, links: Mapping[str, str]) -> str | None:
    """The same words with links exchanged, or None if a new one would be misread in its place."""
    found = [link for link in find_links(content) if not link.code]
    expected = [(links.get(link.url, link.url), link.spoiler) for link in found]
    content = exchanged(content, found, links)
    return content if expected == [(new.url, new.spoiler) for new in links_in(content)] else None
