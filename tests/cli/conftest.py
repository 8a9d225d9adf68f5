import asyncio
import shutil

import pytest

from tests.cli.installation import DISCORD, bring_in
from tests.support.inprocess import InProcess


@pytest.fixture(scope="session")
def imported_once(tmp_path_factory):
    installation = InProcess(tmp_path_factory.mktemp("imported"))
    assert asyncio.run(bring_in(installation, DISCORD)).returncode == 0
    return installation.database


@pytest.fixture
def imported(dejalink, imported_once):
    """The installation's database holds the export `DISCORD`."""
    shutil.copy(imported_once, dejalink.database)
