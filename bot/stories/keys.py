"""From the facts about a posted link to its canonical URL and keys."""

import hashlib
import unicodedata

from bot.links import CleanedLink, LinkError, Rules, identity
from bot.records import Sighting
from bot.stories import lists
from bot.stories.addresses import address_key, is_front_page, original_of, unlisted_key
from bot.stories.titles import story_key

CODE_VERSION = 4  # raise it with any change to this package that can change a key


def fingerprint() -> str:
    """Changes whenever a key may change: with the code, the lists or Python's Unicode tables."""
    contents = {name: lists.load(name) for name in lists.names()}
    return identity(ascii((CODE_VERSION, unicodedata.unidata_version, contents)))


def digest(text: str) -> int:
    """64 bits that fit a signed column."""
    hashed = hashlib.sha256(text.encode(errors="replace")).digest()
    return int.from_bytes(hashed[:8], signed=True)


def key_of_address(canonical_url: str) -> int:
    return digest(f"address {address_key(canonical_url)}")


def keys_ever_of(canonical_url: str) -> set[int]:
    """Its key, and the one that it had before its site or its mirror was listed."""
    return {key_of_address(canonical_url), digest(f"address {unlisted_key(canonical_url)}")}


def cleaned(url: str | None, rules: Rules) -> CleanedLink | None:
    try:
        return rules.clean(url) if url else None
    except LinkError:
        return None


def derive(sighting: Sighting, rules: Rules) -> Sighting | None:
    """Fill in all that follows from the facts, or return None if the link is refused."""
    posted = cleaned(sighting.posted_url, rules)
    if posted is None:
        return None
    link = cleaned(sighting.resolved_url, rules) or posted
    # An archive's copy leads to its original, as a redirect does to its target.
    landing = _article(original_of(link.url), rules) or cleaned(sighting.landing_url, rules)
    headline = sighting.title and story_key(sighting.title, None, link.url)
    declared = _article(sighting.declared_url, rules) if headline else None
    has_own_fragment = "#" in link.url and link.url != posted.url  # no anchor can follow it
    posted_key = key_of_address(posted.url)
    return sighting._replace(
        url=link.url,
        anchor=link.anchor if has_own_fragment else posted.anchor or link.anchor,
        tidied=bool(posted.removed) or link.url != posted.url,
        posted_key=posted_key,
        address_key=posted_key if link is posted else key_of_address(link.url),
        landing_key=key_of_address(landing.url) if landing else None,
        title_key=digest(f"title {headline}") if headline else None,
        declared_key=key_of_address(declared.url) if declared else None,
    )


def _article(url: str | None, rules: Rules) -> CleanedLink | None:
    """Not a front page: each day's copy of one differs, and many sites declare it on every page."""
    link = cleaned(url, rules)
    return None if link is None or is_front_page(link.url) else link
