"""What a chat gets that the owner did not choose. No link of it is stored or visited.

A group is told once that the bot is private. In a private chat, links are cleaned offline. All
strangers together have one chat's share of the database, and take turns at sending.
"""

import logging
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from cachetools import TTLCache

from bot.chat import owners
from bot.chat.answering.pending import LATE
from bot.chat.answering.sightings import MAX_LINKS, sightings_of
from bot.chat.commands.call import as_hidden_as
from bot.chat.commands.check import clean_links
from bot.chat.commands.forget import is_about_opting_out
from bot.chat.core import Core
from bot.chat.inbox.door import Door, label, title_in
from bot.links.scan import find_links
from bot.model import Command, Event, Joined, Left, Post, PostedLink
from bot.ports import Platform, Refused, Target, TryLater
from bot.runtime.limits import Limit, acting_for
from bot.runtime.retry import retry
from bot.runtime.tasks import Tasks, contained
from bot.store import Store
from bot.text import Message
from bot.wording import introductions as words
from bot.wording.languages import language_for
from bot.wording.phrases import Typed
from bot.wording.voice import Voice

log = logging.getLogger(__name__)

GRACE = 5.0  # seconds; a join arrives before the code or the upgrade that explains it
PAUSE = 0.2  # seconds after each send, which leaves most of a platform's limit to the served
MOST_WAITING = 2000
MOST_FOR_A_CHAT = 3


def opts_out(event: Event) -> bool:
    """Any member of a served group may do that in private, for all chats."""
    return isinstance(event, Command) and event.channel.private and is_about_opting_out(event)


class Strangers:
    def __init__(
        self,
        core: Core,
        platform: Platform,
        door: Door,
        let_in: Callable[[Event], Awaitable[None]],
    ) -> None:
        self._core = core
        self._platform = platform
        self._door = door
        self._let_in = let_in
        self._turns = Limit(per_chat=1, total=1)
        # Groups that were dealt with, and private messages, which may arrive more than once.
        self._met: TTLCache[object, None] = TTLCache(10_000, 600, timer=core.clock.monotonic)
        self.tasks = Tasks()

    def meet(self, event: Event) -> None:
        chat, private = event.channel.chat, event.channel.private
        key: object
        work: Callable[[], Awaitable[None]]
        match event:
            case Left():
                self._met.pop((chat, True), None)
                write, channel = self._core.db.write_progress, event.channel
                key, work = None, lambda: write(channel, owners.forget_stranger, channel)
            case Command() if opts_out(event):
                key, work = None, partial(self._let_in_in_turn, event)
            case Command():
                key, work = None, partial(self._reply, event)
            case Post() if private and self._is_news(event):
                key, work = (chat, event.message_id), partial(self._reply, event)
            case Joined() | Post() if not private:
                key, work = (chat, self._can_be_told(event)), partial(self._turn_away, event)
            case _:
                return
        is_full = len(self.tasks) >= MOST_WAITING or self.tasks.count(chat) >= MOST_FOR_A_CHAT
        if is_full or (key and key in self._met):
            return
        self._met[key] = None
        strangers = f"{self._platform.name} strangers"
        self.tasks.start(contained(work(), "turn a chat away"), chat, chat=strangers)

    def _is_news(self, post: Post) -> bool:
        is_late = self._core.clock.now() - post.posted_at > LATE
        return bool(post.links) and not (is_late or post.edited_at or post.automated)

    def _can_be_told(self, event: Joined | Post) -> bool:
        return event.greet if isinstance(event, Joined) else not event.broadcast

    async def _turn_away(self, event: Joined | Post) -> None:
        core, channel, tell = self._core, event.channel, self._can_be_told(event)
        is_new = not await core.db.read(owners.decision, channel)
        if is_new and isinstance(event, Joined) and await self._is_an_owners(event):
            await self._door.open(event)
            await self._let_in(event)
            return
        await core.clock.sleep(GRACE)
        if await core.db.write_progress(channel, self._note, event, tell):
            name = label(channel, title_in(event))
            log.info("Turned away %s.%s", name, " The owner can send /allow there." * tell)
            if tell:
                voice = self._voice(event.language if isinstance(event, Joined) else None)
                await self._send(Target(channel), partial(self._notice, voice))

    async def _is_an_owners(self, event: Joined) -> bool:
        for owner in self._door.owners:
            with suppress(Refused):
                ask = partial(self._platform.manages, event.channel, owner)
                if await retry(ask, clock=self._core.clock):
                    return True
        return False

    def _note(self, store: Store, event: Event, tell: bool) -> bool:
        """False if the chat was served, denied or told before."""
        known = owners.decision(store, event.channel)
        if known and (known.served or known.denied or known.decided_at or not tell):
            return False
        told_at = self._core.clock.now() if tell else None
        owners.decide(store, event.channel, False, told_at, title_in(event))
        owners.forget_oldest_strangers(store, self._platform.name)
        return True

    async def _let_in_in_turn(self, command: Command) -> None:
        with acting_for(command.channel.name):
            async with self._turns.slot():
                await self._let_in(command)
                await self._core.clock.sleep(PAUSE)

    async def _reply(self, event: Post | Command) -> None:
        channel, links = event.channel, [link for link in event.links if not link.implied]
        if isinstance(event, Post):
            to, voice = Target(channel, reply_to=event.message_id), self._voice(None)
        else:
            to, voice = Target(channel, command=event), self._voice(event.language)
            typed = f"{event.argument} {(event.options or {}).get('link', '')}"
            links = links or [PostedLink(found.url, found.spoiler) for found in find_links(typed)]
        if not channel.private:
            is_news = await self._core.db.write_progress(channel, self._note, event, True)
            # Whoever asks why the bot is silent is told, and a form must get some reply.
            asks = to.command and (to.command.name in ("help", "allow") or to.command.ephemeral)
            if not (is_news or asks):
                return

        def words_for_it() -> Message | None:
            if not channel.private:
                return self._notice(voice)
            if not (found := sightings_of(links[:MAX_LINKS], self._core.rules)):
                return voice.say(words.SEND_A_LINK, words.ONLY_CLEANS) if to.command else None
            text = clean_links(found, voice, partial(self._platform.fits, to))
            return Message(as_hidden_as(to.command, text) if to.command else text)

        await self._send(to, words_for_it)

    async def _send(self, to: Target, word: Callable[[], Message | None]) -> None:
        """One attempt, of which a failure is no news. Even the wording waits its turn."""
        with acting_for(to.channel.chat_name):
            async with self._turns.slot():
                if not self._door.serves(to.channel.chat) and (message := word()):
                    with suppress(Refused, TryLater):
                        await self._platform.send(to, message, secrets.token_hex(8))
                await self._core.clock.sleep(PAUSE)

    def _notice(self, voice: Voice) -> Message:
        return voice.say(words.PRIVATE_BOT(allow=Typed(f"allow{self._platform.command_suffix}")))

    def _voice(self, language: str | None) -> Voice:
        language = language_for(language) or self._core.default_language
        return Voice(language, self._platform.command_prefix)
