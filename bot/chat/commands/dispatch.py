"""Gives each command its place among its space's events, within limits, and delivers its reply."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from cachetools import TTLCache

from bot.chat.commands.running import Commands, command_for
from bot.chat.core import Core
from bot.model import Request
from bot.ports import Refused, Responder, TryLater
from bot.runtime.backoff import patiently
from bot.runtime.tasks import InOrder, Tasks, contained
from bot.runtime.turns import Turns, acting_for, current_space, intake_of
from bot.text import Reply
from bot.wording import commands as words
from bot.wording.phrases import Phrase, Refusal

log = logging.getLogger(__name__)

PER_MINUTE = 30  # for one member in one space
SLOW_AT_ONCE = 64
SLOW_FOR_A_SPACE = 4
SLOW_WAITING = 30  # in one space
REPLIES_WAITING = 60  # in one space; past that, a command takes effect without a reply
QUICK = 0.7  # seconds; Discord wants a first response within three

Result = Reply | Phrase  # a phrase is a refusal


@dataclass(slots=True)
class _Minute:
    """One member's commands, in the minute that began with the first of them."""

    count: int = 0
    refused: bool = False


class Dispatcher:
    def __init__(self, core: Core, commands: Commands, events: InOrder, background: Tasks) -> None:
        self._core = core
        self._commands = commands
        self._events = events
        self._background = background
        self._minutes: TTLCache[tuple[str, str], _Minute] = TTLCache(
            50_000, 60, timer=core.clock.monotonic
        )
        self._turns = Turns(SLOW_AT_ONCE, SLOW_FOR_A_SPACE)
        self._slow: Counter[str] = Counter()
        self._replies: Counter[str] = Counter()

    async def dispatch(self, request: Request, responder: Responder) -> None:
        """A command that changes something runs in order with the events. A slow one only reads,
        and runs beside those that come after it."""
        space, slow = current_space(), command_for(request).slow
        minute = self._minutes.setdefault((space, request.author.id), _Minute())
        minute.count += 1
        if minute.count > PER_MINUTE or (slow and self._slow[space] >= SLOW_WAITING):
            if not minute.refused:
                minute.refused = True
                reason = (
                    words.TOO_MANY(count=PER_MINUTE) if minute.count > PER_MINUTE else words.BUSY
                )
                self._respond(request, responder, self._background.start(_just(reason)))
        elif slow:
            earlier = self._events.caught_up()
            result = self._background.start(self._run_slowly(request, responder, earlier))
            _count_until_done(self._slow, space, result)
            self._respond(request, responder, result)
        else:
            run = partial(self._run, request, responder)
            with acting_for(intake_of(space)):
                ran = self._events.add([space], "run a command", run)
            self._respond(request, responder, ran)
            await asyncio.shield(ran)

    async def _run_slowly(
        self, request: Request, responder: Responder, earlier: Awaitable[object]
    ) -> Result | None:
        await asyncio.shield(earlier)
        async with self._turns.turn():
            return await contained(self._run(request, responder), "run a command")

    async def _run(self, request: Request, responder: Responder) -> Result:
        if command_for(request).for_admins and not request.admin:
            with suppress(TryLater, Refused):
                request = replace(request, admin=await responder.is_admin())
        try:
            return await self._commands.reply_to(request, responder.fits, private=responder.private)
        except Refusal as refusal:
            return refusal.reason

    def _respond(
        self, request: Request, responder: Responder, result: asyncio.Task[Result | None]
    ) -> None:
        if self._replies[space := current_space()] >= REPLIES_WAITING:
            log.warning("Dropped a reply in %s: too many are waiting.", space)
            return
        delivery = contained(self._deliver(request, responder, result), "deliver a reply")
        _count_until_done(self._replies, space, self._background.start(delivery))

    async def _deliver(
        self, request: Request, responder: Responder, result: asyncio.Task[Result | None]
    ) -> None:
        await asyncio.wait([result], timeout=QUICK)
        if not result.done():
            with suppress(TryLater):
                await responder.defer()
        reply = await asyncio.shield(result) or words.FAILED
        send = responder.replace if request.pressed else responder.reply
        if isinstance(reply, Phrase):
            send = responder.tell_asker if request.pressed else responder.reply
            private = request.pressed or responder.private
            reply = (await self._commands.voice_for(request, private=private)).say(reply)
        await patiently(partial(send, reply), self._core.clock)


async def _just(reason: Phrase) -> Result | None:
    return reason


def _count_until_done(counts: Counter[str], space: str, task: asyncio.Task[object]) -> None:
    def done(_: object) -> None:
        counts[space] -= 1
        if not counts[space]:
            del counts[space]

    counts[space] += 1
    task.add_done_callback(done)
