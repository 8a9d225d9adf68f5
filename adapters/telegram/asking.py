"""Asks Telegram what it does not tell: whether a post still stands, and stands unchanged.

No method says whether a message exists. But taking back a reaction that the bot never made fails
in one way if the message stands, and in another if it is gone. That is undocumented, and a bot that
has lost access hears "gone" too. So it counts only if the same question finds a witness: one of the
bot's own messages in that chat.
"""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress

from cachetools import LRUCache
from telegram.constants import ReactionEmoji

from adapters.telegram.api import FAILURES, Api, port_errors, says
from adapters.telegram.membership import LOOKUP_SECONDS
from bot.model import SECOND, now
from bot.ports import Probe, Refused, TryLater

REPEAT = ReactionEmoji.EYES  # 🔁 is not among the reactions that a bot may use
GONE = ("message to react not found", "message_id_invalid")
PAUSES = 0, 0.05, 0.1, 0.2, 0.4, 0.4, 0.4, 0.4  # seconds, while updates are still on their way
_WITNESSES = 3  # for each chat
_REMEMBERED = 10_000


class Questions:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._witnesses: LRUCache[int, list[str]] = LRUCache(_REMEMBERED)
        self._quiet_until: LRUCache[int, float] = LRUCache(_REMEMBERED)  # after a 429
        # The posts about which the last question settled nothing, and whether each seemed gone.
        self._unsettled: LRUCache[tuple[int, str], bool] = LRUCache(_REMEMBERED)

    def add_witness(self, chat_id: int, message_id: str) -> None:
        self._witnesses[chat_id] = [*self._witnesses.get(chat_id, ()), message_id][-_WITNESSES:]

    def drop_witness(self, chat_id: int, message_id: str) -> None:
        with suppress(KeyError, ValueError):
            self._witnesses[chat_id].remove(message_id)

    def is_unsettled(self, chat_id: int, message_id: str) -> bool:
        return (chat_id, message_id) in self._unsettled

    async def exists(self, chat_id: int, probe: Probe) -> bool:
        """One call, and a second if the post seems gone."""
        post = chat_id, probe.message_id
        others = [each for each in self._witnesses.get(chat_id, ()) if each != probe.message_id]
        witnesses = [*others[-1:], *filter(None, [probe.answer_id])]
        # A second try begins with another witness: without one, asking again would settle nothing.
        is_second_try = self._unsettled.setdefault(post, False)
        if is_second_try and not (witnesses and await self._vouches(chat_id, witnesses[0])):
            return True
        is_gone = await self._stands(chat_id, probe.message_id, probe.has_our_reaction) is False
        self._unsettled[post] = is_gone
        needs_witness = is_gone and not is_second_try
        if needs_witness and not (witnesses and await self._vouches(chat_id, witnesses[-1])):
            return True
        self._unsettled.pop(post, None)
        return not is_gone

    async def _vouches(self, chat_id: int, witness: str) -> bool:
        if not (stands := await self._stands(chat_id, witness)):
            self.drop_witness(chat_id, witness)
        return bool(stands)

    async def _stands(self, chat_id: int, message_id: str, reacted: bool = False) -> bool | None:
        """None if the reply says neither."""
        if now() < self._quiet_until.get(chat_id, 0):
            raise TryLater("too many questions")
        reaction = [REPEAT] if reacted else []  # or asking would take it away
        try:
            with port_errors():
                await self._api.bot.set_message_reaction(
                    chat_id, int(message_id), reaction, read_timeout=LOOKUP_SECONDS
                )
        except TryLater as error:
            self._quiet_until[chat_id] = now() + (error.seconds or 0) * SECOND
            raise
        except Refused as error:
            if not says(error, "reaction_empty"):
                return False if says(error, *GONE) else None
        return True


async def is_unpinned(api: Api, chat_id: int, message_id: int) -> bool:
    """Telegram names only the newest pinned message, so any older one may be pinned too."""
    with suppress(*FAILURES):
        chat = await api.json("getChat", chat_id=chat_id)
        return int(chat.get("pinned_message", {}).get("message_id", 0)) < message_id
    return False


async def is_all_heard(
    api: Api, webhook_url: str | None, since: int, taken: Callable[[], int]
) -> bool:
    """Telegram counts the updates that are unconfirmed, and none is confirmed until it is stored.

    Another chat's flood may keep that above none. But polled updates come in order, so it is
    enough to have `taken` as many more as were waiting.
    """
    enough = math.inf
    with suppress(*FAILURES):
        for pause in PAUSES:
            await asyncio.sleep(pause)
            info = await api.json("getWebhookInfo")
            is_cut_off = info.get("last_synchronization_error_date", 0) * SECOND >= since
            if is_cut_off or info["url"] != (webhook_url or ""):
                break
            waiting = info["pending_update_count"]
            enough = min(enough, taken() + waiting)
            if not waiting or (not webhook_url and taken() >= enough):
                return True
    return False
