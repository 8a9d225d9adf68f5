"""`dejalink import`: opens files, folders, zips and pipes, tells exports apart, and reports."""

import codecs
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import BinaryIO, NamedTuple, cast

import click
from rich.markup import escape

from adapters.exports import discord, telegram
from bot.chat.answering.sightings import MAX_LINKS
from bot.chat.core import Core
from bot.chat.importing import Importer, Tally
from bot.cli.import_refusals import UNREADABLE, what_it_is, what_went_wrong
from bot.cli.opening import CHANNELS_LISTED, label, progress_bar
from bot.environment import command_line
from bot.errors import UserError
from bot.history import restoring
from bot.text import plural, printable

READERS = (telegram.recognises, telegram.read), (discord.recognises, discord.read)
HEAD = 64 << 10
JSON = (".json", ".jsonl")
OTHER_EXPORTS = (".html", ".txt", ".csv")  # opened only to say what they are


class Source(NamedTuple):
    name: str
    file: BinaryIO  # it can seek, as Telegram's exports are read twice
    size: int


async def import_files(
    core: Core, names: Sequence[str], chats: Sequence[str], *, resolve: bool
) -> bool:
    """Return whether all of them were read to the end. A bad one does not stop the rest."""
    tally, refused = Tally(), []

    @contextmanager
    def refusing(name: str) -> Iterator[None]:
        try:
            yield
        except UNREADABLE as error:
            _tell(name, what_went_wrong(error))
            refused.append(name)

    for given in names:
        with refusing(given):
            for name, file, size in _sources(given):
                with refusing(name), progress_bar() as bar:
                    watched = bar.wrap_file(file, size, description=escape(printable(name, 60)))
                    await _import(core, name, watched, chats, tally, resolve)
    if tally.messages or not refused:
        click.echo(_summary(tally))
    return not refused


async def _import(
    core: Core, name: str, file: BinaryIO, chats: Sequence[str], tally: Tally, resolve: bool
) -> None:
    start = file.read(HEAD)
    head = start.removeprefix(codecs.BOM_UTF8)
    file.seek(len(start) - len(head))
    if restoring.recognises(head):
        await restoring.restore(core, file, tally)
        return
    read = next((read for recognises, read in READERS if recognises(head)), None)
    if read is None:
        raise UserError(what_it_is(head))
    met: set[str] = set()
    async with Importer(core, tally, resolve=resolve) as importer:
        for post in read(file, chats, partial(_tell, name)):
            if post.channel.chat not in met:
                met.add(post.channel.chat)
                chat = await core.db.write(None, restoring.serve_imported, post.channel)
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
        (tally.cut_short, f"Only a message's first {MAX_LINKS} links are read: {{}} had more."),
        (
            tally.outside_window,
            "Older than the chat's window, and so no reason to call a link a repeat: {}. "
            "To count them, send /settings window forever there.",
        ),
    ):
        if posts:
            lines.append(remark.format(plural(posts, "post")))
    return "\n".join(lines)


def _sources(name: str) -> Iterator[Source]:
    """Each is open until the next one is asked for."""
    if name != "-" and Path(name).is_dir():
        folder = Path(name)
        files = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
        for inner in _exports_among(files):
            with (path := folder / inner).open("rb") as file:
                yield Source(str(path), file, path.stat().st_size)
        return
    with _seekable(name) as whole:
        is_zip, size = whole.read(4) == b"PK\3\4", whole.seek(0, 2)
        whole.seek(0)
        if is_zip:
            yield from _zipped(name, whole)
        else:
            yield Source("standard input" if name == "-" else name, whole, size)


@contextmanager
def _seekable(name: str) -> Iterator[BinaryIO]:
    if name != "-" and Path(name).is_file():
        with Path(name).open("rb") as file:
            yield file
        return
    with click.open_file(name, "rb") as pipe, tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(pipe, copy)
        copy.seek(0)
        yield copy


def _zipped(name: str, whole: BinaryIO) -> Iterator[Source]:
    with zipfile.ZipFile(whole) as archive:
        entries = {PurePath(e.filename): e for e in archive.infolist() if not e.is_dir()}
        for inner in _exports_among(entries):
            try:
                file = archive.open(entries[inner])
            except RuntimeError:
                raise UserError(
                    "the zip has a password or an unusual compression. Unpack it first."
                ) from None
            with file:
                yield Source(f"{name}/{inner}", cast(BinaryIO, file), entries[inner].file_size)


def _exports_among(paths: Iterable[PurePath]) -> list[PurePath]:
    """Only those nearest the top. Deeper files are attachments, which any member can send."""
    found = sorted(
        path
        for path in paths
        if path.suffix.lower() in JSON + OTHER_EXPORTS and not path.name.startswith(".")
    )
    if not found:
        raise UserError("it holds no JSON file. Export again, and choose JSON as the format.")
    top = min(len(path.parts) for path in found)
    nearest = [path for path in found if len(path.parts) == top]
    return [path for path in nearest if path.suffix.lower() in JSON] or nearest[:1]
