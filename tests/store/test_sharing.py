"""Several processes on one SQLite file."""

import subprocess
import sys

import pytest

from bot.errors import UserError
from storage import sharing
from storage.database import open_store
from tests.support.process import Dejalink

HOLDER = """
import sys
from storage.database import open_store

with open_store(sys.argv[1], serving=True):
    print("serving", flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def _no_wait(monkeypatch):
    monkeypatch.setattr(sharing, "WAIT_FOR_THE_LOCK", 0)


@pytest.mark.slow
async def test_a_second_bot_is_refused_until_the_first_dies(file, telegram):
    url, pipe = f"sqlite:///{file}", subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", HOLDER, url], stdin=pipe, stdout=pipe) as first:
        assert first.stdout.readline() == b"serving\n"
        second = await Dejalink(file.parent).cli("run", **telegram.env)
        assert second.returncode == 1 and "Another dejalink run is using" in second.stderr
        with open_store(url) as importing, importing.writing(None):
            importing.cursors.put("name", "value")
        first.kill()
    with open_store(url, serving=True) as store:
        assert store.cursors.get("name") == "value"


def test_the_file_is_known_under_another_name(file):
    (other_name := file.with_name("link.db")).symlink_to(file)
    with (
        open_store(f"sqlite:///{file}", serving=True),
        pytest.raises(UserError, match="Another dejalink run"),
        open_store(f"sqlite:///{other_name}", serving=True),
    ):
        pass


def test_others_rest_after_each_transaction_only_while_a_bot_runs(file, monkeypatch):
    def rests_after_writing(store):
        rests = []
        monkeypatch.setattr(sharing.time, "sleep", rests.append)
        with store.writing(None):
            store.cursors.put("name", "value")
        return any(rests)

    with open_store(f"sqlite:///{file}") as importing:
        assert not rests_after_writing(importing)
        with open_store(f"sqlite:///{file}", serving=True) as bot:
            assert rests_after_writing(importing)
            assert not rests_after_writing(bot)
        assert not rests_after_writing(importing)


@pytest.mark.parametrize(("before", "after"), [(None, 0o600), (0o644, 0o600), (0o640, 0o640)])
def test_other_accounts_cannot_read_the_files(file, before, after):
    if before:
        file.touch()
        file.chmod(before)
    with open_store(f"sqlite:///{file}", serving=True):
        modes = {each.name: each.stat().st_mode & 0o777 for each in file.parent.iterdir()}
    assert modes.pop("dejalink.db-lock") == 0o600
    assert modes == {f"dejalink.db{ending}": after for ending in ("", "-wal", "-shm")}
