import codecs
import json
import subprocess
import sys

import pytest

from bot import url_hash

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
    }
    assert (refused["canonical"], refused["identity"]) == (None, None) and refused["error"]
    assert done.returncode == 1


async def test_explain_names_the_rule(dejalink):
    done = await dejalink.cli("clean", "--explain", "https://youtu.be/dQw4w9WgXcQ?si=x&t=5")
    link, reason = done.stdout.splitlines()
    assert link == "https://youtu.be/dQw4w9WgXcQ?t=5"
    assert "si" in reason and "rule: youtube" in reason


async def test_only_resolve_goes_online(dejalink, web):
    web.redirect("https://bit.ly/a", TRACKED)
    web.page(URL, "Tides turn early | News", site_name="News")
    assert (await dejalink.cli("clean", "https://bit.ly/a")).stdout == "https://bit.ly/a\n"
    assert web.requests == []
    done = await dejalink.cli("clean", "--resolve", "--json", "https://bit.ly/a")
    result = json.loads(done.stdout)
    assert (result["canonical"], result["title"]) == (URL, "Tides turn early")


TEXT = f"Смотри ({TRACKED}), и ещё\n\n看 {TRACKED}。\n"


@pytest.mark.parametrize(
    "saved",
    [TEXT.encode(), codecs.BOM_UTF8 + TEXT.encode(), TEXT.replace("\n", "\r\n").encode()],
    ids=["plain", "byte order mark", "CRLF"],
)
async def test_text_on_standard_input_is_filtered(dejalink, saved):
    done = await dejalink.cli("clean", stdin=saved, LC_ALL="C")
    assert (done.returncode, done.stdout) == (0, TEXT.replace(TRACKED, URL))


@pytest.mark.parametrize("encoding", ["utf-16", "gb18030"])
async def test_text_in_another_encoding_gets_a_message(dejalink, encoding):
    done = await dejalink.cli("clean", stdin=TEXT.encode(encoding))
    assert done.returncode == 2 and "not UTF-8" in done.stderr and "Traceback" not in done.stderr


def test_it_loads_no_platform_http_or_database_library(tmp_path):
    script = (
        "import atexit, sys; from bot.cli import main; "
        "atexit.register(lambda: print(*sys.modules)); main()"
    )
    command = [sys.executable, "-c", script, "clean", TRACKED]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.split()
    heavy = {"telegram", "discord", "aiohttp", "httpx", "http", "sqlalchemy", "sqlite3", "pydantic"}
    assert printed[0] == URL and "bot.links" in printed
    assert heavy.isdisjoint(printed)
