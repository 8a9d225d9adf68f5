"""Reads from stored facts whether each link of a post repeats an earlier one. Changes nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.chat.answering.scope import Channels, is_opened_on, is_told
from bot.chat.preferences import Preferences
from bot.links import Rules
from bot.records import StoredSighting
from bot.store import Store
from bot.stories.addresses import home_page, keeps_changing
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


@dataclass(frozen=True, slots=True)
class Verdict:
    copy: StoredSighting
    matches: list[Match]  # the earliest first; none if it is new here
    silent: bool = False  # a repeat that gets no notice
    awaited: Sequence[Match] = ()  # by headline, and so waiting for a look at a home page
    unchecked: Sequence[StoredSighting] = ()  # those whose home pages they wait for
    most_counted: int = MOST_COUNTED

    @property
    def first(self) -> Match | None:
        """The post that a notice points at."""
        return self.matches[0] if self.matches and not self.silent else None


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
            changes = keeps_changing(copy.sighting.url)
            found = earlier(copy, min(prefs.window, SAME_DAY) if changes else prefs.window)
            found = [match for match in found if is_repeat(copy, match)]
            found = [m for m in found if is_told(copy.post, m.earlier.post, prefs, channels)]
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
        is_subject = any(is_opened_on(prefs, match.earlier.post) for match in matches)
        silent = bool(matches) and (in_doubt or is_subject or is_deliberate(copy, matches))
        return Verdict(copy, matches, silent, awaited, [*waiting.values()], most)

    return [verdict(copy) for copy in copies]
