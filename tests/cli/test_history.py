"""import, export, stories and rebuild."""

import codecs
import csv
import io
import json
import time

import pytest

from tests.support.exports import write_discord, write_telegram

URL = "https://news.example/tides?id=7"
HEADLINE = "Harbour tides turn early this winter"
NOW = time.time()
MESSAGES = [
    (11, NOW - 30_000, f"{URL}&utm_source=x&fbclid=y прочитайте"),
    (12, NOW - 20_000, "no link"),
    (13, NOW - 10_000, URL),
    (14, NOW - 9_000, "https://bit.ly/a"),
]
SUMMARY = "Read 4 messages: 3 links added, 2 trackers removed, 1 repeat found.\n"


def exported(write, *place):
    write(text := io.StringIO(), *place, MESSAGES)
    return text.getvalue().encode()


TELEGRAM, DISCORD = exported(write_telegram, -1_000_000_000_055), exported(write_discord, 1, 2)
each_format = pytest.mark.parametrize("export", [TELEGRAM, DISCORD], ids=["telegram", "discord"])


async def bring_in(dejalink, data, *options, **env):
    (dejalink.folder / "history.json").write_bytes(data)
    return await dejalink.cli("import", "history.json", *options, **env)


@each_format
async def test_importing_again_changes_nothing_however_the_file_was_saved(dejalink, web, export):
    assert (await bring_in(dejalink, export)).stdout == SUMMARY
    before = (await dejalink.cli("export")).stdout
    again = await bring_in(dejalink, codecs.BOM_UTF8 + export.replace(b"\n", b"\r\n"))
    assert again.returncode == 0 and "Already stored: 3 posts." in again.stdout
    assert (await dejalink.cli("export")).stdout == before
    assert web.requests == []


async def test_resolve_reads_the_pages_of_posts_that_are_stored_already(dejalink, web):
    web.redirect("https://bit.ly/a", URL)
    web.page(URL, HEADLINE)
    await bring_in(dejalink, TELEGRAM)
    await bring_in(dejalink, TELEGRAM, "--resolve")
    shelf = (await dejalink.cli("stories", "tides")).stdout
    assert all(part in shelf for part in ("1 story", HEADLINE, "3 times", "https://t.me/c/55/11"))


@each_format
async def test_a_cut_off_file_keeps_what_came_before(dejalink, export):
    done = await bring_in(dejalink, export[: export.rindex(b"bit.ly")])
    assert done.returncode == 1 and "history.json: it is cut off" in done.stderr
    assert dejalink.count("sighting") == 2
    assert (await bring_in(dejalink, export)).returncode == 0
    assert dejalink.count("sighting") == 3


async def test_each_bad_file_is_named_and_stops_no_other(dejalink):
    bad = {
        "messages.html": (b"<!DOCTYPE html>\n<html>", "choose JSON"),
        "empty.json": (b"", "empty"),
        "wide.json": (DISCORD.decode().encode("utf-16"), "UTF-8"),
        "other.json": (b'{"hello": 1}', "is not Telegram"),
        "cut.jsonl": (b'{"type":"dejalink","version":1}\n', "cut off"),
        "newer.jsonl": (b'{"type":"dejalink","version":99}\n', "Upgrade"),
    }
    for name, (data, _) in bad.items():
        (dejalink.folder / name).write_bytes(data)
    (dejalink.folder / "good.json").write_bytes(TELEGRAM)
    done = await dejalink.cli("import", *bad, "good.json")
    assert (done.returncode, done.stdout) == (1, SUMMARY)
    for line, (name, (_, advice)) in zip(done.stderr.splitlines(), bad.items(), strict=True):
        assert name in line and advice in line


async def test_export_then_import_restores_shelves_settings_and_marks(dejalink, web, database_url):
    web.redirect("https://bit.ly/a", URL)
    web.page(URL, HEADLINE, summary="Why they do.")
    source = {"DEJALINK_DATABASE_URL": "sqlite:///source.db"}
    lines = "ana: https://bit.ly/a\n/settings window 7d\ncem: /forget me always\n"
    await dejalink.cli("chat", stdin=lines, **source)
    await bring_in(dejalink, DISCORD, **source)
    archive = (await dejalink.cli("export", **source)).stdout

    target = {"DEJALINK_DATABASE_URL": database_url}
    saved = codecs.BOM_UTF8 + archive.replace("\n", "\r\n").encode()
    assert (await bring_in(dejalink, saved, **target)).returncode == 0
    assert (await dejalink.cli("export", **target)).stdout == archive
    look = f"cem: {URL}\n/settings\n/stories\n"
    restored = (await dejalink.cli("chat", stdin=look, **target)).stdout
    assert restored == (await dejalink.cli("chat", stdin=look, **source)).stdout
    assert all(part in restored for part in ("window 7d", "Why they do.", "via bit.ly"))
    assert "cem" not in restored


async def test_one_channel_can_be_exported_alone(dejalink):
    await bring_in(dejalink, TELEGRAM)
    await bring_in(dejalink, DISCORD)
    archive = (await dejalink.cli("export", "--channel", "discord:2")).stdout
    assert archive.count('"type":"post"') == 3 and "telegram" not in archive
    unknown = await dejalink.cli("export", "--channel", "discord:3")
    assert unknown.returncode == 2 and "telegram:-1000000000055, discord:2" in unknown.stderr


async def test_a_spreadsheet_runs_no_cell_of_the_csv(dejalink, web):
    web.page(URL, '=HYPERLINK("https://evil.example", "tides")')
    await dejalink.cli("chat", stdin=f"@SUM(1): {URL}\n+1: {URL}\n")
    await dejalink.cli("export", "-o", "links.csv")
    with (dejalink.folder / "links.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["author"] for row in rows] == ["'@SUM(1)", "'+1"]
    assert rows[0]["title"].startswith("'=HYPERLINK") and rows[0]["url"] == URL


async def test_rebuild_applies_the_current_rules(dejalink):
    await bring_in(dejalink, DISCORD)
    (dejalink.folder / "rules.toml").write_text("[news]\non = 'news.example'\nstrip = 'id'\n")
    done = await dejalink.cli("rebuild", DEJALINK_RULES="rules.toml")
    assert done.stdout == "Rebuilt 3 sightings; 2 changed.\n"
    assert ("https://news.example/tides",) in dejalink.query("SELECT url FROM link")
    assert (await dejalink.cli("rebuild")).stdout == "Rebuilt 3 sightings; 2 changed.\n"
    assert (URL,) in dejalink.query("SELECT url FROM link") and dejalink.count("link") == 2


async def test_whatever_is_imported_can_be_exported(dejalink):
    odd = {"id": 1, "date_unixtime": "-5", "from": "a\0b", "text": [{"type": "link", "text": URL}]}
    await bring_in(
        dejalink, json.dumps({"type": "private_group", "id": 7, "messages": [odd]}).encode()
    )
    for form in ("jsonl", "csv"):
        done = await dejalink.cli("export", "--format", form)
        assert done.returncode == 0 and URL in done.stdout
