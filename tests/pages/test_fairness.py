"""Nothing that one chat posts slows or changes another's visits."""

import asyncio
import socket
import threading

import pytest

from bot.model import Page, Reading
from bot.pages import fetcher
from bot.pages import reader as reading
from bot.pages.connections import MAX_CONNECTIONS, SHARE_OF_CONNECTIONS
from bot.pages.fetcher import SHARE_OF_HOST
from bot.runtime.limits import acting_for
from tests.support.platform import eventually
from tests.support.reader import local_reader

SHORT = "https://bit.ly/3xYz"
STORY = "https://news.example/2031/harbour-tides-turn"
TITLE = "Harbour tides turn earlier than the tables say"
RESOLVED = Reading(STORY, None, Page(TITLE))


def reads(reader, chat, *urls):
    with acting_for(chat):
        return asyncio.gather(*map(reader.read, urls))


@pytest.fixture
def shortener(web):
    web.redirect(SHORT, STORY)
    web.page(STORY, TITLE)


@pytest.mark.parametrize(
    ("pattern", "share"),
    [("http://site{}.example/a", SHARE_OF_CONNECTIONS), (SHORT + "{}", SHARE_OF_HOST)],
    ids=["many hosts", "the same shortener"],
)
async def test_a_flood_of_slow_links_takes_only_its_share(web, reader, shortener, pattern, share):
    urls = [pattern.format(n) for n in range(200)]
    for url in urls:
        web.page(url, TITLE, delay=asyncio.Event())
    flood = reads(reader, "flooded", *urls, SHORT)
    await eventually(lambda: len(web.requests) >= share)
    assert await reads(reader, "quiet", SHORT) == [RESOLVED]
    assert len(web.requests) == share + 2
    flood.cancel()
    await asyncio.gather(flood, return_exceptions=True)


async def test_a_slow_host_holds_up_no_other_in_its_own_chat(web, reader, shortener):
    ready = asyncio.Event()
    slow = [f"http://slow.example/{n}/a" for n in range(20)]
    for url in slow:
        web.page(url, TITLE, delay=ready)
    waiting = reads(reader, "a", *slow)
    assert await reads(reader, "a", SHORT) == [RESOLVED]
    assert not waiting.done()
    ready.set()
    await waiting


async def test_a_chat_waits_once_all_connections_are_taken(web, reader):
    ready = asyncio.Event()
    urls = [f"http://site{n}.example/a" for n in range(MAX_CONNECTIONS + 1)]
    gates = [ready] + [asyncio.Event()] * MAX_CONNECTIONS
    for url, gate in zip(urls, gates, strict=True):
        web.page(url, TITLE, delay=gate)
    visits = [reads(reader, url, url) for url in urls]
    await eventually(lambda: len(web.requests) >= MAX_CONNECTIONS)
    assert sorted(web.requests) == sorted(urls[:-1])
    ready.set()
    await eventually(lambda: urls[-1] in web.requests)
    gates[-1].set()
    await asyncio.gather(*visits)


@pytest.mark.slow
async def test_waiting_for_a_turn_is_no_time_out(web, reader, monkeypatch):
    monkeypatch.setattr(reading, "MAX_SECONDS", 1)
    silent = [f"http://site{n}.example/a" for n in range(SHARE_OF_CONNECTIONS)]
    for url in silent:
        web.page(url, delay=asyncio.Event())
    web.page(last := "http://news.example/a", TITLE, delay=0.1)
    readings = await reads(reader, "a", *silent, last)
    assert readings == [Reading(failed=True)] * len(silent) + [Reading(page=Page(TITLE))]


@pytest.mark.slow
async def test_names_that_never_resolve_hold_up_only_their_chat(web, rules, monkeypatch):
    """Here every name is the proxy's, so whether a look-up hangs depends on when it is made."""
    hanging, ready, look_up = [], threading.Event(), socket.getaddrinfo

    def slowly(_, *rest):
        if len(hanging) < SHARE_OF_CONNECTIONS:
            hanging.append(True)
            ready.wait(30)
        return look_up("127.0.0.1", *rest)

    monkeypatch.setattr(socket, "getaddrinfo", slowly)
    urls = [f"http://site{n}.example/a" for n in range(SHARE_OF_CONNECTIONS + 2)]
    for url in urls:
        web.page(url, TITLE)
    *lost, queued, other = urls
    proxy = web.proxy.replace("127.0.0.1", "localhost")
    async with local_reader(rules, proxy=proxy) as reader:
        monkeypatch.setattr(reading, "MAX_SECONDS", 0.5)
        assert await reads(reader, "a", *lost) == [Reading(failed=True)] * len(lost)
        waiting = reads(reader, "a", queued)
        web.page(other, delay=asyncio.Event())
        await reads(reader, "b", other)  # it takes as long as `queued` may
        assert web.requests == [other]
        ready.set()
        assert await waiting == [Reading(page=Page(TITLE))]


async def test_slow_pages_take_one_parser(web, reader, shortener, monkeypatch):
    parsing, ready, parse = [], threading.Event(), fetcher.read_document

    def slowly(html, content_type, url):
        if url != STORY:
            parsing.append(url)
            ready.wait(30)
        return parse(html, content_type, url)

    monkeypatch.setattr(fetcher, "read_document", slowly)
    urls = [f"http://slow.example/{n}/a" for n in range(4)]
    for url in urls:
        web.page(url, TITLE)
    flood = reads(reader, "flooded", *urls)
    await eventually(lambda: parsing)
    assert await reads(reader, "quiet", SHORT) == [RESOLVED]
    assert len(parsing) == 1
    ready.set()
    await flood


async def test_a_visit_that_nobody_waits_for_gives_up_its_turn(web, reader, shortener, monkeypatch):
    monkeypatch.setattr(reading, "MAX_SECONDS", 600)
    urls = [f"http://site{n}.example/a" for n in range(SHARE_OF_CONNECTIONS)]
    for url in urls:
        web.page(url, delay=asyncio.Event())
    flood = reads(reader, "a", *urls)
    await eventually(lambda: len(web.requests) == len(urls))
    flood.cancel()
    await asyncio.gather(flood, return_exceptions=True)
    assert await asyncio.wait_for(reads(reader, "a", SHORT), 30) == [RESOLVED]


async def test_what_one_chat_was_told_is_not_anothers_answer(web, reader):
    web.page(STORY, "Harbour tides may turn this week")
    assert (await reads(reader, "a", SHORT, STORY))[0] == Reading()
    web.redirect(SHORT, STORY)
    web.page(STORY, TITLE)
    assert await reads(reader, "b", SHORT) == [RESOLVED]


async def test_a_landing_in_one_chat_is_no_catch_all_in_another(web, reader, shortener):
    old = "https://news.example/p/81234"
    for chat, url in (("a", f"{old}?z=q"), ("b", old)):
        web.redirect(url, STORY)
        assert await reads(reader, chat, url) == [Reading(None, STORY, Page(TITLE))]


async def test_a_flood_of_addresses_to_judge_lets_another_chats_through(reader):
    """These are never fetched, so their visits have nothing else to wait for."""
    urls = [f"https://shop.example/reset-password/{n}" for n in range(100)]
    with acting_for("flooded"):
        flood = [asyncio.create_task(reader.read(url)) for url in urls]
    await reads(reader, "quiet", urls[0])
    assert not any(visit.done() for visit in flood[10:])
    await asyncio.gather(*flood)
