"""The core of dejalink. Each function loads what it needs when first called."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bot.links import Rules

__all__ = ["canonical_url", "title_key", "url_hash"]


def canonical_url(url: str) -> str:
    """The link without its trackers and wrappers. Raises bot.links.LinkError, a ValueError."""
    return _built_in_rules().clean(url).url


def url_hash(url: str) -> str:
    """The identity of the link's canonical URL."""
    from bot.links import identity

    return identity(canonical_url(url))


def title_key(title: str) -> str:
    """What two spellings of one headline have in common."""
    from bot.stories import titles

    return titles.title_key(title)


@cache
def _built_in_rules() -> "Rules":
    from bot.links import load_rules

    return load_rules()
