"""What the bot should show for a post. It follows from stored facts alone, never from the clock."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from bot.chat.answering.scope import Channels
from bot.chat.answering.sightings import MAX_LINKS, removals
from bot.chat.answering.verdict import Verdict
from bot.chat.layout import Fits, as_many_as_fit, dotted, elsewhere, notice, shortened, with_address
from bot.chat.preferences import Mode, Preferences
from bot.links import Rules
from bot.records import Sighting, StoredPost, StoredSighting, as_number
from bot.stories.addresses import site
from bot.stories.keys import cleaned, digest
from bot.stories.matching import Match, Reason
from bot.text import Span, Style, Text, foreign
from bot.wording import answers as words
from bot.wording.phrases import Listing, Phrase, Slot
from bot.wording.voice import Voice

MOST_SPELLED_OUT = 3  # cleaned links in one answer; more are folded


class Presentation(Enum):
    """How the channel would like it shown. A reply is what is left where that cannot be done."""

    REPLY = auto()
    REACTION = auto()
    OWN_PREVIEW = auto()
    REPOST = auto()


@dataclass(frozen=True, slots=True)
class Answer:
    text: Text
    reply_to: str | None
    digest: int  # of what it tells, not of its words: a new wording or language edits nothing
    presentation: Presentation = Presentation.REPLY
    cites: tuple[StoredSighting, ...] = ()
    cites_elsewhere: bool = False
    tidied: tuple[Sighting, ...] = ()


@dataclass(frozen=True, slots=True)
class AnswerContext:
    """All but the verdicts that the answer to one post follows from."""

    post: StoredPost
    prefs: Preferences
    channels: Channels
    rules: Rules
    voice: Voice
    fits: Fits

    def cleans(self, link: Sighting) -> bool:
        """Whether the answer is to hand out the link because it was cleaned."""
        return link.tidied and not self.post.repost_id and self.prefs.mode is not Mode.REPEATS


def answer_for(context: AnswerContext, verdicts: Sequence[Verdict]) -> Answer | None:
    """None if the bot should say nothing."""
    post, voice = context.post, context.voice
    spoken = _worth_saying(context, verdicts)
    cleaned_links = sum(context.cleans(verdict.copy.sighting) for verdict in spoken)
    folds = cleaned_links > MOST_SPELLED_OUT and context.prefs.mode is not Mode.ALWAYS
    alone = sum(not verdict.copy.sighting.implied for verdict in verdicts) == 1
    blocks = [(v, b) for v in spoken if (b := _block(context, v, folds=folds, alone=alone))]
    if not blocks:
        return None
    spoken = [verdict for verdict, _ in blocks]

    def is_folded(verdict: Verdict) -> bool:
        return folds and not verdict.first and verdict.copy.sighting.tidied

    def joined(some: Sequence[tuple[Verdict, Text]]) -> Text:
        rows = tuple(row for verdict, block in some if not is_folded(verdict) for row in block)
        return rows + _folded([v.copy.sighting for v, _ in some if is_folded(v)], voice)

    footer = voice.say(words.LINKS_SKIPPED(count=MAX_LINKS)).text if post.links_skipped else ()
    text = blocks[0][1]  # which was made to fit
    if len(blocks) > 1:
        blocks.sort(key=lambda pair: is_folded(pair[0]))  # so that no notice is cut for a link
        text = as_many_as_fit(blocks, voice, lambda t: context.fits(t + footer), joined)
    repeats = [(verdict, verdict.first) for verdict in spoken if verdict.first]
    return Answer(
        text + footer,
        _reply_target(context, repeats),
        _digest(context, spoken),
        _presentation(context, spoken, verdicts),
        tuple(first.earlier for _, first in repeats),
        any(m.earlier.post.channel_id != post.channel_id for v in verdicts for m in v.matches),
        tuple(v.copy.sighting for v in verdicts if v.copy.sighting.tidied),
    )


def _worth_saying(context: AnswerContext, verdicts: Sequence[Verdict]) -> list[Verdict]:
    mode = context.prefs.mode
    only_reacts = mode is Mode.REPEATS and context.prefs["notice"] == "react"
    # A forward that is a repeat says it for all the links in it.
    forwarded = {v.first.earlier.post.id for v in verdicts if v.first and v.copy.sighting.implied}
    spoken: dict[tuple[str, str | None], Verdict] = {}
    for verdict in verdicts:
        link = verdict.copy.sighting
        said_already = not link.implied and any(
            match.earlier.post.id in forwarded for match in verdict.matches
        )
        if said_already or (only_reacts and verdict.first and _is_secret(verdict, verdict.first)):
            verdict = replace(verdict, silent=True)
        # Silence would say that it was clean and new.
        led_nowhere = link.visited and not link.may_be_signature and is_short(link, context.rules)
        shows_link = mode is Mode.ALWAYS or link.tidied or led_nowhere
        if link.implied or context.post.repost_id or mode is Mode.REPEATS:
            shows_link = False
        wanted = mode is not Mode.OFF and (shows_link or verdict.first)
        earlier = spoken.get((link.url, link.section))
        if wanted and (earlier is None or link.spoiler):
            spoken[link.url, link.section] = verdict
    return list(spoken.values())


def _presentation(
    context: AnswerContext, spoken: list[Verdict], verdicts: Sequence[Verdict]
) -> Presentation:
    prefs, links = context.prefs, [verdict.copy.sighting for verdict in spoken]
    if not any(map(context.cleans, links)):
        # A reaction cannot be hidden, and with `always` every link is to be spelled out.
        all_open_repeats = all(v.first and not _is_secret(v, v.first) for v in spoken)
        reacts = prefs["notice"] == "react" and prefs.mode is not Mode.ALWAYS
        # A later change of settings must not turn old reactions into new messages.
        has_reacted = context.post.answer_id is not None and context.post.answer_form == "reaction"
        is_reaction = all_open_repeats and (reacts or has_reacted)
        return Presentation.REACTION if is_reaction else Presentation.REPLY
    if prefs["original"] == "replace" and not _may_hold_more_to_clean(context, verdicts):
        return Presentation.REPOST
    # Hiding takes all of a post's previews, so the answer must be able to show them all.
    all_spoken = {link.url for link in links} == {v.copy.sighting.url for v in verdicts}
    if prefs["original"] == "no-preview" and all_spoken and not any(s.spoiler for s in links):
        return Presentation.OWN_PREVIEW
    return Presentation.REPLY


def _may_hold_more_to_clean(context: AnswerContext, verdicts: Sequence[Verdict]) -> bool:
    """A repost says that its links are clean, and is never edited. An answer can follow up."""
    links = (verdict.copy.sighting for verdict in verdicts)
    unknown = (
        link for link in links if context.prefs.fetch and (not link.visited or link.retry_at)
    )
    return context.post.links_skipped > 0 or any(
        context.rules.is_redirector(link.url) for link in unknown
    )


def _reply_target(context: AnswerContext, repeats: list[tuple[Verdict, Match]]) -> str | None:
    """Where messages have no links, replying to the earlier post is the only way to point."""
    for verdict, first in repeats:
        earlier = first.earlier.post
        is_here = earlier.channel_id == context.post.channel_id and earlier.shown_id
        if is_here and not earlier.jump(context.prefs.channel) and not _is_secret(verdict, first):
            return earlier.shown_id
    return context.post.shown_id


def _is_secret(verdict: Verdict, first: Match) -> bool:
    """Saying that two links are the same tells what either one's spoiler hides."""
    return verdict.copy.sighting.spoiler or first.earlier.sighting.spoiler


def _block(context: AnswerContext, verdict: Verdict, *, folds: bool, alone: bool) -> Text | None:
    """One line. A cleaned link leads, and then come why and the verdict. Else the verdict leads."""
    link, first, line = verdict.copy.sighting, verdict.first, context.voice.line
    why = _cleaning(link, context.rules) if context.cleans(link) else None
    told: list[Slot | None] = []
    if first:
        told = _repeat(context, verdict, first)
    elif is_short(link, context.rules):
        told = [words.NOT_FOLLOWED]
    elif not verdict.matches and context.prefs.mode is not Mode.CLEAN:
        told = [words.NEW_HERE]
    secret = _is_secret(verdict, first) if first else link.spoiler
    if link.implied:
        return (line(*dotted(*told), spoiler=secret),)

    label = None
    if context.prefs.mode is not Mode.ALWAYS and (why is None or (folds and first)):
        # Among several links, the label has to tell which one is meant.
        name = context.voice.plain(words.OPEN_LINK) if alone else shortened(link).text
        label = Span(name, Style.FOREIGN, link.with_anchor)

    def around(address: Span, why: Phrase | None = why) -> Text:
        if label:
            return (line(*dotted(*told, address, why), spoiler=secret),)
        if secret == link.spoiler:
            return (line(*dotted(address, why, *told), spoiler=secret),)
        return line(*dotted(address, why)), line("↳ ", *dotted(*told), spoiler=True)

    # A link that is too long to give is only named, and only if there is a notice to give.
    block = with_address(link, around, context.fits, label)
    return block or (around(shortened(link), why=None) if first else None)


def _folded(links: Sequence[Sighting], voice: Voice) -> Text:
    """Each link behind the name of its site: one line, and another for spoilers."""
    rows = []
    for spoiler in sorted({link.spoiler for link in links}):
        labels, times = [], Counter[str]()
        for link in (link for link in links if link.spoiler == spoiler):
            times[name := site(link.url)] += 1
            text = f"{name} ({times[name]})" if times[name] > 1 else name
            labels.append(Span(text, Style.FOREIGN, link.with_anchor))
        rows.append(voice.line(words.LINKS_CLEANED(links=Listing(labels)), spoiler=spoiler))
    return tuple(rows)


def is_short(link: Sighting, rules: Rules) -> bool:
    """Whether it is still a short link, so that nothing is known of where it leads."""
    return not link.page_title and rules.is_shortener(link.url)


def _cleaning(link: Sighting, rules: Rules) -> Phrase:
    """The largest change, where there are several."""
    kinds = {removal.kind for removal in removals(link, rules)}
    if "wrapper" in kinds:
        posted = cleaned(link.posted_url, rules)
        was_short = link.resolved_url and posted and rules.is_shortener(posted.url)
        return words.SHORT_LINK_EXPANDED if was_short else words.REDIRECT_REMOVED
    return words.AMP_REMOVED if "amp" in kinds else words.TRACKERS_REMOVED


def _repeat(context: AnswerContext, verdict: Verdict, first: Match) -> list[Slot | None]:
    copy, source = verdict.copy, context.channels[first.earlier.post.channel_id]
    title = copy.sighting.title if first.reason is Reason.HEADLINE else None
    times = len(verdict.matches)
    count: Phrase | None = words.POSTED_BEFORE(count=times) if times > 1 else None
    if times >= verdict.most_counted:
        count = words.POSTED_MANY_BEFORE(count=verdict.most_counted)
    return [
        notice(copy, first, source, reader_id=copy.post.author_id, at=copy.seen_at),
        elsewhere(source, context.prefs.channel),
        count,
        words.QUOTED(text=foreign(title, 120)) if title else None,
    ]


def _digest(context: AnswerContext, spoken: list[Verdict]) -> int:
    def facts(verdict: Verdict) -> list[object]:
        link, first = verdict.copy.sighting, verdict.first
        told: list[object] = [link.url, link.section, link.spoiler, link.tidied]
        told.append(bool(verdict.matches))
        if first:
            post = first.earlier.post
            # Stored digests were made with numeric ids as numbers. As text, they would all change.
            cited = as_number(post.shown_id) or post.shown_id
            told += [first.reason.value, cited, post.author_name, first.earlier.seen_at]
            times = min(len(verdict.matches), verdict.most_counted)
            told += [first.earlier.sighting.spoiler, times]
        return told

    return digest(json.dumps([bool(context.post.links_skipped), *map(facts, spoken)]))
