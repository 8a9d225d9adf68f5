import codecs
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from bot import url_hash
from bot.cli.clean import command

URL = "https://news.example/a?id=7"
TRACKED = f"{URL}&utm_source=x"


async def test_one_line_for_each_url_and_exit_1_if_any_is_refused(dejalink):
    too_long = f"{URL}&q={'x' * 8192}"
    done = await dejalink.cli("clean", TRACKED, "ftp://news.example", too_long, "HTTP://B.example")
    assert (done.returncode, done.stdout) == (1, f"{URL}\nhttp://b.example/\n")
    scheme, length = done.stderr.splitlines()
    assert "ftp://" in scheme and "8,192" in length
    assert not dejalink.database.exists()


async def test_json(dejalink):
    done = await dejalink.cli("clean", "--json", TRACKED, "not a link")
    cleaned, refused = map(json.loads, done.stdout.splitlines())
    assert cleaned == {
        "input": TRACKED,
        "canonical": URL,
        "identity": url_hash(URL),
        "removed": ["utm_source"],
        "title": None,
        "anchor": None,
    }
    assert (refused["canonical"], refused["identity"]) == (None, None) and refused["error"]
    assert done.returncode == 1


async def test_explain_names_the_rule(dejalink):
    done = await dejalink.cli("clean", "--explain", "https://youtu.be/dQw4w9WgXcQ?si=x&t=5")
    link, reason = done.stdout.splitlines()
    assert link == "https://youtu.be/dQw4w9WgXcQ?t=5"
    assert "si" in reason and "rule: youtube" in reason


@pytest.mark.process
async def test_only_resolve_goes_online(dejalink, web):
    web.redirect("https://bit.ly/a", TRACKED)
    web.page(URL, "Tides turn early | News", site_name="News")
    assert (await dejalink.cli("clean", "https://bit.ly/a")).stdout == "https://bit.ly/a\n"
    assert web.requests == []
    done = await dejalink.cli("clean", "--resolve", "--json", "https://bit.ly/a")
    result = json.loads(done.stdout)
    assert (result["canonical"], result["title"]) == (URL, "Tides turn early")


@pytest.mark.process
async def test_resolve_in_a_text_replaces_the_shortener_alone(dejalink, web):
    web.redirect("https://bit.ly/a", TRACKED)
    web.page(URL, "Tides turn early | News", site_name="News")
    done = await dejalink.cli("clean", "--resolve", stdin="1,https://bit.ly/a#Tides,Ana\n")
    assert done.stdout == f"1,{URL}#Tides,Ana\n"


@pytest.fixture
def clean(tmp_path, monkeypatch):
    """Runs the command with arguments in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *args: CliRunner().invoke(command, args)


def test_a_dropped_anchor_is_reported_and_can_be_kept(clean):
    url = f"{TRACKED}#History"
    link, _, anchor = clean("--explain", url).stdout.splitlines()
    assert link == URL and "#History" in anchor and "--keep-anchor" in anchor
    assert json.loads(clean("--json", url).stdout)["anchor"] == "History"
    assert clean("--keep-anchor", url).stdout == f"{URL}#History\n"
    kept = json.loads(clean("--keep-anchor", "--json", url).stdout)
    assert (kept["canonical"], kept["identity"]) == (f"{URL}#History", url_hash(URL))


@pytest.mark.parametrize("name", ["README.md", "notes.md", "missing.csv", "./saved/links"])
def test_a_file_name_gets_the_way_to_filter_it(clean, tmp_path, name):
    (tmp_path / "notes.md").write_text(TRACKED)
    done = clean(name)
    assert (done.exit_code, done.stdout) == (1, "")
    assert f"dejalink clean < {name}" in done.stderr


def test_a_host_that_ends_like_a_file_is_a_link(clean):
    assert clean("point.md", "a.example/notes.txt").stdout.split() == [
        "https://point.md/",
        "https://a.example/notes.txt",
    ]


TEXT = f"Смотри ({TRACKED}#Top), и ещё\n\n看 {TRACKED}。\r\n\x1b[1mold\r{TRACKED} end"


@pytest.mark.process
async def test_the_filter_keeps_line_ends_and_a_byte_order_mark(dejalink):
    done = await dejalink.cli("clean", stdin=codecs.BOM_UTF8 + TEXT.encode(), LC_ALL="C")
    assert (done.returncode, done.stdout) == (0, "\ufeff" + TEXT.replace(TRACKED, URL))


async def test_a_link_that_may_run_into_its_row_is_left_with_a_warning(dejalink):
    row = f"{TRACKED},Ana,42\n"
    done = await dejalink.cli("clean", "--explain", stdin=f"{row}{URL}#Top\n")
    assert (done.returncode, done.stdout) == (0, f"{row}{URL}#Top\n")
    assert "Left as it is" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-16", "gb18030"])
async def test_text_in_another_encoding_gets_a_message(dejalink, encoding):
    done = await dejalink.cli("clean", stdin=TEXT.encode(encoding))
    assert done.returncode == 2 and "not UTF-8" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.slow
def test_it_loads_no_platform_http_or_database_library(tmp_path):
    script = (
        "import atexit, sys; from bot.cli import main; "
        "atexit.register(lambda: print(*sys.modules)); main()"
    )
    command = [sys.executable, "-c", script, "clean", TRACKED]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.split()
    heavy = {"telegram", "discord", "aiohttp", "httpx", "http", "sqlalchemy", "sqlite3", "pydantic"}
    heavy |= {"babel", "bot.wording"}
    assert printed[0] == URL and "bot.links" in printed
    assert heavy.isdisjoint(printed)
