import json

import pytest

from bot.links import load_rules


@pytest.fixture(scope="session")
def rules():
    return load_rules()


@pytest.fixture
def with_file(tmp_path):
    """Loads the rules with one extra file, given as text or bytes."""

    def load(content, name="mine.toml"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_rules([path])

    return load


@pytest.fixture
def with_catalog(with_file):
    return lambda **providers: with_file(json.dumps({"providers": providers}), "catalog.json")
