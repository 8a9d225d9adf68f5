import pytest

from tests.released.fixtures import install


@pytest.fixture
def format1_url(database_url):
    """A database of each kind, as the release left it."""
    install(database_url)
    return database_url
