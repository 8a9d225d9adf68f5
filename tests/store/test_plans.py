"""A post, a deletion and an import must cost the same in a channel of any size."""

import io
import re
from dataclasses import replace

import pytest

from bot.chat.importing import Importer, Tally
from bot.history.exporting import write_json_lines
from bot.history.restoring import restore
from bot.model import (
    FOREVER,
    AccessChanged,
    Channel,
    ChannelDeleted,
    Fetch,
    HistoryHidden,
    MaybeDeleted,
    Reading,
)
from bot.records import ListEntry, Member, SentList, Sighting, StoredPost, Tombstone
from storage.session import Session
from tests.support.chat import OTHER_ROOM, ROOM, open_chat

pytestmark = pytest.mark.slow

LINK = "https://news.example/tides"
HEADLINE = "Tides turn early in the harbour this year"

# An index that is searched by no more than these is read for a whole channel or platform.
TOO_WIDE = {
    "post": {"channel_id"},
    "album": {"channel_id"},
    "sighting": set(),
    "link": set(),
    "lookup": {"channel_id", "seen_at"},
    "tombstone": {"platform", "chat", "channel"},
    "inbox": {"platform", "due_at"},
    "channel": {"platform"},
    "member": {"platform", "chat"},
    "sent_list": {"platform"},
    "list_entry": {"platform", "chat"},
}
# These hold only the rows that have work waiting, or that a change of access concerns.
SMALL_INDEXES = {"post_due", "post_cites", "sighting_retry", "sent_list_due", "channel_digest"}
MAY_READ_ALL = re.compile(
    r"SELECT DISTINCT inbox.chat"  # the sweep, once a second, of what is still waiting
    r"|FROM inbox ORDER BY"  # once for each restored file
    r"|FROM channel ORDER BY"  # likewise
    r"|DELETE FROM channel"  # its foreign key is checked, when it has no post left
)


def fill(store):
    """Older chats. PostgreSQL's statistics know only them, as when a new chat is imported."""
    for chat in range(100):
        channel = Channel("test", f"old-{chat}", f"old-{chat}")
        channel_id = store.channels.save(channel)
        store.queue.add(replace(channel, platform="other"), "{}")
        for number in range(chat * 300, chat * 300 + 300) if chat < 3 else [chat * 300]:
            name, url = str(number), f"https://old.example/{number}"
            ids = {"answer_id": f"a{name}", "repost_id": f"r{name}", "album": name}
            post = store.posts.add(StoredPost(0, channel_id, name, name[-2:], "", number, **ids))
            if number % 7 == 0:  # only the last day's are
                store.posts.annotate(post.id, check_at=FOREVER)
            keys = {"posted_key": number, "address_key": number}
            store.sightings.add(post, Sighting(0, url, url=url, item_id=name, **keys))
            store.tombstones.put(Tombstone("test", channel.chat, channel.id, f"post {name}", 1))
            store.facts.add(Member("test", channel.chat, name, 1))
            store.facts.add(SentList("test", channel.chat, channel.id, name, 1, ""))
            store.facts.add(ListEntry("test", channel.chat, channel.id, name, post.id))
    if store.session.is_postgres:
        store.session.sql("ANALYZE")


async def use(chat, export):
    """Every kind of post, deletion and import."""
    chat.web.page(LINK, HEADLINE)
    chat.web.page("https://wire.example/tides", HEADLINE)
    chat.web.readings["https://bit.ly/a"] = Reading(resolved_url=LINK)
    await chat.command("admin", "/settings server scope server")
    await chat.post("ana", LINK, OTHER_ROOM)
    first = await chat.post("ana", f"{LINK}?fbclid=1")
    await chat.post("ben", "https://bit.ly/a https://wire.example/tides")
    await chat.post("bot", LINK, automated=True, reply_to=first.message_id)
    await chat.command("ben", "/stories")
    await chat.accept(HistoryHidden(ROOM, "fay", 1), MaybeDeleted(ROOM, "ben"), MaybeDeleted(ROOM))
    await chat.asked()
    await chat.edit(first, f"{LINK}/edited")
    item = chat.compose("cho", f"{LINK}/item", album="9")
    async with Importer(chat.core, Tally()) as importer:
        for post in item, chat.compose("dev", LINK), chat.compose("eva", LINK, message_id=None):
            await importer.add(post)
    await restore(chat.core, io.BytesIO(export), Tally())
    await chat.accept(AccessChanged(ROOM), chat.compose("fay", LINK), Fetch(ROOM))
    await chat.delete(ROOM, first.message_id, item.message_id, "never stored")
    await chat.asked()
    await chat.command("ben", "/forget me")
    await chat.command("admin", f"/forget {LINK}")
    await chat.deliver(ChannelDeleted(OTHER_ROOM))


def reads_on_sqlite(session, statement, parameters):
    """Each table that the plan reads, with the index and the columns that it is searched by."""
    for *_, step in session.sql(f"EXPLAIN QUERY PLAN {statement}", parameters).fetchall():
        if found := re.match(r"(?:SCAN|SEARCH) (\w+)(?:.*INDEX (\w+))?", step):
            columns = re.findall(r"(\w+)\)?[=<>]", step)
            yield found[1], found[2], set() if "AUTOMATIC" in step else set(columns)


def reads_on_postgres(session, statement, parameters):
    def walk(node, table):
        table = node.get("Relation Name", table)
        if node["Node Type"] == "Seq Scan" or "Index Name" in node:
            columns = re.findall(
                r"[( ](\w+)\)?(?:::text)? (?:[=<>]|IS)", node.get("Index Cond", "")
            )
            yield table, node.get("Index Name"), set(columns)
        for child in node.get("Plans", ()):
            yield from walk(child, table)

    session.sql("SET enable_seqscan = off")  # or it would rightly prefer one in so small a table
    (((plan,),),) = session.sql(f"EXPLAIN (FORMAT JSON) {statement}", parameters).fetchall()
    yield from walk(plan["Plan"], None)


def too_wide(store, statements):
    reads = reads_on_postgres if store.session.is_postgres else reads_on_sqlite
    return [
        f"{table} by {index} {sorted(columns)}: {' '.join(statement.split())}"
        for statement, parameters in statements.items()
        if not MAY_READ_ALL.search(" ".join(statement.split()))
        for table, index, columns in reads(store.session, statement, parameters)
        if table in TOO_WIDE and index not in SMALL_INDEXES
        if columns <= TOO_WIDE[table] or ("author_id =" in statement and index == "post_time")
    ]


@pytest.fixture
async def export(tmp_path):
    async with open_chat(f"sqlite:///{tmp_path}/source.db") as chat:
        await chat.post("gus", LINK, message_id="exported", hours_ago=1)
        await chat.command("hal", "/forget me")
        await write_json_lines(chat.core.db, None, out := io.StringIO())
    return out.getvalue().encode()


async def test_no_statement_reads_a_whole_channel_or_table(database_url, export, monkeypatch):
    statements, run = {}, Session.sql

    def record(session, statement, parameters=None):
        if statement.lstrip().startswith(("SELECT", "UPDATE", "DELETE")):
            statements.setdefault(statement, parameters)
        return run(session, statement, parameters)

    async with open_chat(database_url) as chat:
        await chat.core.db.write(None, fill)
        with monkeypatch.context() as patch:
            patch.setattr(Session, "sql", record)
            await use(chat, export)
        assert len(statements) > 30
        found = await chat.core.db.read(too_wide, statements)
    assert not found, "\n".join(found)


def test_a_statement_that_reads_a_channel_would_be_noticed(store):
    statements = "SELECT id FROM post WHERE channel_id = 1 AND muted", "SELECT url FROM link"
    assert len(too_wide(store, dict.fromkeys(statements))) == 2
