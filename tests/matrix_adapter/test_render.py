"""What a client makes of the bot's words."""

import pytest

from adapters.matrix.render import render
from bot.text import Span, Style, code, line
from tests.support.matrix_markup import shown

URL = "https://news.example/a?b=1&c='2'"


@pytest.mark.parametrize(
    "hostile",
    [
        "<b>&amp;</b>",
        "@room",
        "@ana:home.example",
        "#hall:home.example",
        "evil.com",
        "http://1.2.3.4",
    ],
)
def test_foreign_words_stay_text(hostile):
    content = render((line(Span(hostile, Style.FOREIGN), " ", Span(hostile, Style.TITLE)),))
    seen = shown(content)
    assert seen["text"].replace("\u2060", "") == f"{hostile} {hostile}"
    assert (seen["links"], seen["active"]) == ([], [])
    assert "@room" not in content["body"]


def test_links_keep_their_exact_address_with_or_without_html():
    label = Span("ru.wikipedia.org/wiki/Война_(мир)", Style.FOREIGN, href=URL)
    content = render((line(Span(URL, Style.URL)), line(label, code("a <b>"))))
    assert shown(content)["links"] == [URL, URL] and label.text in shown(content)["text"]
    assert content["body"].split().count(URL) == 2


def test_a_spoiler_is_hidden_and_kept_out_of_the_plain_text():
    content = render((line("open"), line(Span(URL, Style.URL), spoiler=True)))
    assert shown(content)["spoilers"] == [URL]
    assert "open" in content["body"] and "example" not in content["body"]
