"""Puts phrases into one language, as spans. Nothing in a slot is ever parsed."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bot.text import Line, Message, Span, Style, code
from bot.wording.catalogs import Template
from bot.wording.direction import in_order, isolated
from bot.wording.grammar import UNITS, grammar_of, read_grammar
from bot.wording.languages import ENGLISH, RIGHT_TO_LEFT
from bot.wording.phrases import Age, Linked, Listing, Phrase, Slot, Typed, phrase

# Translators: The age of a post that is less than a minute old. It fills {age}, as "3 hours ago"
# does.
MOMENTS_AGO = phrase("moments ago")

BLANKS = {
    # Translators: Stands for an address in "/check LINK". One word, in capitals if there are any.
    "LINK": phrase("LINK"),
    # Translators: Stands for what to search for in "/stories [words]". One word.
    "words": phrase("words"),
    # Translators: Stands for a setting's name in "/settings [name value]". One word.
    "name": phrase("name"),
    # Translators: Stands for a setting's value in "/settings [name value]". One word.
    "value": phrase("value"),
}
_BLANK = re.compile(rf"\b(?:{'|'.join(BLANKS)})\b")


def labels_in(language: str) -> Callable[[Phrase], str]:
    """Words phrases that have no slots. Unlike a `Voice`, it does not keep the language loaded."""
    grammar = read_grammar(language)
    return lambda label: "".join(words for words, _ in grammar.sentence(label) or ()) or label.text


@dataclass(frozen=True, slots=True)
class Voice:
    language: str = ENGLISH
    command_prefix: str = "/"

    def line(self, *parts: Slot | str, spoiler: bool = False, preview: bool = False) -> Line:
        """A bare string is punctuation between the parts, never words."""
        some = ([Span(part)] if isinstance(part, str) else self._spans(part) for part in parts)
        spans = [span for each in some for span in each]
        return Line(tuple(in_order(spans, self.language in RIGHT_TO_LEFT)), spoiler, preview)

    def say(self, *sentences: Slot) -> Message:
        return Message(tuple(map(self.line, sentences)))

    def plain(self, part: Slot) -> str:
        """For a button, a menu or a label, which have no styles."""
        spans = isolated(self._spans(part), self.language in RIGHT_TO_LEFT)
        return "".join(span.text for span in spans)

    def _spans(self, part: Slot) -> list[Span]:
        match part:
            case Span():
                return [part]
            case Phrase():
                return self._sentence(part)
            case Age():
                return self._age(part.milliseconds)
            case Typed():
                return [self._typed(part)]
            case Linked():
                return [Span(self.plain(part.label), Style.FOREIGN, part.href)]
            case Listing():
                template = grammar_of(self.language).listing(len(part.items), part.joined_by)
                return self._filled(template, {str(n): item for n, item in enumerate(part.items)})
        return [Span(grammar_of(self.language).number(part))]

    def _sentence(self, sentence: Phrase) -> list[Span]:
        template = grammar_of(self.language).sentence(sentence)
        if template is None:  # all of it in English, rather than a mixture
            return Voice(ENGLISH, self.command_prefix)._sentence(sentence)
        return self._filled(template, sentence.slots)

    def _filled(self, template: Template, slots: Mapping[str, Slot]) -> list[Span]:
        spans = []
        for words, slot in template:
            spans += [Span(words)] if words else []
            spans += self._spans(slots[slot]) if slot else []
        return spans

    def _typed(self, typed: Typed) -> Span:
        command = typed.command
        if typed.has_blanks:
            command = _BLANK.sub(lambda blank: self.plain(BLANKS[blank[0]]), command)
        return code(self.command_prefix + command)

    def _age(self, milliseconds: int) -> list[Span]:
        """In the largest unit that it fills, rounded down."""
        for unit, length in UNITS.items():
            if milliseconds >= length:
                return [Span(grammar_of(self.language).age(milliseconds // length, unit))]
        return self._sentence(MOMENTS_AGO)
