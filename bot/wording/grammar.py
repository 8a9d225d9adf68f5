"""What differs between languages: the sentences, and how numbers, ages and lists are written."""

from functools import cache

from bot.model import DAY, HOUR, MINUTE
from bot.wording.catalogs import Template, read_catalog, template_of
from bot.wording.languages import ENGLISH, NAMES, PSEUDO
from bot.wording.phrases import Phrase

UNITS = {"year": 365 * DAY, "month": 30 * DAY, "day": DAY, "hour": HOUR, "minute": MINUTE}

_english_template = cache(template_of)


class English:
    """Needs neither a catalog nor Babel."""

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


class Translated(English):
    """Imports Babel at the first number, age or list, since it takes megabytes."""

    def __init__(self, language: str) -> None:
        self._catalog = read_catalog(language)
        self._locale = language.replace("-", "_")

    def sentence(self, phrase: Phrase) -> Template | None:
        count = phrase.slots["count"] if phrase.plural else None
        return self._catalog.template(phrase.text, count if isinstance(count, int) else None)

    def number(self, number: int) -> str:
        from bot.wording import cldr

        return cldr.number(number, self._locale)

    def age(self, number: int, unit: str) -> str:
        from bot.wording import cldr

        return cldr.age(number * UNITS[unit] // 1000, unit, self._locale)

    def listing(self, length: int, joined_by: str) -> Template:
        from bot.wording import cldr

        slots = [f"{{{place}}}" for place in range(length)]
        return template_of(cldr.listing(slots, joined_by, self._locale))


def read_grammar(language: str) -> English:
    """A tag that we don't know, which a later release may have stored, gives English."""
    if language == PSEUDO:
        return Pseudo()
    return Translated(language) if language in NAMES and language != ENGLISH else English()


grammar_of = cache(read_grammar)
