import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.discord.render import ARROW, fits, in_embeds, render
from bot.text import Line, Span, Style, code, line, printable
from tests.support.discord_markup import parse

JUMP = "https://discord.com/channels/1/2/3"
HOSTILE = [
    "@everyone",
    "@here",
    "<@123>",
    "<@&123>",
    "<#123>",
    "</forget me:1>",
    "<b>",
    "[x](https://evil.example)",
    "a](https://evil.example) [b",
    "||",
    "a|",
    "`a`",
    "**a** _b_ ~~c~~",
    "# big",
    "-# small",
    "> quoted",
    "- item",
    "HTTPS://evil.example/a",
    "<steam://run/1>",
    "discord.gg/abcdef",
    "ends in \\",
    "_и_",
    "a_[b]_",
    "*a*",
]


def shown(*lines):
    return parse(render(lines))


def assert_inert(words, style, href, spoiler):
    seen = shown(line(Span(words, style, href), spoiler=spoiler), line(code("/help"), " ||"))
    visible = seen.text.replace("\u200b", "").replace(f" {ARROW}", "").split("\n")[0].rstrip()
    assert visible == words
    assert seen.links == ([href] if href else [])
    assert seen.active == []
    assert len(seen.styled) == (style is Style.TITLE)
    assert seen.spoilers == ([seen.text.split("\n")[0]] if spoiler else [])


@pytest.mark.parametrize("words", HOSTILE)
def test_foreign_words_stay_text(words):
    for style in (Style.FOREIGN, Style.TITLE):
        for href in (None, JUMP):
            for spoiler in (False, True):
                assert_inert(words, style, href, spoiler)


@pytest.mark.slow
@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*HOSTILE, *"*_|`[]()<>\\ a"]), min_size=1, max_size=6),
    st.sampled_from([Style.FOREIGN, Style.TITLE]),
    st.sampled_from([None, JUMP]),
    st.booleans(),
)
def test_any_mixture_stays_text(pieces, style, href, spoiler):
    assert_inert(printable("".join(pieces), 500) or "a", style, href, spoiler)


@pytest.mark.parametrize(
    "words", ["Harbour tides: 3.1 m (a record), say “experts”", "C# & me@home", "Node.js", "潮汐"]
)
def test_ordinary_words_are_written_as_they_are(words):
    assert render((line(Span(words, Style.FOREIGN)),)) == words


@pytest.mark.parametrize(
    "url",
    [
        "https://a.example/_a_/*b*/~~c~~",
        "https://a.example/a_(b)",
        "https://a.example/a.",
        "https://a.example/@everyone",
        "https://a.example/?a=`b`&c=d||e||&f=[g](h)\\",
    ],
)
def test_an_address_is_shown_in_full_and_opens_itself(url):
    seen = shown(line(Span(url, Style.URL), " · new here"))
    assert (seen.text, seen.links, seen.previews) == (f"{url} · new here", [url], False)


def test_bars_in_an_address_do_not_end_its_spoiler():
    seen = shown(line(Span("https://a.example/?a=b||c|d", Style.URL), spoiler=True))
    assert seen.links == seen.spoilers == ["https://a.example/?a=b%7C%7Cc|d"]


@pytest.mark.parametrize(
    ("href", "opened"),
    [("https://a.example/a_(b)#c", None), ("https://a.example/a)b", "https://a.example/a%29b")],
)
def test_brackets_in_a_labels_target(href, opened):
    seen = shown(line(Span("section", href=href)))
    assert (seen.text, seen.links) == ("section", [opened or href])


def test_a_name_with_underscores_is_still_a_label():
    assert render((line(Span("ana_b_c", Style.FOREIGN, JUMP)),)) == f"[ana_b_c](<{JUMP}>)"


def test_an_emoji_is_kept_out_of_a_label():
    assert render((line(Span("ana 🌊", Style.FOREIGN, JUMP)),)) == f"ana 🌊 [{ARROW}](<{JUMP}>)"


@pytest.mark.parametrize(
    "label",
    [
        "ru.wikipedia.org/wiki/Война_и_мир",
        "ru.wikipedia.org/wiki/Мир_(станция)",
        "\u2066ja.example/[特集]_潮汐*\u2069",
    ],
)
def test_a_readable_address_is_one_label(label):
    seen = shown(line(Span(label, Style.FOREIGN, JUMP)))
    assert (seen.text, seen.links, seen.styled) == (label, [JUMP], [])


@pytest.mark.parametrize("spoiler", [False, True])
@pytest.mark.parametrize("after", ["", " · new", "\u2069 · new"])
@pytest.mark.parametrize(
    "url", ["https://a.example/a", "https://a.example/a_(b)", "https://a.b/c."]
)
def test_a_previewed_address_stays_whole(url, after, spoiler):
    seen = shown(Line((Span(url, Style.URL), Span(after)), spoiler, preview=True))
    assert (seen.links, seen.previews, len(seen.spoilers)) == ([url], True, spoiler)


def test_only_a_lines_first_link_is_previewed():
    spans = Span("a.example/潮", href="https://a.example/a"), Span(" "), Span("ana", href=JUMP)
    written = render((Line(spans, preview=True),))
    assert written == f"[a.example/潮](https://a.example/a) [ana](<{JUMP}>)"


@pytest.mark.parametrize("typed", ["/settings mode auto|off", "/settings ignore x.example/@ana"])
def test_something_to_type_is_code(typed):
    assert render((line(code(typed)),)) == f"`{typed}`"


def test_a_long_reply_is_cut_between_stories():
    stories = ["\n".join(["a" * 290, "b" * 290])] * 10
    first, second = in_embeds("\n\n".join(stories))
    assert first.split("\n\n") + second.split("\n\n") == stories
    assert in_embeds("\n\n".join(stories * 2)) is None
    assert in_embeds("a" * 4097) is None


def test_code_cannot_be_broken_out_of():
    seen = shown(line(code("/stories a` @everyone [x](https://evil.example)")))
    assert seen.links == seen.active == []


def test_the_limit_counts_markup_and_targets():
    assert fits((line("a" * 2000),))
    assert not fits((line("a" * 2001),))
    assert not fits((line("_" * 1001),))
    assert not fits((line("🌊" * 1001),))
    assert not fits((line(Span("a", href="https://a.example/" + "b" * 2000)),))
