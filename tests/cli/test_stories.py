"""The shelf as a file."""

import base64
import hashlib
import json
import sqlite3
from contextlib import closing

import feedparser
import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.cli.installation import DISCORD, HEADLINE, TELEGRAM, URL, bring_in

PICTURE = "https://pictures.example/tides.jpg"
SPOILER = "https://films.example/butler"
TITLE = '</title></style><script>alert(1)</script> ]]> &amp; {{ 7 * 7 }} "it\'s" <b>'
LINK = "https://odd.example/a'onclick='x?b=1&lt;=2"


@pytest.fixture
async def shelf(dejalink, web):
    web.page(URL, HEADLINE, summary="Why they do.", picture=PICTURE)
    web.page(SPOILER, "The butler did it", summary="A butler.", picture=f"{SPOILER}.jpg")
    lines = f"zora: {URL}\nzora: {SPOILER}\nzeno: ||{SPOILER}||\nzeno: {URL}\nzeno: {LINK}\n"
    await dejalink.cli("chat", stdin=lines)

    async def written(form, *options):
        done = await dejalink.cli("stories", "--format", form, *options)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return written


def change(dejalink, statement, *values):
    with closing(sqlite3.connect(dejalink.database)) as database, database:
        assert database.execute(statement, values).rowcount


def parsed(text):
    feed = feedparser.parse(text.encode())
    assert not feed.bozo and feed.version == "atom10"
    return feed


@pytest.mark.parametrize("form", ["text", "json", "atom", "html"])
async def test_names_are_given_only_on_request_and_spoilers_never(shelf, form):
    plain, full = await shelf(form), await shelf(form, "--authors", "--pictures")
    assert all(part in plain for part in (HEADLINE, URL, "Why they do."))
    assert "zora" in full and "zora" not in plain and "zeno" not in plain
    assert "butler" not in plain + full and "films" not in plain + full


async def test_json_has_the_newest_first_or_the_most_posted(shelf):
    odd, spoiler, tides = json.loads(await shelf("json"))["stories"]
    assert odd["url"] == LINK and spoiler == {"spoiler": True}
    assert tides.pop("posted_at").endswith("+00:00")
    assert tides == {
        **{"url": URL, "site": "news.example", "title": HEADLINE, "summary": "Why they do."},
        **{"picture": PICTURE, "times_posted": 2, "jump": None, "author": None, "spoiler": False},
    }
    assert json.loads(await shelf("json", "top"))["stories"][-1] == odd


@pytest.mark.filterwarnings("error")
async def test_the_feed_parses_and_a_story_keeps_its_id(shelf, dejalink):
    odd, tides = parsed(await shelf("atom")).entries
    assert (tides.title, tides.link, tides.summary) == (HEADLINE, URL, "Why they do.")
    assert tides.updated_parsed and tides.id != odd.id and "media_thumbnail" not in tides
    await dejalink.cli("chat", stdin=f"cem: {URL}\n")
    (again,) = parsed(await shelf("atom", "--pictures", "tides")).entries
    assert again.id == tides.id and again.media_thumbnail == [{"url": PICTURE}]
    assert not parsed(await shelf("atom", "nothing")).entries


async def test_the_page_allows_only_its_own_style_and_hides_pictures_until_asked(shelf):
    page = LexborHTMLParser(await shelf("html"))
    policy = page.css_first("[http-equiv=Content-Security-Policy]").attributes["content"]
    style = page.css_first("style").text()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}'; img-src https:;")
    assert [rule[:23] for rule in style.splitlines() if PICTURE in rule] == [
        "body:has(input:checked)"
    ]
    assert not page.css("[src], link, script, input[checked]")
    assert LexborHTMLParser(await shelf("html", "--pictures")).css("input[checked]")


async def test_hostile_words_and_links_stay_text(shelf, dejalink):
    """As an imported file could give them."""
    words, jump = f"{TITLE}\x1b\u202e\uffff", "javascript:alert(1)//"
    picture = "https://pictures.example/');}body{x:url(?a&b=\");}</style>\\"
    change(dejalink, "UPDATE sighting SET page_title = ?", words)
    change(dejalink, "UPDATE sighting SET summary = ?, picture = ?", words, picture)
    change(dejalink, "UPDATE post SET author_name = ?, permalink = ?", words, jump)

    feed = await shelf("atom", "--authors", "--pictures")
    entries = parsed(feed).entries
    assert [(e.title, e.title_detail.type) for e in entries] == [(TITLE, "text/plain")] * 2
    assert entries[1].summary == TITLE and "javascript:" not in feed

    page = LexborHTMLParser(await shelf("html", "--authors"))
    assert [title.text() for title in page.css("h2")] == [TITLE] * 2
    assert [link.attributes for link in page.css("[href]")] == [{"href": LINK}, {"href": URL}]
    assert not page.css("script, b")
    address = page.css_first("style").text().partition('url("')[2].removesuffix('"); }\n')
    assert address.startswith("https://pictures.example/") and not set(address) & set("\"'<&;}")


async def test_the_page_is_in_the_chats_language(shelf, dejalink):
    await dejalink.cli("chat", stdin="/settings language ar\n")
    page = await shelf("html")
    assert '<html lang="ar" dir="rtl">' in page and "Show pictures" not in page


async def test_a_file_is_replaced_only_by_the_shelf_that_was_meant(dejalink):
    async def write(*options, name="shelf.XML"):
        return await dejalink.cli("stories", "-o", name, *options)

    assert (await write()).returncode == 2  # no database
    await bring_in(dejalink, TELEGRAM)
    await bring_in(dejalink, DISCORD)
    assert "--channel" in (await write()).stderr and not (dejalink.folder / "shelf.XML").exists()
    assert "belongs to a database" in (await write(name=str(dejalink.database))).stderr
    assert (await write("--channel", "general")).stdout == ""
    feed = parsed((dejalink.folder / "shelf.XML").read_text(encoding="utf-8"))
    assert feed.feed.title == "general" and len(feed.entries) == 2
