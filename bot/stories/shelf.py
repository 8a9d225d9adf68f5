"""Collapses a channel's posts into stories. Nothing is stored: it is a way of looking."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from bot.links import Rules
from bot.records import StoredSighting
from bot.stories.addresses import original_of
from bot.stories.matching import Match, Reason, holds_without_check, is_another_section, same_story
from bot.stories.secrecy import is_gift

# Keeps the work linear when very many links share a title and never match (a channel's streams).
TRIES_PER_KEY = 25


@dataclass(frozen=True, slots=True)
class Story:
    copies: tuple[StoredSighting, ...]  # in posting order
    best: StoredSighting

    @property
    def first(self) -> StoredSighting:
        return self.copies[0]

    @property
    def title(self) -> str | None:
        """The best copy's, or failing that any copy's."""
        return next(filter(None, map(shown_title, (self.best, *self.copies))), None)

    @property
    def times_posted(self) -> int:
        return len({copy.post.id for copy in self.copies})

    @property
    def spoiler(self) -> bool:
        """One spoilered copy is enough: the jump to it would tell what it hides."""
        return any(copy.sighting.spoiler for copy in self.copies)


def shown_title(copy: StoredSighting) -> str | None:
    return copy.sighting.title or (copy.page.title if copy.page else None)


def dedupe_stories(
    copies: Iterable[StoredSighting], rules: Rules, *, headlines: bool = True
) -> list[Story]:
    """Stories in the order of their first copies. A copy joins its earliest direct match."""
    ordered = sorted(copies, key=lambda copy: (copy.order, copy.sighting.position))
    stories: list[list[StoredSighting]] = []
    story_at: list[list[StoredSighting]] = []
    places_by_key: dict[int, list[int]] = defaultdict(list)

    def belong_together(copy: StoredSighting, earlier: StoredSighting) -> bool:
        reason = same_story(copy, earlier, rules)
        if reason is Reason.HEADLINE:
            return headlines and holds_without_check(copy, Match(earlier, reason), rules)
        return reason is Reason.LINK and not is_another_section(copy, Match(earlier, reason))

    for place, copy in enumerate(ordered):
        shared = [places_by_key[key] for key in copy.sighting.keys]
        for earlier in sorted(set(chain(*shared))):
            if belong_together(copy, ordered[earlier]):
                story = story_at[earlier]
                break
        else:
            stories.append(story := [])
        story.append(copy)
        story_at.append(story)
        for places in shared:
            places.append(place)
            del places[:-TRIES_PER_KEY]

    return [Story(tuple(s), s[0] if len(s) == 1 else _best(s, rules)) for s in stories]


def _best(copies: list[StoredSighting], rules: Rules) -> StoredSighting:
    """Of equals, the first. A gift link wins, and borrows a page if its own was not read."""
    urls = {copy.sighting.url for copy in copies}
    direct = {url for url in urls if not (rules.is_redirector(url) or original_of(url))}

    def merit(copy: StoredSighting) -> tuple[bool, ...]:
        page = copy.page
        return (
            page is not None,
            bool(page and page.picture),
            copy.sighting.url in direct,
            bool(page and page.summary),
        )

    best = max(copies, key=merit)
    gifts = set(filter(is_gift, direct))
    gift = max((copy for copy in copies if copy.sighting.url in gifts), key=merit, default=best)
    return gift._replace(page=gift.page or best.page)
