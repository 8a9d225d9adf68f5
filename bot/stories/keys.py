"""From the facts about a posted link to its canonical URL and keys."""

import hashlib

from bot.links import Cleaned, LinkError, Rules
from bot.records import Sighting
from bot.stories.addresses import address_key
from bot.stories.titles import story_key


def digest(text: str) -> int:
    """64 bits that fit a signed column."""
    hashed = hashlib.sha256(text.encode(errors="replace")).digest()
    return int.from_bytes(hashed[:8], signed=True)


def key_of_address(canonical_url: str) -> int:
    return digest(f"address {address_key(canonical_url)}")


def cleaned(url: str | None, rules: Rules) -> Cleaned | None:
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
    landing = cleaned(sighting.landing_url, rules)
    headline = sighting.title and story_key(sighting.title, None, link.url)
    posted_key = key_of_address(posted.url)
    return sighting._replace(
        url=link.url,
        anchor=posted.anchor or link.anchor,
        tidied=bool(posted.removed) or link.url != posted.url,
        posted_key=posted_key,
        address_key=posted_key if link is posted else key_of_address(link.url),
        landing_key=key_of_address(landing.url) if landing else None,
        title_key=digest(f"title {headline}") if headline else None,
    )
