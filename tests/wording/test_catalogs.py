"""The .po files agree with the source. After changing a sentence, run `make translations`."""

import ast
import gettext
import re
from functools import cache

import pytest
from babel import Locale

from bot.text import printable
from bot.wording.catalogs import FOLDER, read_translations, slots_of, template_of
from bot.wording.languages import RIGHT_TO_LEFT
from tools import translations

catalog_of = cache(translations.read)
template = cache(translations.template)
each_language = pytest.mark.parametrize("language", translations.TRANSLATED)


def messages(catalog):
    return [message for message in catalog if message.id]


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def test_the_template_is_up_to_date():
    assert translations.TEMPLATE.read_text(encoding="utf-8") == translations.written(template())


def test_every_sentence_is_declared_where_the_template_finds_it():
    declared = set()
    for package in "bot", "adapters":
        for path in FOLDER.parents[2].joinpath(package).rglob("*.py"):
            source = path.read_text(encoding="utf-8")
            if path.name == "phrases.py" or not re.search(r"\b(phrase|counted|Phrase)\(", source):
                continue
            for node in ast.walk(ast.parse(source)):
                name = isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2]
                if name in ("phrase", "counted", "Phrase"):
                    declared.add(tuple(map(ast.literal_eval, node.args)))
    assert declared == {tuple(forms(message.id)) for message in messages(template())}


def test_every_language_has_a_file_and_every_file_a_language():
    assert {path.stem for path in FOLDER.glob("*.po")} == set(translations.TRANSLATED)


@each_language
def test_every_message_is_translated(language):
    catalog = catalog_of(language)
    assert {m.id for m in messages(catalog)} == {m.id for m in messages(template())}
    assert translations.unfinished(catalog) == []


@each_language
def test_plural_forms_are_those_of_the_language(language):
    catalog = catalog_of(language)
    form_for, category_for = gettext.c2py(catalog.plural_expr), catalog.locale.plural_form
    pairs = {(form_for(number), category_for(number)) for number in range(250)}
    assert len(pairs) == len(dict(pairs)) == len({category for _, category in pairs})
    assert max(dict(pairs)) < catalog.num_plurals
    assert catalog.locale.language == language[:2]


@each_language
def test_every_form_has_the_slots_of_its_sentence(language):
    catalog = catalog_of(language)
    taken = list(map(gettext.c2py(catalog.plural_expr), range(250)))
    for message in messages(catalog):
        expected = slots_of(template_of(forms(message.id)[-1]))
        assert len(forms(message.string)) == (catalog.num_plurals if message.pluralizable else 1)
        for place, form in enumerate(forms(message.string)):
            # Russian's first form is for 21 as well as for 1, so it cannot spell its number out.
            spelled = {"count"} if message.pluralizable and taken.count(place) == 1 else set()
            assert slots_of(template_of(form)) | spelled == expected, message.id
            assert printable(form, 1000) == " ".join(form.split()) or language in RIGHT_TO_LEFT


@each_language
def test_the_bot_uses_every_translation(language):
    assert read_translations(language).forms == {
        forms(message.id)[0]: tuple(map(template_of, forms(message.string)))
        for message in messages(catalog_of(language))
    }


@each_language
def test_its_direction_is_known(language):
    is_right_to_left = Locale.parse(language, sep="-").text_direction == "rtl"
    assert (language in RIGHT_TO_LEFT) == is_right_to_left


def test_merging_changes_nothing_that_is_up_to_date():
    assert translations.written(translations.merged("ar")) == translations.written(
        translations.read("ar")
    )
