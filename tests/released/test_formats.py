"""What earlier releases stored gives the same jumps, shelves, settings and opt-outs today."""

import json

import pytest

from bot.model import Channel, Fetch, whole_chat
from tests.released.fixtures import FORMAT1, FORMAT2, install, shown_by
from tests.released.observing import observe, started
from tests.released.probes import BEHIND, ROOM
from tests.support.inprocess import run_command

pytestmark = pytest.mark.slow


async def run(url, *args, **options):
    done = await run_command({"DEJALINK_DATABASE_URL": url}, *args, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


async def assert_shows_the_same(folder, url):
    for platform, shown in shown_by(folder).items():
        if (folder, platform) == (FORMAT1, "discord"):
            # This answer was still waiting for its page, so it is worded anew as it is finished.
            shown["calls about old answers"].append(["edit", "706"])
        assert await observe(folder, url, platform) == shown


async def test_its_database_shows_the_same(folder, old_url):
    await assert_shows_the_same(folder, old_url)


async def test_its_export_shows_the_same(folder, database_url):
    await run(database_url, "import", folder / "export.jsonl")
    await assert_shows_the_same(folder, database_url)


async def test_files_that_it_imported_add_nothing_when_imported_again(folder, tmp_path):
    install(folder, url := f"sqlite:///{tmp_path}/dejalink.db")
    files = (folder / name for name in ("basic_group.json", "supergroup.json", "export.jsonl"))
    assert " 0 links added" in await run(url, "import", *files)


async def test_a_telegram_backlog_is_worked_off_as_that_release_did_it(database_url):
    install(FORMAT2, database_url)
    async with started(database_url, "telegram") as chat:
        stored = await chat.rows(
            "SELECT posted_url FROM sighting JOIN post ON post.id = post_id"
            " JOIN channel ON channel.id = channel_id WHERE title = 'Flooded'"
        )
        assert await chat.inbox.cursor("backlog") is None
    expected = json.loads((FORMAT2 / "stored_after_backlog.json").read_text())
    assert sorted(url for (url,) in stored) == expected


async def test_a_discord_catch_up_goes_on(database_url):
    install(FORMAT2, database_url)
    async with started(database_url, "discord") as chat:
        assert await chat.inbox.cursor("discord.heard.0") == "1756897260000"
        assert await chat.inbox.cursor("discord.heard.1") == "1756897261000"
        assert await chat.inbox.cursor("discord.identifies.0") == "1756897481538"
        assert await chat.inbox.cursor("discord.access.0") == '{"100": "b63ce58aae12"}'
    assert set(chat.platform.fetches) == {
        Fetch(whole_chat("discord", "100"), since=1756895460000, whole_chat=True),
        Fetch(whole_chat("discord", "4194304"), since=1756895461000, whole_chat=True),
        Fetch(Channel("discord", "77", "77", private=True), since=1756897200000),
    }


async def test_a_matrix_position_keeps_its_gaps_and_locked_messages(database_url):
    install(FORMAT2, database_url)
    synced, at = "s90_4_0_1_1_1_1_7_0_1", 1756728000000
    async with started(database_url, "matrix") as chat:
        position = await chat.inbox.cursor("position of @dejalink:example.org")
        assert json.loads(position) == {"synced": [synced, at, True]}
        assert await chat.inbox.cursor("locked messages of @dejalink:example.org") is None

    def fetched(room):
        return [
            (f.in_order, json.loads(f.ref)) for f in chat.platform.fetches if f.channel.id == room
        ]

    assert fetched(BEHIND.id) == [
        (
            True,
            {"start": "s72_4_0_1_1_1_1_7_0_1", "until": synced, "at": at - 60_000, "member": True},
        ),
        (False, {"event": "$locked3", "session": "SessionTwo", "at": at}),
    ]
    assert fetched("!joining:example.org") == [
        (
            True,
            {"start": "t5-80_4_0_1_1_1_1_7_0_1", "until": synced, "at": at - 1000, "member": False},
        )
    ]
    assert fetched(ROOM.id) == [
        (False, {"event": event, "session": "SessionOne", "at": at})
        for event in ("$locked1", "$locked2")
    ]
