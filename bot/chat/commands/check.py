"""/check, and cleaning on request. Nothing here is recorded."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from bot.chat.answering.answer import is_short
from bot.chat.answering.scope import Channels, channels_in_scope, leaves_some_out
from bot.chat.answering.sightings import MAX_LINKS, removals, sightings_of
from bot.chat.answering.verdict import Verdict, judge
from bot.chat.answering.visit import Visits
from bot.chat.commands.call import Call
from bot.chat.core import Core
from bot.chat.layout import (
    Fits,
    as_many_as_fit,
    dotted,
    elsewhere,
    notice,
    shortened,
    whose,
    with_address,
)
from bot.chat.lists import PostList
from bot.chat.preferences import Preferences
from bot.links import Rules
from bot.links.parse import MAX_LENGTH
from bot.links.scan import find_links
from bot.model import FOREVER, Command, PostedLink
from bot.records import Sighting, StoredPost, StoredSighting
from bot.store import Store
from bot.stories.keys import derive
from bot.stories.matching import Match, holds_without_check, unchecked
from bot.stories.secrecy import holds_secret, is_secret
from bot.stories.shelf import dedupe_stories
from bot.text import Line, Message, Span, Style, Text, code, foreign, line
from bot.wording import answers
from bot.wording import commands as words
from bot.wording.phrases import Phrase, Refusal, Typed, first_of
from bot.wording.voice import Voice

EARLIER_SHOWN = 5
REMOVALS_SHOWN = 10
BRIEFLY = 2.0  # seconds


def links_typed(command: Command, typed: str, rules: Rules) -> list[Sighting]:
    """The links after a command, with or without their scheme. At least one, or a refusal.

    They are secret only if all are: one that was stored earlier can be named, to be forgotten.
    """
    links = list(command.links) or [PostedLink(f.url, f.spoiler) for f in find_links(typed)]
    links = links or [PostedLink(word) for word in typed.split()]
    if found := sightings_of(links[:MAX_LINKS], rules):
        return found
    if links and (secret := derive(Sighting(0, links[0].url), rules)):
        return [secret]
    if any(len(link.url) > MAX_LENGTH for link in links):
        raise Refusal(words.LINK_TOO_LONG(count=MAX_LENGTH))
    raise Refusal(words.NOT_A_LINK(example=code("https://example.com/page")))


async def check(call: Call) -> Message:
    """A stored post is compared with those before and after it, and a link with all."""
    core, command, prefs, voice = call.core, call.command, call.prefs, call.voice
    visits, link, fits = Visits(core), call.text("link"), call.fits
    copies = [] if link.strip() else await core.db.read(_copies_behind, command, prefs)
    copies = [copy for copy in copies if copy.post.posted_at >= call.reads_since]
    copies = copies or await _as_if_posted_now(core, command, prefs, visits, link)
    copies = [copy for copy in copies if not is_secret(copy.sighting.with_anchor, core.rules)]
    if not copies:
        raise Refusal(words.SECRET_LINK)
    channels = await channels_in_scope(core, call.platform, prefs, copies, 0)
    verdicts = await core.db.read(
        judge,
        core.rules,
        copies,
        prefs,
        channels,
        unreadable_homes=(),
        reads_since=call.reads_since,
        window=FOREVER,
    )
    verdicts = await asyncio.gather(*(_checked(core, v, prefs, visits) for v in verdicts))
    now = core.clock.now()
    later = {copy.id: await core.db.read(_later, call, copy, channels) for copy in copies}

    def block(verdict: Verdict) -> Text:
        found = verdict.copy.sighting
        details = [voice.line(_removed(found, core.rules))] if not found.implied else []
        if found.title:
            details.insert(0, line(foreign(found.title, 200, Style.TITLE)))
        details += _history(verdict, command, channels, voice, now)
        if since := later[verdict.copy.id]:
            posts = dict.fromkeys(copy.post for copy in since)
            labels = [whose(p, channels[p.channel_id], command.author.id) for p in posts]
            told = answers.POSTED_SINCE(posts=first_of(labels, EARLIER_SHOWN))
            details.append(voice.line(told, spoiler=any(c.sighting.spoiler for c in since)))

        def around(address: Span) -> Text:
            rows = (voice.line(address), *details)
            hidden = (replace(row, spoiler=row.spoiler or found.spoiler) for row in rows)
            return (*([] if verdict is verdicts[0] else [line()]), *hidden)

        return with_address(found, around, fits) or around(shortened(found))

    named = {match.earlier.post for v in verdicts for match in v.matches[:EARLIER_SHOWN]}
    named |= {copy.post for since in later.values() for copy in since}
    is_partial = await leaves_some_out(core, call.platform, prefs)
    note = voice.say(words.SOME_LEFT_OUT).text if is_partial else ()
    return PostList(
        as_many_as_fit([*map(block, verdicts)], voice, lambda text: fits(text + note)) + note,
        shown=tuple((channels[post.channel_id], post) for post in named),
        counted=tuple(copy.post for copy in copies if copy.post.id),
    )


def _copies_behind(store: Store, command: Command, prefs: Preferences) -> list[StoredSighting]:
    post = store.posts.behind(prefs.channel_id, command.reply_to) if prefs.channel_id else None
    copies = store.sightings.of_post(post.id) if post else []
    # An album may have one link under each picture. A spoiler on any of them hides it.
    links: dict[str, StoredSighting] = {}
    for copy in copies:
        if copy.sighting.spoiler or copy.sighting.posted_url not in links:
            links[copy.sighting.posted_url] = copy
    return list(links.values())


def _later(
    store: Store, call: Call, copy: StoredSighting, channels: Channels
) -> list[StoredSighting]:
    """The first few copies of a stored link's story that other posts brought after it."""
    if not copy.post.id:
        return []
    keys, now = copy.sighting.keys, call.core.clock.now()
    found = store.sightings.with_keys(channels, keys, copy.seen_at, now, 2 * EARLIER_SHOWN, copy.id)
    found = [c for c in found if c.order > copy.order and c.post.posted_at >= call.reads_since]
    story = dedupe_stories([copy, *found], call.core.rules, headlines=call.prefs.headlines)[0]
    return [each for each in story.copies if each.post.id != copy.post.id]


async def _as_if_posted_now(
    core: Core, command: Command, prefs: Preferences, visits: Visits, typed: str
) -> list[StoredSighting]:
    if not typed.strip() and not command.links:
        usage = words.CHECK_USAGE(command=Typed("check"))
        raise Refusal(usage if command.reply_to is None else words.NO_LINKS)
    post = StoredPost(
        0, prefs.channel_id or 0, None, "", "", core.clock.now(), sequence=FOREVER * 2
    )

    async def copy(number: int, link: Sighting) -> StoredSighting:
        may_fetch = prefs.fetch and not prefs.ignores(link.url) and not link.implied
        seen = await visits.look_at(link) if may_fetch else link
        return StoredSighting(-number, post, seen, None)

    links = links_typed(command, typed, core.rules)
    return await asyncio.gather(*(copy(number, link) for number, link in enumerate(links)))


async def _checked(core: Core, verdict: Verdict, prefs: Preferences, visits: Visits) -> Verdict:
    """With those matches by headline that hold once the home pages are read."""
    copy = verdict.copy
    sides = verdict.unchecked if prefs.fetch and not prefs.ignores(copy.sighting.url) else ()
    results = await asyncio.gather(*(visits.is_site_wide(side.sighting) for side in sides))
    site_wide = {side.id: result for side, result in zip(sides, results, strict=True)}

    def holds(match: Match) -> bool:
        found = [site_wide.get(side.id) for side in unchecked(copy, match)]
        is_known = None not in found
        return not any(found) and (is_known or holds_without_check(copy, match, core.rules))

    matches = [*verdict.matches, *filter(holds, verdict.awaited)]
    return replace(verdict, matches=sorted(matches, key=lambda match: match.earlier.order))


def _removed(link: Sighting, rules: Rules) -> Phrase:
    kinds = {removal.what: removal.kind for removal in removals(link, rules)}
    sentences = {"tracker": words.A_TRACKER, "wrapper": words.A_REDIRECT, "amp": words.AN_AMP_PART}
    parts = [sentences[kind](name=foreign(what, 40)) for what, kind in kinds.items()]
    if parts:
        return words.REMOVED(parts=first_of(parts, REMOVALS_SHOWN))
    return answers.NOT_FOLLOWED if is_short(link, rules) else words.NOTHING_TO_REMOVE


def _history(
    verdict: Verdict, command: Command, channels: Channels, voice: Voice, now: int
) -> list[Line]:
    times = len(verdict.matches)
    if not times:
        return [voice.line(words.NOT_POSTED)]
    is_exact = times < verdict.most_counted
    count = words.POSTED(count=times) if is_exact else words.POSTED_MANY(count=verdict.most_counted)
    rows = [voice.line(count)] if times > 1 else []
    for match in verdict.matches[:EARLIER_SHOWN]:
        source = channels[match.earlier.post.channel_id]
        told = notice(verdict.copy, match, source, reader_id=command.author.id, at=now)
        parts = dotted(told, elsewhere(source, command.channel))
        rows.append(voice.line(*parts, spoiler=match.earlier.sighting.spoiler))
    return rows


async def looked_at_briefly(core: Core, links: Sequence[PostedLink]) -> list[Sighting]:
    visits = Visits(core)

    async def briefly(link: Sighting) -> Sighting:
        with suppress(TimeoutError):
            return await asyncio.wait_for(visits.look_at(link), BRIEFLY)
        return link

    return await asyncio.gather(*map(briefly, sightings_of(links[:MAX_LINKS], core.rules)))


async def clean(call: Call) -> Message:
    """The links of a message, cleaned."""
    core, command, prefs = call.core, call.command, call.prefs
    links = [link for link in command.links if not link.implied][:MAX_LINKS]
    found = await looked_at_briefly(core, links) if prefs.fetch else sightings_of(links, core.rules)
    if not found:
        has_secret = any(holds_secret(link.url, core.rules) for link in links)
        raise Refusal(words.SECRET_LINK if has_secret else words.NO_LINKS)
    return Message(clean_links(found, call.voice, call.fits))


def clean_links(links: Sequence[Sighting], voice: Voice, fits: Fits) -> Text:
    def block(link: Sighting) -> Text:
        def around(address: Span) -> Text:
            return (voice.line(address, spoiler=link.spoiler),)

        return with_address(link, around, fits) or around(shortened(link))

    return as_many_as_fit([block(link) for link in links], voice, fits)
