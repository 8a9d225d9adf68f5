"""The step to today's format: safe to interrupt, silent in chats, and only for writers."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import psycopg
import pytest

from bot.chat.inbox.rows import decode
from bot.chat.privacy.tombstones import SOME_ADDRESS
from bot.model import FOREVER
from storage.database import open_store
from tests.released.fixtures import FORMAT1, FORMAT2, install
from tests.released.observing import started
from tests.released.test_formats import run
from tests.support.inprocess import run_command

pytestmark = pytest.mark.slow

TABLES = "alembic_version", "channel", "link", "post", "sighting", "lookup", "mark", "note"

# Upgrades in one child after another, each killed a few statements later than the one before.
KILLER = """
import itertools, os, signal, sys
import alembic.command, sqlalchemy
from storage.database import open_store

for fatal in itertools.count(3, 23):
    if not (child := os.fork()):
        statements = itertools.count()

        @sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute")
        def die(connection, cursor, statement, *_):
            is_last = statement.startswith("UPDATE alembic_version SET version_num='0003'")
            if is_last or next(statements) == fatal:
                print("last" if is_last else "earlier", flush=True)
                os.kill(os.getpid(), signal.SIGKILL)

        with open_store(sys.argv[1]):
            os._exit(0)
    print(os.waitpid(child, 0)[1], flush=True)
    if not sys.stdin.readline():
        break
"""


def execute(url, *statements):
    """Through the driver alone, so that nothing is upgraded."""
    on_sqlite = url.startswith("sqlite")
    opened = sqlite3.connect(url.removeprefix("sqlite:///")) if on_sqlite else psycopg.connect(url)
    with closing(opened) as connection:
        cursors = (connection.execute(statement) for statement in statements)
        results = [set(cursor.fetchall()) if cursor.description else None for cursor in cursors]
        connection.commit()
    return results


def rows(url):
    return execute(url, *(f"SELECT * FROM {table}" for table in TABLES))


def test_being_killed_at_any_point_changes_nothing(old_url):
    before, points = rows(old_url), []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLER, old_url], **pipes) as killer:
        while True:
            points.append(killer.stdout.readline().strip())
            assert int(killer.stdout.readline()) == signal.SIGKILL
            assert rows(old_url) == before
            if points[-1] == "last":
                break
            print(file=killer.stdin, flush=True)
    assert len(points) > 3
    with open_store(old_url) as store:
        assert store.sightings.count() == len(before[TABLES.index("sighting")])


async def test_no_answer_of_format_2_is_edited_or_repeated_when_it_is_judged_again(database_url):
    install(FORMAT2, database_url)
    execute(database_url, "UPDATE post SET due_at = posted_at")
    calls = []
    for platform in "discord", "telegram", "matrix", "terminal":
        async with started(database_url, platform) as chat:
            calls += chat.platform.old_calls
            assert not chat.platform.answers
    # That release makes the same calls: 708 answered an erased post, which 709 cited, and 704 has
    # one more post of its own instant to count.
    assert sorted(calls) == [["delete", "708"], ["edit", "704"], ["edit", "709"]]


async def test_commands_that_read_leave_it_in_its_format(old_url):
    before = rows(old_url)
    export = await run(old_url, "export")
    shelf = await run(old_url, "stories", "forever", "tides", "--channel", "discord:101")
    doctor = await run_command({"DEJALINK_DATABASE_URL": old_url}, "doctor")
    assert rows(old_url) == before
    assert "Tides turn early" in shelf and "channels/100/101/30" in shelf
    assert " links, to be upgraded" in doctor.stdout

    with open_store(old_url):
        assert facts(export) == facts(await run(old_url, "export"))


async def upgraded_and_restored(folder, url, tmp_path, *more_lines):
    """The exports of a release's database, and of a new one into which its export was imported."""
    *lines, end = (folder / "export.jsonl").read_text(encoding="utf-8").splitlines()
    data = "\n".join([*lines, *map(json.dumps, more_lines), end]).encode()
    await run(elsewhere := f"sqlite:///{tmp_path}/restored.db", "import", "-", stdin=data)
    # Only a database is known to be the latest word on an opt-out. Dated marks are written first.
    # Earlier exports had no revisions.
    both = [facts(await run(each, "export")) for each in (url, elsewhere)]
    undated = [[line | {"made_at": None, "revision": 0} for line in lines] for lines in both]
    return [sorted(lines, key=_mark_name) for lines in undated]


def _mark_name(line):
    return [line.get(name) for name in ("space", "channel", "subject")] if "subject" in line else []


async def test_its_export_restores_what_its_database_upgrades_to(folder, old_url, tmp_path):
    execute(old_url, "DELETE FROM note WHERE name = 'telegram backlog'")  # it was never exported
    upgraded, restored = await upgraded_and_restored(folder, old_url, tmp_path)
    assert restored == upgraded


async def test_its_forgotten_links_are_looked_for_under_their_old_keys(folder, old_url, tmp_path):
    for lines in await upgraded_and_restored(folder, old_url, tmp_path):
        assert ("101", SOME_ADDRESS) in {
            (e.get("channel"), e["subject"]) for e in lines if "subject" in e
        }


async def test_no_chat_that_it_served_goes_silent(folder, old_url):
    opted_out = "telegram", "-99", "", "author id-eva", FOREVER  # all that is known of that chat
    columns = "platform, space, channel, subject, until"
    execute(old_url, f"INSERT INTO mark ({columns}) VALUES {opted_out}")
    (chats,) = execute(
        old_url, "SELECT platform, space FROM channel UNION SELECT platform, space FROM mark"
    )
    chats |= {("discord", "4194304")} if folder == FORMAT2 else set()  # known only by its catch-up
    for platform in {platform for platform, _ in chats} - {"terminal"}:
        async with started(old_url, platform, allowed_chats=None) as chat:
            served = [name for each, name in chats if each == platform and name]
            assert all(map(chat.inbox.door.serves, served)) and not chat.inbox.door.serves("5")


async def test_format_1s_note_on_a_dm_becomes_a_private_chat(database_url, tmp_path):
    install(FORMAT1, database_url)
    execute(database_url, "INSERT INTO note VALUES ('discord discord.dm.77', '1')")
    note = {"type": "note", "name": "discord discord.dm.77", "value": "1"}
    for lines in await upgraded_and_restored(FORMAT1, database_url, tmp_path, note):
        assert [line["private"] for line in lines if line.get("id") == "server:77"] == [True]


async def test_a_link_erased_from_a_post_with_an_id_below_one_stays_out(database_url, tmp_path):
    install(FORMAT2, database_url)
    old = {
        "platform": "terminal",
        "space": "chat",
        "subject": "post -5 -81",
        "channel": "chat",
        "until": 9,
    }
    execute(database_url, f"INSERT INTO mark VALUES {tuple(old.values())}")
    for lines in await upgraded_and_restored(
        FORMAT2, database_url, tmp_path, old | {"type": "mark"}
    ):
        (post,) = (line for line in lines if line.get("sequence") == -5)
        assert "message_id" not in post
        assert f"moment {post['posted_at']} -81" in {line.get("subject") for line in lines}


def facts(export):
    """Format 1's tombstones of single posts end a day after the upgrade, whenever that was."""
    lines = [json.loads(line) for line in export.splitlines()]
    assert len(lines) > 50
    for line in lines:
        if line.get("subject", "").startswith(("post ", "moment ")):
            assert line.pop("until") < FOREVER
        if line["type"] == "event":
            line["event"] = decode(json.dumps(line["event"]))
    return lines


async def test_an_older_export_does_not_bring_back_an_opt_out_that_was_lifted(old_url):
    mark = {"platform": "discord", "space": "100", "channel": "", "subject": "author id-eva"}
    lines = (
        {"type": "dejalink", "version": 2},
        {"type": "mark", "until": 2**62} | mark,
        {"type": "end"},
    )
    before = facts(await run(old_url, "export"))
    await run(old_url, "import", "-", stdin="\n".join(map(json.dumps, lines)).encode())
    assert facts(await run(old_url, "export")) == before
