"""Programs written against release 0.1.0 (commit f644dc3). These tests pass on that commit too."""

import importlib
import json
from dataclasses import replace
from pathlib import Path

import pytest

from bot import canonical_url, title_key, url_hash
from bot.links import LinkError, RulesError, identity, load_rules
from bot.model import (
    HOUR,
    Author,
    Channel,
    Finding,
    Page,
    Post,
    PostedLink,
    Reading,
    UserError,
    now,
)
from bot.ports import AnswerGone, Refused, TryLater
from bot.settings import load_settings
from tests.released.adapter import connected, hrefs, until, urls, words

LINK = "http://news.example/a?id=7"
ROOM = Channel("board", "room", "house", None, False, "https://board.example/room/")
NAMES = json.loads(Path(__file__).with_name("names.json").read_text())


@pytest.fixture
def environment(tmp_path, web):
    web.page(LINK, "Tides turn early in the harbour this year")
    return {
        "DEJALINK_DATABASE_URL": f"sqlite:///{tmp_path}/dejalink.db",
        "DEJALINK_FETCH_PROXY": web.proxy,
    }


@pytest.fixture
async def adapter(environment):
    async with connected(environment, "board") as running:
        yield running


def test_the_documented_functions():
    tracked = "https://news.example/a?id=7&utm_source=x"
    assert canonical_url(tracked) == "https://news.example/a?id=7"
    assert url_hash(tracked) == identity("https://news.example/a?id=7") == "997af4ccd7613468"
    assert title_key("Tides turn early!") == "tidesturnearly"
    with pytest.raises(LinkError):
        canonical_url("mailto:ana@news.example")
    assert issubclass(LinkError, ValueError) and issubclass(RulesError, ValueError)


def test_cleaning_says_what_it_removed():
    url, anchor, removed = load_rules().clean(f"{LINK}&fbclid=y#part")
    assert (url, anchor) == (LINK, "part")
    assert [(each.kind, each.what) for each in removed] == [("tracker", "fbclid")]


@pytest.mark.parametrize("module", NAMES)
def test_names_keep_their_import_paths(module):
    found = importlib.import_module(module)
    assert [name for name in NAMES[module] if not hasattr(found, name)] == []


def test_records_keep_their_fields_in_order():
    link = PostedLink(LINK, True, False, "Title", "Site")
    post = Post(ROOM, 5, Author("7", "ana"), 1000, (link,), 2000, 4, True)
    assert (post.message_id, post.edited_at, post.reply_to, post.automated) == (5, 2000, 4, True)
    assert (link.spoiler, link.preview_title, link.preview_site) == (True, "Title", "Site")
    assert replace(post, message_id=6).links == (link,)
    assert ROOM.name == "board:room"
    assert (ROOM.jump(5), ROOM.jump(-5)) == ("https://board.example/room/5", None)
    assert Reading("a", "b", Page("t", "s", "u", "p")).page.summary == "u"
    assert Finding("Board", False, "Set a token.").detail == "Set a token."
    assert TryLater(3).seconds == 3 and issubclass(AnswerGone, Refused)


def test_settings_are_read_from_a_dictionary():
    settings = load_settings({"DEJALINK_DEFAULT_MODE": "Repeats", "DEJALINK_RETENTION_DAYS": "9"})
    assert (settings.default_mode, settings.retention_days) == ("repeats", 9)
    with pytest.raises(UserError, match="DEJALINK_RETENTION_DAYS"):
        load_settings({"DEJALINK_RETENTION_DAYS": "soon"})


async def test_a_repeat_jumps_to_the_first_post_until_that_is_deleted(adapter):
    board = adapter.board
    await adapter.post(ROOM, 1, "ana", LINK, now() - HOUR)
    answer_id = await adapter.answered(ROOM, 2, "ben", f"{LINK}&utm_source=x")
    answer = board.answers[answer_id]
    assert (answer.reply_to, urls(answer.text)) == (2, [LINK])
    assert hrefs(answer.text) == [ROOM.jump(1)] and "ana" in words(answer.text)

    await adapter.service.deleted(ROOM, [1])
    await until(lambda: ("edit", answer_id) in board.calls)
    assert "ana" not in words(answer.text)
    await adapter.post(ROOM, 2, "ben", "never mind", edited_at=now())
    await until(lambda: ("delete", answer_id) in board.calls)


async def test_ids_of_zero_and_below_are_stored_and_never_linked(adapter):
    await adapter.post(ROOM, -3, "ana", LINK, now() - HOUR)
    answer = adapter.board.answers[await adapter.answered(ROOM, 0, "ben", LINK)]
    assert "ana" in words(answer.text) and not hrefs(answer.text)


async def test_commands(adapter):
    await adapter.post(ROOM, 1, "ana", LINK, now() - HOUR)
    assert hrefs(await adapter.command(ROOM, "ben", f"/check {LINK}&fbclid=y")) == [ROOM.jump(1)]
    assert urls(await adapter.command(ROOM, "ben", "/stories 7d")) == [LINK]
    assert "window 2w" in words(await adapter.command(ROOM, "admin", "/settings window 2w"))
    assert "/stories" in words(await adapter.command(ROOM, "ben", "/help", lacking=("No pins.",)))
    await adapter.command(ROOM, "ana", "/forget", reply_to=1)
    assert urls(await adapter.command(ROOM, "ben", "/stories")) == []

    tracked = PostedLink(f"{LINK}&fbclid=y")
    assert [found[:2] for found in await adapter.commands.clean([tracked])] == [(tracked, LINK)]
    assert urls((await adapter.commands.clean_reply([tracked])).text) == [LINK]


async def test_notes_and_spaces_outlast_a_restart(environment):
    moved = Channel("board", "hall", "hall")
    async with connected(environment, "board") as adapter:
        await adapter.service.signed_in("id-bot")
        await adapter.service.set_note("cursor", "41")
        await adapter.post(Channel("board", "hut", "hut"), 1, "ana", LINK, now() - HOUR)
        await adapter.post(ROOM, 1, "ana", LINK, now() - HOUR)
        await adapter.service.moved("hut", moved)
        await adapter.service.presence(ROOM.space, False)
    async with connected(environment, "board") as adapter:
        assert await adapter.service.note("cursor") == "41"
        assert await adapter.service.spaces() == {"hall"}
        assert urls(await adapter.command(moved, "ben", "/stories")) == [LINK]
        await adapter.service.channel_deleted(moved)
        assert urls(await adapter.command(moved, "ben", "/stories")) == []
