"""Reads dejalink's own export back in. What the database already holds wins."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

from pydantic import ValidationError

from bot.chat.answering.record import MAX_NAME, known_post
from bot.chat.core import Core
from bot.chat.importing import BATCH, Tally
from bot.chat.inbox import rows
from bot.chat.preferences import Preferences
from bot.chat.privacy.tombstones import not_forgotten
from bot.history import archive
from bot.history.older import up_to_date
from bot.model import Channel, Page, UserError
from bot.records import ListEntry, Sighting, StoredPost, Tombstone
from bot.store import Store
from bot.stories.keys import derive
from bot.text import printable

MAX_LINE = 8 << 20


class _InboxBefore(NamedTuple):
    # These take no events from an export: an old command would undo what was done since.
    platforms_served: set[str]
    events: set[str]


def recognises(head: bytes) -> bool:
    return re.match(rb'\s*\{[^\n{]*"type"\s*:\s*"dejalink"', head) is not None


async def restore(core: Core, file: BinaryIO, tally: Tally) -> None:
    """Counts into `tally`, so that what was restored before an error is still reported."""
    channel: Channel | None = None
    batch: list[archive.PostLine] = []
    before = await core.db.read(_inbox_before)

    async def flush() -> None:
        posts = batch.copy()
        batch.clear()
        if channel and posts:
            restore_post = partial(_restore_post, core, channel)
            tally.add(channel, await core.db.write_each(channel, restore_post, posts))

    try:
        for record in up_to_date(_lines(file), core.clock.now()):
            if isinstance(record, archive.PostLine):
                if channel is None:
                    raise UserError("a post comes before any channel. Export it again.")
                batch.append(record)
                if len(batch) >= BATCH:
                    await flush()
            else:
                await flush()
                channel = await core.db.write(None, _restore_other, record, before) or channel
    except UserError:
        await flush()
        raise


def _lines(file: BinaryIO) -> Iterator[archive.AnyLine]:
    record = None
    for number, text in enumerate(iter(lambda: file.readline(MAX_LINE), b""), 1):
        if len(text) == MAX_LINE:
            raise UserError(f"line {number} is longer than {MAX_LINE >> 20} MiB.")
        if not text.strip():
            continue
        try:
            record = archive.LINE.validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "json_invalid":
                raise UserError(f"line {number} is cut off or damaged. Export it again.") from None
            field = ".".join(map(str, first["loc"])) or "type"
            problem = printable(f"{field}: {first['msg']}", 200)
            raise UserError(f"line {number}: {problem}.") from None
        if isinstance(record, archive.Header) and record.version > archive.VERSION:
            raise UserError("it was written by a newer dejalink. Upgrade this one.")
        yield record
    if not isinstance(record, archive.End):
        raise UserError("it is cut off: the last line is missing. Export it again.")


def _restore_other(store: Store, record: archive.AnyLine, before: _InboxBefore) -> Channel | None:
    fields = record.model_dump(exclude={"type"})
    if isinstance(record, archive.ChannelLine):
        return _restore_channel(store, record)
    if isinstance(record, archive.TombstoneLine):
        place = Channel(record.platform, record.channel, record.chat)
        if not store.tombstones.find(place, [record.subject]):
            store.tombstones.put(Tombstone(**fields))
    elif isinstance(record, archive.FactLine):
        store.facts.add(archive.FACTS[type(record)](**fields))
    elif isinstance(record, archive.EventLine):
        channel = rows.decode(row := json.dumps(record.event)).channel
        if channel.platform not in before.platforms_served and row not in before.events:
            store.queue.add(channel, row, record.due_at)
    elif isinstance(record, archive.CursorLine) and store.cursors.get(record.name) is None:
        store.cursors.put(record.name, record.value)
    return None


def _inbox_before(store: Store) -> _InboxBefore:
    return _InboxBefore(
        platforms_served={name.partition(" ")[0] for name in store.cursors.all()},
        events={row.event for row in store.queue.all()},
    )


def _restore_channel(store: Store, record: archive.ChannelLine) -> Channel:
    channel = Channel(**record.model_dump(exclude={"type", "settings", "removed_at"}))
    settings = record.settings.model_dump(mode="json", exclude_none=True)
    if known := store.channels.find(channel.platform, [channel.id]).get(channel.id):
        store.channels.set_settings(known.id, settings | known.settings)
        return known.channel
    store.channels.set_settings(store.channels.save(channel), settings)
    if record.removed_at:
        store.channels.set_removed(channel.platform, channel.chat, record.removed_at)
    return channel


def _restore_post(core: Core, channel: Channel, store: Store, record: archive.PostLine) -> Tally:
    prefs = Preferences.load(store, channel)
    fields = record.model_dump(exclude={"type", "sightings", "listed_in"})
    fields["author_name"] = printable(record.author_name, MAX_NAME)
    post = StoredPost(0, prefs.channel_id or store.channels.save(channel), **fields)
    derived = [
        derive(Sighting(position, **facts.model_dump(exclude={"page", "url"})), core.rules)
        for position, facts in enumerate(record.sightings)
    ]
    sightings = not_forgotten(store, channel, post, [s for s in derived if s])
    if sightings is None or post.posted_at < core.kept_since:
        return Tally(messages=1, withheld=1)
    known = known_post(store, post, sightings)
    if known and _only_shares_its_id(store, known, post, sightings):
        post = post._replace(message_id=None)
        known = known_post(store, post, sightings)
    if known:
        return Tally(messages=1, known=1)
    post, tally = store.posts.add(post), Tally(messages=1)
    for sent in record.listed_in or ():
        place = channel.platform, channel.chat, sent.channel
        store.facts.add(ListEntry(*place, message_id=sent.message_id, post_id=post.id))
    copies = [store.sightings.add(post, s, _page(record.sightings[s.position])) for s in sightings]
    tally.count(store, core, copies, prefs)
    return tally


def _only_shares_its_id(
    store: Store, known: StoredPost, post: StoredPost, sightings: list[Sighting]
) -> bool:
    """Up to version 2, the number 12 and the text "12" were the ids of two posts."""
    if known.posted_at == post.posted_at or post.album or not known.author_id:
        return False
    stored = {copy.sighting.posted_url for copy in store.sightings.of_post(known.id)}
    return stored.isdisjoint(sighting.posted_url for sighting in sightings)


def _page(facts: archive.SightingFacts) -> Page | None:
    """In version 1 a sighting came with whatever any chat's visit to its link had found."""
    page = facts.page
    is_its_own = page and facts.visited and (facts.page_title or not page.title)
    return Page(**page.model_dump()) if page and is_its_own else None
