"""Lines in, answers out: `name: text` or `text`, typed or piped."""

import asyncio
import re
import threading
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future
from typing import TextIO

from adapters.terminal.outlet import CHANNEL, Screen
from bot.chat.commands import Commands
from bot.chat.service import PATIENCE, Core, Service
from bot.links.scan import find_links
from bot.model import Author, Post, PostedLink, Request
from bot.text import Term, printable

ME = "me"
_SPEAKER = re.compile(r"(?!\s*/)([^:]{1,64}):(?!//)(.*)", re.S)  # neither a command nor `https:`
_COMMAND = re.compile(r"\s*/([a-z]+)(?:\s+(.*))?", re.I | re.S)


async def chat(core: Core, lines: Iterator[str], out: TextIO, *, typed: bool) -> None:
    screen = Screen(out)
    # Nobody is kept waiting by a pipe, so there each post gets one final answer.
    service = Service(core, screen, patience=PATIENCE if typed else 3600)
    commands = Commands(service)

    async def follow_the_language() -> None:
        language = await service.language(CHANNEL)
        screen.terms = {term: service.term(term, language) for term in Term}

    await follow_the_language()
    if typed:
        print(screen.terms[Term.TERMINAL_GREETING], file=out, flush=True)
    async for text in _read(lines):
        name = ME
        if spoken := _SPEAKER.fullmatch(text):
            name, text = printable(spoken[1], 64) or ME, spoken[2].lstrip()
        author, now = Author(name, name), core.clock.now()
        if command := _COMMAND.fullmatch(text.rstrip()):
            if command[1].lower() in ("quit", "exit"):
                return
            request = Request(CHANNEL, author, command[1].lower(), command[2] or "", now, True)
            screen.show((await commands.run(request)).text, hide_spoilers=True)
            await follow_the_language()
        else:
            links = (PostedLink(f.url, f.spoiler, f.quoted) for f in find_links(text) if not f.code)
            await service.post(Post(CHANNEL, 0, author, now, tuple(links)))
        await service.settled()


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
