"""/check, and cleaning on request. Nothing here is recorded."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from bot.chat.answering.answer import ago, as_many_as_fit, count, whose, with_address
from bot.chat.answering.record import MAX_LINKS
from bot.chat.answering.sightings import removals, sightings_of
from bot.chat.answering.verdict import find_matches
from bot.chat.answering.visit import is_site_wide, look_at
from bot.chat.core import Core
from bot.chat.preferences import Preferences
from bot.chat.service import PATIENCE, Service
from bot.links import LinkError, Rules
from bot.links.scan import find_links
from bot.model import FOREVER, PostedLink, Request, UserError, now
from bot.records import Copy, Sighting, StoredPost
from bot.stories.matching import Match, holds_without_check, unchecked
from bot.text import Line, Reply, Span, Style, Text, code, foreign, line, printable, say

EARLIER_SHOWN = 5


def link_in(argument: str, rules: Rules) -> Sighting:
    """The link that a person typed after a command, with or without its scheme."""
    found = find_links(argument)
    link = PostedLink(found[0].url, found[0].spoiler) if found else PostedLink(argument)
    try:
        rules.clean(link.url)
    except LinkError as error:
        raise UserError(f"I can't use that link: {error}.") from None
    return sightings_of([link], rules)[0]


async def run(service: Service, request: Request) -> Reply:
    core = service.core
    if not request.argument.strip():
        return say("Send ", code("/check"), " followed by a link.")
    link = link_in(request.argument, core.rules)
    prefs = await core.db.read(Preferences.load, request.channel, core.default_mode)
    may_fetch = prefs.fetch and not prefs.ignores(link.url)
    if may_fetch:
        link = await look_at(core, link)
    matches = await _earlier(core, link, prefs, may_fetch)

    details = [line(_removed(link, core.rules))]
    if link.title:
        details.insert(0, line(foreign(link.title, 200, Style.TITLE)))
    details += _history(matches, request)
    details = [Line(row.spans, row.spoiler or link.spoiler) for row in details]

    def around(address: Sequence[Span]) -> Text:
        return line(*address, spoiler=link.spoiler), *details

    return Reply(with_address(link, around, service.outlet.fits))


async def _earlier(core: Core, link: Sighting, prefs: Preferences, may_fetch: bool) -> list[Match]:
    """Its copies at any age, as if it were posted now."""
    if prefs.channel_id is None:
        return []
    copy = Copy(0, StoredPost(0, prefs.channel_id, FOREVER, "", "", now()), link, None)
    matches = await core.db.read(find_matches, core.rules, copy, FOREVER, headlines=prefs.headlines)
    if not may_fetch:
        return [match for match in matches if holds_without_check(copy, match, core.rules)]
    sides = list({side for match in matches for side in unchecked(copy, match)})
    results = await asyncio.gather(*(is_site_wide(core, side.sighting) for side in sides))
    site_wide = {side for side, result in zip(sides, results, strict=True) if result}
    return [match for match in matches if site_wide.isdisjoint(unchecked(copy, match))]


def _removed(link: Sighting, rules: Rules) -> Span:
    names = [f"{r.what} ({r.kind})" for r in removals(link, rules)]
    if not names:
        return Span("Nothing to remove.")
    return Span(printable(f"Removed: {', '.join(dict.fromkeys(names))}", 300), Style.FOREIGN)


def _history(matches: list[Match], request: Request) -> list[Line]:
    if not matches:
        return [line("Not posted here before.")]
    times = "once" if len(matches) == 1 else f"{count(len(matches))} times"
    return [line(f"Posted here {times}:")] + [
        line(
            f"Same {reason.value} as ",
            whose(earlier.post, request.channel, request.author.id),
            f", {ago(now() - earlier.post.posted_at)}",
            spoiler=earlier.sighting.spoiler,
        )
        for earlier, reason in matches[:EARLIER_SHOWN]
    ]


async def _looked_at(core: Core, links: Sequence[PostedLink]) -> list[Sighting]:
    async def briefly(link: Sighting) -> Sighting:
        with suppress(TimeoutError):
            return await asyncio.wait_for(look_at(core, link), PATIENCE)
        return link

    return await asyncio.gather(*map(briefly, sightings_of(links[:MAX_LINKS], core.rules)))


async def clean(
    core: Core, links: Sequence[PostedLink]
) -> list[tuple[PostedLink, str, str | None]]:
    return [
        (PostedLink(link.posted_url, link.spoiler), link.url, link.title)
        for link in await _looked_at(core, links)
    ]


async def clean_reply(service: Service, links: Sequence[PostedLink]) -> Reply:
    def block(link: Sighting) -> Text:
        return with_address(link, lambda spans: (line(*spans, spoiler=link.spoiler),), fits)

    fits = service.outlet.fits
    blocks = [block(link) for link in await _looked_at(service.core, links)]
    return Reply(as_many_as_fit(blocks, fits)) if blocks else say("That message has no links.")
