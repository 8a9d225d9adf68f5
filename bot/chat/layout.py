"""What answers and replies are made of: a link, a pointer to a post, a list that fits."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from urllib.parse import unquote

from bot.model import Channel
from bot.records import Sighting, StoredPost, StoredSighting
from bot.stories.matching import Match, Reason
from bot.text import Line, Span, Style, Text, foreign, printable
from bot.wording import answers as words
from bot.wording.phrases import Age, Linked, Phrase, Slot
from bot.wording.voice import Voice

Fits = Callable[[Text], bool]
T = TypeVar("T")

SHORTENED = 60  # characters in the label of a link that is too long to spell out

_ESCAPED_BYTES = re.compile(r"(?:%[89A-Fa-f][0-9A-Fa-f])+")
# Letters and marks by their category, which show as nothing.
_INVISIBLE = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
_HARMLESS_SIGNS = "–—«»„“”‘’・、「」『』《》،"


def dotted(*parts: Slot | None) -> list[Slot | str]:
    """Those that are there, with dots between them."""
    return [each for part in parts if part is not None for each in (" · ", part)][1:]


def readable(escaped: str) -> str:
    """With the letters of other scripts decoded. What could hide or mislead stays escaped."""

    def decode(run: re.Match[str]) -> str:
        try:
            text = unquote(run[0], errors="strict")
        except UnicodeError:
            return run[0]
        return "".join(c if _is_honest(c) else "%" + c.encode().hex("%").upper() for c in text)

    return _ESCAPED_BYTES.sub(decode, escaped)


def _is_honest(char: str) -> bool:
    is_writing = unicodedata.category(char) in ("Lu", "Ll", "Lo", "Lm", "Mn", "Mc", "Nd")
    imitates_another = unicodedata.decomposition(char).startswith("<") and char not in "ำຳ"
    return char in _HARMLESS_SIGNS or (
        is_writing and not imitates_another and not _INVISIBLE.match(char)
    )


def spelled_out(sighting: Sighting) -> Span:
    url = sighting.with_anchor
    label = readable(url.partition("://")[2])  # a host is ASCII, and so is never decoded
    in_another_script = not label.isascii() and "@" not in label.partition("/")[0]
    return Span(label, Style.FOREIGN, url) if in_another_script else Span(url, Style.URL)


def with_address(
    sighting: Sighting, around: Callable[[Span], Text], fits: Fits, label: Span | None = None
) -> Text | None:
    """Build a block around the link. None if not even a label can lead to the whole of it."""
    choices = label or spelled_out(sighting), shortened(sighting, href=sighting.with_anchor)
    room_for_a_footer = Line((Span("." * 120),))
    return next((b for b in map(around, choices) if fits((*b, room_for_a_footer))), None)


def shortened(sighting: Sighting, href: str | None = None) -> Span:
    """The whole host and the start of the rest. Without a target, it only says which link it is."""
    authority, slash, rest = sighting.url.partition("://")[2].partition("/")
    label = authority.rpartition("@")[2] + _cut(readable(slash + rest[:1000]), SHORTENED)
    return Span(label, Style.FOREIGN, href)


def _cut(text: str, limit: int) -> str:
    """Never inside an escape."""
    return re.sub("%.?(?=…$)", "", printable(text, limit))


def whose(post: StoredPost, channel: Channel, reader_id: str | None = None) -> Linked:
    """Names a post, with a jump to it where there can be one."""
    if post.author_id == reader_id:
        label = words.YOUR_POST
    elif post.author_name:
        label = words.THEIR_POST(name=foreign(post.author_name))
    else:
        label = words.EARLIER_POST
    return Linked(label, post.jump(channel))


def elsewhere(source: Channel, shown_in: Channel) -> Phrase | None:
    if source.id == shown_in.id:
        return None
    title = source.title
    return words.IN_CHANNEL(channel=foreign(f"#{title}")) if title else words.IN_ANOTHER_CHANNEL


def notice(
    copy: StoredSighting, match: Match, source: Channel, *, reader_id: str, at: int
) -> Phrase:
    """That `copy` repeats an earlier post, which is in `source`."""
    sentence = words.SAME_LINK if match.reason is Reason.LINK else words.SAME_HEADLINE
    if copy.sighting.implied and match.earlier.sighting.implied:
        sentence = words.SAME_FORWARD
    post = whose(match.earlier.post, source, reader_id)
    return sentence(post=post, age=Age(at - match.earlier.seen_at))


def _joined(blocks: Sequence[Any]) -> Text:
    return tuple(row for block in blocks for row in block)


def as_many_as_fit(
    blocks: Sequence[T], voice: Voice, fits: Fits, joined: Callable[[Sequence[T]], Text] = _joined
) -> Text:
    """Whole blocks only, and then a count of the rest."""

    def first(count: int) -> Text:
        rest = len(blocks) - count
        return joined(blocks[:count]) + (voice.say(words.AND_MORE(count=rest)).text if rest else ())

    if fits(everything := first(len(blocks))):
        return everything
    return first(bisect_left(range(1, len(blocks)), True, key=lambda n: not fits(first(n))))
