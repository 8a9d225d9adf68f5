"""Keeps one shard on the gateway.

This replaces `Client.connect`, which reconnects without a pause, has no setting for the gateway's
address, and ends for good on an event that it cannot parse.
"""

import asyncio
import logging
from contextlib import suppress

import aiohttp
import discord
from bot.chat.service import Backoff
from yarl import URL

from adapters.discord import internals
from adapters.discord.errors import MALFORMED
from adapters.discord.identifies import Identifies
from adapters.discord.internals import Socket
from adapters.discord.login import MISSING_INTENT, WRONG_TOKEN, is_discords_own
from adapters.discord.shard import Shard
from bot.model import UserError

log = logging.getLogger(__name__)

FIRST_PAUSE = 0.25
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


async def stay_connected(shard: Shard, gateway: URL, identifies: Identifies) -> None:
    """Runs until cancelled, or raises UserError."""
    session: Socket | None = None  # the last socket, while its session may be resumed
    may_identify = False
    resume_at = gateway
    backoff = Backoff(FIRST_PAUSE)
    while True:
        if session is None and not may_identify:
            await identifies.take(shard.number)
            may_identify = True  # and it stays so while the gateway cannot be reached
        # Discord names a host to resume on. That must not lead around a proxy, and it may be down.
        goes_there = session and is_discords_own(gateway) and backoff.failures <= 3
        socket = None
        try:
            async with asyncio.timeout(OPEN_SECONDS):
                socket = await internals.open_socket(
                    shard, resume_at if goes_there else gateway, session
                )
            may_identify = False
            await _listen(shard, socket)
        except _LOST as error:
            if isinstance(error, discord.ConnectionClosed) and error.code in _FATAL:
                kind = TooFewShards if error.code == _MORE_SHARDS else UserError
                raise kind(_FATAL[error.code]) from None
            if socket:
                named, code = internals.session_of(socket)
                session = socket if named and code not in _SESSION_ENDED else None
                resume_at = named or gateway
        finally:
            was_live = shard.live
            shard.set_live(False)
            if socket:
                await _close(socket)
        if was_live:
            backoff.reset()
        pause = backoff.next()
        if not was_live:
            log.warning("Discord: no gateway connection; trying again in %.0f s.", pause)
        await asyncio.sleep(pause)


async def _listen(shard: Shard, socket: Socket) -> None:
    while True:
        try:
            await internals.dispatch_next_event(socket)
        except MALFORMED as error:
            log.warning(
                "Discord: skipped an event that could not be read (%s).", type(error).__name__
            )
        await asyncio.sleep(0)  # the event's handler runs before the next is parsed
        shard.heard()


async def _close(socket: Socket) -> None:
    """Only when stopping is it still open. This also ends discord.py's heartbeat thread."""
    with suppress(TimeoutError):
        async with asyncio.timeout(CLOSE_SECONDS):
            await socket.close(_NORMAL_CLOSE)
