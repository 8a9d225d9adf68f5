"""What differs between languages: the sentences, and how numbers, ages and lists are written."""

import math
from functools import cache
from typing import Any, cast

from babel import Locale
from babel.dates import format_timedelta
from babel.lists import format_list
from babel.numbers import format_decimal

from bot.model import DAY, HOUR, MINUTE
from bot.wording.catalogs import Template, read_translations, template_of
from bot.wording.languages import ENGLISH, NAMES, PSEUDO
from bot.wording.phrases import Phrase

UNITS = {"year": 365 * DAY, "month": 30 * DAY, "day": DAY, "hour": HOUR, "minute": MINUTE}

# Babel writes a numbering system's separators, but always with the digits 0 to 9.
_DIGITS = {"arabext": str.maketrans("0123456789", "۰۱۲۳۴۵۶۷۸۹")}

_english_template = cache(template_of)


class English:
    """Needs neither a .po file nor any of Babel's data."""

    def sentence(self, phrase: Phrase) -> Template | None:
        """None if it has no translation."""
        is_plural = phrase.plural and phrase.slots["count"] != 1
        return _english_template(phrase.plural if is_plural else phrase.text)

    def number(self, number: int) -> str:
        return f"{number:,}"

    def age(self, number: int, unit: str) -> str:
        return f"{number:,} {unit}{'' if number == 1 else 's'} ago"

    def listing(self, length: int, joined_by: str) -> Template:
        """Its slots are named 0, 1, 2 and so on."""
        last = ", " if joined_by == "commas" else f" {joined_by} "
        return tuple(
            ("" if place == 0 else last if place == length - 1 else ", ", str(place))
            for place in range(length)
        )


class Pseudo(English):
    """Marks each run of words by itself, so that whatever fills a slot must have its own marks."""

    def sentence(self, phrase: Phrase) -> Template:
        return _marked(super().sentence(phrase) or ())

    def age(self, number: int, unit: str) -> str:
        return f"⟦{super().age(number, unit)}⟧"

    def listing(self, length: int, joined_by: str) -> Template:
        return _marked(super().listing(length, joined_by))


def _marked(template: Template) -> Template:
    return tuple((words and f"⟦{words}⟧", slot) for words, slot in template)


class OtherLanguage(English):
    """Sentences come from the .po file, and all else from Unicode's CLDR by way of Babel."""

    def __init__(self, language: str) -> None:
        self._translations = read_translations(language)
        self._locale = Locale.parse(language, sep="-")  # loads its data when first asked for any

    def sentence(self, phrase: Phrase) -> Template | None:
        count = phrase.slots["count"] if phrase.plural else None
        return self._translations.template(phrase.text, count if isinstance(count, int) else None)

    def number(self, number: int) -> str:
        written = format_decimal(number, locale=self._locale, numbering_system="default")
        return self._in_own_digits(written)

    def age(self, number: int, unit: str) -> str:
        """In exactly that unit. Left to itself, Babel would round 21 hours up to a day."""
        written = format_timedelta(
            -number * UNITS[unit] // 1000,
            granularity=cast(Any, unit),
            threshold=math.inf,
            add_direction=True,
            locale=self._locale,
        )
        return self._in_own_digits(written)

    def listing(self, length: int, joined_by: str) -> Template:
        slots = [f"{{{place}}}" for place in range(length)]
        if joined_by == "commas":
            comma = self._locale.list_patterns["standard"]["middle"].format("", "")
            return template_of(comma.join(slots))
        return template_of(
            format_list(slots, "or" if joined_by == "or" else "standard", self._locale)
        )

    def _in_own_digits(self, text: str) -> str:
        return text.translate(_DIGITS.get(self._locale.default_numbering_system, {}))


def read_grammar(language: str) -> English:
    """A tag that we don't know, which a later release may have stored, gives English."""
    if language == PSEUDO:
        return Pseudo()
    return OtherLanguage(language) if language in NAMES and language != ENGLISH else English()


grammar_of = cache(read_grammar)
