"""The bot's text as plain lines."""

from bot.text import Line, Span, Text


def render(text: Text, *, hide_spoilers: bool, hidden: str = "(spoiler)") -> list[str]:
    """A terminal has nothing to tap, so a spoiler is marked as it was typed, or left out."""
    rows: list[str] = []
    for line in text:
        if not (line.spoiler and hide_spoilers):
            rows.append(_plain(line))
        elif rows[-1:] != [hidden]:
            rows.append(hidden)
    return rows


def _plain(line: Line) -> str:
    text = "".join(map(_span, line.spans))
    return f"||{text}||" if line.spoiler else text


def _span(span: Span) -> str:
    return f"{span.text} <{span.href}>" if span.href else span.text
