"""The step from format 1 to today's: safe to interrupt, silent in chats, and only for writers."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import psycopg

from bot.model import FOREVER
from storage.database import open_store
from tests.released.adapter import connected
from tests.released.fixtures import FORMAT1
from tests.released.test_format1 import assert_shows_the_same
from tests.support.inprocess import run_command

TABLES = "alembic_version", "channel", "link", "post", "sighting", "lookup", "mark", "note"

# Upgrades in one child after another, each killed a few statements later than the one before.
KILLER = """
import itertools, os, signal, sys
import alembic.command, sqlalchemy
from storage.database import open_store

for fatal in itertools.count(3, 9):
    if not (child := os.fork()):
        statements = itertools.count()

        @sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute")
        def die(connection, cursor, statement, *_):
            is_last = statement.startswith("UPDATE alembic_version")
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


async def test_being_killed_at_any_point_changes_nothing(format1_url, environment):
    before, points = rows(format1_url), []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLER, format1_url], **pipes) as killer:
        while True:
            points.append(killer.stdout.readline().strip())
            assert int(killer.stdout.readline()) == signal.SIGKILL
            assert rows(format1_url) == before
            if points[-1] == "last":
                break
            print(file=killer.stdin, flush=True)
    assert len(points) > 3
    await assert_shows_the_same(environment)


async def test_no_old_answer_is_edited_or_repeated_when_it_is_judged_again(
    format1_url, environment
):
    execute(format1_url, "UPDATE post SET due_at = posted_at")
    calls = []
    for platform in "discord", "telegram", "terminal":
        async with connected(environment, platform) as adapter:
            await adapter.service.settled()
            calls += adapter.board.calls
    assert calls == [("delete", 705)]  # the answer to a post that had been erased
    assert execute(format1_url, "SELECT id FROM post WHERE due_at IS NOT NULL") == [set()]


async def test_commands_that_read_leave_it_in_format_1(format1_url, environment):
    before = rows(format1_url)
    export = await run_command(environment, "export")
    shelf = await run_command(environment, "stories", "forever", "--channel", "discord:101")
    doctor = await run_command(environment, "doctor")
    assert rows(format1_url) == before
    assert "Tides turn early" in shelf.stdout and "channels/100/101/30" in shelf.stdout
    assert "25 links, to be upgraded" in doctor.stdout

    with open_store(format1_url):
        assert facts(export.stdout) == facts((await run_command(environment, "export")).stdout)


async def test_its_export_restores_what_its_database_upgrades_to(
    format1_url, environment, tmp_path
):
    execute(format1_url, "INSERT INTO note VALUES ('discord discord.dm.77', '1')")
    *lines, end = (FORMAT1 / "export.jsonl").read_text(encoding="utf-8").splitlines()
    dm = json.dumps({"type": "note", "name": "discord discord.dm.77", "value": "1"})
    elsewhere = {"DEJALINK_DATABASE_URL": f"sqlite:///{tmp_path}/restored.db"}
    await run_command(elsewhere, "import", "-", stdin="\n".join([*lines, dm, end]).encode())

    restored = facts((await run_command(elsewhere, "export")).stdout)
    assert restored == facts((await run_command(environment, "export")).stdout)
    assert [line["private"] for line in restored if line.get("space") == "77"] == [True]


def facts(export):
    """The marks on single posts end a day after the upgrade, whenever that was."""
    lines = [json.loads(line) for line in export.splitlines()]
    assert len(lines) > 50
    for line in lines:
        if line.get("subject", "").startswith(("post ", "moment ")):
            assert line.pop("until") < FOREVER
    return lines
