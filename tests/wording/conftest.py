import pytest

from bot.wording import catalogs
from bot.wording.grammar import grammar_of


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/dejalink.db"


@pytest.fixture
def russian(tmp_path, monkeypatch):
    """The path that Russian is read from, for a test to write its own file at."""
    monkeypatch.setattr(catalogs, "FOLDER", tmp_path)
    grammar_of.cache_clear()
    yield tmp_path / "ru.po"
    grammar_of.cache_clear()
