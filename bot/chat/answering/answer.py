"""The wording of the answer to a post. It depends on stored facts alone, never on the clock."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.chat.answering.record import MAX_LINKS
from bot.chat.answering.sightings import digest
from bot.chat.answering.verdict import MOST_COUNTED, Case, Verdict
from bot.chat.preferences import Mode
from bot.model import DAY, HOUR, MINUTE, Channel
from bot.records import Sighting, StoredPost
from bot.stories.matching import Match
from bot.text import Line, Span, Style, Text, line, printable

Fits = Callable[[Text], bool]

TOO_LONG = "(a link too long to show)"
_UNITS = (
    ("year", 365 * DAY),
    ("month", 30 * DAY),
    ("day", DAY),
    ("hour", HOUR),
    ("minute", MINUTE),
)


@dataclass(frozen=True, slots=True)
class Answer:
    text: Text
    reply_to: int
    cites: tuple[StoredPost, ...]

    @property
    def digest(self) -> int:
        return digest(repr(self.text))


def answer_for(case: Case, fits: Fits) -> Answer | None:
    """None if the bot should say nothing."""
    channel = case.prefs.channel
    spoken: dict[tuple[str, str | None], Verdict] = {}
    for verdict in case.verdicts:
        if _worth_saying(verdict, case.prefs.mode):
            link = verdict.copy.sighting
            if link.spoiler or (link.url, link.anchor) not in spoken:
                spoken[link.url, link.anchor] = verdict
    if not spoken:
        return None

    blocks = [_block(verdict, channel, fits) for verdict in spoken.values()]
    limit = line(f"Only the first {MAX_LINKS} links of a message are read.")
    footer = (limit,) if case.post.links_skipped else ()
    repeats = [(verdict, verdict.first) for verdict in spoken.values() if verdict.first]
    return Answer(
        as_many_as_fit(blocks, lambda text: fits(text + footer)) + footer,
        _reply_target(case, repeats),
        tuple(first.earlier.post for _, first in repeats),
    )


def _worth_saying(verdict: Verdict, mode: Mode) -> bool:
    if mode is Mode.AUTO:
        return verdict.first is not None or verdict.copy.sighting.tidied
    return mode is Mode.ALWAYS or (mode is Mode.REPEATS and verdict.first is not None)


def _reply_target(case: Case, repeats: list[tuple[Verdict, Match]]) -> int:
    """Where messages have no links, replying to the earlier post is the only way to point."""
    if case.prefs.channel.jump_prefix is None:
        for verdict, first in repeats:
            if first.earlier.post.message_id > 0 and not _is_secret(verdict, first):
                return first.earlier.post.message_id
    return case.post.message_id


def _is_secret(verdict: Verdict, first: Match) -> bool:
    """Saying that two links are the same tells what either one's spoiler hides."""
    return verdict.copy.sighting.spoiler or first.earlier.sighting.spoiler


def _block(verdict: Verdict, channel: Channel, fits: Fits) -> Text:
    def around(address: Sequence[Span]) -> Text:
        spoiler = verdict.copy.sighting.spoiler
        if first := verdict.first:
            notice = _notice(verdict, first, channel)
            return line(*address, spoiler=spoiler), line(
                *notice, spoiler=_is_secret(verdict, first)
            )
        return (line(*address, *([] if verdict.matches else [" · new here"]), spoiler=spoiler),)

    return with_address(verdict.copy.sighting, around, fits)


def with_address(sighting: Sighting, around: Callable[[Sequence[Span]], Text], fits: Fits) -> Text:
    """Build a block around the link and its anchor. A link is shown whole or not at all."""
    url = Span(sighting.url, Style.URL)
    choices = [[url]]
    if sighting.anchor:
        label = "#" + printable(sighting.anchor, 30)
        anchor = Span(label, Style.FOREIGN, href=f"{sighting.url}#{sighting.anchor}")
        choices.insert(0, [url, Span(" · "), anchor])
    room_for_a_footer = line(" " * 80)
    blocks = (around(choice) for choice in choices)
    return next((b for b in blocks if fits((*b, room_for_a_footer))), around([Span(TOO_LONG)]))


def _notice(verdict: Verdict, first: Match, channel: Channel) -> list[Span | str]:
    post, earlier = verdict.copy.post, first.earlier.post
    times = len(verdict.matches)
    return [
        f"Same {first.reason.value} as ",
        whose(earlier, channel, asker_id=post.author_id),
        f", {ago(post.posted_at - earlier.posted_at)}",
        *([f" · posted {count(times)} times before"] if times > 1 else []),
    ]


def whose(post: StoredPost, channel: Channel, asker_id: str | None = None) -> Span:
    """Names a post, with a jump to it where there can be one."""
    label = "you posted" if post.author_id == asker_id else f"{post.author_name}'s post"
    return Span(label, Style.FOREIGN, href=channel.jump(post.message_id))


def count(times: int) -> str:
    return f"{MOST_COUNTED}+" if times >= MOST_COUNTED else str(times)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def ago(age: int) -> str:
    for unit, length in _UNITS:
        if age >= length:
            return f"{plural(age // length, unit)} ago"
    return "moments ago"


def as_many_as_fit(blocks: Sequence[Text], fits: Fits) -> Text:
    """Whole blocks only, and then a count of the rest."""
    if fits(everything := tuple(row for block in blocks for row in block)):
        return everything
    shown: list[Line] = []
    for index, block in enumerate(blocks):
        rest = line(f"… and {len(blocks) - index} more")
        if not fits((*shown, *block, rest)) or index == len(blocks) - 1:
            break
        shown += block
    return (*shown, rest)
