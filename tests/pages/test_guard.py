"""Addresses are judged by pure functions. Only servers that a test starts are ever dialled."""

from ipaddress import ip_network

import pytest
from aiohttp.test_utils import RawTestServer
from aiohttp.web import Response

from bot.model import Page, Reading
from bot.pages.guard import may_dial, may_request
from bot.pages.reader import Reader
from tests.support.reader import local_reader

TITLE = "Harbour tides turn earlier than the tables say"
OFFICE = [ip_network("10.1.0.0/16")]
LOOPBACK = [ip_network("127.0.0.1/32")]
NOT_PUBLIC = """
    0.0.0.0 127.0.0.1 10.0.0.1 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 192.0.0.100 192.0.2.1
    198.18.0.1 224.0.0.1 239.1.1.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fec0::1 fd00::1 ff0e::1
    ::ffff:127.0.0.1 ::127.0.0.1 ::ffff:0:127.0.0.1 64:ff9b::127.0.0.1 64:ff9b:1::1 2002:7f00:1::
    2001::1 2001:db8::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public_is_refused(address):
    assert not may_dial(address, 443, ())


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800::1", "64:ff9b::93.184.215.14"])
def test_a_public_address_is_allowed_on_web_ports_only(address):
    assert [may_dial(address, port, ()) for port in (80, 443, 22)] == [True, True, False]


def test_an_allowed_network_is_open_on_any_port():
    assert may_dial("10.1.2.3", 8080, OFFICE)
    assert may_dial("::ffff:10.1.2.3", 8080, OFFICE)
    assert not may_dial("10.2.2.3", 80, OFFICE)


@pytest.mark.parametrize("proxied", [False, True])
@pytest.mark.parametrize(
    "host",
    [
        *("localhost", "localhost.", "app.localhost", "wiki", "nas.local", "db.internal."),
        *("127.1", "2130706433", "0x7f.0.0.1", "[::1]", "[::ffff:10.0.0.1]", "news.example:8080"),
    ],
)
def test_local_names_literals_and_other_ports_are_not_requested(host, proxied):
    assert not may_request(f"http://{host}/", (), proxied=proxied)


def test_behind_a_proxy_only_a_literal_can_be_in_an_allowed_network():
    assert may_request("http://10.1.2.3:8080/", OFFICE, proxied=True)
    assert not may_request("http://wiki/", OFFICE, proxied=True)
    assert may_request("http://wiki/", OFFICE, proxied=False)


@pytest.fixture
async def server():
    async def handler(request):
        server.requests.append(request.path)
        return Response(text=f"<title>{TITLE}</title>", content_type="text/html")

    server = RawTestServer(handler)
    server.requests = []
    async with server:
        yield server


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize(("allow", "page"), [((), None), (OFFICE, None), (LOOPBACK, Page(TITLE))])
async def test_loopback_is_reached_only_if_allowed(rules, server, host, allow, page):
    async with local_reader(rules, allow=allow) as reader:
        assert await reader.read(f"http://{host}:{server.port}/a") == Reading(page=page)
    assert server.requests == (["/a"] if page else [])


async def test_a_redirect_to_a_refused_address_is_not_followed(web, reader, server):
    web.redirect("https://news.example/a", f"http://127.0.0.1:{server.port}/a")
    assert await reader.read("https://news.example/a") == Reading()
    assert (web.requests, server.requests) == (["https://news.example/a"], [])


async def test_the_environments_proxy_is_not_used(rules, web, server, monkeypatch):
    monkeypatch.setenv("http_proxy", web.proxy)
    monkeypatch.setenv("no_proxy", "")
    async with local_reader(rules, allow=LOOPBACK) as reader:
        await reader.read(f"http://127.0.0.1:{server.port}/a")
    assert (web.requests, server.requests) == ([], ["/a"])


@pytest.mark.slow
async def test_the_guard_goes_with_the_readers_process(rules, server):
    url = f"http://localhost:{server.port}/a"
    async with Reader(rules, allow=OFFICE) as closed, Reader(rules, allow=LOOPBACK) as opened:
        assert await closed.read(url) == Reading()
        assert await opened.read(url) == Reading(page=Page(TITLE))
    assert server.requests == ["/a"]
