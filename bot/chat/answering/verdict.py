"""Reads from stored facts whether each link of a post repeats an earlier one. Changes nothing."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from bot.chat.core import Core
from bot.chat.preferences import Preferences
from bot.links import Rules
from bot.model import MINUTE, Channel
from bot.ports import Ability, Platform
from bot.records import StoredSighting
from bot.store import Store
from bot.stories.addresses import home_page, is_front_page
from bot.stories.matching import (
    HEADLINE_SPAN,
    SAME_DAY,
    Match,
    Reason,
    earlier_matches,
    holds_without_check,
    is_deliberate,
    is_repeat,
    unchecked,
)

# Counting stops, so that a link posted 10,000 times costs no more than one posted 100 times, and
# a post of fifty such links no more than one of five.
MOST_COUNTED = 100
MOST_COUNTED_IN_A_POST = 500
SELF_CORRECTION = 10 * MINUTE

Channels = Mapping[int, Channel]  # those that a post is compared with, by row id


@dataclass(frozen=True, slots=True)
class Verdict:
    copy: StoredSighting
    matches: list[Match]  # the earliest first; none if it is new here
    silent: bool = False  # a repeat that gets no notice
    corrects: bool = False  # its author has just posted it in another spelling
    awaited: Sequence[Match] = ()  # by headline, and so waiting for a look at a home page
    unchecked: Sequence[StoredSighting] = ()  # those whose home pages they wait for
    most_counted: int = MOST_COUNTED

    @property
    def first(self) -> Match | None:
        """The post that a notice points at."""
        return self.matches[0] if self.matches and not self.silent else None


async def channels_in_scope(
    core: Core,
    platform: Platform | None,
    prefs: Preferences,
    copies: Sequence[StoredSighting] | None,
    since: int,
) -> Channels:
    """The channel itself and, with `scope server`, those whose posts may be told of in it.

    Only the channels that share a key with the `copies`, if there are any, are looked at.
    """
    here = prefs.channel
    found = {prefs.channel_id: here} if prefs.channel_id else {}
    if prefs["scope"] == "server" and platform and Ability.SCOPE in platform.info(here).abilities:
        if copies is None:
            others = await core.db.read(lambda store: store.channels.all(here.platform, here.chat))
        else:
            keys = {key for copy in copies for key in copy.sighting.keys}
            others = await core.db.read(lambda store: store.channels.with_keys(here, keys, since))
        found |= {o.id: o.channel for o in others if platform.may_cite(o.channel, here)}
    return found


def judge(
    store: Store,
    rules: Rules,
    copies: Sequence[StoredSighting],
    prefs: Preferences,
    channels: Channels,
    *,
    unreadable_homes: Collection[str] | None,  # None where no home page is read at all
    reads_since: int,  # the reader is told of no post before this
    window: int | None = None,  # given for /check, which lists every copy and exempts none
) -> list[Verdict]:
    most = min(MOST_COUNTED, MOST_COUNTED_IN_A_POST // max(1, len(copies)))

    def can_check(side: StoredSighting) -> bool:
        return unreadable_homes is not None and home_page(side.sighting.url) not in unreadable_homes

    def earlier(copy: StoredSighting, window: int) -> list[Match]:
        """Earlier posts of the same story, before any home page is checked."""

        def under(keys: set[int], span: int) -> list[StoredSighting]:
            since, until = max(reads_since, copy.seen_at - span), copy.seen_at
            found = store.sightings.with_keys(channels, keys, since, until, most, but=copy.id)
            return [each for each in found if each.post.posted_at >= reads_since]

        keys, title = copy.sighting.keys, copy.sighting.title_key
        if title is None or (prefs.headlines and window <= HEADLINE_SPAN):
            candidates = under(keys, window)
        else:
            candidates = under(keys - {title}, window)
            candidates += under({title}, HEADLINE_SPAN) if prefs.headlines else []
        matches = earlier_matches(copy, candidates, rules)
        return [match for match in matches if prefs.headlines or match.reason is Reason.LINK]

    def verdict(copy: StoredSighting) -> Verdict:
        if window is None:
            span = min(prefs.window, SAME_DAY) if is_front_page(copy.sighting.url) else prefs.window
            found = earlier(copy, span)
            found = [match for match in found if is_repeat(copy, match)]
        else:
            found = earlier(copy, window)
        matches, awaited = [], []
        waiting: dict[int, StoredSighting] = {}
        for match in found:
            if sides := [side for side in unchecked(copy, match) if can_check(side)]:
                awaited.append(match)
                waiting |= {side.id: side for side in sides}
            elif holds_without_check(copy, match, rules):
                matches.append(match)
        in_doubt = copy.sighting.may_be_signature and not copy.sighting.resolved_url
        silent = bool(matches) and (in_doubt or is_deliberate(copy, matches))
        corrects = _corrects(copy, matches)
        return Verdict(copy, matches, silent, corrects, awaited, [*waiting.values()], most)

    return [verdict(copy) for copy in copies]


def _corrects(copy: StoredSighting, matches: Sequence[Match]) -> bool:
    """The very same link again is no correction: that is how admins test the bot."""
    spellings = [
        earlier.sighting.posted_url
        for earlier, reason in matches
        if reason is Reason.LINK
        and earlier.post.author_id == copy.post.author_id
        and copy.seen_at - earlier.seen_at <= SELF_CORRECTION
    ]
    link = copy.sighting
    return bool(spellings) and link.posted_url not in spellings and not link.tidied
