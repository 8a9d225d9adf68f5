"""/stories: one page of the shelf."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ada_url import check_url, normalize_url

from bot.chat.commands.call import Call
from bot.chat.commands.shelving import Query, Shelf, read_shelf
from bot.chat.layout import Fits, dotted, elsewhere, shortened, spelled_out, whose
from bot.chat.lists import PostList
from bot.chat.preferences import Preferences
from bot.chat.preferences.table import period as length_of
from bot.model import Channel
from bot.records import StoredSighting
from bot.stories.addresses import site
from bot.stories.shelf import Story
from bot.text import Button, Line, Message, Span, Style, Text, foreign, printable
from bot.wording import shelf as wording
from bot.wording.answers import QUOTED
from bot.wording.phrases import Age, Slot, Typed, first_of
from bot.wording.voice import Voice

STORIES_PER_PAGE = 10
SITES_SHOWN = 7
MAX_WORDS = 100  # characters
_NAMED_PERIODS = {"today": "24h", "this week": "7d", "this month": "30d"}  # if nothing follows
_QUOTES = '"“”„«»'


def parse(typed: str) -> dict[str, str | bool]:
    """`top` and a period come first, in either order. Words in quotes are only ever words."""
    page = re.search(r"(?:^|\s)page\s([0-9]{1,6})$", text := " ".join(typed.split()), re.I)
    words = (text[: page.start()] if page else text).split()
    options: dict[str, str | bool] = {"page": page[1] if page else ""}
    while words:
        first = words[0].lower()
        is_a_word = words[0].endswith("D") and len(words) > 1  # 3D printing
        if first == "top" and "top" not in options:
            options["top"] = True
        elif length_of(first) and "period" not in options and not is_a_word:
            options["period"] = first
        else:
            break
        words.pop(0)
    if "period" not in options and (named := _NAMED_PERIODS.get(" ".join(words).lower())):
        options["period"], words = named, []
    return options | {"words": " ".join(words)}


def query_for(prefs: Preferences, period: str = "", words: str = "", top: bool = False) -> Query:
    words = printable(words, MAX_WORDS).rstrip("…").strip(_QUOTES + " ")
    period = _NAMED_PERIODS.get(period.lower(), period)
    return Query(period if length_of(period) else prefs["window"], words, top)


async def stories(call: Call) -> Message:
    core, prefs, voice, top = call.core, call.prefs, call.voice, call.switch("top")
    query = query_for(prefs, call.text("period"), call.text("words"), top)
    query = replace(query, reads_since=call.reads_since)
    shelf = await read_shelf(core, call.platform, prefs, query)
    pages = max(1, -(-len(shelf.stories) // STORIES_PER_PAGE))
    number = min(max(1, int(call.text("page") or 1)), pages)
    # Page 1 has the newest stories, or the most posted.
    first_to_last = shelf.stories if top else shelf.stories[::-1]
    shown = first_to_last[(number - 1) * STORIES_PER_PAGE :][:STORIES_PER_PAGE]

    turns = [(wording.OLDER, number + 1), (wording.NEWER, number - 1)]
    turns = [(wording.PREVIOUS, number - 1), (wording.NEXT, number + 1)] if top else turns
    buttons = tuple(
        Button(voice.plain(label), "stories", _argument(query, to))
        for label, to in turns
        if 1 <= to <= pages
    )
    typed = Typed(f"stories {_argument(query, number % pages + 1)}")
    to_type = None if call.can_offer(*buttons) else typed
    footer = voice.line(*dotted(wording.PAGE(number=number, pages=pages), to_type))

    now = core.clock.now()
    entries = [
        entry_forms(story, shelf, prefs.channel, voice, now)
        for story in (shown if top else reversed(shown))
    ]
    below = (Line(), footer) if pages > 1 else ()
    page = Message(_fitted(heading(query, shelf, voice), entries, below, call.fits), buttons)
    return post_list(page, shown, shelf, "" if query.words else _argument(query, number))


def post_list(message: Message, shown: Sequence[Story], shelf: Shelf, request: str) -> PostList:
    named = {copy.post for story in shown for copy in (story.first, story.best)}
    return PostList(
        message.text,
        message.buttons,
        shown=tuple((shelf.channels[post.channel_id], post) for post in named),
        counted=tuple(copy.post for story in shown for copy in story.copies),
        request=request,
    )


def _argument(query: Query, page: int) -> str:
    words = f'"{query.words}"' if query.words.lower().split()[:1] == ["top"] else query.words
    return " ".join(filter(None, ("top" * query.top, query.period, words, f"page {page}")))


def heading(query: Query, shelf: Shelf, voice: Voice) -> Line:
    period = foreign(query.period)
    within = None if query.period == "forever" else wording.IN_THE_LAST(period=period)
    words = QUOTED(text=foreign(query.words, MAX_WORDS))
    parts = dotted(
        wording.STORIES(count=len(shelf.stories)) if shelf.stories else wording.NO_STORIES,
        wording.MATCHING(words=words) if query.words else None,
        wording.IN_THE_LATEST(count=shelf.links_read) if shelf.links_read else within,
        wording.MOST_POSTED_FIRST if query.top and shelf.stories else None,
    )
    return voice.line(*parts)


def _fitted(above: Line, entries: list[Iterator[Text]], below: Text, fits: Fits) -> Text:
    """Every entry stays on the page. The longest takes a shorter form until they all fit."""

    def length(place: int) -> int:
        spans = (span for row in blocks[place] for span in row.spans)
        return sum(len(span.text) + len(span.href or "") for span in spans)

    blocks = [next(forms) for forms in entries]
    may_shrink = set(range(len(entries)))
    while True:
        text = (above, *(row for block in blocks for row in (Line(), *block)), *below)
        if not may_shrink or fits(text):
            return text
        longest = max(may_shrink, key=length)
        if shorter := next(entries[longest], None):
            blocks[longest] = shorter
        else:
            may_shrink.remove(longest)


def entry_forms(
    story: Story,
    shelf: Shelf,
    shown_in: Channel,
    voice: Voice,
    now: int | None,
    *,
    summarised: bool = True,
) -> Iterator[Text]:
    """A story in full, and then ever shorter. Without `now` it has no age."""
    first, link, page = story.first, story.best.sighting, story.best.page
    source = shelf.channels[first.post.channel_id]
    by_spelling = {copy.sighting.posted_url: copy for copy in story.copies}
    sites = list(dict.fromkeys(map(_came_through, by_spelling.values())))
    via = first_of([*map(foreign, sites)], SITES_SHOWN)
    origin: list[Slot | None] = [
        whose(first.post, source),
        elsewhere(source, shown_in),
        Age(now - first.seen_at) if now else None,
        wording.POSTED(count=story.times_posted) if story.times_posted > 1 else None,
        wording.VIA(sites=via) if sites != [site(link.url)] else None,
    ]

    def form(address: Span, title: int, summary: int, parts: int) -> Text:
        has_summary = summary and summarised
        rows: tuple[Sequence[Slot | str], ...] = (
            [foreign(story.title, title, Style.TITLE)] if story.title and title else [],
            [address],
            [foreign(page.summary, summary)] if has_summary and page and page.summary else [],
            dotted(*origin[:parts]),
        )
        return tuple(voice.line(*row, spoiler=story.spoiler) for row in rows if row)

    yield form(spelled_out(link), 200, 160, 5)
    yield form(spelled_out(link), 140, 110, 5)
    yield form(spelled_out(link), 100, 70, 4)
    labelled = shortened(link, href=link.with_anchor)
    yield form(labelled, 100, 70, 4)
    yield form(labelled, 70, 0, 4)
    yield form(shortened(link), 70, 0, 4)  # the jump still leads to the link
    yield form(shortened(link), 0, 0, 1)


def _came_through(copy: StoredSighting) -> str:
    """The site as it was posted: the shortener or wrapper, if there was one."""
    posted = copy.sighting.posted_url
    return site(normalize_url(posted) if check_url(posted) else copy.sighting.url)
