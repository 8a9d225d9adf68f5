import os

import pytest

from bot.links import load_rules
from tests.support.reader import local_reader
from tests.support.web import Web


@pytest.fixture(scope="session")
def rules():
    return load_rules()


@pytest.fixture(autouse=True)
def no_system_authorities(monkeypatch):
    """Loading them takes longer than most of these tests."""
    monkeypatch.setenv("SSL_CERT_FILE", os.devnull)


@pytest.fixture
async def web(monkeypatch):
    async with Web() as web:
        monkeypatch.setenv("SSL_CERT_FILE", web.env["SSL_CERT_FILE"])
        yield web


@pytest.fixture
async def reader(rules, web, caplog):
    async with local_reader(rules, proxy=web.proxy) as reader:
        yield reader
    # The reader logs what it did not expect, and answers as if the page were unreadable.
    assert not [r for r in caplog.get_records("call") if r.name.startswith("bot.pages")]
