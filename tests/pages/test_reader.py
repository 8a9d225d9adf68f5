from dataclasses import replace

import pytest
from aiohttp.web import Response

from bot.model import Page, Reading
from tests.support.reader import local_reader

SHORT = "https://bit.ly/3xYz"
STORY = "https://news.example/2031/harbour-tides-turn"
OLD = "https://news.example/p/77"
TITLE = "Harbour tides turn earlier than the tables say"
PAGE = Page(TITLE)


def refresh(content, *, noscript=False):
    tag = f'<meta http-equiv="Refresh" content="{content}">'
    return f"<head>{f'<noscript>{tag}</noscript>' if noscript else tag}<title>{TITLE}</title>"


def canonical(href, attribute="amp"):
    return f'<html {attribute}><title>{TITLE}</title><link rel="canonical" href="{href}">'


async def test_a_page_is_read_in_its_own_words(web, reader):
    web.page(STORY, f"{TITLE} | Post", site_name="Post", summary="By an hour.", picture="/a.jpg")
    page = Page(TITLE, "Post", "By an hour.", "https://news.example/a.jpg")
    assert await reader.read(STORY) == Reading(page=page)


@pytest.mark.parametrize(
    ("status", "may_pass"), [(304, False), (403, False), (404, False), (429, True), (503, True)]
)
async def test_only_a_2xx_page_has_a_title(web, reader, status, may_pass):
    web.page(STORY, TITLE, status=status)
    assert await reader.read(STORY) == Reading(failed=may_pass)


@pytest.mark.parametrize(("language", "header"), [("en", "en"), ("pt-BR", "pt-BR, en;q=0.5")])
async def test_a_page_is_asked_for_in_the_bots_language(web, rules, language, header):
    async def echo(request):
        title = f"<title>Tides for {request.headers['Accept-Language']}</title>"
        return Response(text=title, content_type="text/html")

    web.handle(STORY, echo)
    async with local_reader(rules, proxy=web.proxy, language=language) as reader:
        assert (await reader.read(STORY)).page.title == f"Tides for {header}"


async def test_only_html_is_read(web, reader):
    async def plain(_):
        return Response(text=f"<title>{TITLE}</title>")

    web.handle(STORY, plain)
    assert await reader.read(STORY) == Reading()


async def test_requests_are_honest_and_carry_no_cookies(web, reader):
    seen = []

    async def handler(request):
        seen.append(request.headers)
        return Response(status=302, headers={"Location": STORY, "Set-Cookie": "id=1"})

    web.handle(OLD, handler)
    web.handle(STORY, handler)
    await reader.read(OLD)
    assert [("dejalink" in h["User-Agent"], "Cookie" in h) for h in seen] == [(True, False)] * 2


async def test_the_query_is_sent_byte_for_byte(web, reader):
    url = "https://news.example/a?q=caf%E9%20%2f&flag"
    await reader.read(url)
    assert web.requests == [url]


async def test_a_shortener_resolves_uncleaned_and_each_hop_is_fetched_cleaned(web, reader):
    web.redirect(SHORT, "https://t.co/abc?utm_source=x")
    web.redirect("https://t.co/abc", f"{STORY}?fbclid=y#History")
    web.page(STORY, TITLE)
    assert await reader.read(SHORT) == Reading(f"{STORY}?fbclid=y#History", None, PAGE)
    assert web.requests == [SHORT, "https://t.co/abc", STORY]


async def test_a_wrapper_behind_a_shortener_is_unwrapped_not_fetched(web, reader, rules):
    web.redirect(SHORT, f"https://www.google.com/url?q={STORY}")
    assert rules.clean((await reader.read(SHORT)).resolved_url).url == STORY
    assert web.requests == [SHORT, STORY]


async def test_a_shortener_resolves_although_the_page_is_walled(web, reader):
    web.redirect(SHORT, STORY)
    web.page(STORY, "Just a moment...", summary="Checking your browser", picture="/logo.png")
    assert await reader.read(SHORT) == Reading(STORY)


async def test_the_link_is_the_first_address_that_is_no_redirector(web, reader):
    web.redirect(SHORT, OLD)
    web.redirect(OLD, "/2031/harbour-tides-turn?utm_medium=r")
    web.page(STORY, TITLE)
    assert await reader.read(SHORT) == Reading(OLD, f"{STORY}?utm_medium=r", PAGE)


async def test_a_fragment_outlives_a_redirect(web, reader):
    web.redirect(SHORT, STORY)
    assert (await reader.read(f"{SHORT}#key=abc")).resolved_url == f"{STORY}#key=abc"


async def test_a_location_beyond_ascii_is_followed(web, reader):
    web.redirect(SHORT, "https://bücher.example/мост")
    resolved = "https://xn--bcher-kva.example/%D0%BC%D0%BE%D1%81%D1%82"
    assert await reader.read(SHORT) == Reading(resolved)


@pytest.mark.parametrize(
    "target",
    [
        "https://news.example/",
        "https://news.example/en/index.html",
        "https://news.example/login?next=/a",
        "https://accounts.news.example/x",
        "https://consent.news.example/m?gl=DE",
        "https://news.example/errors/404.html",
        "https://news.example/content-not-available-in-your-region",
        "javascript:alert(1)",
        "ftp://news.example/a",
        "https://[broken",
    ],
)
async def test_a_dead_end_is_never_the_link_nor_a_key(web, reader, target):
    web.redirect(SHORT, target)
    web.redirect(OLD, target)
    assert [await reader.read(SHORT), await reader.read(OLD)] == [Reading(), Reading()]
    assert web.requests == [SHORT, OLD]


async def test_a_shortener_resolves_although_the_publisher_asks_to_sign_in(web, reader):
    web.redirect(SHORT, STORY)
    web.redirect(STORY, "/signin")
    assert await reader.read(SHORT) == Reading(STORY)


async def test_a_shorteners_own_page_gives_no_title(web, reader):
    web.page(SHORT, "Shorten links and track every click with our tools")
    assert await reader.read(SHORT) == Reading()


async def test_an_aggregator_gives_its_title_but_not_its_front_section(web, reader):
    story, expired = (f"https://www.msn.com/en-us/news/world/tides/ar-AA{n}" for n in (1, 2))
    web.page(story, TITLE)
    web.redirect(expired, "/en-us/news")
    assert [await reader.read(story), await reader.read(expired)] == [Reading(page=PAGE), Reading()]


@pytest.mark.parametrize(
    "html",
    [
        refresh(f"0;URL={STORY}", noscript=True),
        refresh(f"5; url = '{STORY}'"),
        refresh(f"0.5,{STORY}"),
    ],
)
async def test_a_shorteners_meta_refresh_is_followed(web, reader, html):
    web.document(SHORT, html)
    assert (await reader.read(SHORT)).resolved_url == STORY


@pytest.mark.parametrize(
    ("html", "landing"),
    [
        (refresh(f"0; url={STORY}"), STORY),
        (refresh(f"0; url={STORY}", noscript=True), None),
        (refresh(f"300; url={STORY}"), None),
        (refresh(f"0; url={OLD}"), None),
        (refresh("0"), None),
    ],
)
async def test_a_publishers_meta_refresh_counts_only_as_a_move(web, reader, html, landing):
    web.document(OLD, html)
    web.page(STORY, TITLE)
    assert await reader.read(OLD) == Reading(None, landing, PAGE)


@pytest.mark.parametrize(
    ("url", "html", "resolved"),
    [
        ("https://amp.news.example/tides", canonical(STORY), STORY),
        ("https://www.news.example/amp/7", canonical(STORY, "⚡ lang=en"), STORY),
        (f"{STORY}?view=amp", canonical("/2031/harbour-tides-turn"), STORY),
        (f"{STORY}?page=2", canonical(STORY), None),
        (STORY, canonical(STORY), None),
        (OLD, canonical(STORY, "lang=en"), None),
        ("https://other.example/amp/7", canonical(STORY), None),
        ("https://ana.news.example/amp/7", canonical(STORY), None),
        ("https://news.example/amp/7", canonical("/"), None),
    ],
)
async def test_a_canonical_counts_only_from_amp_within_its_site(web, reader, url, html, resolved):
    web.document(url, html)
    assert replace(await reader.read(url), declared_url=None) == Reading(resolved, None, PAGE)


@pytest.mark.parametrize(
    ("url", "html", "declared"),
    [
        (f"{STORY}?zq=7", canonical("/2031/harbour-tides-turn", "lang=en"), STORY),
        (f"{STORY}#/note/1", canonical(STORY, "lang=en"), None),
        (OLD, canonical("javascript:alert(1)", "lang=en"), None),
        (OLD, f'<title>Access denied</title><link rel="canonical" href="{STORY}">', None),
    ],
)
async def test_any_pages_canonical_is_reported_but_is_not_the_link(
    web, reader, url, html, declared
):
    web.document(url, html)
    reading = await reader.read(url)
    assert (reading.resolved_url, reading.declared_url) == (None, declared)


async def test_a_canonical_never_costs_a_gift_token(web, reader):
    url = "https://news.example/amp/7?gift=abc"
    web.document(url, canonical(STORY))
    assert await reader.read(url) == Reading(None, STORY, PAGE, STORY)


@pytest.mark.parametrize(
    ("link", "landing", "title"),
    [
        (OLD, STORY, "Tides"),
        (OLD, f"{OLD}/tides", "Tides"),
        (OLD, "https://news.example/moved", TITLE),
        ("https://old.example/a/tides", "https://new.example/a/tides.html", "Tides"),
        ("https://doi.example/10.1/x", "https://journal.example/view?id=123456", None),
    ],
)
async def test_a_moved_page_gives_a_key(web, reader, link, landing, title):
    web.redirect(link, landing)
    web.page(landing, title)
    assert await reader.read(link) == Reading(None, landing, Page(title))


@pytest.mark.parametrize(
    ("path", "title", "status"),
    [
        ("/p/", TITLE, 200),
        ("/world/news", TITLE, 200),
        ("/category/local-and-regional", TITLE, 200),
        ("/offer", "Spring offer", 200),
        ("/one-more-step?return=%2Fp%2F77", TITLE, 200),
        ("/one-more-step", "Page not found", 200),
        ("/one-more-step", TITLE, 404),
    ],
)
async def test_a_catch_all_gives_neither_key_nor_title(web, reader, path, title, status):
    web.redirect(OLD, path)
    web.page(f"https://news.example{path}", title, status=status)
    assert await reader.read(OLD) == Reading()


async def test_an_unknown_catch_all_joins_no_two_links(web, reader):
    offer = "https://news.example/read-a-year-for-less"
    web.page(offer, "Read a whole year of our journalism for less")
    links = [f"https://news.example/p/{n}" for n in (1, 2, 3, 1)]
    for link in links:
        web.redirect(link, offer)
    readings = [await reader.read(link) for link in links]
    assert readings[1:] == [Reading(), Reading(), readings[0]]


async def test_a_home_page_is_read_through_its_redirects(web, reader):
    web.redirect("https://news.example/", "https://www.news.example/en/")
    web.page("https://www.news.example/en/", TITLE)
    assert await reader.read("https://news.example/") == Reading(page=PAGE)


async def test_an_apps_title_is_not_that_of_a_route_in_it(web, reader):
    web.page("https://notes.example/app", TITLE)
    assert await reader.read("https://notes.example/app#!/note/1") == Reading()


@pytest.mark.parametrize(
    "url",
    [
        "https://shop.example/reset-password?token=abc",
        "https://list.example/unsubscribe/9f8e",
        "https://ana:secret@files.example/a",
        "https://files.example/a.html?X-Amz-Credential=a&X-Amz-Signature=9f8e",
    ],
)
async def test_a_single_use_link_is_fetched_on_no_hop(web, reader, url):
    web.redirect(SHORT, url)
    web.redirect(OLD, url)
    readings = [await reader.read(link) for link in (url, SHORT, OLD)]
    assert readings == [Reading(), Reading(url), Reading()]
    assert web.requests == [SHORT, OLD]
