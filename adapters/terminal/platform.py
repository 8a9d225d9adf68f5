"""Lines in, answers out: `name: text` or `text`, typed or piped."""

import asyncio
import re
import threading
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from concurrent.futures import Future
from typing import TextIO

from adapters.terminal.render import render
from bot.links.scan import find_links, with_schemes
from bot.model import Author, Channel, Command, Post, PostedLink, now
from bot.ports import Inbox, Platform, Refused, Target
from bot.text import Message, Term, printable

CHANNEL = Channel("terminal", "chat", chat="chat", private=True)
ME = "me"
_SPEAKER = re.compile(r"([^:/]{1,64}):(?!//)(.*)", re.S)  # neither a command nor a link
_COMMAND = re.compile(r"\s*/([a-z]+)(?:\s+(.*))?", re.I | re.S)


class TerminalPlatform(Platform):
    name = CHANNEL.platform
    commands_per_minute = None

    def __init__(self, lines: Iterator[str], out: TextIO, *, typed: bool) -> None:
        self._lines = lines
        self._out = out
        self._typed = typed
        self._terms: Mapping[Term, str] = {}
        self._broken: OSError | None = None  # such as a pipe that was closed
        if not typed:  # nobody is kept waiting by a pipe, so there each post gets one final answer
            self.page_wait = 3600

    async def run(self, inbox: Inbox) -> None:
        self._terms = await inbox.terms(CHANNEL)
        if self._typed:
            print(self._terms[Term.TERMINAL_GREETING], file=self._out, flush=True)
        async for line in _read(self._lines):
            event = _event(line)
            if isinstance(event, Command) and event.name in ("quit", "exit"):
                return
            await inbox.accept([event])
            await inbox.idle()
            if self._broken:
                raise self._broken
            if isinstance(event, Command):
                self._terms = await inbox.terms(CHANNEL)

    async def send(self, to: Target, message: Message, nonce: str) -> str:
        self._show(message, "bot", hide_spoilers=to.command is not None)
        return _new_id()

    async def edit(self, channel: Channel, message_id: str, message: Message) -> None:
        """A printed line cannot change, so it is printed anew."""
        self._show(message, f"bot, {self._terms[Term.EDITED]}", hide_spoilers=False)

    async def delete(self, channel: Channel, message_id: str) -> None:
        """Nor can it be taken back."""

    def _show(self, message: Message, label: str, *, hide_spoilers: bool) -> None:
        rows = render(message.text, hide_spoilers=hide_spoilers, hidden=self._terms[Term.SPOILER])
        indented = (f"{' ' * len(label)}  {row}".rstrip() for row in rows[1:])
        try:
            print(f"{label}: {rows[0]}", *indented, sep="\n", file=self._out, flush=True)
        except OSError as error:
            self._broken = error
            raise Refused("the output is closed") from error


def _event(line: str) -> Post | Command:
    name, text = ME, line
    if spoken := _SPEAKER.fullmatch(line):
        name, text = printable(spoken[1], 64) or ME, spoken[2].lstrip()
    author = Author(name, name)
    if typed := _COMMAND.fullmatch(text.rstrip()):
        return Command(CHANNEL, author, typed[1].lower(), typed[2] or "", now(), admin=True)
    found = find_links(with_schemes(text))
    links = (PostedLink(f.url, f.spoiler, f.quoted) for f in found if not f.code)
    return Post(CHANNEL, _new_id(), author, now(), tuple(links), undated=True)


def _new_id() -> str:
    return str(time.time_ns() // 1000)


async def _read(lines: Iterator[str]) -> AsyncIterator[str]:
    """On a daemon thread, as a pool's thread would make Ctrl-C wait for one more line."""

    def read_into(line: Future[str]) -> None:
        try:
            line.set_result(next(lines, ""))
        except Exception as error:
            line.set_exception(error)

    while True:
        line: Future[str] = Future()
        line.set_running_or_notify_cancel()
        threading.Thread(target=read_into, args=(line,), daemon=True).start()
        if not (text := await asyncio.wrap_future(line)):
            return
        yield text
