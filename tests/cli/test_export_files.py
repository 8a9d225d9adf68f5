"""An export never harms the backup that it replaces, or the database that it reads."""

import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder

from tests.cli.installation import NOW, URL, bring_in, exported
from tests.support.exports import write_discord
from tests.support.process import COMMAND

BACKUP = "the last good backup\n"


@pytest.fixture
def backup(dejalink, imported):
    (file := dejalink.folder / "backup.jsonl").write_text(BACKUP)
    return file


def files(dejalink):
    return {file.name: file.read_bytes() for file in dejalink.folder.iterdir()}


async def test_it_replaces_the_file_with_one_that_only_its_owner_can_read(dejalink, backup):
    (link := dejalink.folder / "latest.jsonl").symlink_to(backup)
    assert (await dejalink.cli("export", "-o", link)).returncode == 0
    assert URL in backup.read_text() and stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert files(dejalink).keys() == {"backup.jsonl", "latest.jsonl", "dejalink.db"}


@pytest.mark.slow
async def test_running_out_of_room_leaves_the_old_backup(dejalink, backup):
    many = [(number, NOW, f"{URL}{number}{'0' * 900}") for number in range(100, 200)]
    await bring_in(dejalink, exported(write_discord, 1, 2, messages=many))
    before = files(dejalink)
    done = subprocess.run(
        ["sh", "-c", 'ulimit -f 128; exec "$@"', "sh", COMMAND, "export", "-o", backup],
        env=dejalink.env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and "Cannot write" in done.stderr
    assert files(dejalink) == before


@pytest.mark.parametrize("url", ["sqlite:///typo/dejalink.db", "sqlite:///empty.db"])
async def test_a_mistyped_database_is_not_created_or_taken_for_an_empty_one(dejalink, backup, url):
    (dejalink.folder / "empty.db").touch()
    before = files(dejalink)
    done = await dejalink.cli("export", "-o", backup, DEJALINK_DATABASE_URL=url)
    assert done.returncode == 2 and "There is no dejalink database" in done.stderr
    assert files(dejalink) == before


@pytest.mark.parametrize("name", ["dejalink.db", "./dejalink.db-wal", "link.db"])
async def test_it_refuses_to_write_onto_a_database(dejalink, backup, name):
    (dejalink.folder / "link.db").symlink_to(dejalink.database)
    before = files(dejalink)
    done = await dejalink.cli("export", "-o", name)
    assert done.returncode == 2 and "belongs to a database" in done.stderr
    assert files(dejalink) == before


async def test_a_device_is_written_to_and_not_replaced(dejalink, backup):
    (link := dejalink.folder / "nowhere").symlink_to("/dev/null")
    assert (await dejalink.cli("export", "-o", link)).returncode == 0
    assert link.is_char_device()


@pytest.mark.parametrize("command", ["export", "stories", "doctor"])
async def test_reading_under_other_rules_changes_no_byte(dejalink, backup, command):
    (dejalink.folder / "rules.toml").write_text("[news]\non = 'news.example'\nstrip = 'id'\n")
    before = files(dejalink)
    done = await dejalink.cli(command, DEJALINK_RULES="rules.toml")
    assert URL in done.stdout or "3 links" in done.stdout
    assert files(dejalink) == before


async def test_csv_rows_end_in_one_carriage_return(dejalink, backup):
    await dejalink.cli("export", "-o", "links.csv")
    data = (dejalink.folder / "links.csv").read_bytes()
    assert data.count(b"\r") == data.count(b"\r\n") == 4


STOPPED_MIDWAY = """
import signal
from bot.cli import main
from bot.history import exporting

exporting._the_rest = lambda store: signal.raise_signal(signal.SIGTERM) or []
main()
"""


@pytest.mark.slow
def test_an_export_that_is_stopped_leaves_nothing(dejalink, backup):
    before, command = (
        files(dejalink),
        (sys.executable, "-c", STOPPED_MIDWAY, "export", "-o", backup),
    )
    done = subprocess.run(command, env=dejalink.env, capture_output=True, text=True)
    assert files(dejalink) == before
    assert (done.returncode, done.stderr) == (143, "")


def test_the_docs_exports_get_into_no_commit_and_no_sdist(tmp_path):
    root = Path(__file__).parents[2]
    docs = " ".join(page.read_text(encoding="utf-8") for page in root.glob("docs/*.md"))
    names = set(re.findall(r"dejalink export .*?-o ([\w.]+)", docs))
    for name in ".gitignore", "pyproject.toml", "README.md":
        shutil.copy(root / name, tmp_path)
    for name in names:
        (tmp_path / name).touch()
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    untracked = subprocess.check_output(["git", "status", "--short"], cwd=tmp_path, text=True)
    packed = [file.relative_path for file in SdistBuilder(str(tmp_path)).recurse_included_files()]
    for taken in untracked.split(), packed:
        assert names and "README.md" in taken and names.isdisjoint(taken)
