"""Lines in, answers out: `name: text` or `text`, typed or piped."""

import asyncio
import re
import threading
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future
from typing import TextIO

from adapters.terminal.render import render
from bot.chat.commands import Commands
from bot.chat.core import Core
from bot.chat.service import PATIENCE, Service
from bot.links.scan import find_links
from bot.model import Author, Channel, Post, PostedLink, Request, now
from bot.text import Text, printable

CHANNEL = Channel("terminal", "chat", space="chat", private=True)
GREETING = "Post a link, as `name: text` or just `text`. /help lists the commands; Ctrl-D leaves."
ME = "me"
_SPEAKER = re.compile(r"(?!\s*/)([^:]{1,64}):(?!//)(.*)", re.S)  # neither a command nor `https:`
_COMMAND = re.compile(r"\s*/([a-z]+)(?:\s+(.*))?", re.I | re.S)


class Screen:
    """The outlet. A printed line cannot change, so an edit is printed anew."""

    platform = CHANNEL.platform

    def __init__(self, out: TextIO) -> None:
        self._out = out

    def show(self, text: Text, label: str = "bot", *, hide_spoilers: bool = False) -> None:
        rows = render(text, hide_spoilers=hide_spoilers)
        indented = (f"{' ' * len(label)}  {row}".rstrip() for row in rows[1:])
        print(f"{label}: {rows[0]}", *indented, sep="\n", file=self._out, flush=True)

    def serves(self, channel: Channel) -> bool:
        return True

    def messages_per_minute(self, channel: Channel) -> None:
        return None

    def fits(self, text: Text) -> bool:
        return True

    async def send(self, channel: Channel, text: Text, reply_to: int, nonce: str) -> int:
        self.show(text)
        return now()

    async def edit(self, channel: Channel, answer_id: int, text: Text) -> None:
        self.show(text, "bot, edited")

    async def delete(self, channel: Channel, answer_id: int) -> None:
        pass

    async def is_deleted(self, channel: Channel, message_id: int) -> bool:
        return False


async def chat(core: Core, lines: Iterator[str], out: TextIO, *, typed: bool) -> None:
    screen = Screen(out)
    # Nobody is kept waiting by a pipe, so there each post gets one final answer.
    service = Service(core, screen, patience=PATIENCE if typed else 3600)
    commands = Commands(service)
    if typed:
        print(GREETING, file=out, flush=True)
    async for text in _read(lines):
        name = ME
        if spoken := _SPEAKER.fullmatch(text):
            name, text = printable(spoken[1], 64) or ME, spoken[2].lstrip()
        author = Author(name, name)
        if command := _COMMAND.fullmatch(text.rstrip()):
            request = Request(CHANNEL, author, command[1].lower(), command[2] or "", now(), True)
            screen.show((await commands.run(request)).text, hide_spoilers=True)
            await service.scheduler.sweep()  # for the answers that /forget has changed
        else:
            links = (PostedLink(f.url, f.spoiler, f.quoted) for f in find_links(text) if not f.code)
            await service.post(Post(CHANNEL, 0, author, now(), tuple(links)))
        await service.scheduler.idle()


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
