"""The core of dejalink. Each function loads what it needs when first called."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bot.links import Rules

__all__ = ["address_key", "canonical_url", "clean_text", "title_key", "url_hash"]


def canonical_url(url: str) -> str:
    """The link without its trackers and wrappers. Raises bot.links.LinkError, a ValueError."""
    return _built_in_rules().clean(url).url


def clean_text(text: str) -> str:
    """The text without its links' trackers and wrappers, as `dejalink clean < file` prints it."""
    from io import StringIO

    from bot.links.filtering import TextFilter

    text_filter = TextFilter(_built_in_rules())
    return "".join(text_filter.line(line)[0] for line in StringIO(text, newline=""))


def address_key(url: str) -> str:
    """What two spellings of one page's address have in common. Raises bot.links.LinkError."""
    from bot.stories import addresses

    return addresses.address_key(canonical_url(url))


def url_hash(url: str) -> str:
    """The identity of the link's canonical URL."""
    from bot.links import identity

    return identity(canonical_url(url))


def title_key(title: str) -> str:
    """What two spellings of one headline have in common."""
    from bot.stories import folding

    return folding.title_key(title)


@cache
def _built_in_rules() -> "Rules":
    from bot.links import load_rules

    return load_rules()
