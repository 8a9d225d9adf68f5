"""Keeps one shard on the gateway.

This replaces the loops of discord.py's `Client` and `AutoShardedClient`. They reconnect without a
pause, resume around a gateway proxy, and end for good on an event that they cannot parse.
"""

import asyncio
import logging
from contextlib import suppress

import aiohttp
import discord
from yarl import URL

from adapters.discord import internals
from adapters.discord.calls import BAD_CERTIFICATE, MALFORMED, Spacing
from adapters.discord.internals import Socket
from adapters.discord.login import MISSING_INTENT, WRONG_TOKEN, is_discords_own
from adapters.discord.shard import Shard
from bot.errors import UserError
from bot.model import DAY, SECOND, now
from bot.ports import Inbox, TryLater
from bot.runtime.retry import retry

log = logging.getLogger(__name__)

# Past 1,000 identifies (new sessions) in a day, Discord resets the bot's token.
DAILY = 900  # for all shards together, wherever they run
BURST = 60  # quick restarts that cost no wait
SPACING_SECONDS = 5  # Discord takes one identify in this time
RECONNECT_PAUSE = 0.25  # seconds, in case the gateway drops each session as it begins
TRIES_AT_THE_RESUME_HOST = 4
OPEN_SECONDS = 30
CLOSE_SECONDS = 2
_NORMAL_CLOSE = 1000
_SESSION_ENDED = (4003, 4007, 4009)
_MORE_SHARDS = 4011
_FATAL = {
    4004: WRONG_TOKEN,
    4010: "Discord refused the shard. Check DEJALINK_DISCORD_SHARDS and the shard count.",
    _MORE_SHARDS: "Discord asks for more shards. Raise DEJALINK_DISCORD_SHARD_COUNT, or unset it.",
    4012: "Discord no longer speaks this version of its gateway. Update dejalink.",
    4013: "Discord no longer knows the intents that the bot asks for. Update dejalink.",
    4014: MISSING_INTENT,
}
_LOST = (internals.Reconnect, discord.ConnectionClosed, aiohttp.ClientError, OSError)


class TooFewShards(UserError):
    """The bot is in more servers than this number of shards may serve."""


def ration(paid_until: int, at: int, shard_count: int) -> tuple[int, int]:
    """Return when a shard may identify, and its new `paid_until`.

    Each identify costs some time, and a shard may be in debt for a few of them.
    """
    allowance = max(2, DAILY // shard_count)
    burst = min(BURST, allowance // 2)
    cost = DAY // (allowance - burst)
    paid_until = min(max(paid_until, at), at + burst * cost)  # the clock may have been set back
    return max(at, paid_until - (burst - 1) * cost), paid_until + cost


class Identifies:
    """Rations new sessions. The debt is a cursor, so a crash loop is slowed like any other."""

    def __init__(self, inbox: Inbox, shard_count: int) -> None:
        self._inbox = inbox
        self._shard_count = shard_count
        self._spacing = Spacing(SPACING_SECONDS)

    async def take(self, shard_id: int) -> None:
        name = f"discord.identifies.{shard_id}"
        saved = int(await self._inbox.cursor(name) or 0)
        allowed_at, paid_until = ration(saved, now(), self._shard_count)
        if (wait := (allowed_at - now()) / SECOND) > 0:
            log.warning("Discord: too many new sessions lately; waiting %.0f s for another.", wait)
            await asyncio.sleep(wait)
        await self._inbox.accept([], {name: str(paid_until)})
        await self._spacing.wait()


class Connection:
    def __init__(self, shard: Shard, gateway: URL, identifies: Identifies) -> None:
        self._shard = shard
        self._gateway = gateway
        self._identifies = identifies
        self._session: Socket | None = None  # the last socket, while its session may be resumed
        self._resume_at = gateway
        self._may_identify = False  # and it stays so while the gateway cannot be reached
        self._failures = 0  # since it was last live

    async def run(self) -> None:
        """Until cancelled, or it raises UserError."""
        name = f"Discord, shard {self._shard.number}"
        while True:
            await retry(self._listen_until_lost, attempts=None, report_as=name)
            await asyncio.sleep(RECONNECT_PAUSE)

    async def _listen_until_lost(self) -> None:
        """Raises TryLater if it never got as far as being live."""
        shard, socket = self._shard, None
        if self._session is None and not self._may_identify:
            await self._identifies.take(shard.number)
            self._may_identify = True
        try:
            async with asyncio.timeout(OPEN_SECONDS):
                socket = await internals.open_socket(shard, self._address(), self._session)
            self._may_identify = False
            await _listen(shard, socket)
        except aiohttp.ClientConnectorCertificateError:
            self._failures += 1
            raise TryLater(BAD_CERTIFICATE) from None
        except _LOST as error:
            if isinstance(error, discord.ConnectionClosed) and error.code in _FATAL:
                kind = TooFewShards if error.code == _MORE_SHARDS else UserError
                raise kind(_FATAL[error.code]) from None
            if socket:
                named, code = internals.session_of(socket)
                self._session = socket if named and code not in _SESSION_ENDED else None
                self._resume_at = named or self._gateway
        finally:
            was_live = shard.live
            shard.set_live(False)
            if socket:  # still open only when stopping; this also ends the heartbeat's thread
                with suppress(TimeoutError):
                    async with asyncio.timeout(CLOSE_SECONDS):
                        await socket.close(_NORMAL_CLOSE)
        self._failures = 0 if was_live else self._failures + 1
        if not was_live:
            raise TryLater("no gateway connection")

    def _address(self) -> URL:
        """Discord names a host to resume on. It may be down, and must not lead around a proxy."""
        may_resume = self._session and self._failures < TRIES_AT_THE_RESUME_HOST
        return self._resume_at if may_resume and is_discords_own(self._gateway) else self._gateway


async def _listen(shard: Shard, socket: Socket) -> None:
    while True:
        try:
            await internals.dispatch_next_event(socket)
        except MALFORMED as error:
            log.warning(
                "Discord: skipped an event that could not be read (%s).", type(error).__name__
            )
        await asyncio.sleep(0)  # the event's handler runs before the next is parsed
        if shard.live:
            shard.heard_until = now()
