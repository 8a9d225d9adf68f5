import pytest

from tests.support.chat import open_chat


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/dejalink.db"


@pytest.fixture
async def chat(url):
    async with open_chat(url) as opened:
        yield opened


@pytest.fixture
async def any_chat(database_url):
    """On each database."""
    async with open_chat(database_url) as opened:
        yield opened
