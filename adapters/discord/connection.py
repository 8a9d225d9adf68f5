"""Keeps one shard on the gateway.

This replaces `Client.connect`, which reconnects without a pause, has no setting for the gateway's
address, and ends for good on an event that it cannot parse.
"""

import asyncio
import logging
from contextlib import suppress

import aiohttp
import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from yarl import URL

from adapters.discord.access import MISSING_INTENT, WRONG_TOKEN, is_discords_own
from adapters.discord.identifies import Identifies
from adapters.discord.shard import Shard
from bot.model import UserError

log = logging.getLogger(__name__)

OPEN_SECONDS = 30
CLOSE_SECONDS = 2
_NORMAL_CLOSE = 1000
_SESSION_ENDED = (4003, 4007, 4009)
_FATAL = {
    4004: WRONG_TOKEN,
    4010: "Discord refused the shard. Check DEJALINK_DISCORD_SHARDS and the shard count.",
    4011: "Discord asks for more shards. Raise DEJALINK_DISCORD_SHARD_COUNT, or unset it.",
    4012: "Discord no longer speaks this version of its gateway. Update dejalink.",
    4013: "Discord no longer knows the intents that the bot asks for. Update dejalink.",
    4014: MISSING_INTENT,
}
_LOST = (ReconnectWebSocket, discord.ConnectionClosed, aiohttp.ClientError, OSError)


def pause(failures: int) -> float:
    return float(min(60, 2**failures / 4))


async def stay_connected(shard: Shard, gateway: URL, identifies: Identifies) -> None:
    """Runs until cancelled, or raises UserError."""
    session: DiscordWebSocket | None = None  # the last socket, while its session may be resumed
    may_identify = False
    failures = 0
    while True:
        if session is None and not may_identify:
            await identifies.take(shard.number)
            may_identify = True  # and it stays so while the gateway cannot be reached
        socket = None
        try:
            async with asyncio.timeout(OPEN_SECONDS):
                socket = await _open(shard, gateway, session, failures)
            may_identify = False
            await _listen(shard, socket)
        except _LOST as error:
            if isinstance(error, discord.ConnectionClosed) and error.code in _FATAL:
                raise UserError(_FATAL[error.code]) from None
            if socket:
                # discord.py forgets the id when Discord declares the session invalid.
                ended = not socket.session_id or socket.socket.close_code in _SESSION_ENDED
                session = None if ended else socket
        finally:
            failures = 0 if shard.live else failures + 1
            shard.set_live(False)
            if socket:
                await _close(socket)
        if failures:
            log.warning("Discord: no gateway connection; trying again in %.0f s.", pause(failures))
        await asyncio.sleep(pause(failures))


async def _open(
    shard: Shard, gateway: URL, session: DiscordWebSocket | None, failures: int
) -> DiscordWebSocket:
    # Discord names a host to resume on. That must not lead around a proxy, and it may be down.
    if session and is_discords_own(gateway) and failures < 3:
        gateway = session.gateway
    return await DiscordWebSocket.from_client(
        shard,
        initial=True,  # `Identifies` has done the waiting
        gateway=gateway,
        shard_id=shard.number,
        resume=session is not None,
        session=session.session_id if session else None,
        sequence=session.sequence if session else None,
    )


async def _listen(shard: Shard, socket: DiscordWebSocket) -> None:
    while True:
        try:
            await socket.poll_event()
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            log.warning(
                "Discord: skipped an event that could not be read (%s).", type(error).__name__
            )
        await asyncio.sleep(0)  # the event's handler runs before the next is parsed
        shard.heard()


async def _close(socket: DiscordWebSocket) -> None:
    """Only when stopping is it still open. This also ends discord.py's heartbeat thread."""
    with suppress(TimeoutError):
        async with asyncio.timeout(CLOSE_SECONDS):
            await socket.close(_NORMAL_CLOSE)
