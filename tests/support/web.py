"""A stand-in for the web: a loopback HTTP proxy that answers for every host and never dials out."""

import asyncio
import ssl
import tempfile
from contextlib import suppress
from functools import cache
from html import escape
from pathlib import Path

import ada_url
import trustme
from aiohttp import web


def html(title=None, *, site_name=None, summary=None, picture=None):
    facts = {"og:site_name": site_name, "og:description": summary, "og:image": picture}
    head = [f'<meta property="{k}" content="{escape(v)}">' for k, v in facts.items() if v]
    if title is not None:
        head.append(f"<title>{escape(title)}</title>")
    return f"<!doctype html><html><head>{''.join(head)}</head><body><p>Text</p></body></html>"


def _as_requested(url):
    return ada_url.URL(url).href.partition("#")[0].removesuffix("?")


async def _wait(delay):
    await (delay.wait() if isinstance(delay, asyncio.Event) else asyncio.sleep(delay))


_authority = cache(trustme.CA)


@cache
def _context_for(host):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _authority().issue_cert(host).configure_cert(context)
    return context


class Web:
    """Use with `async with`. A `delay` is seconds, or an `asyncio.Event` to wait for."""

    def __init__(self):
        self.requests = []  # every URL asked for, in order
        self._handlers = {}
        self._tunnels = set()

    def page(
        self, url, title=None, *, site_name=None, summary=None, picture=None, status=200, delay=0
    ):
        text = html(title, site_name=site_name, summary=summary, picture=picture)
        self.document(url, text, status=status, delay=delay)

    def document(self, url, text, *, status=200, delay=0):
        """Serve this HTML as it is."""

        async def handler(_):
            await _wait(delay)
            return web.Response(text=text, status=status, content_type="text/html")

        self.handle(url, handler)

    def redirect(self, url, to, *, delay=0):
        async def handler(_):
            await _wait(delay)
            return web.Response(status=302, headers={"Location": to})

        self.handle(url, handler)

    def handle(self, url, handler):
        self._handlers[_as_requested(url)] = handler

    async def __aenter__(self):
        self._folder = tempfile.TemporaryDirectory()
        certificate = Path(self._folder.name, "authority.pem")
        _authority().cert_pem.write_to_path(certificate)
        self._site = web.Server(
            self._answer, handler_cancellation=True, access_log=None, max_line_size=2**16
        )
        self._listener = await asyncio.get_running_loop().create_server(
            lambda: _Doorway(self._site, self._open_tunnel), "127.0.0.1", 0, backlog=1024
        )
        self.proxy = f"http://127.0.0.1:{self._listener.sockets[0].getsockname()[1]}"
        self.env = {"DEJALINK_FETCH_PROXY": self.proxy, "SSL_CERT_FILE": str(certificate)}
        return self

    async def __aexit__(self, *_):
        self._listener.close()
        for tunnel in self._tunnels:
            tunnel.cancel()
        for connection in self._site.connections:
            if connection.transport:
                connection.transport.abort()
        await asyncio.gather(*self._tunnels, self._site.shutdown(0.1), return_exceptions=True)
        self._folder.cleanup()

    async def _answer(self, request):
        scheme = "https" if request.get_extra_info("sslcontext") else "http"
        url = f"{scheme}://{request.host}{request.rel_url.raw_path_qs}"
        self.requests.append(url)
        if handler := self._handlers.get(url):
            return await handler(request)
        return web.Response(status=404)

    def _open_tunnel(self, connection, host):
        async def serve():
            loop = asyncio.get_running_loop()
            with suppress(OSError):  # the client hung up, or distrusts the certificate
                connection.send(b"HTTP/1.1 200 OK\r\n\r\n")
                await loop.connect_accepted_socket(self._site, connection, ssl=_context_for(host))

        tunnel = asyncio.create_task(serve())
        self._tunnels.add(tunnel)
        tunnel.add_done_callback(self._tunnels.discard)


class _Doorway(asyncio.Protocol):
    """Reads a connection's first request, then hands it to the site, through TLS after CONNECT."""

    def __init__(self, site, open_tunnel):
        self._site = site
        self._open_tunnel = open_tunnel
        self._received = b""

    def connection_made(self, transport):
        self._transport = transport

    def data_received(self, data):
        self._received += data
        if b"\r\n\r\n" not in self._received:
            return
        method, target, _ = self._received.split(b" ", 2)
        if method == b"CONNECT":
            connection = self._transport.get_extra_info("socket").dup()
            self._transport.abort()
            self._open_tunnel(connection, target.decode().rpartition(":")[0].strip("[]"))
        else:
            handler = self._site()
            self._transport.set_protocol(handler)
            handler.connection_made(self._transport)
            handler.data_received(self._received)
