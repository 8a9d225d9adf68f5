"""From what was named on the command line to open files: a file, a folder, a zip or a pipe."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import BinaryIO, NamedTuple, cast

import click

from bot.model import UserError

JSON = (".json", ".jsonl")
OTHER_EXPORTS = (".html", ".txt", ".csv")  # opened only to say what they are


class Source(NamedTuple):
    name: str
    file: BinaryIO  # it can seek, as Telegram's exports are read twice
    size: int


def sources(name: str) -> Iterator[Source]:
    """Each is open until the next one is asked for."""
    if name != "-" and Path(name).is_dir():
        folder = Path(name)
        for inner in _exports_among(
            f.relative_to(folder) for f in folder.rglob("*") if f.is_file()
        ):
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
