"""Takes updates by webhook. Any number of processes can do so behind one load balancer."""

import asyncio
import hmac
import json
import logging
from contextlib import suppress

from aiohttp import web
from bot.chat.service import Backoff, Service
from telegram.error import BadRequest, InvalidToken

from adapters.telegram.api import FAILURES, UPDATE_KINDS, Api, describe, wait_out
from adapters.telegram.config import Config
from adapters.telegram.events import Receiver, is_update
from bot.model import UserError

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 1 << 20
WATCH_SECONDS = 60.0
_SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"
_GRACE_SECONDS = 1.0  # on stopping; Telegram sends again whatever got no 200


async def listen(api: Api, receiver: Receiver, config: Config) -> None:
    """Runs until cancelled. The webhook stays set, for the other processes and the next start."""
    if not config.webhook_secret:
        raise UserError("A Telegram webhook needs DEJALINK_TELEGRAM_WEBHOOK_SECRET.")
    runner = web.AppRunner(
        _application(receiver, config.webhook_secret),
        access_log=None,
        auto_decompress=False,
        shutdown_timeout=_GRACE_SECONDS,
    )
    await runner.setup()
    try:
        host, port = config.webhook_listen
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise UserError(
                f"Cannot listen on {host}:{port} ({error.strerror}). "
                "Change DEJALINK_TELEGRAM_WEBHOOK_LISTEN."
            ) from None
        await _register(api, config)
        receiver.service.connected(True)
        log.info("Taking Telegram's updates on %s:%s.", host, port)
        await _watch(api, receiver.service, config)
    finally:
        await runner.cleanup()


def _application(receiver: Receiver, secret: str) -> web.Application:
    async def take(request: web.Request) -> web.Response:
        offered = request.headers.get(_SECRET_HEADER, "").encode(errors="replace")
        if not hmac.compare_digest(offered, secret.encode()):
            raise web.HTTPForbidden(text="Wrong secret token.")
        try:
            update = json.loads(await request.read())
        except (ValueError, RecursionError, ConnectionError):
            update = None
        if not is_update(update):
            raise web.HTTPBadRequest(text="Not a Telegram update.")
        if (storing := receiver.accept(update)) and not await asyncio.shield(storing):
            raise web.HTTPServiceUnavailable(text="This chat is too busy.")
        return web.Response()

    application = web.Application(client_max_size=MAX_BODY_BYTES)
    application.router.add_post("/{path:.*}", take)  # a load balancer may rewrite the path
    return application


async def _watch(api: Api, service: Service, config: Config) -> None:
    """Nothing tells a process that another program has deleted or changed its webhook."""
    while True:
        await asyncio.sleep(WATCH_SECONDS)
        with suppress(*FAILURES):
            url = (await api.raw("getWebhookInfo"))["url"]
            service.connected(url == config.webhook_url)
            if not url:
                log.warning("Another program deleted the bot's Telegram webhook. Setting it again.")
                await _register(api, config)
                service.connected(True)
            elif url != config.webhook_url:
                log.warning("Telegram sends this bot's updates to another program's webhook.")


async def _register(api: Api, config: Config) -> None:
    backoff = Backoff(longest=30.0)
    while True:
        try:
            await api.raw(
                "setWebhook",
                url=config.webhook_url,
                secret_token=config.webhook_secret,
                allowed_updates=UPDATE_KINDS,
            )
        except BadRequest as error:
            raise UserError(
                f"Telegram refused the webhook ({describe(error)}). Check "
                "DEJALINK_TELEGRAM_WEBHOOK_URL and DEJALINK_TELEGRAM_WEBHOOK_SECRET."
            ) from None
        except InvalidToken:  # the token has just worked, so the method is missing
            log.warning("This Bot API server has no setWebhook: point it at the bot yourself.")
        except FAILURES as error:
            await wait_out(error, backoff)
            continue
        return
