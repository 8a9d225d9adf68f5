"""Long polling that confirms an update only once it is stored.

The library's own loop confirms a batch as soon as it is in memory, so a crash would lose it.
Telegram takes an offset as confirming all that came before it, and shows the 100 updates from
there on. So while one chat's update is unfinished, the offset stays, and the same poll is repeated
to find other chats' updates behind it. A flood would fill all 100, so `Backlog` stores it.
"""

import asyncio
import logging
from contextlib import suppress

from bot.chat.service import Backoff
from telegram.error import Conflict, InvalidToken

from adapters.telegram.api import FAILURES, UPDATE_KINDS, Api, Json, says, wait_out
from adapters.telegram.events import Receiver, is_update
from adapters.telegram.tasks import Handling, is_put_off

log = logging.getLogger(__name__)

_POLL_SECONDS = 25
_PATIENCE_SECONDS = 0.05  # after this, look for other chats' updates behind the unfinished ones
_REPEAT_SECONDS = 0.5  # an offset that is repeated sooner gets one update only
_TRAVEL_SECONDS = 0.1  # by which one poll may take longer to reach Telegram than the next
_RIVAL = "Another program is using this bot's token: stop it, or run both behind a webhook. "


class Poller:
    def __init__(self, api: Api, receiver: Receiver) -> None:
        self._api = api
        self._receiver = receiver
        self._offset: int | None = None
        self._unconfirmed: dict[int, Handling | None] = {}  # by update id, in Telegram's order
        self._may_delete_webhook = True

    async def run(self) -> None:
        """Raises InvalidToken if the token is revoked."""
        clock, backlog = asyncio.get_running_loop().time, self._receiver.backlog
        seconds, rests = 0, Backoff(first=0.01, longest=0.5)
        while True:
            began, offset = clock(), self._offset
            updates = await self._poll(seconds)
            repeat_at = min(clock(), began + _TRAVEL_SECONDS) + _REPEAT_SECONDS
            for update in updates:
                self._unconfirmed[update["update_id"]] = self._receiver.accept(update)
            await backlog.take_floods()
            if storing := [t for t in self._unconfirmed.values() if t and not backlog.holds(t)]:
                await asyncio.wait(storing, timeout=_PATIENCE_SECONDS)
            first = self._advance()
            if self._offset != offset:
                rests.reset()
            elif first and not first.done():
                await asyncio.wait([first], timeout=repeat_at - clock())
                self._advance()
            else:  # some servers answer at once although they have nothing
                await asyncio.sleep(began + rests.next(None) - clock())
            seconds = _POLL_SECONDS

    def _advance(self) -> Handling | None:
        """Move the offset past the leading updates that are stored. Return the first that isn't."""
        for update_id, task in list(self._unconfirmed.items()):
            undone = task and (not task.done() or is_put_off(task))
            if task and undone and not self._receiver.backlog.holds(task):
                return task
            del self._unconfirmed[update_id]
            self._offset = update_id + 1
        return None

    async def _poll(self, seconds: int) -> list[Json]:
        backoff = Backoff(longest=30.0)
        while True:
            try:
                batch = await self._api.raw(
                    "getUpdates", offset=self._offset, timeout=seconds, allowed_updates=UPDATE_KINDS
                )
                updates = list(filter(is_update, batch))
            except FAILURES as error:
                if isinstance(error, InvalidToken) and says(error, "unauthorized"):
                    raise
                rival = isinstance(error, Conflict)
                if not (
                    rival and says(error, "webhook is active") and await self._delete_webhook()
                ):
                    self._receiver.service.connected(False)
                    await wait_out(error, backoff, _RIVAL if rival else "")
                seconds = 0  # to know at once when Telegram is back
            else:
                if backoff.failures:
                    log.info("Telegram answers again.")
                self._may_delete_webhook = False
                self._receiver.service.connected(True)
                return updates

    async def _delete_webhook(self) -> bool:
        """Only one that was left from before the start: a later one is a running program's."""
        if self._may_delete_webhook:
            with suppress(*FAILURES):
                await self._api.raw("deleteWebhook")
                log.info("Deleted the bot's Telegram webhook, in order to poll.")
                self._may_delete_webhook = False
                return True
        return False
