"""The optional endpoint for probes (/health) and for Prometheus (/metrics)."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from bot.chat.core import Core
from bot.errors import UserError


@asynccontextmanager
async def serving_health(core: Core, host: str, port: int) -> AsyncIterator[None]:
    async def health(_: web.Request) -> web.Response:
        parts = {"database": core.db.healthy}
        for metric in core.metrics.connected.collect():
            parts |= {sample.labels["platform"]: bool(sample.value) for sample in metric.samples}
        return web.json_response(parts, status=200 if all(parts.values()) else 503)

    app = web.Application()
    app.router.add_get("/health", health)
    app.router.add_get("/metrics", make_aiohttp_handler(core.metrics.registry))
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        raise UserError(f"DEJALINK_HEALTH_LISTEN: {error.strerror}.") from None
    else:
        yield
    finally:
        await runner.cleanup()
