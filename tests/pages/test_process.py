"""The reader's own process: when it lives, what it is given, and what its death costs."""

import asyncio
import sys

import psutil
import pytest

from bot.model import Page, Reading
from bot.pages import process
from bot.pages.reader import Reader
from tests.support.platform import eventually

pytestmark = pytest.mark.slow

STORY = "https://news.example/2031/harbour-tides-turn"
TITLE = "Harbour tides turn earlier than the tables say"
READ = Reading(page=Page(TITLE))


def children(pid=None):
    found = psutil.Process(pid).children(recursive=True)
    return [child for child in found if is_alive(child) and "bot.pages.child" in child.cmdline()]


def is_alive(child):
    try:
        return child.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def own_children():
    others = children()
    return lambda: [child for child in children() if child not in others]


@pytest.fixture
def sabotage(tmp_path, monkeypatch):
    """Has the child run this code as it starts."""

    def sabotage(code):
        (tmp_path / "sitecustomize.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)

    return sabotage


async def test_it_lives_from_the_first_visit_to_the_end_and_has_no_secrets(
    web, rules, monkeypatch, own_children, caplog
):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "1:secret")
    web.page(STORY, TITLE)
    async with Reader(rules, proxy=web.proxy.replace("//", "//ana:secret@")) as reader:
        await reader.read("https://shop.example/reset-password")
        assert not own_children()
        assert await reader.read(STORY) == READ
        [child] = own_children()
        assert "secret" not in f"{child.environ()} {child.cmdline()}"
    assert not is_alive(child)
    assert not caplog.records


@pytest.mark.parametrize("harm", [psutil.Process.kill, psutil.Process.suspend])
async def test_its_death_or_silence_costs_only_a_retry(web, rules, own_children, monkeypatch, harm):
    web.page(STORY, TITLE, delay=asyncio.Event())
    async with Reader(rules, proxy=web.proxy) as reader:
        visit = asyncio.create_task(reader.read(STORY))
        await eventually(lambda: web.requests)
        [child] = own_children()
        with monkeypatch.context() as patch:
            if harm is psutil.Process.suspend:
                patch.setattr(process, "MAX_SILENCE", 0.3)
                await reader.read(f"{STORY}/2")  # the limit counts from its last word
            harm(child)
            assert await visit == Reading(failed=True)
        await eventually(lambda: not is_alive(child))
        web.page(STORY, TITLE)
        assert await reader.read(STORY) == READ


async def test_a_page_that_the_parser_never_finishes_is_cut_off(web, rules, sabotage, own_children):
    sabotage(
        "import time\n"
        "from bot.pages import fetcher\n"
        "fetcher.MAX_PARSE_SECONDS = 0.1\n"
        f"fetcher.read_document = lambda html, kind, url: url == {STORY!r} and time.sleep(600)"
    )
    web.page(STORY, TITLE)
    async with Reader(rules, proxy=web.proxy) as reader:
        assert await reader.read(STORY) == Reading()
        await eventually(lambda: not own_children())


async def test_a_process_that_cannot_start_fails_the_visit_and_says_so(rules, monkeypatch, caplog):
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    async with Reader(rules) as reader:
        assert await reader.read(STORY) == Reading(failed=True)
    assert "could not start" in caplog.text


async def test_it_dies_with_a_parent_that_is_killed(web):
    script = (
        "import asyncio, sys\n"
        "from bot.pages.process import FetcherProcess\n"
        "async def main():\n"
        f"    await FetcherProcess({web.proxy!r}, (), 'en').fetch({STORY!r}, 600, False)\n"
        "asyncio.run(main())"
    )
    web.page(STORY, TITLE, delay=asyncio.Event())
    parent = await asyncio.create_subprocess_exec(sys.executable, "-c", script)
    await eventually(lambda: web.requests)
    [child] = children(parent.pid)
    parent.kill()
    await parent.wait()
    await eventually(lambda: not is_alive(child))
