"""Writes stored history out: whole as JSON Lines, or one link a row as CSV."""

import csv
import json
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import IO

from bot.chat import owners
from bot.chat.core import KEYS_CURSOR
from bot.chat.preferences.inheritance import server_scope
from bot.chat.privacy import retention
from bot.chat.privacy.forgetting import batches
from bot.history import archive
from bot.links import identity
from bot.model import FOREVER
from bot.records import (
    LastDigest,
    ListEntry,
    Member,
    StoredChannel,
    StoredChat,
    StoredPost,
    StoredSighting,
)
from bot.runtime.database import Database
from bot.store import Store
from bot.stories.shelf import shown_title
from bot.text import printable

_NOT_EXPORTED = KEYS_CURSOR, retention.VACUUMED_AT, owners.CODE  # they are this one database's
CSV_COLUMNS = (
    "channel",
    "message_id",
    "posted_at",
    "author",
    "url",
    "identity",
    "title",
    "posted_url",
    "spoiler",
    "jump",
)
_WithCopies = tuple[StoredPost, list[StoredSighting]]


async def _posts(db: Database, stored: StoredChannel) -> AsyncIterator[_WithCopies]:
    def with_copies(store: Store, posts: list[StoredPost]) -> list[_WithCopies]:
        return [(post, store.sightings.of_post(post.id)) for post in posts]

    async for posts in batches(db, stored):
        for pair in await db.read(with_copies, posts):
            yield pair


async def write_json_lines(db: Database, only: StoredChannel | None, out: IO[str]) -> None:
    def write(record: archive.AnyLine) -> None:
        out.write(record.model_dump_json(by_alias=True, exclude_none=True) + "\n")

    channels = await db.read(_with_inherited, only)
    lists = {} if only else await db.read(_lists_by_post)
    tombstones = await db.read(lambda store: store.tombstones.all())

    def write_tombstones(*, lifted: bool) -> None:
        for each in (each for each in tombstones if only is None or each.concerns(only.channel)):
            if lifted == (each.made_at is not None and each.until < FOREVER):
                write(archive.TombstoneLine.model_validate(each._asdict()))

    write(archive.Header())
    write_tombstones(lifted=True)  # or an opt-out from an older backup would keep later posts out
    for stored in channels:
        state = {"settings": stored.settings, "removed_at": stored.removed_at}
        write(archive.ChannelLine.model_validate(asdict(stored.channel) | state))
        if only in (None, stored):
            async for post, copies in _posts(db, stored):
                parts = {"sightings": [*map(_sighting, copies)], "listed_in": lists.get(post.id)}
                write(archive.PostLine.model_validate(post._asdict() | parts))
    write_tombstones(lifted=False)
    for record in await db.read(
        lambda store: [*(_of_its_chat(store, only) if only else _the_rest(store))]
    ):
        write(record)
    write(archive.End())


def _of_its_chat(store: Store, only: StoredChannel) -> Iterator[archive.AnyLine]:
    """What keeps one channel served, its history hidden, and its digest from being sent again."""
    platform, chat = only.channel.platform, only.channel.chat
    decision = owners.decision(store, only.channel)
    if not (decision and (decision.served or decision.denied)):
        decision = StoredChat(platform, chat, served=True)  # importing it is a choice to serve it
    if chat:
        yield archive.ChatLine.model_validate(decision._asdict())
    for member in store.facts.find(Member, platform=platform, chat=chat):
        yield archive.MemberLine.model_validate(member._asdict())
    for last in store.facts.find(LastDigest, platform=platform, chat=chat, channel=only.channel.id):
        yield archive.DigestLine.model_validate(last._asdict())


def _the_rest(store: Store) -> Iterator[archive.AnyLine]:
    """The cursors come last: a restore that has them has the events before them too."""
    for line, kind in archive.FACTS.items():
        yield from (line.model_validate(fact._asdict()) for fact in store.facts.find(kind))
    for row in store.queue.all():
        yield archive.EventLine(event=json.loads(row.event), due_at=row.due_at)
    for name, value in sorted(store.cursors.all().items()):
        if not name.startswith(_NOT_EXPORTED):
            yield archive.CursorLine(name=name, value=value)


def _lists_by_post(store: Store) -> dict[int, list[archive.ListedIn]]:
    """A post has another row id once it is restored, so its entries are written with it."""
    lists = defaultdict(list)
    for entry in store.facts.find(ListEntry):
        lists[entry.post_id].append(archive.ListedIn.model_validate(entry._asdict()))
    return lists


def _with_inherited(store: Store, only: StoredChannel | None) -> Sequence[StoredChannel]:
    """One channel comes with the scopes whose settings it inherits."""
    if only is None:
        return store.channels.all()
    names = filter(None, (only.channel.parent, server_scope(only.channel).id))
    return [*store.channels.find(only.channel.platform, list(names)).values(), only]


def _sighting(copy: StoredSighting) -> dict[str, object]:
    return copy.sighting._asdict() | {"page": copy.page and asdict(copy.page)}


async def write_csv(db: Database, only: StoredChannel | None, out: IO[str]) -> None:
    rows = csv.writer(out, quoting=csv.QUOTE_ALL)
    rows.writerow(CSV_COLUMNS)
    for stored in [only] if only else await db.read(lambda store: store.channels.all()):
        async for post, copies in _posts(db, stored):
            posted_at = datetime.fromtimestamp(post.posted_at / 1000, UTC)
            for copy in copies:
                cells = (
                    stored.channel.name,
                    post.message_id or "",
                    posted_at.isoformat(timespec="seconds"),
                    post.author_name,
                    copy.sighting.url,
                    identity(copy.sighting.url),
                    shown_title(copy) or "",
                    copy.sighting.posted_url,
                    "yes" if copy.sighting.spoiler else "no",
                    post.jump(stored.channel) or "",
                )
                rows.writerow(map(_inert, cells))


def _inert(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    cell = printable(cell, 32_000).lstrip()
    return f"'{cell}" if cell.startswith(tuple("=+-@＝＋－＠")) else cell
