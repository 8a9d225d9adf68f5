"""/stories: the shelf, searched and paged."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ada_url import check_url, normalize_url

from bot.chat.answering.verdict import Channels, channels_in_scope
from bot.chat.core import Core
from bot.chat.layout import Fits, dotted, elsewhere, shortened, whose, with_address
from bot.chat.preferences import Preferences
from bot.chat.preferences.table import period as length_of
from bot.links import Rules
from bot.model import FOREVER, Channel
from bot.ports import Extras
from bot.records import Copy
from bot.store import Store
from bot.stories.addresses import site
from bot.stories.exemptions import never_repeats
from bot.stories.shelf import Story, dedupe_stories, shown_title
from bot.stories.titles import title_key
from bot.text import Button, Line, Reply, Span, Style, Text, foreign, line, printable
from bot.wording import shelf as wording
from bot.wording.phrases import Age, Listing, Slot, Typed
from bot.wording.voice import Voice

# The shelf is built anew each time from the latest links, so its cost does not grow with history.
LINKS_SHELVED = 1000
LINKS_SEARCHED = 10_000
STORIES_PER_PAGE = 10
SITES_SHOWN = 7
MAX_WORDS = 100  # characters


@dataclass(frozen=True, slots=True)
class Shelf:
    channel: Channel
    channels: Channels
    stories: list[Story]
    heading: Line


def parse(typed: str) -> dict[str, str | bool]:
    page = re.search(r"(?:^|\s)page\s([0-9]{1,6})$", text := " ".join(typed.split()), re.I)
    words = (text[: page.start()] if page else text).split()
    span = words.pop(0).lower() if words and length_of(words[0].lower()) else ""
    return {"period": span, "words": " ".join(words), "page": page[1] if page else ""}


async def stories(
    core: Core,
    extras: Extras,
    prefs: Preferences,
    voice: Voice,
    fits: Fits,
    period: str = "",
    words: str = "",
    page: str = "",
) -> Reply:
    period, words = period or prefs["window"], printable(words, MAX_WORDS).rstrip("…")
    shelf = await read_shelf(core, extras, prefs, voice, period, words)
    pages = max(1, -(-len(shelf.stories) // STORIES_PER_PAGE))
    number = min(max(1, int(page or 1)), pages)
    end = len(shelf.stories) - (number - 1) * STORIES_PER_PAGE
    shown = shelf.stories[max(0, end - STORIES_PER_PAGE) : end]

    def argument(page: int) -> str:
        return " ".join(filter(None, (period, words, f"page {page}")))

    turn_to = Typed(f"stories {argument(number % pages + 1)}")
    footer = voice.line(*dotted(wording.PAGE(number=number, pages=pages), turn_to))
    text: Text = (shelf.heading,)
    for story in shown:
        above = text
        block = entry(story, shelf, voice, core.clock.now(), lambda t: fits((*above, *t, footer)))  # noqa: B023
        text += (line(), *block) if fits((*text, line(), *block, line(), footer)) else ()
    buttons = tuple(
        Button(voice.plain(label), "stories", argument(page))
        for label, page in ((wording.OLDER, number + 1), (wording.NEWER, number - 1))
        if 1 <= page <= pages
    )
    return Reply((*text, line(), footer) if pages > 1 else text, buttons)


async def read_shelf(
    core: Core, extras: Extras, prefs: Preferences, voice: Voice, period: str, words: str
) -> Shelf:
    limit = LINKS_SEARCHED if words else LINKS_SHELVED
    since = core.clock.now() - (length_of(period) or FOREVER)
    channels = await channels_in_scope(core, extras, prefs, None, since)

    def latest(store: Store) -> list[Copy]:
        found = (copy for at in channels for copy in store.sightings.latest(at, since, limit))
        return sorted(found, key=lambda copy: copy.order)[-limit:]

    copies = await core.db.read(latest)
    found = await asyncio.to_thread(_shelve, copies, prefs, words.split(), core.rules)
    within = None if period == "forever" else wording.IN_THE_LAST(period=foreign(period))
    heading = dotted(
        wording.STORIES(count=len(found)) if found else wording.NO_STORIES,
        wording.MATCHING(words=foreign(words, MAX_WORDS)) if words else None,
        wording.IN_THE_LATEST(count=limit) if len(copies) == limit else within,
    )
    return Shelf(prefs.channel, channels, found, voice.line(*heading))


def _shelve(
    copies: list[Copy], prefs: Preferences, words: Sequence[str], rules: Rules
) -> list[Story]:
    links = (
        c for c in copies if not prefs.ignores(url := c.sighting.url) and not never_repeats(url)
    )
    stories = dedupe_stories(links, rules, headlines=prefs.headlines)
    if not words:
        return stories
    wanted = [title_key(word) or word for word in words]
    # Finding a spoiler by its words would tell what it hides.
    return [s for s in stories if not s.spoiler and all(map(_searchable(s).__contains__, wanted))]


def _searchable(story: Story) -> str:
    texts = {text for c in story.copies for text in (shown_title(c), site(c.sighting.url)) if text}
    return " ".join(map(title_key, texts))


def entry(story: Story, shelf: Shelf, voice: Voice, now: int, fits: Fits) -> Text:
    first, page = story.first, story.best.page
    source = shelf.channels[first.post.channel_id]
    sites = list(dict.fromkeys(map(_came_through, story.copies)))
    via = Listing([foreign(name) for name in sites[:SITES_SHOWN]])
    origin = dotted(
        whose(first.post, source),
        elsewhere(source, shelf.channel),
        Age(now - first.seen_at),
        wording.POSTED(count=story.times_posted) if story.times_posted > 1 else None,
        wording.VIA(sites=via) if sites != [site(story.best.sighting.url)] else None,
    )

    def around(address: Sequence[Span]) -> Text:
        rows: tuple[Sequence[Slot | str], ...] = (
            [foreign(story.title, 200, Style.TITLE)] if story.title else [],
            dotted(*address),
            [foreign(page.summary, 160)] if page and page.summary else [],
            origin,
        )
        return tuple(voice.line(*row, spoiler=story.spoiler) for row in rows if row)

    link = story.best.sighting
    return with_address(link, around, fits) or around([shortened(link)])


def _came_through(copy: Copy) -> str:
    """The site as it was posted: the shortener or wrapper, if there was one."""
    posted = copy.sighting.posted_url
    return site(normalize_url(posted) if check_url(posted) else copy.sighting.url)
