"""Tells export files apart, feeds them to the importer, and reports on it."""

import codecs
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import click
import ijson
from rich.markup import escape

from adapters.discord import export as discord
from adapters.telegram import export as telegram
from bot.chat.answering.answer import plural
from bot.chat.core import Core
from bot.chat.importing import Importer, Tally
from bot.cli.shared import progress_bar
from bot.history import restoring
from bot.model import UserError
from bot.text import printable

READERS = (telegram.recognises, telegram.read), (discord.recognises, discord.read)
HEAD = 64 << 10


async def import_files(
    core: Core, names: Sequence[str], chats: Sequence[str], *, resolve: bool
) -> bool:
    """Return whether all of them were read to the end. A bad one does not stop the rest."""
    tally, failed = Tally(), 0
    for name in names:
        try:
            with (
                progress_bar() as bar,
                bar.open(Path(name), "rb", description=escape(name)) as file,
            ):
                await _import(core, file, chats, resolve, tally)
            continue
        except UserError as error:
            problem = str(error)
        except ijson.JSONError:
            problem = "it is cut off or damaged. Export it again; what came before is kept."
        except IsADirectoryError:
            problem = "it is a folder. Name the JSON file inside it, such as result.json."
        except OSError as error:
            problem = f"{error.strerror}."
        click.echo(f"dejalink: {printable(f'{name}: {problem}', 2000)}", err=True)
        failed += 1
    if tally.messages or not failed:
        click.echo(_summary(tally))
    return not failed


async def _import(
    core: Core, file: BinaryIO, chats: Sequence[str], resolve: bool, tally: Tally
) -> None:
    start = file.read(HEAD)
    head = start.removeprefix(codecs.BOM_UTF8)
    file.seek(len(start) - len(head))
    if restoring.recognises(head):
        await restoring.restore(core, file, tally)
        return
    read = next((read for recognises, read in READERS if recognises(head)), None)
    if read is None:
        raise UserError(_why_not(head))
    async with Importer(core, tally, resolve=resolve) as importer:
        for post in read(file, chats):
            await importer.add(post)


def _why_not(head: bytes) -> str:
    if not head.strip():
        return "it is empty. Export it again."
    if head.lstrip().startswith(b"<"):
        return "it is an HTML export. Export again, and choose JSON as the format."
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "it is UTF-16 text. Save it as UTF-8."
    return (
        "it is cut off, or is not Telegram Desktop's result.json, DiscordChatExporter's JSON "
        "or dejalink's JSON Lines. Export again as JSON."
    )


def _summary(tally: Tally) -> str:
    lines = [
        f"Read {plural(tally.messages, 'message')}: {plural(tally.links, 'link')} added, "
        f"{plural(tally.trackers, 'tracker')} removed, {plural(tally.repeats, 'repeat')} found."
    ]
    if tally.known:
        lines.append(f"Already stored: {plural(tally.known, 'post')}.")
    if tally.withheld:
        lines.append(f"Left out, as forgotten or in mode off: {plural(tally.withheld, 'post')}.")
    return "\n".join(lines)
