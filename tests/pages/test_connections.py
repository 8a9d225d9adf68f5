"""Connections are reused within bounds, against servers that write their own bytes."""

import asyncio
from contextlib import suppress
from ipaddress import ip_network

import pytest

from bot.model import Page, Reading
from bot.pages import connections
from bot.runtime.limits import acting_for
from tests.support.platform import eventually
from tests.support.reader import local_reader

TITLE = "Harbour tides turn earlier than the tables say"
HEAD = f"<title>{TITLE}</title>".encode()
READ = Reading(page=Page(TITLE))
HTML = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
WHOLE = HTML + b"Content-Length: %d\r\n\r\n%s" % (len(HEAD), HEAD)


class Site:
    def __init__(self, answer, hangs_up):
        self.answer, self.hangs_up = answer, hangs_up
        self.accepted, self.open = 0, []

    async def serve(self, reader, writer):
        self.accepted += 1
        self.open.append(writer)
        with suppress(OSError, asyncio.IncompleteReadError):
            while await reader.readuntil(b"\r\n\r\n"):
                writer.write(self.answer)
                if self.hangs_up:
                    break
        writer.close()
        self.open.remove(writer)


@pytest.fixture
async def start():
    started = {}

    async def start(answer=WHOLE, hangs_up=False):
        site = Site(answer, hangs_up)
        started[site] = server = await asyncio.start_server(site.serve, "127.0.0.1", 0)
        site.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/tides"
        return site

    yield start
    for server in started.values():
        server.close()
    await eventually(lambda: not any(site.open for site in started))


@pytest.fixture
async def reader(start, rules, monkeypatch):
    monkeypatch.setattr(connections, "MAX_IDLE", 2)
    async with local_reader(rules, allow=[ip_network("127.0.0.1")]) as reader:
        yield reader


@pytest.mark.slow
async def test_one_connection_serves_visit_after_visit(start, reader):
    site = await start(WHOLE.replace(b"OK", b"OK" + b"\r\nX: " + b"x" * 30_000))
    assert [await reader.read(f"{site.url}/{n}") for n in range(50)] == [READ] * 50
    assert site.accepted == 1


async def test_the_connection_that_has_been_idle_longest_is_closed(start, reader):
    a, b, c = [await start() for _ in range(3)]
    for number, site in enumerate((a, b, a, c)):
        await reader.read(f"{site.url}/{number}")
    await eventually(lambda: not b.open)
    assert a.open and c.open


async def test_a_server_that_speaks_unasked_loses_its_connection(start, reader):
    site = await start()
    await reader.read(site.url)
    site.open[0].write(b"HTTP/1.1 204 No Content\r\n\r\n")
    async with asyncio.timeout(connections.IDLE_SECONDS / 2):
        await eventually(lambda: not site.open)
    assert await reader.read(f"{site.url}/2") == READ


async def test_a_connection_that_the_server_closed_is_replaced(start, reader):
    site = await start(hangs_up=True)
    assert [await reader.read(f"{site.url}/{n}") for n in range(3)] == [READ] * 3


@pytest.mark.parametrize(
    ("answer", "reading"),
    [
        (b"", Reading(failed=True)),
        (HTML + b"Content-Length: 900\r\n\r\n<html>", Reading(failed=True)),
        (HTML + b"\r\n" + HEAD, READ),
        (b"SSH-2.0-Server\r\n\r\n", Reading()),
    ],
    ids=["at once", "in the body", "to end the body", "not HTTP"],
)
async def test_a_lost_connection_is_a_failure_that_may_pass(start, reader, answer, reading):
    assert await reader.read((await start(answer, hangs_up=True)).url) == reading


@pytest.mark.parametrize(
    ("answer", "reading"),
    [
        (b"HTTP/1.1 100 Continue\r\n\r\n" * 2000 + WHOLE, Reading()),
        (
            HTML
            + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n" % (len(HEAD), HEAD)
            + b"1\r\n \r\n" * 10**5,
            READ,
        ),
    ],
    ids=["interim responses", "tiny chunks"],
)
async def test_framing_counts_toward_a_responses_size(start, reader, monkeypatch, answer, reading):
    monkeypatch.setattr(connections, "MAX_RESPONSE", 20_000)
    assert await reader.read((await start(answer)).url) == reading


async def test_a_response_that_is_slow_to_decode_pauses_alone(start, reader, monkeypatch):
    monkeypatch.setattr(connections, "PAUSE", 1e9)
    monkeypatch.setattr(connections, "QUICK", 0)
    chunks = await start(
        HTML + b"Transfer-Encoding: chunked\r\n\r\n" + b"1\r\n \r\n" * 2000 + b"0\r\n\r\n"
    )
    ordinary = await start()
    with acting_for("flooded"):
        paused = asyncio.create_task(reader.read(chunks.url))
    assert [await reader.read(f"{ordinary.url}/{n}") for n in range(10)] == [READ] * 10
    assert chunks.accepted and not paused.done()
    paused.cancel()
