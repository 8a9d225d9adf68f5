"""What live messages and exported ones share, so that both give the same records."""

from collections.abc import Sequence
from typing import NamedTuple

from bot import canonical_url
from bot.links import LinkError
from bot.links.scan import find_links
from bot.model import Channel, PostedLink
from bot.stories.addresses import address_key

PLATFORM = "discord"


class Preview(NamedTuple):
    url: str
    title: str
    site: str | None = None


def channel_at(guild_id: int | None, channel_id: int, parent_id: int | None = None) -> Channel:
    return Channel(
        PLATFORM,
        id=str(channel_id),
        space=str(guild_id or channel_id),
        parent=str(parent_id) if parent_id else None,
        private=not guild_id,
        jump_prefix=f"https://discord.com/channels/{guild_id or '@me'}/{channel_id}/",
    )


def links_in(content: str, previews: Sequence[Preview]) -> list[PostedLink]:
    """A preview goes to the link that it names, never by position: some links get none, and an
    old one can outlast an edit."""
    found = [link for link in find_links(content) if not link.code]
    matched = {preview.url: preview for preview in previews}
    # Discord respells some addresses, such as youtu.be ones.
    written = {link.url for link in found}
    if respelled := {_key(url): matched[url] for url in matched if url not in written}:
        for url in written - matched.keys():
            if preview := respelled.get(_key(url)):
                matched[url] = preview
    links = []
    for link in found:
        _, title, site = matched.get(link.url, (None, None, None))
        links.append(PostedLink(link.url, link.spoiler, link.quoted, title, site))
    return links


def _key(url: str) -> str:
    try:
        return address_key(canonical_url(url))
    except LinkError:
        return url
