"""Reads from stored facts whether each link of a post repeats an earlier one. Changes nothing."""

from dataclasses import dataclass

from bot.chat.core import Core
from bot.chat.preferences import Mode, Preferences
from bot.links import Rules
from bot.model import Channel
from bot.records import Copy, StoredPost
from bot.store import Store
from bot.stories.addresses import is_home_page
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

# Counting stops here, so that a link posted 10,000 times costs no more than one posted 100 times.
MOST_COUNTED = 100


@dataclass(frozen=True, slots=True)
class Verdict:
    copy: Copy
    matches: list[Match]  # the earliest first; none if it is new here
    deliberate: bool  # a repeat that gets no notice
    unchecked: list[Copy]  # further matches wait for these sightings' home pages

    @property
    def first(self) -> Match | None:
        """The post that the answer points at."""
        return self.matches[0] if self.matches and not self.deliberate else None


@dataclass(frozen=True, slots=True)
class Case:
    """All that the answer to one post follows from."""

    post: StoredPost
    prefs: Preferences
    verdicts: list[Verdict]
    unvisited: list[Copy]


def load_case(
    store: Store, core: Core, channel: Channel, post_id: int, *, patient: bool
) -> Case | None:
    """None if there is nothing left to settle. If `patient`, no verdict comes before the pages."""
    # The post is read first: whatever changes after that also changes its revision.
    copies = store.sightings.of_post(post_id)
    post = copies[0].post if copies else store.posts.get(post_id)
    if post is None or post.due_at is None:
        return None
    prefs = Preferences.load(store, channel, core.default_mode)
    if prefs.channel_id != post.channel_id:
        return None  # its group became a supergroup; it is picked up again there
    copies = [copy for copy in copies if not prefs.ignores(copy.sighting.url)]
    may_fetch = prefs.fetch and prefs.mode is not Mode.OFF
    unvisited = [copy for copy in copies if may_fetch and not copy.sighting.visited]
    judged = [] if unvisited and patient else copies
    verdicts = [judge(store, core.rules, copy, prefs, may_fetch=may_fetch) for copy in judged]
    return Case(post, prefs, verdicts, unvisited)


def judge(
    store: Store, rules: Rules, copy: Copy, prefs: Preferences, *, may_fetch: bool
) -> Verdict:
    window = min(prefs.window, SAME_DAY) if is_home_page(copy.sighting.url) else prefs.window
    found = find_matches(store, rules, copy, window, headlines=prefs.headlines)
    found = [match for match in found if is_repeat(copy, match)]
    if may_fetch:
        matches = [match for match in found if not unchecked(copy, match)]
        waiting = {side.id: side for match in found for side in unchecked(copy, match)}
    else:
        matches = [match for match in found if holds_without_check(copy, match, rules)]
        waiting = {}
    deliberate = bool(matches) and is_deliberate(copy, matches)
    return Verdict(copy, matches, deliberate, list(waiting.values()))


def find_matches(
    store: Store, rules: Rules, copy: Copy, window: int, *, headlines: bool
) -> list[Match]:
    """Earlier posts of the same story in the same channel, before any home page is checked."""
    channel_id, at = copy.post.channel_id, copy.post.posted_at

    def under(keys: set[int], span: int) -> list[Copy]:
        return store.sightings.with_keys(channel_id, keys, at - span, at, MOST_COUNTED)

    keys, title = copy.sighting.keys, copy.sighting.title_key
    if title is None or (headlines and window <= HEADLINE_SPAN):
        candidates = under(keys, window)
    else:
        candidates = under(keys - {title}, window)
        candidates += under({title}, HEADLINE_SPAN) if headlines else []
    matches = earlier_matches(copy, candidates, rules)
    return [match for match in matches if headlines or match.reason is Reason.LINK]
