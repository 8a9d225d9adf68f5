"""Keeps a line in order where left-to-right and right-to-left text meet.

Unmarked, a Hebrew name in English pulls the next number to its other side, and in Arabic /help
shows as help/. Unicode's isolates prevent that. They are invisible but can be copied, so they are
added only where directions differ, and never inside an address or a command.
"""

import re
from collections.abc import Sequence

from bot.text import Span, Style

_LEFT_TO_RIGHT_MARK, _RIGHT_TO_LEFT_MARK = "\u200e", "\u200f"
_LEFT_TO_RIGHT_ISOLATE, _OWN_DIRECTION_ISOLATE, _END_ISOLATE = "\u2066", "\u2068", "\u2069"

# The blocks that Unicode sets aside for right-to-left scripts.
_BLOCKS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_RIGHT_TO_LEFT = re.compile(f"[{_BLOCKS}]")
_OTHER_WRITING = re.compile(rf"[^\W{_BLOCKS}]")


def in_order(spans: Sequence[Span], right_to_left: bool) -> Sequence[Span]:
    """A whole line, in a language of that direction."""
    # Even in a right-to-left language, a line such as a list of values may have nothing to mark.
    if len(spans) < 2 or not _RIGHT_TO_LEFT.search("".join([span.text for span in spans])):
        return spans
    marked = isolated(spans, right_to_left)
    # Apps take a line's direction from its first letter, and not all of them skip isolates.
    if right_to_left and not _RIGHT_TO_LEFT.match(marked[0].text):
        return [Span(_RIGHT_TO_LEFT_MARK), *marked]
    if marked[0].text.startswith(_OWN_DIRECTION_ISOLATE):
        return [Span(_LEFT_TO_RIGHT_MARK), *marked]
    return marked


def isolated(spans: Sequence[Span], right_to_left: bool) -> list[Span]:
    """With isolates around each name, title, address or command that runs the other way."""
    done: list[Span] = []
    rest = list(reversed(spans))
    while rest:
        span = rest.pop()
        if not _runs_against(span, right_to_left):
            done.append(span)
        elif span.style not in (Style.URL, Style.CODE):
            done += [Span(_OWN_DIRECTION_ISOLATE), span, Span(_END_ISOLATE)]
        elif _stands_apart(done, rest):
            # The spaces move inside the isolate. That looks the same, and whoever selects the
            # address or command from space to space copies nothing invisible with it.
            done[-1:] = [Span(before.text[:-1]) for before in done[-1:]]
            rest[-1:] = [Span(after.text[1:]) for after in rest[-1:]]
            done += [Span(f"{_LEFT_TO_RIGHT_ISOLATE} "), span, Span(f" {_END_ISOLATE}")]
        else:
            done += [Span(_LEFT_TO_RIGHT_ISOLATE), span, Span(_END_ISOLATE)]
    return [span for span in done if span.text]


def _runs_against(span: Span, right_to_left: bool) -> bool:
    if span.style is Style.PLAIN or _END_ISOLATE in span.text:  # ours, or a label that is done
        return False
    if right_to_left:
        return bool(_OTHER_WRITING.search(span.text))
    return not span.text.isascii() and bool(_RIGHT_TO_LEFT.search(span.text))


def _stands_apart(done: list[Span], rest: list[Span]) -> bool:
    """Whether there is a space of ours, or the line's end, on both sides."""
    before, after = done[-1] if done else Span(" "), rest[-1] if rest else Span(" ")
    is_ours = before.style is after.style is Style.PLAIN
    return is_ours and before.text.endswith(" ") and after.text.startswith(" ")
