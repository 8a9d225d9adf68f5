"""Tells export files apart, feeds them to the importer, and reports on it."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import BinaryIO

import click
from rich.markup import escape

from adapters.exports import discord, telegram
from bot.chat.answering.sightings import MAX_LINKS
from bot.chat.core import Core
from bot.chat.importing import Importer, Tally
from bot.cli.import_refusals import UNREADABLE, what_it_is, what_went_wrong
from bot.cli.import_sources import Source, sources
from bot.cli.opening import CHANNELS_LISTED, label, progress_bar
from bot.environment import command_line
from bot.history import restoring, served
from bot.model import UserError
from bot.text import plural, printable

READERS = (telegram.recognises, telegram.read), (discord.recognises, discord.read)
HEAD = 64 << 10


async def import_files(
    core: Core, names: Sequence[str], chats: Sequence[str], *, resolve: bool
) -> bool:
    """Return whether all of them were read to the end. A bad one does not stop the rest."""
    run = _Run(core, chats, resolve)
    for name in names:
        try:
            for source in sources(name):
                await run.take(source)
        except UNREADABLE as error:
            run.refuse(name, error)
    if run.tally.messages or run.whole:
        click.echo(_summary(run.tally))
    return run.whole


@dataclass(slots=True)
class _Run:
    core: Core
    chats: Sequence[str]
    resolve: bool
    tally: Tally = field(default_factory=Tally)
    whole: bool = True

    def refuse(self, name: str, error: Exception) -> None:
        _tell(name, what_went_wrong(error))
        self.whole = False

    async def take(self, source: Source) -> None:
        try:
            with progress_bar() as bar:
                shown = escape(printable(source.name, 60))
                file = bar.wrap_file(source.file, source.size, description=shown)
                await self._import(source.name, file)
        except UNREADABLE as error:
            self.refuse(source.name, error)

    async def _import(self, name: str, file: BinaryIO) -> None:
        start = file.read(HEAD)
        head = start.removeprefix(codecs.BOM_UTF8)
        file.seek(len(start) - len(head))
        if restoring.recognises(head):
            await restoring.restore(self.core, file, self.tally)
            return
        read = next((read for recognises, read in READERS if recognises(head)), None)
        if read is None:
            raise UserError(what_it_is(head))
        met: set[str] = set()
        async with Importer(self.core, self.tally, resolve=self.resolve) as importer:
            for post in read(file, self.chats, partial(_tell, name)):
                if post.channel.chat not in met:
                    met.add(post.channel.chat)
                    chat = await self.core.db.write(None, served.serve_imported, post.channel)
                    if chat.denied:
                        allow = command_line("chats", "allow", f"{chat.platform}:{chat.chat}")
                        _tell(name, f"its chat stays denied. To serve it: {allow}")
                await importer.add(post)


def _tell(name: str, what: str) -> None:
    click.echo(f"dejalink: {printable(f'{name}: {what}', 2000)}", err=True)


def _summary(tally: Tally) -> str:
    lines = [
        f"Read {plural(tally.messages, 'message')}: {plural(tally.links, 'link')} added, "
        f"{plural(tally.trackers, 'tracker')} removed, {plural(tally.repeats, 'repeat')} found."
    ]
    for channel, links in tally.channels.most_common(CHANNELS_LISTED):
        lines.append(f"  {label(channel)}: {plural(links, 'link')}")
    if (unlisted := len(tally.channels) - CHANNELS_LISTED) > 0:
        lines.append(f"  and {plural(unlisted, 'more channel')}")
    for posts, remark in (
        (tally.known, "Already stored: {}."),
        (tally.withheld, "Left out, as forgotten, past the retention, or by a setting: {}."),
        (
            tally.cut_short,
            f"Only a message's first {MAX_LINKS} links are read: {{}} had more.",
        ),
        (
            tally.outside_window,
            "Older than the chat's window, and so no reason to call a link a repeat: {}. "
            "To count them, send /settings window forever there.",
        ),
    ):
        if posts:
            lines.append(remark.format(plural(posts, "post")))
    return "\n".join(lines)
