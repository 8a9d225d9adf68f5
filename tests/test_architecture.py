"""Which module may import which."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
WIRING = ("bot.app", "bot.cli")
PLATFORMS = ("telegram", "discord", "nio", "vodozemac")
SQL = ("sqlalchemy", "sqlmodel", "alembic", "sqlite3", "psycopg")
IO = ("asyncio", "aiohttp", "socket", "selectolax")

# A package, what it must not import, and the parts of it that may after all.
RULES = [
    ("bot", ("adapters", "storage"), WIRING),
    ("bot", (*PLATFORMS, *SQL), ()),
    ("bot", (*WIRING, "bot.settings"), WIRING),
    ("bot.links", (*IO, "bot.stories", "bot.pages", "bot.chat", "bot.history", "bot.store"), ()),
    ("bot.stories", (*IO, "bot.pages", "bot.chat", "bot.history", "bot.store"), ()),
    ("bot.pages", ("bot.chat", "bot.history", "bot.store"), ()),
    ("storage", ("adapters", "bot.chat", "bot.pages", "bot.history", *WIRING, *PLATFORMS), ()),
    ("adapters", ("storage", "bot.store", "bot.settings", "bot.pages", *WIRING, *SQL), ()),
    ("adapters", ("telegram", "adapters.telegram"), ("adapters.telegram",)),
    ("adapters", ("discord", "adapters.discord"), ("adapters.discord",)),
    ("adapters", ("nio", "vodozemac", "adapters.matrix"), ("adapters.matrix",)),
]


def within(name, packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(("package", "forbidden", "excepted"), RULES)
def test_import_directions(package, forbidden, excepted):
    paths = list(ROOT.joinpath(*package.split(".")).rglob("*.py"))
    assert paths
    assert not [
        f"{module} imports {name}"
        for path in paths
        if not within(module := ".".join(path.relative_to(ROOT).with_suffix("").parts), excepted)
        for name in imports(path)
        if within(name, forbidden)
    ]
