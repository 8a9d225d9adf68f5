"""An export brings back every fact that is stored."""

import io
import json
from dataclasses import fields
from typing import get_args

import pytest

from bot.chat.importing import Tally
from bot.chat.inbox.rows import encode
from bot.chat.preferences.table import SETTINGS
from bot.chat.privacy import retention
from bot.errors import UserError
from bot.history.exporting import write_json_lines
from bot.history.restoring import restore
from bot.model import FOREVER, Channel, Deleted, Fetch, Page
from bot.records import (
    Fact,
    LastDigest,
    ListEntry,
    Member,
    Owner,
    SentList,
    Sighting,
    StoredChat,
    StoredPost,
    Tombstone,
    Upgrade,
)
from bot.stories.keys import derive
from tests.support.chat import built_in_rules, open_chat

CHANNEL = Channel("else", "!room:a.example", "house", "hall", True, "jump/", "Гавань", True, True)
PAGE = Page("Tides turn early in the harbour", "News", "Why they do.", "https://news.example/p.png")
POST = StoredPost(
    *(0, 0, "$post", "@ana:a.example", "Аня", 1000),
    edited_at=2000,
    reply_to="12",
    links_skipped=3,
    imported=True,
    muted=True,
    answer_id="9223372036854775807",
    answer_reply_to="-5",
    answer_digest=-(2**63),
    answers_sent=2,
    due_at=3000,
    sequence=-7,
    permalink="https://chat.example/$post",
    album="77",
    repost_id="$repost",
    answer_form="reaction",
    cites_elsewhere=True,
    check_at=4000,
    sending_at=4500,
    reads_since=600,
    automated=True,
    revision=4,
)
SIGHTING = Sighting(
    *(0, "https://bit.ly/a?utm_source=x#noon"),
    spoiler=True,
    quoted=True,
    preview_title="A preview",
    visited=True,
    resolved_url="https://news.example/tides",
    landing_url="https://news.example/2025/tides",
    page_title=PAGE.title,
    site_wide=False,
    declared_url="https://news.example/harbour/tides",
    seen_at=2000,
    item_id="13",
    implied=True,
    may_be_signature=True,
    failed_visits=1,
    retry_at=FOREVER - 1,
)
FACTS = (
    Upgrade("else", "hut", "house", CHANNEL.id),
    StoredChat("else", "house", False, "Гавань", 100, denied=True),
    Owner("else", "@ana:a.example"),
    Member("else", "house", "@ben:a.example", 200),
    LastDigest("else", "house", CHANNEL.id, 300),
    SentList("else", "house", CHANNEL.id, "$list", 400, "7d tides", "@ben:a.example", 500),
    ListEntry("else", "house", CHANNEL.id, "$list", post_id=1),
)


def test_the_samples_leave_no_fact_at_its_default():
    """So that a new column cannot be left out of backups unnoticed."""
    derived = {"url", "anchor", "tidied", *(n for n in Sighting._fields if n.endswith("_key"))}
    for sample, unstored in (POST, set()), (SIGHTING, derived):
        unset = {n for n, value in sample._field_defaults.items() if getattr(sample, n) == value}
        assert unset == unstored
    assert all(getattr(each, field.name) for each in (CHANNEL, PAGE) for field in fields(each))
    assert set(map(type, FACTS)) == set(get_args(Fact))
    assert all(value is not None for fact in FACTS for value in fact)


def fill(store):
    settings = {name: list(setting.choices)[-1] for name, setting in SETTINGS.items()}
    extra = {"earlier_modes": [[5, None]], "ignore": {"a.example/x": False}, "greeted": True}
    store.channels.set_settings(channel_id := store.channels.save(CHANNEL), settings | extra)
    store.channels.set_removed(CHANNEL.platform, CHANNEL.chat, 9000)
    sighting = derive(SIGHTING, built_in_rules())
    store.sightings.add(store.posts.add(POST._replace(channel_id=channel_id)), sighting, PAGE)
    for author in "ben", "cho":
        unlinked = StoredPost(0, channel_id, None, author, "", 5000)
        store.sightings.add(store.posts.add(unlinked), sighting)
    store.tombstones.put(Tombstone("else", "house", "", "author dev", FOREVER))
    store.tombstones.put(Tombstone("else", "house", CHANNEL.id, "post $gone", 6000, made_at=7000))
    store.cursors.put("else cursor", "s72\n\u2028_4")
    for fact in FACTS:
        store.facts.add(fact)
    store.queue.add(CHANNEL, encode(Deleted(CHANNEL, ("$gone",))))
    store.queue.add(CHANNEL, encode(Fetch(CHANNEL, "s72")), due_at=8000)


def everything(store):
    channels = [
        (s, s.channel.title, s.channel.public_thread, s.channel.encrypted)
        for s in store.channels.all()
    ]
    small = store.tombstones.all(), store.cursors.all(), store.queue.all()
    facts = [store.facts.find(kind) for kind in get_args(Fact)]
    return channels, store.sightings.batch(FOREVER, 9), small, facts


@pytest.fixture
async def exported(tmp_path):
    async with open_chat(f"sqlite:///{tmp_path}/source.db") as chat:
        await chat.core.db.write(None, fill)
        await write_json_lines(chat.core.db, None, out := io.StringIO())
        return out.getvalue().encode(), await chat.core.db.read(everything)


async def test_every_fact_comes_back_once(exported, database_url):
    data, stored = exported
    async with open_chat(database_url) as chat:
        for _ in range(2):
            await restore(chat.core, io.BytesIO(data), Tally())
            assert await chat.core.db.read(everything) == stored


async def export_after(url, facts, only=None):
    async with open_chat(url) as chat:
        await chat.core.db.write(None, fill)
        await chat.core.db.write(None, lambda store: [*map(store.facts.put, facts)])
        stored = only and await chat.core.db.read(lambda store: store.channels.get(only))
        await write_json_lines(chat.core.db, stored, out := io.StringIO())
    return out.getvalue().encode()


async def facts_after(url, *exports):
    async with open_chat(url) as chat:
        for data in exports:
            await restore(chat.core, io.BytesIO(data), Tally())
        return {fact for facts in (await chat.core.db.read(everything))[-1] for fact in facts}


@pytest.mark.parametrize("step", [1, -1], ids=["older first", "newer first"])
async def test_no_order_of_backups_doubles_a_digest_or_names_a_forgotten_reader(
    exported, tmp_path, file, step
):
    member, digest, sent = FACTS[3:6]
    unnamed = sent._replace(reader_id=None, request="")
    later = (
        member._replace(joined_at=900),
        digest._replace(due_at=900),
        unnamed._replace(due_at=None),
    )
    newer = await export_after(f"sqlite:///{tmp_path}/newer.db", later)
    restored = await facts_after(f"sqlite:///{file}", *(exported[0], newer)[::step])
    assert restored >= {*later[:2], unnamed}


async def test_one_channel_comes_with_its_last_digest_and_who_joined_late(tmp_path, file):
    elsewhere = Member("else", "barn", "@cho:a.example", 1), LastDigest("else", "house", "hall", 1)
    data = await export_after(f"sqlite:///{tmp_path}/source.db", elsewhere, only=CHANNEL)
    assert await facts_after(f"sqlite:///{file}", data) == {FACTS[1], *FACTS[3:5]}


async def test_an_erased_chat_leaves_no_fact_but_the_owners(database_url):
    def fill_with_a_recent_list(store, now):
        fill(store)
        store.facts.put(FACTS[5]._replace(sent_at=now))

    async with open_chat(database_url) as chat:
        await chat.core.db.write(None, fill_with_a_recent_list, chat.core.clock.now())
        await retention.tidy(chat.core)
        channels, copies, (tombstones, *_), facts = await chat.core.db.read(everything)
    assert channels == copies == tombstones == []
    assert [fact for of_a_kind in facts for fact in of_a_kind] == [FACTS[2]]


async def test_an_id_that_was_rounded_by_another_program_is_refused(exported, tmp_path):
    rounded = exported[0].replace(b'"%s"' % POST.answer_id.encode(), b"1.2345678901234568e+18")
    async with open_chat(f"sqlite:///{tmp_path}/target.db") as chat:
        with pytest.raises(UserError, match="answer_id"):
            await restore(chat.core, io.BytesIO(rounded), Tally())


async def test_an_interrupted_restore_adds_each_waiting_event_once(exported, file):
    data, stored = exported
    async with open_chat(f"sqlite:///{file}") as chat:
        with pytest.raises(UserError, match="cut off"):
            await restore(chat.core, io.BytesIO(data[: data.rindex(b'{"type":"event"')]), Tally())
        await restore(chat.core, io.BytesIO(data), Tally())
        assert await chat.core.db.read(everything) == stored


async def test_a_database_that_has_served_a_platform_takes_only_deletions(exported, file):
    async with open_chat(f"sqlite:///{file}") as chat:
        await chat.core.db.write(None, lambda store: store.cursors.put("else own id", "7"))
        await restore(chat.core, io.BytesIO(exported[0]), Tally())
        assert (await chat.count("post"), await chat.count("inbox")) == (3, 1)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ({"type": "event", "event": {"kind": "Earthquake"}}, "line 2: event.*no event"),
        ({"type": "event", "event": {"kind": "Left"}}, "line 2: event.*no event"),
        ({"type": "note", "name": "discord discord.heard.0", "value": "7"}, "heard.0 is damaged"),
    ],
)
async def test_waiting_work_that_makes_no_sense_is_refused(file, line, said):
    lines = {"type": "dejalink", "version": 2}, line, {"type": "end"}
    data = "\n".join(map(json.dumps, lines)).encode()
    async with open_chat(f"sqlite:///{file}") as chat:
        with pytest.raises(UserError, match=said):
            await restore(chat.core, io.BytesIO(data), Tally())


def with_a_post(**fields):
    channel = {"type": "channel", "platform": "else", "space": "house", "id": "hall"}
    post = {"type": "post", "author_id": "ana", "author_name": "Ana", "posted_at": 5} | fields
    lines = {"type": "dejalink"}, channel, post, {"type": "end"}
    return io.BytesIO("\n".join(map(json.dumps, lines)).encode())


async def test_times_in_seconds_are_taken_as_such(file):
    data = with_a_post(posted_at=1_756_897_260, edited_at=1_756_897_261)
    async with open_chat(f"sqlite:///{file}") as chat:
        await restore(chat.core, data, Tally())
        times = await chat.rows("SELECT posted_at, edited_at FROM post")
    assert list(map(tuple, times)) == [(1_756_897_260_000, 1_756_897_261_000)]


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"type": "Post"}, ' has no "type" that dejalink knows, such as "channel" or "post".'),
        ({"posted_at": "2025-09-01"}, ": posted_at must be a whole number."),
        ({"author_id": 7}, ": author_id must be text, in quotes."),
        ({"message_id": 1.5}, ": message_id must be a whole number."),
        ({"sightings": ["https://a.example"]}, ": sightings.0 must be an object, in { }."),
        ({"sightings": [{}]}, ": sightings.0.posted_url is missing."),
    ],
)
async def test_a_wrong_type_is_named_in_plain_words(file, wrong, said):
    async with open_chat(f"sqlite:///{file}") as chat:
        with pytest.raises(UserError) as refusal:
            await restore(chat.core, with_a_post(**wrong), Tally())
    assert str(refusal.value) == f"line 3{said}"


def test_the_file_keeps_the_words_that_its_readers_know(exported):
    lines = [json.loads(line) for line in exported[0].splitlines()]
    assert {"dejalink", "channel", "post", "mark", "note", "end"} < {line["type"] for line in lines}
    assert {line["space"] for line in lines if line["type"] in ("channel", "mark")} == {"house"}
