"""An adapter for a platform with integer ids, written against release 0.1.0 (commit f644dc3).

It stands for other people's code: if it has to change, the change broke their programs.
"""

import asyncio
import itertools
from contextlib import asynccontextmanager
from dataclasses import dataclass

from bot.chat.service import Service

from bot.app import open_core
from bot.chat.commands import Commands
from bot.links import load_rules
from bot.links.scan import find_links
from bot.model import Author, Channel, Post, PostedLink, Request, now
from bot.ports import Outlet
from bot.settings import load_settings
from bot.text import Style, Text


def words(text):
    return "\n".join("".join(span.text for span in line.spans) for line in text)


def styled(text, style):
    return [span.text for line in text for span in line.spans if span.style is style]


def urls(text):
    return styled(text, Style.URL)


def hrefs(text):
    return [span.href for line in text for span in line.spans if span.href]


@dataclass
class Message:
    text: Text
    reply_to: int


class Board(Outlet):
    """Keeps the answers that stand, and a list of the calls that it got."""

    def __init__(self, platform, first_id):
        self.platform = platform
        self.answers: dict[int, Message] = {}
        self.calls: list[tuple[str, int]] = []
        self._ids = itertools.count(first_id)

    def serves(self, channel: Channel) -> bool:
        return True

    def messages_per_minute(self, channel: Channel) -> int | None:
        return None

    def fits(self, text: Text) -> bool:
        return len(words(text)) <= 8000

    async def send(self, channel: Channel, text: Text, reply_to: int, nonce: str) -> int:
        assert isinstance(reply_to, int) and isinstance(nonce, str)
        self.answers[answer_id := next(self._ids)] = Message(text, reply_to)
        self.calls.append(("send", answer_id))
        return answer_id

    async def edit(self, channel: Channel, answer_id: int, text: Text) -> None:
        if answer_id in self.answers:
            self.answers[answer_id].text = text
        self.calls.append(("edit", answer_id))

    async def delete(self, channel: Channel, answer_id: int) -> None:
        self.answers.pop(answer_id, None)
        self.calls.append(("delete", answer_id))

    async def is_deleted(self, channel: Channel, message_id: int) -> bool:
        assert isinstance(message_id, int)
        return False


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.005)


class Adapter:
    def __init__(self, service, board):
        self.service, self.board, self.commands = service, board, Commands(service)

    async def post(self, channel, message_id, name, text, at=None, **more):
        links = tuple(PostedLink(f.url, f.spoiler, f.quoted) for f in find_links(text))
        author = Author(f"id-{name}", name)
        await self.service.post(Post(channel, message_id, author, at or now(), links, **more))

    async def answered(self, *args, **more):
        """Post, and return the answer's id."""
        before = set(self.board.answers)
        await self.post(*args, **more)
        await until(lambda: self.board.answers.keys() - before)
        return max(self.board.answers)

    async def command(self, channel, name, text, **more):
        command, _, argument = text[1:].partition(" ")
        admin = name == "admin"
        author = Author(f"id-{name}", name)
        request = Request(channel, author, command, argument, now(), admin, admin, **more)
        return (await self.commands.run(request)).text


@asynccontextmanager
async def connected(environment, platform, first_id=900_000):
    async with open_core(load_settings(environment), load_rules()) as core:
        board = Board(platform, first_id)
        service = Service(core, board)
        async with service.running():
            service.connected(True)
            yield Adapter(service, board)
