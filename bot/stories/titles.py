"""Whether a title may stand for a story, and under which key."""

from functools import lru_cache

from bot.stories.addresses import is_front_page, site
from bot.stories.folding import title_key, width
from bot.stories.generic import is_generic

__all__ = ["is_generic", "story_key", "title_key"]

SHORTEST_KEY = 20


def story_key(title: str, site_name: str | None, url: str) -> str | None:
    """The title key, if the title may match at all. `title` is without the site's name."""
    key = title_key(title)
    if width(key) < SHORTEST_KEY or is_front_page(url) or key in _names(site_name, site(url)):
        return None
    if "\ufffd\ufffd" in title:  # the words that tell it apart were lost in decoding
        return None
    # A wall may name its site anywhere: "Subscribe to Harbour Post to continue reading".
    if is_generic(title) or (site_name and is_generic(title.replace(site_name, " "))):
        return None
    return key


@lru_cache(maxsize=1024)
def _names(site_name: str | None, host: str) -> set[str]:
    """The keys of the site's name, and of its host, whole or in part."""
    labels = host.split(".")[-5:]
    hosts = (
        "".join(labels[start:end]) for end in range(1, len(labels) + 1) for start in range(end)
    )
    names = {title_key(name) for name in (site_name or "", *hosts)}
    return {lead + name for name in names for lead in ("", "the", "www", "httpswww", "https")}
