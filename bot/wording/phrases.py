"""What the bot means to say, before it is put into a language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from bot.text import Span


@dataclass(frozen=True, slots=True)
class Phrase:
    """A whole sentence or label. Call it to fill its slots."""

    text: str  # in English, which is also its id in the translations
    plural: str | None = None  # if its form depends on the slot `count`
    slots: Mapping[str, "Slot"] = field(default_factory=dict)

    def __call__(self, **slots: "Slot") -> "Phrase":
        return replace(self, slots=slots)


# `make translations` finds sentences by these names. `counted` is for one with a plural.
phrase = counted = Phrase


@dataclass(frozen=True, slots=True)
class Age:
    """How long ago, such as "3 hours ago"."""

    milliseconds: int


@dataclass(frozen=True, slots=True)
class Typed:
    """A command to type, such as "forget me". The platform's prefix goes in front."""

    command: str
    has_blanks: bool = False  # words such as LINK stand for what to type there, and are translated


@dataclass(frozen=True, slots=True)
class Linked:
    """A phrase that is the label of a link, where there is one."""

    label: Phrase
    href: str | None


@dataclass(frozen=True, slots=True)
class Listing:
    items: Sequence["Slot"]
    joined_by: Literal["and", "or", "commas"] = "commas"


# A number is written as the language writes it. Names and titles come as foreign spans.
Slot = Span | Phrase | Age | Typed | Linked | Listing | int


def first_of(items: Sequence[Slot], most: int) -> Listing:
    return Listing([*items[:most], Span("…")] if len(items) > most else items)


class Refusal(Exception):
    """Why a member's command was not carried out."""

    def __init__(self, reason: Phrase) -> None:
        super().__init__(reason.text)
        self.reason = reason
