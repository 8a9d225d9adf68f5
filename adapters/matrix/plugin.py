"""Runs the bot on Matrix."""

import asyncio
import logging
from contextlib import suppress

from bot.chat.service import Backoff, Core, Service

from adapters.matrix.account import refusal, signed_in
from adapters.matrix.api import Rejected, SignedOut, open_api
from adapters.matrix.backlog import Backlog
from adapters.matrix.client import Client
from adapters.matrix.config import Config
from adapters.matrix.doctor import diagnose
from adapters.matrix.membership import Membership
from adapters.matrix.outlet import MatrixOutlet
from adapters.matrix.progress import Progress
from adapters.matrix.sending import Sender
from adapters.matrix.sync import Sync
from adapters.matrix.timeline import Timeline
from bot.ports import TryLater

__all__ = ["Config", "diagnose", "serve"]

log = logging.getLogger(__name__)

SECONDS_TO_FINISH = 2


async def serve(config: Config, core: Core) -> None:
    """Runs until cancelled. Raises UserError for what the operator must put right."""
    backoff = Backoff()
    async with open_api(config.homeserver) as api:
        while True:
            try:
                async with signed_in(api, config) as encryption:
                    backoff.reset()
                    await _listen(Client(config, api, encryption), core)
            except Rejected as error:
                raise refusal(config, error) from None
            except TryLater as error:
                seconds = backoff.next(error.seconds)
                log.warning("Matrix: not signed in (%s). Next try in %.0f s.", error, seconds)
                await asyncio.sleep(seconds)


async def _listen(client: Client, core: Core) -> None:
    """Ends only by raising SignedOut, when the server takes the token back."""
    sender = Sender(client)
    outlet = MatrixOutlet(client, sender)
    service = Service(core, outlet)
    membership = Membership(client, service)
    progress = Progress(service, client.config.user)
    timeline = Timeline(client, service, outlet, sender, membership, progress)
    sync = Sync(client, service, membership, progress)
    await service.signed_in(client.config.user)
    missed = await sync.start()
    async with service.running():
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(progress.keep_saving())
                tasks.create_task(client.encryption.keep_up())
                backlog = Backlog(client, timeline, membership, progress, tasks)
                await sync.run(missed, backlog, tasks)
        except* SignedOut as errors:
            raise errors.exceptions[0] from None
        finally:
            with suppress(TimeoutError):  # or the latest commands would be obeyed a second time
                await asyncio.wait_for(progress.save(), SECONDS_TO_FINISH)
