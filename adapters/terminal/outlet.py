"""Prints answers. A printed line cannot change, so an edit is printed anew."""

from collections.abc import Mapping
from typing import TextIO

from adapters.terminal.render import render
from bot.model import Channel, now
from bot.text import Term, Text

CHANNEL = Channel("terminal", "chat", space="chat", private=True)


class Screen:
    platform = CHANNEL.platform

    def __init__(self, out: TextIO) -> None:
        self._out = out
        self.terms: Mapping[Term, str] = {}

    def show(self, text: Text, label: str = "bot", *, hide_spoilers: bool = False) -> None:
        rows = render(text, hide_spoilers=hide_spoilers, hidden=self.terms[Term.SPOILER])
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
        self.show(text, f"bot, {self.terms[Term.EDITED]}")

    async def delete(self, channel: Channel, answer_id: int) -> None:
        pass

    async def is_deleted(self, channel: Channel, message_id: int) -> bool:
        return False
