import pytest

from bot.chat.answering import asking
from tests.support.chat import open_chat


@pytest.fixture(autouse=True)
def no_pause_between_questions(monkeypatch):
    monkeypatch.setattr(asking, "PAUSE", 0)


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
