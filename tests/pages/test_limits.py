"""Hostile pages, and many askers at once."""

import asyncio
import gzip
import tracemalloc
from functools import partial

import pytest
from aiohttp.web import Response, StreamResponse

from bot.model import Page, Reading
from bot.pages import cache
from bot.pages import reader as reading
from tests.support.platform import eventually
from tests.support.reader import local_reader

SHORT = "https://bit.ly/3xYz"
STORY = "https://news.example/2031/harbour-tides-turn"
TITLE = "Harbour tides turn earlier than the tables say"
HEAD = f"<title>{TITLE}</title>".encode()
READ = Reading(page=Page(TITLE))


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(reading, "MAX_SECONDS", 1)


def serving(body, **headers):
    async def handler(_):
        return Response(body=body, headers={"Content-Type": "text/html", **headers})

    return handler


def endless(chunk, pause):
    async def handler(request):
        response = StreamResponse(headers={"Content-Type": "text/html"})
        await response.prepare(request)
        await response.write(HEAD)
        while True:
            await response.write(chunk)
            await asyncio.sleep(pause)

    return handler


async def test_an_endless_body_is_cut(web, reader):
    web.handle(STORY, endless(b"x" * 2**16, 0))
    assert await reader.read(STORY) == READ


@pytest.mark.slow
async def test_a_dripping_body_gives_what_has_come(web, reader, impatient):
    web.handle(STORY, endless(b"x", 0.05))
    assert await reader.read(STORY) == READ


@pytest.mark.slow
async def test_a_silent_page_still_resolves_its_shortener(web, reader, impatient):
    web.redirect(SHORT, STORY)
    web.page(STORY, TITLE, delay=asyncio.Event())
    assert await reader.read(SHORT) == Reading(STORY, failed=True)


@pytest.mark.slow
async def test_the_time_limit_is_for_all_hops_together(web, reader, impatient):
    web.redirect(SHORT, STORY, delay=0.55)
    web.page(STORY, TITLE, delay=0.55)
    assert (await reader.read(SHORT)).page is None


@pytest.mark.parametrize(("padding", "title"), [(2**20 - 100, TITLE), (2**20, None)])
async def test_the_first_mebibyte_is_read(web, reader, padding, title):
    web.handle(STORY, serving(b" " * padding + HEAD))
    assert (await reader.read(STORY)).page.title == title


@pytest.mark.slow
async def test_a_compression_bomb_is_not_inflated(web, reader):
    bomb = gzip.compress(HEAD + b" " * 2**25)
    web.handle(STORY, serving(bomb, **{"Content-Encoding": "gzip"}))
    tracemalloc.start()
    try:
        assert await reader.read(STORY) == READ
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


async def test_a_body_that_is_not_what_it_claims_is_no_page(web, reader):
    web.handle(STORY, serving(HEAD, **{"Content-Encoding": "gzip"}))
    assert await reader.read(STORY) == Reading()


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"Content-Security-Policy": "a" * 30_000}, READ),
        ({"Content-Security-Policy": "a" * 1_000_000}, Reading()),
        ({f"X-{n}": "a" for n in range(5000)}, Reading()),
        ({"Content-Type": "Text/HTML" + ';a="b"' * 5000}, READ),
    ],
    ids=["large", "huge", "many", "parameters"],
)
async def test_headers_are_limited(web, reader, headers, expected):
    web.handle(STORY, serving(HEAD, **headers))
    assert await reader.read(STORY) == expected


async def test_a_redirect_loop_asks_each_address_once(web, reader):
    web.redirect(STORY, "/b")
    web.redirect("https://news.example/b", STORY)
    assert await reader.read(STORY) == Reading()
    assert len(web.requests) == 2


@pytest.mark.parametrize(("redirects", "expected"), [(5, Page(TITLE)), (6, None)])
async def test_five_redirects_are_followed(web, reader, redirects, expected):
    chain = [f"{SHORT}{n}" for n in range(redirects)] + [STORY]
    for n in range(redirects):
        web.redirect(chain[n], chain[n + 1])
    web.page(STORY, TITLE)
    assert (await reader.read(chain[0])).page == expected
    assert web.requests == chain[:6]


async def test_an_untrusted_certificate_is_no_page(web, rules, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    web.page(STORY, TITLE)
    async with local_reader(rules, proxy=web.proxy) as reader:
        assert await reader.read(STORY) == Reading()


async def test_askers_share_one_request_even_if_the_first_is_cancelled(web, reader):
    ready = asyncio.Event()
    web.page(STORY, TITLE, delay=ready)
    web.redirect(SHORT, STORY)
    first, *others = (asyncio.create_task(reader.read(url)) for url in (STORY, STORY, SHORT))
    await eventually(lambda: len(web.requests) == 2)
    first.cancel()
    ready.set()
    assert [r.page for r in await asyncio.gather(*others)] == [Page(TITLE)] * 2
    assert web.requests.count(STORY) == 1


async def test_a_missing_page_is_remembered_briefly_and_a_page_for_an_hour(
    web, reader, monkeypatch
):
    async def read_at(seconds):
        monkeypatch.setattr(cache, "monotonic", lambda: seconds)
        return await reader.read(STORY), len(web.requests)

    assert await read_at(0) == (Reading(), 1)
    web.page(STORY, TITLE)
    assert await read_at(30) == (Reading(), 1)
    assert await read_at(90) == (READ, 2)
    assert await read_at(3600) == (READ, 2)
    assert await read_at(3700) == (READ, 3)


async def test_the_cache_forgets_what_was_asked_for_least_recently():
    loaded = []

    async def load(key):
        loaded.append(key)

    results = cache.Cache(lambda _: 60, size=2, weight=lambda key, result: 1)
    for key in "abacab":
        await results.get(key, partial(load, key))
    assert loaded == list("abcb")


async def test_a_shortener_that_failed_once_resolves_at_the_next_visit(web, reader):
    web.page(SHORT, status=503)
    assert await reader.read(SHORT) == Reading(failed=True)
    web.redirect(SHORT, STORY)
    assert await reader.read(SHORT) == Reading(STORY)


async def test_long_addresses_leave_the_cache_sooner(web, rules, monkeypatch):
    monkeypatch.setattr(reading, "CACHE_SIZE", 6)
    urls = [f"{STORY}/{word * 1400}" for word in ("tide/", "buoy/", "tide/")]
    async with local_reader(rules, proxy=web.proxy) as reader:
        for url in urls:
            await reader.read(url)
    assert web.requests == urls
