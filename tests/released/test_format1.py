"""What release 0.1.0 stored gives the same jumps, shelves, settings and opt-outs today."""

from tests.released.fixtures import FORMAT1, SHOWN
from tests.released.observing import observe
from tests.support.inprocess import run_command


async def bring_in(environment, *names):
    done = await run_command(environment, "import", *(FORMAT1 / name for name in names))
    assert done.returncode == 0, done.stderr
    return done.stdout


async def assert_shows_the_same(environment):
    for platform, shown in SHOWN.items():
        assert await observe(environment, platform) == shown


async def test_its_database_shows_the_same(format1_url, environment):
    await assert_shows_the_same(environment)


async def test_its_export_shows_the_same(environment):
    await bring_in(environment, "export.jsonl")
    await assert_shows_the_same(environment)


async def test_files_that_it_imported_add_nothing_when_imported_again(format1_url, environment):
    said = await bring_in(environment, "basic_group.json", "supergroup.json", "export.jsonl")
    assert " 0 links added" in said
    await assert_shows_the_same(environment)
