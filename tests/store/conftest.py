import pytest

from storage.database import open_store


@pytest.fixture
def store(database_url):
    with open_store(database_url) as opened:
        yield opened


@pytest.fixture
def file(tmp_path):
    """For what only SQLite has."""
    return tmp_path / "dejalink.db"
