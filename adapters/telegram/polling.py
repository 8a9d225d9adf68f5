"""Long polling that confirms an update only once it is stored.

The library's own loop confirms a batch as soon as it is in memory, so a crash would lose it.
"""

import asyncio
import logging
from contextlib import suppress

from telegram.error import Conflict, InvalidToken, TelegramError

from adapters.telegram.api import MALFORMED, UPDATE_KINDS, Api, Backoff, Json, says
from adapters.telegram.updates import Receiver, is_update

log = logging.getLogger(__name__)

_POLL_SECONDS = 25
_PATIENCE_SECONDS = 0.2  # after this, look for other chats' updates behind the unfinished ones
_FIRST_REST, _LONGEST_REST = 0.01, 0.5  # between polls that bring nothing
_RIVAL = "Another program is using this bot's token: stop it, or run both behind a webhook. "


class Poller:
    def __init__(self, api: Api, receiver: Receiver) -> None:
        self._api = api
        self._receiver = receiver
        self._offset: int | None = None  # sending it confirms all that came before
        self._webhook_deleted = False

    async def run(self) -> None:
        """Raises InvalidToken if the token is revoked."""
        clock = asyncio.get_running_loop().time
        seconds, rest = 0, _FIRST_REST
        while True:
            began = clock()
            if await self._take(await self._poll(seconds)):
                rest = _FIRST_REST
            else:  # some servers answer at once although they have nothing
                await asyncio.sleep(began + rest - clock())
                rest = min(1.5 * rest, _LONGEST_REST)
            seconds = _POLL_SECONDS

    async def _take(self, updates: list[Json]) -> bool:
        """Move the offset past the leading updates that are stored. Return whether it moved."""
        before = self._offset
        storing = [self._receiver.accept(update) for update in updates]
        if tasks := [task for task in storing if task]:
            await asyncio.wait(tasks, timeout=_PATIENCE_SECONDS)
        for update, task in zip(updates, storing, strict=True):
            if task and (not task.done() or task.cancelled()):
                break
            self._offset = update["update_id"] + 1
        return self._offset != before

    async def _poll(self, seconds: int) -> list[Json]:
        backoff = Backoff()
        while True:
            try:
                batch = await self._api.raw(
                    "getUpdates", offset=self._offset, timeout=seconds, allowed_updates=UPDATE_KINDS
                )
                updates = list(filter(is_update, batch))
            except (TelegramError, *MALFORMED) as error:
                if isinstance(error, InvalidToken) and says(error, "unauthorized"):
                    raise
                rival = isinstance(error, Conflict)
                if not (rival and says(error, "webhook") and await self._delete_webhook()):
                    self._receiver.service.connected(False)
                    await backoff.failed(error, _RIVAL if rival else "")
                seconds = 0  # to know at once when Telegram is back
            else:
                backoff.succeeded()
                self._receiver.service.connected(True)
                return updates

    async def _delete_webhook(self) -> bool:
        """Only once: a webhook that comes back belongs to a running program."""
        if not self._webhook_deleted:
            with suppress(TelegramError, *MALFORMED):
                await self._api.delete_webhook()
                log.info("Deleted the bot's Telegram webhook, in order to poll.")
                self._webhook_deleted = True
                return True
        return False
