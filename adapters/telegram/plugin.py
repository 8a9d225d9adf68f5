"""Runs the bot on Telegram."""

import logging

from bot.chat.service import Backoff, Core
from telegram.error import InvalidToken

from adapters.telegram import membership, webhook
from adapters.telegram.api import FAILURES, Api, Json, open_api, rejected_token, wait_out
from adapters.telegram.config import Config
from adapters.telegram.doctor import diagnose
from adapters.telegram.events import Receiver
from adapters.telegram.menus import declare_menus
from adapters.telegram.polling import Poller
from adapters.telegram.tasks import Tasks

__all__ = ["Config", "diagnose", "serve"]

log = logging.getLogger(__name__)


async def serve(config: Config, core: Core) -> None:
    """Runs until cancelled. Raises UserError for what the operator must put right."""
    try:
        async with open_api(config) as api:
            me = await _sign_in(api)
            tasks = Tasks()
            receiver = Receiver(api, me, core, tasks)
            service = receiver.service
            async with service.running(), tasks:
                await service.signed_in(str(me["id"]))
                await receiver.backlog.resume()
                tasks.start(declare_menus(api, service, me["id"], core.default_language))
                tasks.start(membership.roll_call(api, service, me["id"]))
                if config.webhook_url:
                    await webhook.listen(api, receiver, config)
                else:
                    await Poller(api, receiver).run()
    except InvalidToken:
        raise rejected_token(config) from None


async def _sign_in(api: Api) -> Json:
    backoff = Backoff(longest=30.0)
    while True:
        try:
            me: Json = await api.raw("getMe")
            log.info("Signed in to Telegram as @%s (%d).", me.get("username"), int(me["id"]))
        except InvalidToken:
            raise
        except FAILURES as error:
            await wait_out(error, backoff)
        else:
            if membership.in_privacy_mode(me):
                log.warning("Telegram: %s", membership.PRIVACY_MODE)
            return me
