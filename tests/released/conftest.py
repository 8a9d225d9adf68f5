import pytest

from tests.released.fixtures import install


@pytest.fixture
def format1_url(database_url):
    """A database of each kind, as the release left it."""
    install(database_url)
    return database_url


@pytest.fixture
def environment(database_url, web, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", web.env["SSL_CERT_FILE"])
    return {"DEJALINK_DATABASE_URL": database_url, **web.env}
