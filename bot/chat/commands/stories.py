"""/stories: the shelf, searched and paged."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ada_url import check_url, normalize_url

from bot.chat.answering.answer import Fits, ago, plural, whose, with_address
from bot.chat.core import Core
from bot.chat.preferences import Preferences, period
from bot.chat.service import Service
from bot.links import Rules
from bot.model import FOREVER, Channel, Request, now
from bot.records import Copy
from bot.store import Store
from bot.stories.addresses import site
from bot.stories.exemptions import never_repeats
from bot.stories.shelf import Story, dedupe_stories, shown_title
from bot.stories.titles import title_key
from bot.text import Button, Reply, Span, Style, Text, code, foreign, line, printable

# The shelf is built anew each time from the latest links, so its cost does not grow with history.
LINKS_SHELVED = 1000
LINKS_SEARCHED = 10_000
STORIES_PER_PAGE = 10
SITES_SHOWN = 7
MAX_WORDS = 100  # characters


@dataclass(frozen=True, slots=True)
class Query:
    period: str | None = None  # None for the channel's window
    words: tuple[str, ...] = ()
    page: int | None = None  # None for the last, which has the newest stories

    @classmethod
    def parse(cls, argument: str) -> "Query":
        page = re.search(r"(?:^|\s)page\s([0-9]{1,6})$", text := " ".join(argument.split()), re.I)
        words = printable(text[: page.start()] if page else text, MAX_WORDS).rstrip("…").split()
        span = words.pop(0).lower() if words and period(words[0].lower()) else None
        return cls(span, tuple(words), int(page[1]) if page else None)

    def for_page(self, page: int) -> str:
        return " ".join(filter(None, (self.period, *self.words, f"page {page}")))


@dataclass(frozen=True, slots=True)
class Shelf:
    channel: Channel
    stories: list[Story]
    heading: str


async def run(service: Service, request: Request) -> Reply:
    query = Query.parse(request.argument)
    shelf = await read_shelf(service.core, request.channel, query)
    if not shelf.stories:
        return Reply((line(foreign(shelf.heading, 300)),))

    def page_text(entries: Sequence[Text], number: int, pages: int) -> Text:
        turn_to = code(f"/stories {query.for_page(number - 1 or 2)}")
        footer = [line(), line(f"Page {number} of {pages} · ", turn_to)] if pages > 1 else []
        body = (row for entry in entries for row in (line(), *entry))
        return line(foreign(shelf.heading, 300)), *body, *footer

    def fit_on_a_page(entries: Sequence[Text]) -> bool:
        return service.outlet.fits(page_text(entries, 9999, 9999))

    def paginate() -> list[list[Text]]:
        """Filled from the newest back, so that the page which opens first is a full one."""
        pages: list[list[Text]] = [[]]
        for story in reversed(shelf.stories):
            block = entry(story, request.channel, lambda text: fit_on_a_page([text]))
            full = len(pages[-1]) == STORIES_PER_PAGE or not fit_on_a_page([block, *pages[-1]])
            if full and pages[-1]:
                pages.append([])
            pages[-1].insert(0, block)
        return pages[::-1]

    pages = await asyncio.to_thread(paginate)
    number = max(1, min(query.page or len(pages), len(pages)))
    buttons = tuple(
        Button(label, "stories", query.for_page(page))
        for label, page in (("Older", number - 1), ("Newer", number + 1))
        if 1 <= page <= len(pages)
    )
    return Reply(page_text(pages[number - 1], number, len(pages)), buttons)


async def read_shelf(core: Core, channel: Channel, query: Query) -> Shelf:
    limit = LINKS_SEARCHED if query.words else LINKS_SHELVED

    def latest(store: Store) -> tuple[Preferences, str, list[Copy]]:
        prefs = Preferences.load(store, channel, core.default_mode)
        span = query.period or prefs.window_name
        since = now() - (period(span) or FOREVER)
        copies = store.sightings.latest(prefs.channel_id, since, limit) if prefs.channel_id else []
        return prefs, span, copies

    prefs, span, copies = await core.db.read(latest)
    stories = await asyncio.to_thread(_shelve, copies, prefs, query.words, core.rules)
    amount = {0: "No stories", 1: "1 story"}.get(len(stories), f"{len(stories):,} stories")
    matching = f" matching “{' '.join(query.words)}”" if query.words else ""
    within = "so far" if span == "forever" else f"in the last {span}"
    if len(copies) == limit:
        within = f"in the latest {limit:,} links"
    return Shelf(prefs.channel, stories, f"{amount}{matching} {within}")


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


def entry(story: Story, channel: Channel, fits: Fits) -> Text:
    first, page = story.first.post, story.best.page
    origin: list[Span | str] = [whose(first, channel), f", {ago(now() - first.posted_at)}"]
    if story.times_posted > 1:
        origin.append(f" · posted {plural(story.times_posted, 'time')}")
    sites = list(dict.fromkeys(map(_came_through, story.copies)))
    if sites != [site(story.best.sighting.url)]:
        more = f" and {len(sites) - SITES_SHOWN} more" if len(sites) > SITES_SHOWN else ""
        origin += [" · via ", foreign(", ".join(sites[:SITES_SHOWN]), 250), more]

    def around(address: Sequence[Span]) -> Text:
        rows = (
            [foreign(story.title, 200, Style.TITLE)] if story.title else [],
            address,
            [foreign(page.summary, 160)] if page and page.summary else [],
            origin,
        )
        return tuple(line(*row, spoiler=story.spoiler) for row in rows if row)

    return with_address(story.best.sighting, around, fits)


def _came_through(copy: Copy) -> str:
    """The site as it was posted: the shortener or wrapper, if there was one."""
    posted = copy.sighting.posted_url
    return site(normalize_url(posted) if check_url(posted) else copy.sighting.url)
