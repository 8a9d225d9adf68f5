"""Runs commands within their limits, and delivers their replies and the greeting."""

import asyncio
import logging
import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from cachetools import TTLCache

from bot.chat import lists
from bot.chat.answering.asking import Asker
from bot.chat.answering.sightings import has_credential
from bot.chat.commands import introductions
from bot.chat.commands.call import Call, Dequeue, as_hidden_as, voice_for
from bot.chat.commands.registry import definition_of
from bot.chat.core import Core, InTurn
from bot.chat.joining import reads_since
from bot.chat.lists import PostList
from bot.model import Channel, Command
from bot.ports import Platform, Refused, Target, TryLater
from bot.records import ListEntry, SentList
from bot.runtime.limits import Limit
from bot.runtime.retry import retry
from bot.runtime.tasks import Tasks, contained
from bot.store import Store
from bot.text import NOTHING, Message
from bot.wording import commands as words
from bot.wording.phrases import Phrase, Refusal
from bot.wording.voice import Voice

log = logging.getLogger(__name__)

READING_AT_ONCE = 64  # commands that only read
READING_FOR_A_CHAT = 4
MOST_READING = 30  # in one chat, those that wait included
MOST_REPLIES = 60  # waiting in one chat; past that, a command takes effect without a reply
QUICK = 0.7  # seconds; Discord wants a first response within three


@dataclass(slots=True)
class _Minute:
    """One member's commands, in the minute that began with the first of them."""

    count: int = 0
    refused: bool = False


class _Acknowledging(NamedTuple):
    is_ready: asyncio.Event  # the reply
    task: asyncio.Task[None]


class Dispatcher:
    def __init__(self, core: Core, platform: Platform, in_turn: InTurn, asker: Asker) -> None:
        self._core = core
        self._platform = platform
        self._in_turn = in_turn
        self._asker = asker
        self.tasks = Tasks()
        self._minutes: TTLCache[tuple[str, str], _Minute] = TTLCache(
            50_000, 60, timer=core.clock.monotonic
        )
        self._at_once = Limit(per_chat=READING_FOR_A_CHAT, total=READING_AT_ONCE)
        self._acknowledging: dict[int, _Acknowledging] = {}  # by the command's identity
        self._backfilling: set[str] = set()

    def admit(self, command: Command) -> bool:
        """As it arrives. False if its author has given too many."""
        minute, most = self._minute(command), self._platform.commands_per_minute
        minute.count += 1
        if most and minute.count > most:
            self._refuse_once(command, words.TOO_MANY(count=most))
            return False
        chat = command.channel.chat_name
        # Limited, or a flood would be as many calls.
        if self.tasks.count(label := (chat, "unanswered")) < MOST_READING:
            is_ready = asyncio.Event()
            task = self.tasks.start(self._acknowledge(command, is_ready), label, chat=chat)
            self._acknowledging[id(command)] = _Acknowledging(is_ready, task)
        return True

    async def run(self, command: Command, dequeue: Dequeue) -> None:
        """In its turn. One that only reads goes on beside the chat's later events."""
        if definition_of(command).in_order:
            result = await contained(self.result_of(command, dequeue), "run a command")
            await dequeue()
            self._reply(command, result or words.FAILED)
        elif self.tasks.count(label := (command.channel.chat_name, "reading")) >= MOST_READING:
            self._refuse_once(command, words.BUSY)
        else:
            self.tasks.start(self._run_beside(command, dequeue), label)

    def greet(self, channel: Channel) -> None:
        async def send() -> None:
            prefs = await self._core.db.read(self._core.preferences, channel)
            voice = Voice(prefs["language"], self._platform.command_prefix)
            greeting = await introductions.greeting(prefs, voice, self._platform)
            await self._send(Target(channel), greeting, secrets.token_hex(8))

        self.tasks.start(contained(send(), "greet a chat"))

    def _minute(self, command: Command) -> _Minute:
        return self._minutes.setdefault((command.channel.chat, command.author.id), _Minute())

    def _refuse_once(self, command: Command, reason: Phrase) -> None:
        if not (minute := self._minute(command)).refused:
            minute.refused = True
            self._reply(command, reason)

    async def _acknowledge(self, command: Command, is_ready: asyncio.Event) -> None:
        try:
            await asyncio.wait_for(is_ready.wait(), QUICK)
        except TimeoutError:
            with suppress(TryLater, Refused):
                await self._platform.acknowledge(command)
        finally:
            self._acknowledging.pop(id(command), None)

    async def _run_beside(self, command: Command, dequeue: Dequeue) -> None:
        async with self._at_once.slot():
            result = await contained(self.result_of(command, dequeue), "run a command")
        self._reply(command, result or words.FAILED)

    async def result_of(self, command: Command, dequeue: Dequeue) -> Message | Phrase:
        """A phrase is a refusal."""
        definition = definition_of(command)
        if command.pressed and command.name != definition.name:
            return words.OUT_OF_DATE
        if definition.name not in ("check", "forget") and has_credential(command, self._core.rules):
            return words.SECRET_LINK  # or it could be repeated in the reply, or kept as a setting
        if definition.for_admins and command.admin is None:
            with suppress(TryLater, Refused):
                admin = await self._platform.is_admin(command.channel, command.author.id)
                command = replace(command, admin=admin)
        call = Call(
            core=self._core,
            platform=self._platform,
            command=command,
            options=definition.options_in(command),
            prefs=await self._core.db.read(self._core.preferences, command.channel),
            reads_since=await self._core.db.read(reads_since, command, command.at),
            in_turn=self._in_turn,
            dequeue=dequeue,
            backfilling=self._backfilling,
        )
        try:
            result = await definition.handler(call)
            while isinstance(result, PostList) and await self._asker.before_showing(result.shown):
                result = await definition.handler(call)
            return result
        except Refusal as refusal:
            return refusal.reason

    def _reply(self, command: Command, result: Message | Phrase) -> None:
        chat = command.channel.chat_name
        if self.tasks.count(label := (chat, "replies")) >= MOST_REPLIES:
            log.warning("Dropped a reply in %s: too many are waiting.", chat)
        else:
            self.tasks.start(contained(self._deliver(command, result), "reply"), label, chat=chat)

    async def _deliver(self, command: Command, result: Message | Phrase) -> None:
        if acknowledging := self._acknowledging.get(id(command)):
            acknowledging.is_ready.set()
            await acknowledging.task
        if result == NOTHING:
            await retry(partial(self._platform.dismiss, command), clock=self._core.clock)
            return
        toast = command.pressed and isinstance(result, Phrase)
        if isinstance(result, Phrase):
            prefs = await self._core.db.read(self._core.preferences, command.channel)
            result = voice_for(command, prefs, self._platform, toast=toast).say(result)
        result = replace(result, text=as_hidden_as(command, result.text))
        is_typed = command.message_id and not command.pressed
        nonce = f"{command.message_id}-c" if is_typed else secrets.token_hex(8)
        to = Target(command.channel, command=command, toast=toast)
        sent_id = await self._send(to, result, nonce)
        if isinstance(result, PostList):
            channel, request = command.channel, "" if command.spoiler else result.request
            place = channel.platform, channel.chat, channel.id, sent_id
            sent = SentList(*place, self._core.clock.now(), request, command.author.id)
            await self._core.db.write_progress(channel, self.note_list, sent, result)

    def note_list(self, store: Store, sent: SentList, listed: PostList) -> None:
        """Without a message id, it is one that only its asker saw."""
        earlier = {entry.post_id for entry in store.facts.find(ListEntry, **lists.key_of(sent))}
        self._asker.after_showing(store, (p for _, p in listed.shown if p.id not in earlier))
        if sent.message_id:
            lists.remember(store, sent, listed)

    async def _send(self, to: Target, message: Message, nonce: str) -> str:
        return await retry(partial(self._platform.send, to, message, nonce), clock=self._core.clock)
