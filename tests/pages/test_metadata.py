import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.pages.metadata import read_document

URL = "https://news.example/2031/harbour-tides-turn-early"
TIDES = "Harbour tides turn early"


def page(html, content_type="text/html; charset=utf-8"):
    return read_document(html if isinstance(html, bytes) else html.encode(), content_type, URL).page


def meta(key, content):
    return f'<meta property="{key}" content="{content}">'


def linked(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


OG = meta("og:title", TIDES)
TITLE = f"<title>{TIDES}</title>"

FINDS_THE_HEADLINE = {
    "open graph first": f"<title>B</title>{meta('twitter:title', 'C')}{OG}",
    "then twitter": f"<title>B</title><META Content='{TIDES}' NAME=twitter:title>",
    "not the site's name": meta("og:title", "Post") + meta("og:site_name", "Post") + TITLE,
    "not a generic one": meta("og:title", "Home") + TITLE,
    "not an empty one": meta("og:title", " ") + TITLE,
    "after the head": f"<head><title>B</title></head><body><p>Text{OG}",
    "not an icon's": f"<svg/><svg><title>Search</title></svg>{TITLE}",
    "not in a comment": f"<!--><!-- {meta('og:title', 'B')} -->{TITLE}",
    "not in a script": f"<script>'{meta('og:title', 'B')}'</script>{TITLE}",
    "past a > in a value": f'<meta data-x="a > <title>" property=og:title content="{TIDES}">',
    "application name": f'<title>{TIDES} | Post</title><meta name=application-name content="Post">',
    "publisher": f"<title>Post | {TIDES}</title>" + linked({"publisher": {"name": "Post"}}),
    "logo": f"<title>{TIDES} | Salt notes</title><h1><a href='/'>Salt notes</a></h1>",
    "linked logo": f"<title>Salt: {TIDES}</title><h1><a href=http://www.news.example>Salt</a></h1>",
    "no logo": f"{TITLE}<h1><a href='/'><img></a>{TIDES}</h1>",
    "heading": f"<title>{TIDES} | Local | Post</title><h1>Menu</h1><h1><b>{TIDES}</b></h1>",
    "heading and slug": f"<title>Post » Archive » {TIDES}</title><h1>{TIDES}</h1>",
    "subheading and slug": f"<title>{TIDES} - Salt</title><h1>Salt</h1><h2>{TIDES}</h2>",
    "json-ld": f"<title>{TIDES} - Local</title>" + linked({"@graph": [{"headline": TIDES}]}),
    "json-ld alone": linked([7, {"headline": TIDES, "publisher": []}]),
    "broken json-ld": f"<script type='application/ld+json'>{'[' * 9999}</script>{TITLE}",
    "a shorter title": meta("og:title", f"{TIDES} - Local") + TITLE,
    "app name that is the headline": TITLE + meta("application-name", TIDES),
    "app name that leads": f"<title>{TIDES} - Post</title>{meta('application-name', TIDES)}"
    + meta("og:site_name", "Post"),
    "not a wall that names its site": meta("og:title", "Log in to Post to keep reading")
    + meta("og:site_name", "Post")
    + TITLE,
    "cut short": meta("og:title", "Harbour tides tu…") + TITLE,
}


@pytest.mark.parametrize("html", FINDS_THE_HEADLINE.values(), ids=FINDS_THE_HEADLINE)
def test_finds_the_headline(html):
    assert page(html).title == TIDES


@pytest.mark.parametrize(
    ("title", "heading"),
    [
        (f"{TIDES} - Local", "Something else"),
        (f"{TIDES} - Part 2", TIDES),
        ("Morning tides | 12.03.2031", "Morning tides"),
        ("Harbour: Tides turn early", "Tides turn early"),
        ("Tides turn early - Harbour", "Tides turn early"),
        ("Mira Solen - Live at the Winter Festival", "Live at the Winter Festival"),
        (
            "Kites | Notes from a small island in the north",
            "Notes from a small island in the north",
        ),
        ("Salt notes | Flying kites in winter", "Salt notes"),
    ],
)
def test_what_may_tell_stories_apart_stays(title, heading):
    assert page(f"<title>{title}</title><h1>{heading}</h1>").title == title


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>\n Fish &amp;\tchips &#8211; caf&eacute; </title>", "Fish & chips – café"),
        (meta("og:title", "Ana&amp;#8217;s R&amp;D&amp;notes"), "Ana’s R&D&notes"),
        (meta("og:title", "On &amp;nbsp;") + "<title>On &amp;nbsp;</title>", "On &nbsp;"),
        ("<title>The <b> element</title>", "The <b> element"),
        (linked({"headline": "Tides\x00 \ud800turn\x1b\u202e"}), "Tides turn"),
        ("<title>Harbour tides tu", None),
        ('<meta property="og:title" content="Harbour tides tu', None),
    ],
)
def test_the_title_is_plain_whole_text(html, title):
    assert page(html).title == title


@pytest.mark.parametrize(
    ("title", "charset"),
    [
        ("Мост закрыт до пятницы", "windows-1251"),
        ("市営バスが新路線を運行開始", "shift_jis"),
        ("老街修缮完工下月开门", "gb2312"),
        ("Café théâtre du marché", "iso-8859-1"),
    ],
)
def test_any_charset(title, charset):
    html = f"<title>{title}</title>"
    assert page(html.encode(charset), f"text/html; charset={charset}").title == title
    assert page(f"<meta charset={charset}>{html}".encode(charset), "text/html").title == title
    assert page(html.encode("utf-16"), "text/html").title == title
    assert page(f"{html}<p>é".encode()[:-1], "text/html").title == title  # cut at the size limit


LONG = "Harbour tides turn early for the third spring running"


@pytest.mark.parametrize(
    ("title", "path"),
    [
        (f"Odd weather: {LONG}", "/a/81"),
        (f"Odd weather: {LONG} - Local", "/local/81"),
        (f"Odd weather | {LONG}", "/odd-weather-harbour-tides-turn-early-third-spring"),
        (f"{LONG} - Environment", "/environment/81"),
        (f"{LONG} | 12.03.2031", "/a/81"),
        (f"{LONG} - March 12, 2031 - Local", "/a/81"),
        (f"2031-03-12: {LONG}", "/a/81"),
        (f"{LONG} · 12 de marzo de 2031", "/a/81"),
    ],
)
def test_a_kicker_section_or_date_goes_where_a_heading_has_the_headline(title, path):
    html = f"<title>{title}</title><h1>{LONG}</h1>".encode()
    assert (
        read_document(html, "text/html; charset=utf-8", f"https://a.example{path}").page.title
        == LONG
    )


def test_an_app_name_that_titles_every_page_is_the_sites_name():
    assert page("<title>Salt Notes</title>" + meta("application-name", "Salt Notes")).title is None
    name = "The Harbour and Estuary Evening Post"
    assert page(f"<title>{TIDES} | {name}</title>" + meta("application-name", name)).title == TIDES


def test_a_summary_without_a_title_is_dropped():
    assert page(meta("og:description", "All the news of the harbour")).summary is None


def test_a_wall_that_names_its_site_is_no_page():
    name = meta("og:site_name", "Salt Notes")
    assert page(f"<title>Subscribe to Salt Notes to keep reading</title>{name}") is None
    assert page(f"<title>Salt Notes release notes</title>{name}").title


def test_a_wall_is_no_page():
    assert page("<title>Access Denied</title>" + meta("og:description", "Sorry")) is None


def test_lengths_are_bounded():
    keys = ("og:title", "og:site_name", "og:description", "og:image")
    found = page("".join(meta(key, key[3] + "a" * 5000) for key in keys))
    assert [len(found.title), len(found.site_name), len(found.summary)] == [300, 120, 500]
    assert found.picture is None


def test_a_picture_is_a_web_address():
    assert page(meta("og:image", "javascript:alert(1)")).picture is None
    assert page(meta("twitter:image", "//cdn.example/a b")).picture == "https://cdn.example/a%20b"


@pytest.mark.parametrize(
    "unit",
    ["<", "<div>", "<b a=1><p>", "<h1>", "<meta ", "<meta a=b>", "<!--", "<svg>", '<link a="'],
)
def test_a_mebibyte_of_hostile_markup_is_got_through(unit):
    assert page(TITLE + unit * (2**20 // len(unit))).title == TIDES


PIECES = [
    *("<title>", "</title>", "<h1>", "</h1>", "<a href>", "<html amp>", "<!--", '">', " - ", "|"),
    *('<meta property=og:title content="', '<meta property=og:image content="', "&#0;", "&#xD800;"),
    *('<meta http-equiv=refresh content="0;', '<link rel=canonical href="', "http://[", "\x00"),
]


@pytest.mark.slow
@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5)).map("".join))
def test_any_markup_gives_storable_text(html):
    found = page(html)
    texts = (found.title, found.site_name, found.summary, found.picture) if found else ()
    assert all(b"\x00" not in text.encode() for text in texts if text)
