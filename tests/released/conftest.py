import pytest

from tests.released.fixtures import FORMAT1, FORMAT2, install


@pytest.fixture(params=[FORMAT1, FORMAT2], ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture
def old_url(folder, database_url):
    """A database of each kind, as each release left it."""
    install(folder, database_url)
    return database_url


@pytest.fixture(autouse=True)
def _away_from_any_settings_file(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
