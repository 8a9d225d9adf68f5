import hashlib
import subprocess
import sys
from urllib.parse import quote

import pytest

from bot import url_hash
from bot.links import CleanedLink, LinkError, Removal, identity

PAGE = "https://a.example.org/b"


def wrapped(url, times):
    for _ in range(times):
        url = "https://www.google.com/url?q=" + quote(url, safe="")
    return url


@pytest.mark.parametrize(
    ("typed", "canonical"),
    [
        (f"  {PAGE}\r\n", PAGE),
        (f"\ufeff{PAGE}", PAGE),
        ("a.example.org/b", PAGE),
        ("www.example.com", "https://www.example.com/"),
        ("example.com:8080/a?utm_source=x", "https://example.com:8080/a"),
        ("bücher.example/é?q=é", "https://xn--bcher-kva.example/%C3%A9?q=%C3%A9"),
        ("https://good.example\\@evil.example/", "https://good.example/@evil.example/"),
        ("https://[2001:DB8::1]:443/a/../b?fbclid=1", "https://[2001:db8::1]/b"),
        ("https://www.youtube.com./watch?v=a&si=b", "https://www.youtube.com./watch?v=a"),
        (f"{PAGE}?#", PAGE),
        (f"{PAGE}?&utm_source=x&&id=1&", f"{PAGE}?id=1"),
        (f"{PAGE}?q=l'eau d'été&gclid=1", f"{PAGE}?q=l'eau%20d'%C3%A9t%C3%A9"),
        (f"{PAGE}?q=\x1b[2J\u202e", f"{PAGE}?q=%1B[2J%E2%80%AE"),
    ],
)
def test_reads_what_people_type_as_a_browser_does(rules, typed, canonical):
    assert rules.clean(typed).url == canonical


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a link"),
        ("hello there", "not a link"),
        ("3.14", "not a link"),
        ("ana@example.com", "not a link"),
        ("mailto:ana@example.com", "Only http and https"),
        ("javascript:alert(1)", "Only http and https"),
        ("ftp://example.com/a", "Only http and https"),
        ("https://", "not valid"),
        ("https://example.com:99999/", "not valid"),
        ("https://example.com/\ud800", "not valid"),
        ("https://" + "a." * 200 + "com/", "too long to exist"),
        (PAGE.ljust(8193, "a"), "longer than 8,192"),
        (PAGE + "é" * 2000, "longer than 8,192"),
        (wrapped(PAGE, 11), "more than 10 deep"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_refusal_names_its_cause_and_not_the_link(rules, text, cause):
    with pytest.raises(LinkError, match=cause) as refusal:
        rules.clean(text)
    assert not text or text not in str(refusal.value)
    assert not rules.is_shortener(text)
    assert not rules.is_signed(text)


@pytest.mark.parametrize("start", [PAGE, f"{PAGE}?q=", f"{PAGE}?q='", f"{PAGE}?q=1#/"])
def test_the_longest_link_is_accepted(rules, start):
    assert rules.clean(start.ljust(8192, "a")).url == start.ljust(8192, "a")


def test_ten_wrappers_are_accepted(rules):
    assert rules.clean(wrapped(PAGE, 10)).url == PAGE


def test_says_what_was_removed_and_by_which_rule(rules):
    url = wrapped("https://www.google.com/amp/s/www.amazon.de/dp/B0/ref=a?Tag=b#Reviews", 1)
    assert rules.clean(url) == CleanedLink(
        "https://www.amazon.de/dp/B0",
        "Reviews",
        (
            Removal("wrapper", "www.google.com", "google-redirect"),
            Removal("amp", "www.google.com", "amp"),
            Removal("tracker", "ref=a", "amazon"),
            Removal("tracker", "Tag", "amazon"),
        ),
    )


def test_case_port_encoding_anchor_and_highlight_are_not_removals(rules):
    cleaned = rules.clean("HTTPS://A.example.org:443/é#Top:~:text=moss")
    assert cleaned == CleanedLink("https://a.example.org/%C3%A9", "Top:~:text=moss", ())


def test_a_fragment_goes_along_to_the_target(rules):
    assert rules.clean(wrapped(PAGE, 1) + "#/inbox").url == PAGE + "#/inbox"


def test_bytes_that_are_not_utf8_survive_a_wrapper(rules):
    url = "https://www.google.com/url?q=https://a.example.org/b%3Fq%3D%E9%25B2"
    assert rules.clean(url).url == PAGE + "?q=%E9%B2"


ANCHORS = """
History L10 L10-L20 issuecomment-1 section-2.1 Early_life getting-started
%E6%AD%B4%E5%8F%B2 cite_note-5 fn:1 comments
"""


@pytest.mark.parametrize("anchor", ANCHORS.split())
def test_a_plain_anchor_is_dropped_and_returned(rules, anchor):
    assert rules.clean(f"{PAGE}#{anchor}") == CleanedLink(PAGE, anchor, ())


STATES = """
/ /inbox !topic page=2 12/51.5/-0.12 inbox/FMfcg @channel -1001234 4815162342 ff8800 xk29fj
room:example.org 550e8400-e29b-41d4-a716-446655440000 aGVsbG8gd29ybGQ qwkdjfhsoeirutyalskdzz
a,b,c %7B%22a%22%3A1%7D /search?q=a os.path.join p12345 h2o xkcdq tab-reviews eth_usd photo-3 Qw7Zt
"""


@pytest.mark.parametrize("state", STATES.split())
def test_a_fragment_with_state_is_kept(rules, state):
    assert rules.clean(f"{PAGE}#{state}") == CleanedLink(f"{PAGE}#{state}", None, ())


@pytest.mark.parametrize(
    ("fragment", "left", "anchor"),
    [
        (":~:text=a%20b", "", ":~:text=a%20b"),
        ("/inbox:~:text=a", "#/inbox", ":~:text=a"),
        ("/inbox?utm_source=a&id=4", "#/inbox?id=4", None),
        ("gid=4&fbclid=a", "#gid=4", None),
        ("History?utm_source=a", "", "History"),
        ("Echobox=17", "", None),
    ],
)
def test_trackers_and_highlights_leave_a_fragment(rules, fragment, left, anchor):
    assert rules.clean(f"{PAGE}#{fragment}")[:2] == (PAGE + left, anchor)


@pytest.mark.parametrize(
    ("url", "shortener", "redirector"),
    [
        ("https://t.co/Zx", True, True),
        ("https://maps.app.goo.gl/Zx", True, True),
        ("https://redd.it/1a", True, True),
        ("https://i.redd.it/1a.jpg", False, False),
        ("https://www.reddit.com/r/tea/comments/1a/s/", False, False),
        ("https://microsoft.co/Zx", False, False),
        ("https://bit.ly.example.com/Zx", False, False),
        ("https://example.com/bit.ly/Zx", False, False),
        ("https://youtu.be/Zx", False, False),
        ("https://bit.ly/", False, True),
        ("https://news.google.com/rss/articles/CBMiZx", False, True),
        ("https://a-example-org.cdn.ampproject.org/c/s/a.example.org/", False, True),
        ("https://www.google.com/url?q=x", False, True),
        ("https://www.google.com/search?q=x", False, False),
        (f"{PAGE}?signature=1", False, False),
    ],
)
def test_knows_shorteners_and_redirectors_by_host_and_path(rules, url, shortener, redirector):
    assert (rules.is_shortener(url), rules.is_redirector(url)) == (shortener, redirector)


def test_knows_signed_links(rules):
    assert rules.is_signed(f"{PAGE}?X-Amz-Signature=1")
    assert rules.is_signed(f"{PAGE}?token=1&expires=2")
    assert not rules.is_signed(f"{PAGE}?token=1")
    assert not rules.is_signed(f"{PAGE}?q=signature")


def test_identity_is_the_start_of_the_canonical_urls_sha256():
    expected = hashlib.sha256(PAGE.encode()).hexdigest()[:16]
    assert identity(PAGE) == url_hash(PAGE + "?utm_source=x#Top") == expected


@pytest.mark.slow
def test_cleaning_loads_nothing_heavy():
    script = "import sys, bot; bot.canonical_url('a.example/b'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"dataclasses", "pydantic", "aiohttp", "re2", "json", "bot.model"} & set(loaded)
