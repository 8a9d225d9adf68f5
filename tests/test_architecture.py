"""Which module may import which, and where members' sentences may stand."""

import ast
import asyncio
import re
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
WIRING = ("bot.app", "bot.cli")
LIBRARIES = {"telegram": "telegram", "discord": "discord", "matrix": "nio"}
SQL = ("sqlalchemy", "sqlmodel", "alembic", "sqlite3", "psycopg")
IO = ("asyncio", "aiohttp", "socket", "selectolax")
EXPORTS = "adapters.exports"  # it names chats and links as their adapters do
FOR_ADAPTERS = {
    "bot.environment",
    "bot.errors",
    "bot.model",
    "bot.ports",
    "bot.text",
    "bot.settings",
    "bot.runtime.limits",
    "bot.runtime.retry",
    "bot.runtime.tasks",
    "bot.chat.commands",
    "bot.links.scan",
}

# A package, what it must not import, and the parts of it that may after all.
RULES = [
    ("bot", ("adapters", "storage"), WIRING),
    ("bot", (*LIBRARIES.values(), *SQL), ()),
    ("bot", (*WIRING, "bot.settings"), WIRING),
    ("bot.links", (*IO, "bot.stories", "bot.pages", "bot.chat", "bot.history", "bot.store"), ()),
    ("bot.stories", (*IO, "bot.pages", "bot.chat", "bot.history", "bot.store"), ()),
    ("bot.pages", ("bot.chat", "bot.history", "bot.store"), ()),
    ("bot.wording", (*IO, "bot.chat", "bot.store"), ()),
    ("bot.chat", ("bot.history",), ()),
    ("storage", ("adapters", "bot.chat", "bot.pages", "bot.history", *WIRING), ()),
    ("storage", tuple(LIBRARIES.values()), ()),
    ("adapters", ("storage", *SQL), ()),
    *(
        ("adapters", (library, f"adapters.{platform}"), (f"adapters.{platform}", EXPORTS))
        for platform, library in LIBRARIES.items()
    ),
    (EXPORTS, tuple(LIBRARIES.values()), ()),
]


def within(name, packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


@cache
def trees():
    paths = (path for top in ("bot", "adapters", "storage") for path in (ROOT / top).rglob("*.py"))
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
            path.read_text(encoding="utf-8")
        )
        for path in paths
    }


@cache
def imports(module):
    """The modules that it names, also inside functions and for type checking."""
    found = set()
    for node in ast.walk(trees()[module]):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found.update(name if name in trees() else node.module for name in names)
    return found


def modules_in(*packages):
    found = [module for module in trees() if within(module, packages)]
    assert found
    return found


@pytest.mark.parametrize(("package", "forbidden", "excepted"), RULES)
def test_import_directions(package, forbidden, excepted):
    assert not [
        f"{module} imports {name}"
        for module in modules_in(package)
        if not within(module, excepted)
        for name in imports(module)
        if within(name, forbidden)
    ]


def test_adapters_see_only_the_cores_door():
    assert not [
        f"{module} imports {name}"
        for module in modules_in("adapters")
        for name in imports(module)
        if within(name, ["bot"]) and name not in FOR_ADAPTERS
    ]


def nodes_in(*packages):
    return [(name, node) for name in modules_in(*packages) for node in ast.walk(trees()[name])]


def test_no_adapter_has_a_queue_or_a_back_off_of_its_own():
    named = {
        (module, getattr(node, "attr", None) or getattr(node, "id", None))
        for module, node in nodes_in("adapters")
    }
    assert not {pair for pair in named if pair[1] in ("Queue", "deque", "pause_after")}
    assert not [module for module in modules_in("adapters") if "queue" in imports(module)]


def test_no_two_classes_share_a_name():
    nodes = nodes_in("bot", "adapters", "storage")
    names = Counter(node.name for _, node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_files_import_each_other_in_a_circle():
    graph = {module: imports(module) & trees().keys() for module in trees()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


# What builds a member's text, and errors whose text a member would read.
SPEAKS = {
    "Span",
    "Line",
    "line",
    "say",
    "plain",
    "Message",
    "Button",
    "foreign",
    "dotted",
    "Refusal",
}


def literals(node):
    """Written in this call, not counting what is to be typed or looked up by name."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not isinstance(node, ast.Call | ast.Subscript | ast.Compare):
        for child in ast.iter_child_nodes(node):
            yield from literals(child)


def test_members_sentences_stand_only_in_the_wording():
    found = []
    for module in modules_in("bot.chat", "adapters"):
        for node in ast.walk(trees()[module]):
            if isinstance(node, ast.Call):
                name = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
                shown = node.args[:1] if name == "Button" else node.args if name in SPEAKS else []
                texts = (text for argument in shown for text in literals(argument))
                found += [f"{module}: {text}" for text in texts if re.search(r"[A-Za-z]{2}", text)]
                found += [f"{module}: {name}()"] if name in ("Phrase", "phrase", "counted") else []
    assert not found


def test_the_architecture_page_names_every_file_on_a_posts_path_and_no_file_that_is_gone():
    page = (ROOT / "docs/development/architecture.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`([\w/]+\.py)`", page))
    on_the_path = {
        path.name
        for folder in ("inbox", "answering")
        for path in (ROOT / "bot/chat" / folder).glob("[a-z]*.py")
    }
    assert on_the_path <= {Path(name).name for name in named}
    everything = [
        path.as_posix()
        for top in ("bot", "adapters", "storage", "tests", "tools")
        for path in (ROOT / top).rglob("*.py")
    ]
    assert not [name for name in named if not any(path.endswith(f"/{name}") for path in everything)]


async def test_the_pages_toy_platform_works(tmp_path):
    page, toy = (ROOT / "docs/development/architecture.md").read_text(encoding="utf-8"), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), toy)
    link = "https://news.example/tides"
    platform = toy["Toy"]([("ana", "/settings fetch off"), ("ana", link), ("ben", link)])
    platform.is_admin = lambda *_: asyncio.sleep(0, True)
    await toy["play"](platform, {"DEJALINK_DATABASE_URL": f"sqlite:///{tmp_path}/toy.db"})
    assert platform.shown["3-0"] == ["Same link as ana's post, moments ago · open the link"]
