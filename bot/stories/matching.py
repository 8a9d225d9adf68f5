"""Whether two sightings are one story, and whether to say so."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from bot.links import Rules
from bot.model import DAY, HOUR
from bot.records import Copy
from bot.stories.addresses import is_front_page, item_id, site
from bot.stories.exemptions import never_repeats

HEADLINE_SPAN = 30 * DAY
# Daily and weekly columns reuse their titles, and a front page shows other stories each day.
SAME_DAY = 20 * HOUR


class Reason(Enum):
    LINK = "link"
    HEADLINE = "headline"


class Match(NamedTuple):
    earlier: Copy
    reason: Reason


def same_story(a: Copy, b: Copy, rules: Rules) -> Reason | None:
    if _same_link(a, b):
        return Reason.LINK
    return Reason.HEADLINE if _same_headline(a, b, rules) else None


def _same_link(a: Copy, b: Copy) -> bool:
    x, y = a.sighting, b.sighting
    if ({x.address_key, x.landing_key} & {y.address_key, y.landing_key}) - {None}:
        return True
    # One shortener twice is one link, unless it was seen to lead to two places.
    return x.posted_key == y.posted_key and not (x.resolved_url and y.resolved_url)


def _same_headline(a: Copy, b: Copy, rules: Rules) -> bool:
    x, y = a.sighting, b.sighting
    if x.title_key is None or x.title_key != y.title_key or x.site_wide or y.site_wide:
        return False
    span = SAME_DAY if _same_site(a, b, rules) else HEADLINE_SPAN
    if abs(a.post.posted_at - b.post.posted_at) > span:
        return False
    x_id, y_id = item_id(x.url), item_id(y.url)
    return not (x_id and y_id and x_id[0] == y_id[0] and x_id != y_id)


def _same_site(a: Copy, b: Copy, rules: Rules) -> bool:
    return site(a.sighting.url) == site(b.sighting.url) and not rules.is_shell(a.sighting.url)


def unchecked(copy: Copy, match: Match) -> list[Copy]:
    """The sides of a headline match whose title has yet to be compared with their home page's."""
    if match.reason is Reason.LINK:
        return []
    return [side for side in (copy, match.earlier) if side.sighting.site_wide is None]


def holds_without_check(copy: Copy, match: Match, rules: Rules) -> bool:
    """Where home pages are not read, a title shared within one site may be just the site's."""
    return not (unchecked(copy, match) and _same_site(copy, match.earlier, rules))


def earlier_matches(copy: Copy, candidates: Iterable[Copy], rules: Rules) -> list[Match]:
    """One for each earlier post of the story, the earliest first."""

    def strength(match: Match) -> tuple[bool, bool]:
        return is_repeat(copy, match), match.reason is Reason.LINK

    matches: dict[int, Match] = {}
    for other in sorted(candidates, key=lambda candidate: candidate.post.order):
        if other.post.order >= copy.post.order:
            break
        if reason := same_story(copy, other, rules):
            match = Match(other, reason)
            rival = matches.get(other.post.id)
            matches[other.post.id] = max(rival, match, key=strength) if rival else match
    return list(matches.values())


def is_repeat(copy: Copy, match: Match) -> bool:
    """False for another section of the same page, and for a home page or profile on another day."""
    mine, theirs = copy.sighting, match.earlier.sighting
    if match.reason is Reason.LINK and mine.anchor and theirs.anchor not in (None, mine.anchor):
        return False
    apart = copy.post.posted_at - match.earlier.post.posted_at
    return apart <= SAME_DAY or not is_front_page(mine.url)


def is_deliberate(copy: Copy, matches: Iterable[Match]) -> bool:
    """Whether the poster surely means to repeat it, so that a notice would only nag."""
    return (
        copy.sighting.quoted
        or never_repeats(copy.sighting.url)
        or any(match.earlier.post.message_id == copy.post.reply_to for match in matches)
    )
