"""Takes updates by long polling or by webhook, and confirms one only once it is stored.

The library's own loop confirms a batch as soon as it is in memory, so a crash would lose it.
Any number of processes can share a webhook, behind one load balancer.
"""

import asyncio
import hashlib
import hmac
import json
import logging
from contextlib import suppress
from functools import partial

from aiohttp import web
from telegram.error import BadRequest, Conflict, InvalidToken

from adapters.telegram.api import FAILURES, UPDATE_KINDS, Api, Json, describe, says, try_later
from adapters.telegram.events import Receiver
from bot.errors import UserError
from bot.model import now
from bot.ports import Inbox
from bot.runtime.retry import retry
from bot.settings import Settings

log = logging.getLogger(__name__)

POLL_SECONDS = 25
REST_SECONDS = 0.2  # between polls that bring nothing new, which some servers answer at once
_RIVAL = ". Another program is using this bot's token: stop it, or run both behind a webhook"

MAX_BODY_BYTES = 1 << 20
WATCH_SECONDS = 60.0
_OURS = "webhook"  # the cursor with a hash of the address that this database's bot has set
_SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"
_GRACE_SECONDS = 1.0  # on stopping; Telegram sends again whatever got no 200


def _is_update(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("update_id"), int)


class Poller:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._has_polled = False
        self.rival_seen_at = 0  # the updates that another program took never come here

    async def run(self, inbox: Inbox, receiver: Receiver) -> None:
        """Until a poll fails."""
        updates = await self._poll(inbox, None, 0)  # to know at once whether Telegram is there
        if self._has_polled:
            log.info("Telegram answers again.")
        self._has_polled = True
        inbox.listening()
        clock = asyncio.get_running_loop().time
        while True:
            await receiver.take(updates)
            # An offset confirms every lower id, so it is used once and never kept: after a quiet
            # week the ids start again, maybe lower.
            offset = updates[-1]["update_id"] + 1 if updates else None
            began, earlier = clock(), updates
            updates = await self._poll(inbox, offset, POLL_SECONDS)
            if not updates or updates == earlier:
                await asyncio.sleep(began + REST_SECONDS - clock())

    async def _poll(self, inbox: Inbox, offset: int | None, seconds: int) -> list[Json]:
        try:
            batch = await self._api.json(
                "getUpdates", offset=offset, timeout=seconds, allowed_updates=UPDATE_KINDS
            )
            return list(filter(_is_update, batch))
        except Conflict as error:
            # A webhook that appears after the start is a running program's.
            if says(error, "webhook is active") and not self._has_polled:
                with suppress(*FAILURES):
                    await _delete_own_webhook(self._api, inbox)
                    return []
            self.rival_seen_at = now()
            raise try_later(error, _RIVAL) from None
        except FAILURES as error:
            if isinstance(error, InvalidToken) and says(error, "unauthorized"):
                raise self._api.rejected_token() from None
            raise try_later(error) from None


async def listen(api: Api, inbox: Inbox, receiver: Receiver, settings: Settings) -> None:
    """Runs until cancelled. The webhook stays set, for the other processes and the next start."""
    url, secret = settings.telegram_webhook_url, settings.telegram_webhook_secret
    assert url and secret, "the settings refuse an address without a secret"
    runner = web.AppRunner(
        _application(receiver, secret),
        access_log=None,
        auto_decompress=False,
        shutdown_timeout=_GRACE_SECONDS,
    )
    await runner.setup()
    try:
        host, port = settings.telegram_webhook_listen
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise UserError(
                f"Cannot listen on {host}:{port} ({error.strerror}). "
                "Change DEJALINK_TELEGRAM_WEBHOOK_LISTEN."
            ) from None
        log.info("Taking Telegram's updates on %s:%s.", host, port)
        await _keep_registered(api, inbox, url, secret)
    finally:
        await runner.cleanup()


async def _delete_own_webhook(api: Api, inbox: Inbox) -> None:
    """In order to poll. Any other webhook may be that of the same bot in production."""
    url = (await api.bot.get_webhook_info()).url
    if url and await inbox.cursor(_OURS) != _hashed(url):
        raise UserError(
            "This Telegram bot has a webhook that was not set with this database, so it may be "
            "running elsewhere. Use another token, or set DEJALINK_TELEGRAM_WEBHOOK_URL. To remove "
            "the webhook and poll here, open https://api.telegram.org/bot<token>/deleteWebhook, "
            "with the bot's token in place of <token>."
        )
    await api.bot.delete_webhook()
    await inbox.accept([], {_OURS: ""})
    log.info("Deleted the bot's Telegram webhook, in order to poll.")


def _hashed(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()  # an address may hold a secret


def _application(receiver: Receiver, secret: str) -> web.Application:
    async def take(request: web.Request) -> web.Response:
        offered = request.headers.get(_SECRET_HEADER, "").encode(errors="replace")
        if not hmac.compare_digest(offered, secret.encode()):
            raise web.HTTPForbidden(text="Wrong secret token.")
        try:
            update = json.loads(await request.read())
        except (ValueError, RecursionError, ConnectionError):
            update = None
        if not _is_update(update):
            raise web.HTTPBadRequest(text="Not a Telegram update.")
        await receiver.take([update])
        return web.Response()

    application = web.Application(client_max_size=MAX_BODY_BYTES)
    application.router.add_post("/{path:.*}", take)  # a load balancer may rewrite the path
    return application


async def _keep_registered(api: Api, inbox: Inbox, url: str, secret: str) -> None:
    """Nothing tells a process that another program has deleted or changed its webhook."""

    async def register() -> None:
        # Retried here and not by the core, so that the process takes updates meanwhile.
        await retry(partial(_register, api, url, secret), attempts=None, report_as="Telegram")
        await inbox.accept([], {_OURS: _hashed(url)})
        inbox.listening()

    await register()
    while True:
        await asyncio.sleep(WATCH_SECONDS)
        with suppress(*FAILURES):
            registered = (await api.bot.get_webhook_info()).url
            inbox.listening(registered == url)
            if not registered:
                log.warning("Another program deleted the bot's Telegram webhook. Setting it again.")
                await register()
            elif registered != url:
                log.warning("Telegram sends this bot's updates to another program's webhook.")


async def _register(api: Api, url: str, secret: str) -> None:
    try:
        await api.bot.set_webhook(url, secret_token=secret, allowed_updates=UPDATE_KINDS)
    except BadRequest as error:
        if says(error, "failed to resolve host"):
            raise try_later(error, ". If that lasts, check DEJALINK_TELEGRAM_WEBHOOK_URL") from None
        raise UserError(
            f"Telegram refused the webhook ({describe(error)}). Check "
            "DEJALINK_TELEGRAM_WEBHOOK_URL and DEJALINK_TELEGRAM_WEBHOOK_SECRET."
        ) from None
    except InvalidToken:  # the token has just worked, so the method is missing
        log.warning("This Bot API server has no setWebhook: point it at the bot yourself.")
    except FAILURES as error:
        raise try_later(error) from None
