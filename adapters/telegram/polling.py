"""Long polling that confirms an update only once it is stored.

The library's own loop confirms a batch as soon as it is in memory, so a crash would lose it.
"""

import asyncio
import logging
from contextlib import suppress

from telegram.error import Conflict, InvalidToken

from adapters.telegram.api import FAILURES, UPDATE_KINDS, Api, Json, says, try_later
from adapters.telegram.events import Receiver, is_update
from adapters.telegram.webhook import delete_if_ours
from bot.model import now
from bot.ports import Inbox

log = logging.getLogger(__name__)

POLL_SECONDS = 25
REST_SECONDS = 0.2  # between polls that bring nothing new, which some servers answer at once
_RIVAL = ". Another program is using this bot's token: stop it, or run both behind a webhook"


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
            return list(filter(is_update, batch))
        except Conflict as error:
            # A webhook that appears after the start is a running program's.
            if says(error, "webhook is active") and not self._has_polled:
                with suppress(*FAILURES):
                    await delete_if_ours(self._api, inbox)
                    return []
            self.rival_seen_at = now()
            raise try_later(error, _RIVAL) from None
        except FAILURES as error:
            if isinstance(error, InvalidToken) and says(error, "unauthorized"):
                raise self._api.rejected_token() from None
            raise try_later(error) from None
