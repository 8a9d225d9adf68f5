"""Answers as they were worded under format 1, whose digests hashed the words.

Nothing here is shown. It tells whether such an answer still holds, so that an upgrade edits none.
"""

from collections.abc import Iterable

from bot.model import Channel
from bot.records import Copy
from bot.stories.keys import digest
from bot.stories.matching import Match
from bot.text import Span, Style, printable
from bot.wording.phrases import Age
from bot.wording.voice import Voice


def old_digest(channel: Channel, links: Iterable[tuple[Copy, list[Match], bool]]) -> int:
    """Of each answered link: its copy, its matches, and whether they are noticed."""
    lines: list[tuple[list[Span], bool]] = []
    for copy, matches, noticed in links:
        link = copy.sighting
        spans = [Span(link.url, Style.URL)]
        if link.anchor:
            label = "#" + printable(link.anchor, 30)
            spans += [Span(" · "), Span(label, Style.FOREIGN, f"{link.url}#{link.anchor}")]
        lines.append((spans if matches else [*spans, Span(" · new here")], link.spoiler))
        if noticed:
            secret = link.spoiler or matches[0].earlier.sighting.spoiler
            lines.append((_notice(channel, copy, matches), secret))
    text = ", ".join(f"Line(spans={tuple(spans)!r}, spoiler={hidden})" for spans, hidden in lines)
    return digest(f"({text},)" if len(lines) == 1 else f"({text})")


def _notice(channel: Channel, copy: Copy, matches: list[Match]) -> list[Span]:
    post, earlier = copy.post, matches[0].earlier.post
    whose = "you posted" if post.author_id == earlier.author_id else f"{earlier.author_name}'s post"
    times = "100+" if len(matches) >= 100 else len(matches)
    return [
        Span(f"Same {matches[0].reason.value} as "),
        Span(whose, Style.FOREIGN, earlier.jump(channel)),
        Span(f", {Voice().plain(Age(post.posted_at - earlier.posted_at))}"),
        *([Span(f" · posted {times} times before")] if times != 1 else []),
    ]
