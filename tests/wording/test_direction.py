"""Lines as the Unicode Bidirectional Algorithm lays them out, here read from left to right."""

import re

import pytest
from bidi import get_display

from bot.chat.layout import dotted
from bot.model import HOUR
from bot.text import Span, Style, foreign
from bot.wording import answers, commands
from bot.wording.languages import RIGHT_TO_LEFT
from bot.wording.phrases import Age, Linked, Typed
from bot.wording.voice import Voice
from tests.wording.transcript import transcript

URL = "https://news.example/tides/"
MARKS = re.compile("[\u200e\u200f\u2066-\u2069]")
ARABIC = re.compile("[\u0621-\u06cc]")


def stored(line):
    return "".join(span.text for span in line.spans)


def on_screen(line):
    return MARKS.sub("", get_display(stored(line)))


def repeat(language, name):
    post = Linked(answers.THEIR_POST(name=foreign(name)), "https://t.me/c/1/2")
    notice = answers.SAME_LINK(post=post, age=Age(3 * HOUR))
    return Voice(language).line(*dotted(Span(URL, Style.URL), notice))


def test_a_right_to_left_name_does_not_pull_the_age_to_its_other_side():
    assert on_screen(repeat("de", "דנה")).endswith("von הנד, vor 3 Stunden")
    origin = Voice().line(*dotted(foreign("דנה"), Age(3 * HOUR)))
    assert on_screen(origin) == "הנד · 3 hours ago"
    assert stored(origin).startswith("\u200e")


@pytest.mark.parametrize("language", ["en", "ru", "ja"])
def test_a_line_of_one_direction_has_no_marks(language):
    assert not MARKS.search(stored(repeat(language, "Иван")))


def test_an_arabic_answer_starts_with_its_link_on_the_right():
    shown = on_screen(repeat("ar", "Ana B."))
    assert shown.split() == [
        *("قبل 3 ساعات"[::-1].split()),
        "،Ana",
        "B.",
        *("الرابط نفسه في رسالة"[::-1].split()),
        "·",
        URL,
    ]


def test_only_what_runs_the_other_way_is_isolated():
    assert "رسالة ليلى" in stored(repeat("ar", "ليلى"))
    assert stored(Voice("ar").line(Span(URL, Style.URL))) == URL


@pytest.mark.parametrize("language", RIGHT_TO_LEFT)
def test_what_is_selected_from_space_to_space_holds_no_mark(language):
    usage = Voice(language).line(commands.CHECK_USAGE(command=Typed("check")))
    assert "/check" in stored(usage).split()
    assert URL in stored(repeat(language, "Ana")).split()


def test_a_name_cannot_end_its_own_isolate():
    assert repeat("ar", "Ana\u2069\u202e") == repeat("ar", "Ana")


@pytest.mark.slow
@pytest.mark.parametrize("language", RIGHT_TO_LEFT)
async def test_every_address_and_command_is_shown_as_it_is_typed(language):
    lines = [line for _, reply in await transcript(language) for line in reply.text]
    assert len(lines) > 200
    for line in lines:
        text, shown = stored(line), on_screen(line)
        assert len(re.findall("[\u2066-\u2068]", text)) == text.count("\u2069")
        typed = [span.text for span in line.spans if span.style in (Style.URL, Style.CODE)]
        for each in [*typed, *re.findall(r"(?<![\w/:])/[a-z]+", text)]:
            assert (ARABIC.split(each)[0] if each[0] == "/" else each) in shown
        for each in typed:
            assert not each.startswith(("/", "http")) or f" {each} " in f" {text} "
        if any(ARABIC.search(span.text) for span in line.spans if span.style is Style.PLAIN):
            assert re.match("[\u200f\u0621-\u06cc]", re.search(r"[^\W\d]|\u200f", text)[0])
