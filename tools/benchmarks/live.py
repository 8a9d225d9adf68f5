"""A bot as a process between a stand-in platform and a web on which every page exists."""

import asyncio
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp.web import Response

from tests.support.process import Dejalink
from tests.support.web import Web, html
from tools.benchmarks.release import RUN


class EveryPage(Web):
    def _open_tunnel(self, connection, host):
        # One certificate serves every host: making a key would slow the stand-in.
        super()._open_tunnel(connection, "*.web.example")

    async def _answer(self, request):
        title = f"Harbour tides turn early at {request.host}{request.path}"
        return Response(text=html(title, summary="Words. " * 50), content_type="text/html")


@asynccontextmanager
async def installation(kind=Dejalink):
    with tempfile.TemporaryDirectory() as folder:
        async with EveryPage() as web, kind(folder, **web.env) as dejalink:
            yield dejalink


@asynccontextmanager
async def running_dejalink(platform, release=None):
    """With the folder of a `release`, that one."""
    async with installation() as dejalink:
        if release:
            dejalink.command, dejalink.env["PYTHONPATH"] = RUN, release
            dejalink.env["DEJALINK_ALLOWED_CHATS"] = ""  # it is public by default, and knows no *
        await dejalink.start(**platform.env)
        await platform.connected()
        yield dejalink.process


@asynccontextmanager
async def running_echo(platform):
    script = Path(__file__).with_name("echo.py")
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", script, platform.name, env=platform.env
    )
    try:
        await platform.connected()
        yield process
    finally:
        process.kill()
        await process.wait()
