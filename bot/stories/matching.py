"""Whether two sightings are one story, and whether to say so."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from bot.links import Rules
from bot.links.mirrors import is_preview_mirror
from bot.model import DAY, HOUR
from bot.records import Sighting, StoredSighting
from bot.stories.addresses import (
    LOCALES,
    gift_tokens,
    is_archived,
    item_id,
    keeps_changing,
    never_repeats,
    original_of,
    spelled_alike,
)
from bot.stories.secrecy import is_gift
from bot.stories.sites import is_selector
from bot.stories.titles import accents_differ, is_formula

HEADLINE_SPAN = 30 * DAY
# Daily and weekly columns reuse their titles, and a front page shows other stories each day.
SAME_DAY = 20 * HOUR
BETTER_COPY_SPAN = HOUR

_SHORTEST_ID = 5
_FEWEST_SLUG_WORDS = 3
_TOKEN = re.compile(r"[A-Za-z0-9]+")
_DIGIT = re.compile(r"\d")
_ESCAPE = re.compile(r"%[0-9A-F]{2}")
_PAGE_ENDING = re.compile(r"(?:\.(?:s?html?|php|aspx?)|[./]amp)$")
_LOCALES = re.compile(f"^{LOCALES}(?=/)", re.IGNORECASE)
# A number, or a month or weekday that is a whole step of the path.
_DATE_OR_NUMBER = re.compile(
    r"""\d+ | (?<=/)(?:
        jan(?:uary)? | feb(?:ruary)? | mar(?:ch)? | apr(?:il)? | may | june? | july? | aug(?:ust)?
        | sep(?:t|tember)? | oct(?:ober)? | (?:nov|dec)(?:ember)?
        | (?:mon|tues|wednes|thurs|fri|satur|sun)day
    )(?![^/])""",
    re.VERBOSE | re.IGNORECASE,
)


class Reason(Enum):
    LINK = "link"
    HEADLINE = "headline"


class Match(NamedTuple):
    earlier: StoredSighting
    reason: Reason


def same_story(a: StoredSighting, b: StoredSighting, rules: Rules) -> Reason | None:
    if _same_link(a, b):
        return Reason.LINK
    return Reason.HEADLINE if _same_headline(a, b, rules) else None


def _same_link(a: StoredSighting, b: StoredSighting) -> bool:
    x, y = a.sighting, b.sighting
    if x.address_key == y.address_key:
        # Two gift tokens that open pages with different titles are two vouchers.
        if x.title and y.title and x.title != y.title:
            mine, theirs = gift_tokens(x.url), gift_tokens(y.url)
            return not (mine and theirs and mine != theirs)
        return True
    if ({x.address_key, x.landing_key} & {y.address_key, y.landing_key}) - {None}:
        # Two copies in an archive may show the page before and after it became something else.
        retitled = x.title_key and y.title_key and x.title_key != y.title_key
        return not (retitled and original_of(x.url) and original_of(y.url))
    # One shortener twice is one link, unless it was seen to lead to two places.
    return x.posted_key == y.posted_key and not (x.resolved_url and y.resolved_url)


def _same_headline(a: StoredSighting, b: StoredSighting, rules: Rules) -> bool:
    """Whether the titles agree, and nothing suggests that two pieces merely share one."""
    x, y = a.sighting, b.sighting
    if x.title_key is None or x.title_key != y.title_key or x.site_wide or y.site_wide:
        return False
    if are_different_items(x.url, y.url) or accents_differ(x.title or "", y.title or ""):
        return False
    if _declare_one_page(x, y):
        return True
    apart = abs(a.seen_at - b.seen_at)
    if apart > HEADLINE_SPAN:
        return False
    if not _same_site(a, b, rules):
        return not is_formula(x.title or "")
    if is_moved(x.url, y.url):
        return True
    return apart <= SAME_DAY and not (differ_only_in_an_id(x.url, y.url) or _names_its_site(a))


def _declare_one_page(x: Sighting, y: Sighting) -> bool:
    """By their rel=canonical. Unrelated pages may all declare one wall, or one section."""
    names_the_other = x.declared_key == y.address_key or y.declared_key == x.address_key
    name_a_third = x.declared_key is not None and x.declared_key == y.declared_key
    # A product has one last step in each of a shop's collections.
    last_steps = {spelled_alike(url).path.rpartition("/")[2] for url in (x.url, y.url)}
    if not (names_the_other or (name_a_third and len(last_steps) == 1)):
        return False
    return not choose_different_parts(x.url, y.url)


def _names_its_site(copy: StoredSighting) -> bool:
    """Such a title on two pages of the site is likely a wall, in words that the lists lack."""
    name = copy.page and copy.page.site_name
    return bool(name and name in (copy.sighting.title or ""))


def _same_site(a: StoredSighting, b: StoredSighting, rules: Rules) -> bool:
    one, other = a.sighting.url, b.sighting.url
    return spelled_alike(one).host == spelled_alike(other).host and not rules.is_redirector(one)


def are_different_items(one: str, other: str) -> bool:
    """Whether they have two ids of a known site, or two fragments that cleaning kept on any site.

    Such a fragment chooses the content, but the title is that of the whole page.
    """
    first, second = item_id(one), item_id(other)
    if first and second and first[0] == second[0] and first != second:
        return True
    a, b = spelled_alike(one), spelled_alike(other)
    return a.host == b.host and a.fragment != b.fragment


def differ_only_in_an_id(one: str, other: str) -> bool:
    """As `/incidents/k2m9x` and `/incidents/p7x1c` do, on a site whose ids are not listed."""
    a, b = (_TOKEN.findall(spelled_alike(url).path) for url in (one, other))
    if len(a) != len(b) or a == b:
        return False
    return all(x == y or (_is_id(x) and _is_id(y)) for x, y in zip(a, b, strict=True))


def is_moved(one: str, other: str) -> bool:
    """Whether one site has the same slug under another section, locale or file ending."""
    a, b = spelled_alike(one), spelled_alike(other)
    if a.query != b.query:
        return False
    paths = [_PAGE_ENDING.sub("", address.path) for address in (a, b)]
    if len({_LOCALES.sub("", path) for path in paths}) == 1:
        return True
    (folder, _, slug), (other_folder, _, other_slug) = (path.rpartition("/") for path in paths)
    is_slug = len(re.split("[-_]", slug)) >= _FEWEST_SLUG_WORDS
    return is_slug and slug == other_slug and not _numbers_differ(folder, other_folder)


def choose_different_parts(one: str, other: str) -> bool:
    """Whether they name different dates or pages, whatever canonical address the pages declare."""
    a, b = spelled_alike(one), spelled_alike(other)
    chosen = [list(filter(is_selector, address.query.split("&"))) for address in (a, b)]
    return chosen[0] != chosen[1] or _numbers_differ(a.path, b.path)


def _is_id(token: str) -> bool:
    return len(token) >= _SHORTEST_ID and _DIGIT.search(token) is not None


def _numbers_differ(one: str, other: str) -> bool:
    """A column has a new date each week, and a manual a new version. A path may lose its date."""
    a, b = (_DATE_OR_NUMBER.findall(_ESCAPE.sub("", path)) for path in (one, other))
    return bool(a and b and a != b)


def unchecked(copy: StoredSighting, match: Match) -> list[StoredSighting]:
    """The sides of a headline match whose title has yet to be compared with their home page's."""
    if match.reason is Reason.LINK:
        return []
    return [side for side in (copy, match.earlier) if side.sighting.site_wide is None]


def holds_without_check(copy: StoredSighting, match: Match, rules: Rules) -> bool:
    """Where home pages are not read, a title shared within one site may be just the site's."""
    return not (unchecked(copy, match) and _same_site(copy, match.earlier, rules))


def earlier_matches(
    copy: StoredSighting, candidates: Iterable[StoredSighting], rules: Rules
) -> list[Match]:
    """One for each earlier post of the story, the earliest first."""

    def strength(match: Match) -> tuple[bool, ...]:
        link, by_link = match.earlier.sighting, match.reason is Reason.LINK
        return is_repeat(copy, match), by_link, _opens_better(link.url), not link.tidied

    matches: dict[int, Match] = {}
    for other in sorted(candidates, key=lambda candidate: candidate.order):
        if other.order >= copy.order:
            break
        if other.post.id != copy.post.id and (reason := same_story(copy, other, rules)):
            match = Match(other, reason)
            rival = matches.get(other.post.id)
            matches[other.post.id] = max(rival, match, key=strength) if rival else match
    return list(matches.values())


def is_repeat(copy: StoredSighting, match: Match) -> bool:
    """False for another section of the same page, and for a home or live page on another day."""
    if is_another_section(copy, match):
        return False
    apart = copy.seen_at - match.earlier.seen_at
    return apart <= SAME_DAY or not keeps_changing(copy.sighting.url)


def is_another_section(copy: StoredSighting, match: Match) -> bool:
    """Whether the two point at different anchors of one page."""
    mine, theirs = copy.sighting.section, match.earlier.sighting.section
    return match.reason is Reason.LINK and bool(mine and theirs and mine != theirs)


def is_deliberate(copy: StoredSighting, matches: Sequence[Match]) -> bool:
    """Whether the poster surely means to repeat it, so that a notice would only nag."""
    link, parent = copy.sighting, copy.post.reply_to
    in_reply = (parent in (m.earlier.post.shown_id, m.earlier.sighting.item_id) for m in matches)
    return (
        link.quoted
        or (never_repeats(link.url) and not link.implied)
        or (parent is not None and any(in_reply))
        or _is_better_copy(copy, matches)
    )


def _is_better_copy(copy: StoredSighting, matches: Iterable[Match]) -> bool:
    """Of what was just posted: one that opens better, or the poster's own link made clean.

    The very same link again is neither, and that is how admins test the bot.
    """
    recent = [m for m in matches if copy.seen_at - m.earlier.seen_at <= BETTER_COPY_SPAN]
    if not recent:
        return False
    had_one = (_opens_better(match.earlier.sighting.url) for match in recent)
    if _opens_better(copy.sighting.url) and not any(had_one):
        return True
    links = (earlier for earlier, reason in recent if reason is Reason.LINK)
    own = [each.sighting for each in links if each.post.author_id == copy.post.author_id]
    return bool(own) and all(link.tidied for link in own) and not copy.sighting.tidied


def _opens_better(url: str) -> bool:
    """Past a paywall, or with a preview that works."""
    return is_gift(url) or is_archived(url) or is_preview_mirror(url)
