"""Draws the README's pictures from what the bot really says: `python -m tools.picture`."""

import asyncio
import re
import textwrap
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from bot.model import Page, Reading
from bot.text import Span, Style
from tests.support.chat import FakePlatform, open_chat
from tests.support.process import COMMAND
from tests.support.telegram import Telegram
from tests.support.telegram_chats import BOT
from tests.support.terminal import BOTFATHER, Terminal

FILE = Path(__file__).parents[1] / "docs" / "exchange.svg"
SETUP_FILE = FILE.with_name("setup.svg")

HEADLINE = "Harbour tides turn early this winter"
PAGES = {
    "https://news.example/tides": Reading(page=Page(HEADLINE)),
    "https://wire.example/8841": Reading(page=Page(HEADLINE)),
    "https://bit.ly/3xFerry": Reading("https://news.example/ferries?utm_medium=social"),
}
# Each member, the hours since the last message, their words and their link.
POSTS = [
    ("ana", 0, "Worth a read: ", "https://news.example/tides?utm_source=newsletter&fbclid=IwAR0x"),
    ("ben", 1, "New timetable ", "https://bit.ly/3xFerry"),
    ("ana", 1, "Already clean, and new: ", "https://maps.example/harbour"),
    ("cem", 1, "Seen this? ", "https://wire.example/8841"),
]
WIDTH, ROW, CHARACTERS_IN_A_ROW = 760, 22, 88


class Recording(FakePlatform):
    async def answer(self, to, text, nonce):
        self.said += [("dejalink", line.spans) for line in text]
        return await super().answer(to, text, nonce)


async def exchange():
    platform = Recording()
    platform.said = []
    async with open_chat("sqlite://", platform=platform) as chat:
        chat.web.readings = PAGES
        for name, hours, words, link in POSTS:
            chat.clock.advance(hours * 3600)
            platform.said.append((name, (Span(words), Span(link, Style.URL))))
            await chat.post(name, words + link)
    return platform.said


def wrapped(spans):
    """Rows of markup. A row breaks only at a dot between two parts."""
    parts = [[]]
    for span in spans:
        parts += [[]] if span.text == " · " else []
        parts[-1].append(span)
    rows, room = [], 0
    for part in parts:
        length = sum(len(span.text) for span in part)
        if length > room:
            rows.append("")
            room = CHARACTERS_IN_A_ROW
        room -= length
        for span in part:
            colour = ' fill="#0b62c4"' if span.href or span.style is Style.URL else ""
            rows[-1] += f"<tspan{colour}>{escape(span.text, quote=False)}</tspan>"
    return rows


def drawn(messages):
    shapes, top = [], 14
    for name, spans in messages:
        rows, is_bot = wrapped(spans), name == "dejalink"
        left, height = (44 if is_bot else 14), ROW * (len(rows) + 1) + 14
        shapes.append(
            f'<rect x="{left}" y="{top}" width="{WIDTH - left - 14}" height="{height}" rx="10" '
            f'fill="{"#e3f3e6" if is_bot else "#fff"}"/>'
        )
        for number, row in enumerate([f'<tspan font-weight="bold">{name}</tspan>', *rows], 1):
            shapes.append(f'<text x="{left + 14}" y="{top + ROW * number + 1}">{row}</text>')
        top += height + 8
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top + 6}" width="{WIDTH}" '
        'font-family="Helvetica, Arial, sans-serif" font-size="15" fill="#1c2128" '
        'xml:space="preserve">\n<rect width="100%" height="100%" rx="12" fill="#e8ecf1"/>\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )


async def set_up():
    """The screen after one paste and one tap."""
    # No real name ends in "_", so scanning the picture adds nobody's bot to a group.
    with TemporaryDirectory() as home, patch.dict(BOT, username="your_bot_"):
        async with Telegram() as telegram:
            env = {"HOME": home, "PATH": str(Path(COMMAND).parent)}
            env["DEJALINK_TELEGRAM_API_URL"] = telegram.url
            async with Terminal([COMMAND, "setup"], home, env) as terminal:
                await terminal.answer("the id", BOTFATHER.format(telegram.token))
                await terminal.shows("█▀")
                await telegram.tap(re.search(r"\S+startgroup\S+", terminal.text)[0], "ana")
                await terminal.shows("twice.")
                return "$ dejalink setup\n" + terminal.text.replace(home, "~")


def drawn_screen(screen):
    """The QR code is drawn as squares, since fonts leave gaps between their blocks."""
    shapes, top = [], 14
    for line in screen.splitlines():
        if re.match("[█▀]", line):
            for half, blocks in enumerate(("[█▀]+", "[█▄]+")):
                runs = re.finditer(blocks, line)
                path = (f"M{16 + 3 * r.start()} {top + 5 + 3 * half}h{3 * len(r[0])}" for r in runs)
                shapes.append(f'<path d="{"".join(path)}" stroke="#fff" stroke-width="3"/>')
            top += 6
            continue
        for row in textwrap.wrap(line, 96, break_on_hyphens=False) or [""]:
            top += 17 if row else 8
            shapes += [f'<text x="16" y="{top - 3}">{escape(row)}</text>'] if row else []
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top + 14}" width="{WIDTH}" '
        'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="12.5" '
        'fill="#e6edf3" xml:space="preserve" shape-rendering="crispEdges">\n'
        '<rect width="100%" height="100%" rx="12" fill="#14181d"/>\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )


if __name__ == "__main__":
    SETUP_FILE.write_text(drawn_screen(asyncio.run(set_up())), encoding="utf-8")
    FILE.write_text(drawn(asyncio.run(exchange())), encoding="utf-8")
