"""Runs the bot on Telegram."""

import logging
from functools import partial

from telegram.error import InvalidToken, TelegramError

from adapters.telegram import membership, webhook
from adapters.telegram.api import MALFORMED, Api, Backoff, Json, open_api, rejected_token
from adapters.telegram.asking import offer_menu
from adapters.telegram.config import Config
from adapters.telegram.doctor import diagnose
from adapters.telegram.polling import Poller
from adapters.telegram.tasks import Tasks
from adapters.telegram.updates import Receiver
from bot.chat.core import Core

__all__ = ["Config", "diagnose", "serve"]

log = logging.getLogger(__name__)


async def serve(config: Config, core: Core) -> None:
    """Runs until cancelled. Raises UserError for what the operator must put right."""
    try:
        async with open_api(config) as api:
            me = await _sign_in(api)
            tasks = Tasks()
            receiver = Receiver(api, me, core, tasks)
            async with receiver.service.running(), tasks:
                await receiver.service.signed_in(str(me["id"]))
                tasks.in_turn((), partial(offer_menu, api))
                tasks.in_turn((), partial(membership.roll_call, api, receiver.service, me["id"]))
                if config.webhook_url:
                    await webhook.listen(api, receiver, config)
                else:
                    await Poller(api, receiver).run()
    except InvalidToken:
        raise rejected_token(config) from None


async def _sign_in(api: Api) -> Json:
    backoff = Backoff()
    while True:
        try:
            me: Json = await api.raw("getMe")
            log.info("Signed in to Telegram as @%s (%d).", me.get("username"), int(me["id"]))
        except InvalidToken:
            raise
        except (TelegramError, *MALFORMED) as error:
            await backoff.failed(error)
        else:
            if membership.in_privacy_mode(me):
                log.warning("Telegram: %s", membership.PRIVACY_MODE)
            return me
