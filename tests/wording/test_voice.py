"""Plurals, ages, numbers, lists and word order, and what a broken translation comes to."""

import io

import pytest
from babel.messages.pofile import write_po

from bot.model import DAY, HOUR, MINUTE
from bot.text import Span, Style, code, foreign
from bot.wording import answers
from bot.wording.catalogs import read_translations
from bot.wording.languages import LANGUAGES, PSEUDO
from bot.wording.phrases import Age, Linked, Listing, Typed, counted, phrase
from bot.wording.voice import Voice, labels_in
from tools import translations

COUNTS = 1, 2, 5, 11, 21


def notice(name, age=3 * HOUR):
    post = Linked(answers.THEIR_POST(name=foreign(name)), "https://t.me/c/1/2")
    return answers.SAME_LINK(post=post, age=Age(age))


def test_russian_plurals():
    plain = Voice("ru").plain
    assert [plain(answers.POSTED_BEFORE(count=count)) for count in COUNTS] == [
        f"уже присылали {times}" for times in ("1 раз", "2 раза", "5 раз", "11 раз", "21 раз")
    ]
    assert [plain(Age(count * HOUR)) for count in COUNTS] == [
        f"{hours} назад" for hours in ("1 час", "2 часа", "5 часов", "11 часов", "21 час")
    ]


def test_arabic_plurals():
    plain = Voice("ar").plain
    times = "مرة واحدة", "مرتين", "5 مرات", "11 مرة", "21 مرة"
    assert [plain(answers.POSTED_BEFORE(count=count)) for count in COUNTS] == [
        f"نُشر {each} من قبل" for each in times
    ]
    days = "يوم واحد", "يومين", "5 أيام", "11 يومًا", "21 يومًا"
    assert [plain(Age(count * DAY)) for count in COUNTS] == [f"قبل {each}" for each in days]


def test_japanese_puts_the_age_before_the_jump_and_the_verdict_after_it():
    assert Voice("ja").line(notice("Ana")).spans == (
        Span("3 時間前"),
        Span("の"),
        Span("Anaさんの投稿", Style.FOREIGN, "https://t.me/c/1/2"),
        Span("と同じリンク"),
    )


@pytest.mark.parametrize(
    ("age", "words"),
    [
        (-HOUR, "gerade eben"),
        (MINUTE - 1, "gerade eben"),
        (HOUR - 1, "vor 59 Minuten"),
        (DAY - 1, "vor 23 Stunden"),
        (29 * DAY, "vor 29 Tagen"),
        (364 * DAY, "vor 12 Monaten"),
        (729 * DAY, "vor 1 Jahr"),
    ],
)
def test_ages_are_rounded_down(age, words):
    assert Voice("de").plain(Age(age)) == words


def test_numbers_and_lists_are_written_as_the_language_writes_them():
    assert [Voice(tag).plain(8192) for tag in ("en", "de", "fa")] == ["8,192", "8.192", "۸٬۱۹۲"]
    assert Voice("fa").plain(Age(21 * HOUR)) == "۲۱ ساعت پیش"
    items = [code("a"), code("b"), code("c")]
    assert Voice("es").plain(Listing(items, "or")) == "a, b o c"
    assert Voice("de").plain(Listing(items, "and")) == "a, b und c"
    assert Voice("zh-Hans").plain(Listing(items)) == "a、b、c"
    assert Voice("ru").plain(Listing([], "and")) == ""


def test_a_command_stays_as_it_is_typed_but_for_its_blanks():
    plain = Voice("es", "!").plain
    assert (
        plain(Typed("forget [me|LINK|channel]", has_blanks=True)) == "!forget [me|ENLACE|channel]"
    )
    assert plain(Typed("stories name value")) == "!stories name value"


@pytest.mark.parametrize("language", [*LANGUAGES, PSEUDO])
def test_a_name_is_never_parsed_and_stays_foreign(language):
    name = "{age} {0} %s *@all*"
    for sentence in notice(name), answers.BYLINE(name=foreign(name)):
        (span,) = (span for span in Voice(language).line(sentence).spans if name in span.text)
        assert span.style is Style.FOREIGN


@pytest.mark.parametrize("language", ["xx", "../locales/ru"])
def test_an_unknown_language_is_english(language):
    assert Voice(language).plain(notice("Ana")) == "Same link as Ana's post, 3 hours ago"


HEADER = 'msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=n != 1;\\n"\n\n'
SOUND = 'msgid "Yes"\nmsgstr "Да"\n\n'
YES, SEEN, LINKS = phrase("Yes"), phrase("Seen {age}"), counted("{count} link", "{count} links")


@pytest.mark.parametrize(
    "entry",
    [
        "",
        'msgid "Seen {age}"\nmsgstr ""',
        'msgid "Seen {age}"\nmsgstr "Было"',
        'msgid "Seen {age}"\nmsgstr "Было {возраст}"',
        'msgid "Seen {age}"\nmsgstr "Было {age} {}"',
        'msgid "Seen {age}"\nmsgstr "Было {age.real}"',
        'msgid "Seen {age}"\nmsgstr "Было {age"',
        'msgid "Seen {age}"\nmsgstr "Было {age}',
        '#, fuzzy, python-brace-format\nmsgid "Seen {age}"\nmsgstr "Было {age}"',
        '#~ msgid "Seen {age}"\n#~ msgstr "Было {age}"',
    ],
)
def test_a_broken_translation_is_said_in_english_and_spares_the_others(russian, entry):
    russian.write_text(HEADER + SOUND + entry, encoding="utf-8")
    assert Voice("ru").plain(SEEN(age=Age(HOUR))) == "Seen 1 hour ago"
    assert labels_in("ru")(YES) == Voice("ru").plain(YES) == "Да"


@pytest.mark.parametrize(
    ("header", "forms"),
    [
        (HEADER, 'msgstr[0] "{count} ссылка"'),
        (HEADER, 'msgstr[0] "{count} ссылка"\nmsgstr[1] ""'),
        ("", 'msgstr[0] "{count} ссылка"\nmsgstr[1] "{count} ссылок"'),
        (HEADER.replace("n != 1", "1 / (n - 5)"), 'msgstr[0] "{count}"\nmsgstr[1] "{count}"'),
    ],
)
def test_a_missing_plural_form_is_said_in_english(russian, header, forms):
    entry = f'msgid "{{count}} link"\nmsgid_plural "{{count}} links"\n{forms}'
    russian.write_text(header + entry, encoding="utf-8")
    assert Voice("ru").plain(LINKS(count=5)) == "5 links"


@pytest.mark.parametrize(
    "content",
    [
        None,
        SOUND.encode("cp1251"),
        (HEADER.replace("!=", "is") + SOUND).encode(),
        (HEADER + SOUND + 'msgid "Seen {age}"').encode(),
        (HEADER + SOUND + "<<<<<<< HEAD").encode(),
    ],
)
def test_a_file_that_cannot_be_read_is_named_in_the_log(russian, content, caplog, capsys):
    if content:
        russian.write_bytes(content)
    assert Voice("ru").plain(YES) == "Yes"
    assert "ru.po" in caplog.text
    assert capsys.readouterr().out == ""


def test_a_file_as_an_editor_saves_it_reads_the_same(request):
    catalog, expected = translations.read("ru"), read_translations("ru")
    catalog.add("Yes", 'Да, "да" \\n')
    write_po(saved := io.BytesIO(), catalog, width=30)
    wrapped = b"\xef\xbb\xbf" + saved.getvalue().replace(b"\n", b"\r\n")
    for content in wrapped, wrapped.replace(b"\r\n\r\n", b"\r\n"):
        request.getfixturevalue("russian").write_bytes(content)
        found = read_translations("ru")
        assert found.forms == {**expected.forms, "Yes": ((('Да, "да" \\n', None),),)}
        assert list(map(found.form_for, COUNTS)) == [0, 1, 2, 2, 0]
