"""Puts phrases into one language, as spans. Nothing in a slot is ever parsed."""

from dataclasses import dataclass
from string import Formatter

from bot.model import DAY, HOUR, MINUTE
from bot.text import Line, Reply, Span, Style, code
from bot.wording.languages import ENGLISH
from bot.wording.phrases import Age, Linked, Listing, Phrase, Slot, Typed, phrase

# Translators: The age of a post that is less than a minute old.
MOMENTS_AGO = phrase("moments ago")

_UNITS = {"year": 365 * DAY, "month": 30 * DAY, "day": DAY, "hour": HOUR, "minute": MINUTE}


def whole_units(milliseconds: int) -> tuple[int, str] | None:
    """An age in the largest unit that it fills, rounded down. None if it is under a minute."""
    fits = ((milliseconds // length, unit) for unit, length in _UNITS.items())
    return next((found for found in fits if found[0] > 0), None)


@dataclass(frozen=True, slots=True)
class Voice:
    language: str = ENGLISH
    command_prefix: str = "/"

    def line(self, *parts: Slot | str, spoiler: bool = False, preview: bool = False) -> Line:
        """A bare string is punctuation between the parts, never words."""
        spans = ([Span(part)] if isinstance(part, str) else self._spans(part) for part in parts)
        return Line(tuple(span for some in spans for span in some), spoiler, preview)

    def say(self, *sentences: Slot) -> Reply:
        return Reply(tuple(map(self.line, sentences)))

    def plain(self, part: Slot) -> str:
        """For a button, a menu or a label, which have no styles."""
        return "".join(span.text for span in self._spans(part))

    def _spans(self, part: Slot) -> list[Span]:
        match part:
            case Span():
                return [part]
            case Phrase():
                return self._filled(part)
            case Age():
                return self._age(part.milliseconds)
            case Typed():
                return [code(self.command_prefix + part.command)]
            case Linked():
                return [Span(self.plain(part.label), Style.FOREIGN, part.href)]
            case Listing():
                return self._listed(part)
        return [Span(f"{part:,}")]

    def _filled(self, sentence: Phrase) -> list[Span]:
        is_plural = sentence.plural and sentence.slots["count"] != 1
        template = sentence.plural if is_plural and sentence.plural else sentence.text
        spans = []
        for words, slot, _, _ in Formatter().parse(template):
            spans += [Span(words)] if words else []
            spans += self._spans(sentence.slots[slot]) if slot else []
        return spans

    def _age(self, milliseconds: int) -> list[Span]:
        if not (found := whole_units(milliseconds)):
            return self._filled(MOMENTS_AGO)
        number, unit = found
        return [Span(f"{number:,} {unit}{'' if number == 1 else 's'} ago")]

    def _listed(self, listing: Listing) -> list[Span]:
        spans: list[Span] = []
        for place, item in enumerate(listing.items):
            is_last = place == len(listing.items) - 1 and listing.joined_by != "commas"
            spans += [Span(f" {listing.joined_by} " if is_last else ", ")] if place else []
            spans += self._spans(item)
        return spans
