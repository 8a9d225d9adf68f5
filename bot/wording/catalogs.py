"""Reads a language's translations from its gettext .po file.

Babel could read it too, but every bot reads every file for its command menus when it starts, and
one that speaks only English should not have to load Babel for that.
"""

import gettext
import logging
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from string import Formatter

log = logging.getLogger(__name__)

FOLDER = Path(__file__).with_name("locales")

# A sentence in pieces: some words, and the name of the slot that follows them, if one does.
Template = tuple[tuple[str, str | None], ...]

_ENTRY = re.compile(r"(?:^#.*\n)*^msgid .*(?:\n(?!#|msgid ).*)*", re.M)  # with its comments
_STRING = r'"((?:[^"\\\n]|\\.)*)"'
_FIELD = re.compile(rf"^(msgid|msgid_plural|msgstr(?:\[\d\])?)((?:\s*{_STRING})+)[ \t]*$", re.M)
_FUZZY = re.compile(r"^#,.*\bfuzzy\b", re.M)
_PLURAL_RULE = re.compile(r"\bplural=([^;\n]+)")


@dataclass(frozen=True, slots=True)
class Catalog:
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


def read_catalog(language: str) -> Catalog:
    """Whatever is missing or broken is left out, and so is said in English."""
    path = FOLDER / f"{language}.po"
    try:
        entries = dict(_entries(path.read_text(encoding="utf-8-sig")))
        rule = _PLURAL_RULE.search("".join(entries.pop(("",), ())))
        form_for = gettext.c2py(rule[1]) if rule else None
    except (OSError, ValueError) as error:
        log.warning("Can't read %s, so English is used in its place: %s", path, error)
        return Catalog()
    forms = {}
    for english, translated in entries.items():
        try:
            forms[english[0]] = tuple(_checked(form, english) for form in translated)
        except ValueError as error:
            log.warning("%s: %r stays in English: %s", path.name, english[0], error)
    return Catalog(forms, form_for)


def _entries(source: str) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    """The English forms and the translated ones, of the header and each finished entry."""
    for entry in _ENTRY.findall(source):
        fields = {name: _unquoted(strings) for name, strings, _ in _FIELD.findall(entry)}
        english = tuple(text for name, text in fields.items() if name.startswith("msgid"))
        translated = [text for name, text in fields.items() if name.startswith("msgstr")]
        if english and all(translated) and (english == ("",) or not _FUZZY.search(entry)):
            yield english, translated


def _unquoted(strings: str) -> str:
    text = "".join(re.findall(_STRING, strings))
    return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), text)


def _checked(form: str, english: tuple[str, ...]) -> Template:
    template, expected = template_of(form), slots_of(template_of(english[-1]))
    # A plural form may spell its number out, as Arabic's form for two does.
    optional = {"count"} if len(english) > 1 else set()
    if slots_of(template) | optional != expected | optional:
        raise ValueError(f"its slots must be {sorted(expected)}")
    return template
