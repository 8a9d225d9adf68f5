"""Runs one command, and words its reply."""

import inspect
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol

from bot.chat.answering.schedule import Scheduler
from bot.chat.commands import check
from bot.chat.commands.registry import EVERY_COMMAND, Command
from bot.chat.core import Core
from bot.chat.layout import Fits
from bot.chat.preferences import Preferences
from bot.model import Author, Channel, Post, PostedLink, Request
from bot.ports import Ability, Extras, Outlet
from bot.text import Reply
from bot.wording import commands as words
from bot.wording.languages import language_for
from bot.wording.phrases import Refusal
from bot.wording.voice import Voice


class Host(Protocol):
    """The service, which in turn needs this module."""

    core: Core
    outlet: Outlet
    extras: Extras
    scheduler: Scheduler


def command_for(request: Request) -> Command:
    return EVERY_COMMAND.get(request.command) or EVERY_COMMAND["help"]


class Commands:
    """`Service.command` adds the order, the limits and the delivery, and is the easier way."""

    def __init__(self, service: Host) -> None:
        self._host = service
        self._backfilling: set[str] = set()

    async def run(self, request: Request) -> Reply:
        return await self._or_refusal(request)

    async def clean(self, links: Sequence[PostedLink]) -> list[tuple[PostedLink, str, str | None]]:
        """Each link that can be cleaned, with its canonical URL and title. Stores nothing."""
        found = await check.looked_at_briefly(self._host.core, links)
        return [(PostedLink(link.posted_url, link.spoiler), link.url, link.title) for link in found]

    async def clean_reply(self, links: Sequence[PostedLink]) -> Reply:
        nowhere = Channel(self._host.outlet.platform, "", "")
        return await self.run(Request(nowhere, Author("", ""), "clean", "", 0, links=tuple(links)))

    async def backfill(
        self, request: Request, history: Callable[[int], AsyncIterator[Post]]
    ) -> Reply:
        """For an outlet without `Extras`: `history(since)` yields the channel's messages."""
        request = replace(request, command="backfill", options={})
        return await self._or_refusal(request, extras=_History(history))

    async def voice_for(self, request: Request, *, private: bool) -> Voice:
        core = self._host.core
        return self._voice(await core.db.read(core.preferences, request.channel), request, private)

    async def reply_to(
        self, request: Request, fits: Fits, *, private: bool, **instead: Any
    ) -> Reply:
        """Raises `Refusal`. If the reply is `private`, only the asker will see it."""
        host, command = self._host, command_for(request)
        if request.pressed and request.command != command.name:
            raise Refusal(words.OUT_OF_DATE)
        prefs = await host.core.db.read(host.core.preferences, request.channel)
        given = command.parse(request.argument) if request.options is None else request.options
        on_offer = {
            **given,
            "core": host.core,
            "extras": host.extras,
            "request": request,
            "prefs": prefs,
            "voice": self._voice(prefs, request, private),
            "voice_after": lambda changed: self._voice(changed, request, private),
            "fits": fits,
            "answers_changed": host.scheduler.look_for_more,
            "backfilling": self._backfilling,
            **instead,
        }
        named = inspect.signature(command.handler).parameters
        return await command.handler(**{name: on_offer[name] for name in named if name in on_offer})

    async def _or_refusal(self, request: Request, **instead: Any) -> Reply:
        try:
            return await self.reply_to(request, self._host.outlet.fits, private=False, **instead)
        except Refusal as refusal:
            return (await self.voice_for(request, private=False)).say(refusal.reason)

    def _voice(self, prefs: Preferences, request: Request, private: bool) -> Voice:
        # In a private chat, a language that was set there is the asker's own choice.
        is_askers = "language" not in prefs.own if request.channel.private else private
        language = language_for(request.language) if is_askers else None
        return Voice(language or prefs["language"], self._host.extras.command_prefix)


class _History(Extras):
    def __init__(self, history: Callable[[int], AsyncIterator[Post]]) -> None:
        self._history = history

    def abilities(self, channel: Channel | None) -> Ability:
        return Ability.HISTORY

    def history(self, channel: Channel, since: int) -> AsyncIterator[Post]:
        return self._history(since)
