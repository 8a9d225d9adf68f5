"""What the bot says, free of any platform's markup. Each adapter renders it."""

import re
from dataclasses import dataclass
from enum import Enum, auto


class Style(Enum):
    PLAIN = auto()  # the bot's own words; may hold characters such as < | [ that need escaping
    FOREIGN = auto()  # a name or a page's words: no markup, mention, command or link may come of it
    TITLE = auto()  # foreign, and bold
    URL = auto()  # an address, in full and tappable
    CODE = auto()  # something to type


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    style: Style = Style.PLAIN
    href: str | None = None  # makes the text a label; never set on a URL span


@dataclass(frozen=True, slots=True)
class Line:
    spans: tuple[Span, ...] = ()
    spoiler: bool = False
    preview: bool = False  # the platform should show a preview of its link


Text = tuple[Line, ...]


@dataclass(frozen=True, slots=True)
class Button:
    """Pressing it is the same as typing the command; the reply replaces the message."""

    label: str
    command: str
    argument: str
    url: str | None = None  # makes it open this address instead

    @property
    def data(self) -> str:
        """The whole command, so that the button works in any process, after any restart."""
        return f"{self.command} {self.argument}"

    @staticmethod
    def command_in(data: str) -> tuple[str, str]:
        """The command and the argument of a button that was pressed."""
        command, _, argument = data.partition(" ")
        return command, argument


@dataclass(frozen=True, slots=True)
class Message:
    """An answer to a post, a reply to a command, or a greeting."""

    text: Text
    buttons: tuple[Button, ...] = ()
    columns: int = 3  # buttons in a row; the core never makes more than five rows of five
    top: int = 0  # so many of the first buttons make a row of their own

    @property
    def rows(self) -> list[tuple[Button, ...]]:
        starts = range(self.top, len(self.buttons), self.columns)
        rows = self.buttons[: self.top], *(self.buttons[at : at + self.columns] for at in starts)
        return [row for row in rows if row]


# As a reply it adds no message, and in place of a pressed button's message it removes that.
NOTHING = Message(())


class Term(Enum):
    """The few words that an adapter shows by itself. `Inbox.terms` translates them."""

    SEND_CLEAN_LINK = auto()  # the title of an inline result whose page has none
    SPOILER = auto()  # stands for a line that cannot be hidden any other way
    EDITED = auto()  # labels an answer that is printed again
    TERMINAL_GREETING = auto()


def line(*parts: Span | str, spoiler: bool = False) -> Line:
    return Line(tuple(Span(part) if isinstance(part, str) else part for part in parts), spoiler)


def code(text: str) -> Span:
    return Span(text, Style.CODE)


# Control characters (terminal escapes among them), direction overrides and lone surrogates.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str, limit: int) -> str:
    """One line of at most `limit` characters that cannot steer a terminal or reorder a message."""
    text = _UNSAFE.sub("", " ".join(text.split()))
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def foreign(text: str, limit: int = 64, style: Style = Style.FOREIGN) -> Span:
    return Span(printable(text, limit), style)


def plural(number: int, noun: str) -> str:
    """For the operator, who is addressed in English."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
