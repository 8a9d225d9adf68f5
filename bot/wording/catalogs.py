"""Reads a language's translations from its gettext .po file."""

import gettext
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import Formatter

from babel.messages.pofile import PoFileError, read_po

log = logging.getLogger(__name__)

FOLDER = Path(__file__).with_name("locales")

# A sentence in pieces: some words, and the name of the slot that follows them, if one does.
Template = tuple[tuple[str, str | None], ...]


@dataclass(frozen=True, slots=True)
class Translations:
    forms: Mapping[str, tuple[Template, ...]] = field(default_factory=dict)  # by the English text
    form_for: Callable[[int], int] | None = None  # which plural form a number takes

    def template(self, text: str, count: int | None = None) -> Template | None:
        """None if there is no usable translation."""
        try:
            if count is None:
                return self.forms[text][0]
            return self.forms[text][self.form_for(count)] if self.form_for else None
        except (LookupError, ArithmeticError):
            return None


def template_of(text: str) -> Template:
    return tuple((words, slot) for words, slot, _, _ in Formatter().parse(text))


def slots_of(template: Template) -> set[str]:
    return {slot for _, slot in template if slot is not None}


def read_translations(language: str) -> Translations:
    """Whatever is missing or broken is left out, and so is said in English."""
    path = FOLDER / f"{language}.po"
    try:
        with path.open(encoding="utf-8-sig") as file:
            # Without `abort_invalid`, Babel prints its complaints to standard output.
            catalog = read_po(file, locale=language.replace("-", "_"), abort_invalid=True)
        form_for = gettext.c2py(catalog.plural_expr)
    except (OSError, ValueError, PoFileError) as error:
        log.warning("Can't read %s, so English is used in its place: %s", path, error)
        return Translations()
    forms = {}
    for message in catalog:
        english, translated = _forms(message.id), _forms(message.string or "")
        if not message.id or message.fuzzy or not all(translated):
            continue
        try:
            forms[english[0]] = tuple(_checked(form, english) for form in translated)
        except ValueError as error:
            log.warning("%s: %r stays in English: %s", path.name, english[0], error)
    return Translations(forms, form_for)


def _forms(text: str | Sequence[str]) -> Sequence[str]:
    return [text] if isinstance(text, str) else text


def _checked(form: str, english: Sequence[str]) -> Template:
    template, expected = template_of(form), slots_of(template_of(english[-1]))
    # A plural form may spell its number out, as Arabic's form for two does.
    optional = {"count"} if len(english) > 1 else set()
    if slots_of(template) | optional != expected | optional:
        raise ValueError(f"its slots must be {sorted(expected)}")
    return template
