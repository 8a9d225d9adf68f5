"""Reads dejalink's own export back in.

Files may come in any order. Of a post, the later version wins, and what either side has erased
goes from both. The later choice to serve or deny a chat wins. For the rest, what the database
already holds wins.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import BinaryIO, NamedTuple

from pydantic import ValidationError

from bot.chat import lists
from bot.chat.answering.pending import make_later_pending
from bot.chat.answering.record import MAX_NAME, known_post
from bot.chat.core import Core
from bot.chat.importing import BATCH, Tally
from bot.chat.inbox import rows
from bot.chat.moving import successor
from bot.chat.preferences import Preferences
from bot.chat.privacy import forgetting, tombstones
from bot.errors import UserError
from bot.history import archive
from bot.history.older import up_to_date
from bot.model import Channel, Deleted, Page
from bot.records import (
    Fact,
    LastDigest,
    ListEntry,
    Member,
    SentList,
    Sighting,
    StoredChat,
    StoredPost,
    Tombstone,
)
from bot.store import Store
from bot.stories.keys import derive
from bot.text import printable

MAX_LINE = 8 << 20
# By how pydantic's name for the error starts.
_FAULTS = (
    ("missing", "is missing"),
    ("int_", "must be a whole number"),
    ("bool_", "must be true or false"),
    ("string_too_long", "is too long"),
    ("string_pattern", "must hold no control characters"),
    ("string_", "must be text, in quotes"),
    (("list_", "tuple_"), "must be a list, in [ ]"),
    (("model_", "dict_"), "must be an object, in { }"),
    ("greater_", "is too small"),
    ("less_", "is too large"),
)


class _InboxBefore(NamedTuple):
    # These take only deletions from an export: an old command would undo what was done since.
    platforms_served: set[str]
    events: set[str]


def recognises(head: bytes) -> bool:
    return re.match(rb'\s*\{[^\n{]*"type"\s*:\s*"dejalink"', head) is not None


async def restore(core: Core, file: BinaryIO, tally: Tally) -> None:
    """Counts into `tally`, so that what was restored before an error is still reported."""
    channel: Channel | None = None
    batch: list[archive.PostLine] = []
    before = await core.db.read(_inbox_before)
    channels_before = await core.db.read(lambda store: store.channels.all())
    covered: dict[tuple[str, str], int] = {}  # how far the file's tombstones reach in each chat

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
            if isinstance(record, archive.TombstoneLine):
                chat = record.platform, record.chat
                covered[chat] = max(record.until, covered.get(chat, 0))
    except UserError:
        await flush()
        raise
    for stored in channels_before:
        chats = (stored.channel.platform, stored.channel.chat), (stored.channel.platform, "")
        if until := max(covered.get(chat, 0) for chat in chats):
            await forgetting.forget_covered(core, stored, until)
    await core.db.scrub()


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
            raise UserError(f"line {number}{_fault(error)}") from None
        if isinstance(record, archive.Header) and record.version > archive.VERSION:
            raise UserError("it was written by a newer dejalink. Upgrade this one.")
        yield record
    if not isinstance(record, archive.End):
        raise UserError("it is cut off: the last line is missing. Export it again.")


def _fault(error: ValidationError) -> str:
    first = error.errors()[0]
    kind, path = first["type"], first["loc"][1:]
    if kind == "json_invalid":
        return " is cut off or damaged. Export it again."
    if not first["loc"]:
        return ' has no "type" that dejalink knows, such as "channel" or "post".'
    # After a field that may have several types comes the name of the first, which is "int" here.
    field = ".".join(str(part) for part in path if not str(part).endswith("-int"))
    fault = next((words for start, words in _FAULTS if kind.startswith(start)), "is not valid")
    if kind == "value_error":
        fault = f"is not valid: {first['ctx']['error']}"
    return f": {printable(f'{field} {fault}', 200)}."


def _restore_other(store: Store, record: archive.AnyLine, before: _InboxBefore) -> Channel | None:
    fields = record.model_dump(exclude={"type"})
    if isinstance(record, archive.ChannelLine):
        return _restore_channel(store, record)
    if isinstance(record, archive.TombstoneLine):
        tombstones.merge(store, Tombstone(**fields))
    elif isinstance(record, archive.ChatLine):
        _merge_chat(store, StoredChat(**fields))
    elif isinstance(record, archive.FactLine):
        _restore_fact(store, archive.FACTS[type(record)](**fields))
    elif isinstance(record, archive.EventLine):
        event = rows.decode(row := json.dumps(record.event))
        is_safe = (
            isinstance(event, Deleted) or event.channel.platform not in before.platforms_served
        )
        if is_safe and row not in before.events:
            store.queue.add(event.channel, row, record.due_at)
    elif isinstance(record, archive.CursorLine) and store.cursors.get(record.name) is None:
        store.cursors.put(record.name, record.value)
    return None


def _merge_chat(store: Store, new: StoredChat) -> StoredChat:
    """The latest choice wins, and an undated one is the oldest. Return what then holds.

    Turning a chat away is nobody's choice: a bot that starts before its backup is in does that.
    """
    both = [*store.facts.find(StoredChat, platform=new.platform, chat=new.chat), new]
    both.sort(key=lambda c: (c.served or c.denied, c.decided_at or 0, c.denied))
    winner = both[-1]._replace(title=both[-1].title or both[0].title)
    store.facts.put(winner)
    return winner


def serve_imported(store: Store, channel: Channel) -> StoredChat:
    channel = successor(store, channel) or channel
    return _merge_chat(store, StoredChat(channel.platform, channel.chat, served=True))


def _restore_fact(store: Store, fact: Fact) -> None:
    """The later join or digest wins. A list that is due, or has lost its reader, stays so."""
    if isinstance(fact, Member | LastDigest):
        *key, _time = fact._asdict().items()
        store.facts.put(max([fact, *store.facts.find(type(fact), **dict(key))]))
    elif isinstance(fact, SentList):
        both = [*store.facts.find(SentList, **lists.key_of(fact)), fact]
        kept = min(both, key=lambda sent: sent.reader_id is not None)
        store.facts.put(kept._replace(due_at=fact.due_at or both[0].due_at))
    else:
        store.facts.add(fact)


def _inbox_before(store: Store) -> _InboxBefore:
    return _InboxBefore(
        platforms_served={name.partition(" ")[0] for name in store.cursors.all()},
        events={row.event for row in store.queue.all()},
    )


def _restore_channel(store: Store, record: archive.ChannelLine) -> Channel:
    channel = Channel(**record.model_dump(exclude={"type", "settings", "removed_at"}))
    settings = record.settings.model_dump(mode="json", exclude_none=True)
    if known := store.channels.get(channel):
        store.channels.set_settings(known.id, settings | known.settings)
        if channel.encrypted:  # which no room stops being
            store.channels.save(replace(known.channel, encrypted=True))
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
    sightings = tombstones.not_forgotten(store, channel, post, [s for s in derived if s])
    if sightings is None or post.posted_at < core.kept_since:
        return Tally(messages=1, withheld=1)
    known = known_post(store, post, sightings)
    if known and _only_shares_its_id(store, known, post, sightings):
        post = post._replace(message_id=None)
        known = known_post(store, post, sightings)
    post = post._replace(id=known.id) if known else store.posts.add(post)
    for sent in record.listed_in or ():
        place = channel.platform, channel.chat, sent.channel
        store.facts.add(ListEntry(*place, message_id=sent.message_id, post_id=post.id))
    tally = Tally(messages=1, known=int(bool(known)))
    if known:
        if not known.author_id or _version(post) <= _version(known):
            return tally
        store.sightings.delete(stored := store.sightings.of_post(known.id))
        store.posts.move([], post)
        if {copy.sighting.posted_url for copy in stored} - {s.posted_url for s in sightings}:
            make_later_pending(store, core, channel, stored, in_other_channels=True)
    copies = [store.sightings.add(post, s, _page(record.sightings[s.position])) for s in sightings]
    tally.count(store, core, [] if known else copies, prefs)
    return tally


def _version(post: StoredPost) -> tuple[int, int, int]:
    return post.edited_at or 0, post.answers_sent, post.revision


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
