"""import, export, stories and rebuild."""

import codecs
import csv
import json

import pytest

from tests.cli.installation import (
    DISCORD,
    HEADLINE,
    NOW,
    SUMMARY,
    TELEGRAM,
    URL,
    bring_in,
    exported,
)
from tests.support.damage import overwrite_table
from tests.support.exports import write_discord

each_format = pytest.mark.parametrize("export", [TELEGRAM, DISCORD], ids=["telegram", "discord"])


@each_format
async def test_importing_again_changes_nothing_however_the_file_was_saved(dejalink, web, export):
    assert (await bring_in(dejalink, export)).stdout.startswith(SUMMARY)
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


@pytest.mark.slow
async def test_export_then_import_restores_shelves_settings_and_tombstones(
    dejalink, web, database_url
):
    web.redirect("https://bit.ly/a", URL)
    web.page(URL, HEADLINE, summary="Why they do.")
    source = {"DEJALINK_DATABASE_URL": "sqlite:///source.db"}
    lines = "ana: https://bit.ly/a\n/settings window 7d\ncem: /forget me always confirm\n"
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
    assert unknown.returncode == 2 and '55 "Гавань", discord:2 "general"' in unknown.stderr
    assert (await dejalink.cli("export", "--channel", "#General")).stdout == archive


async def test_a_spreadsheet_runs_no_cell_of_the_csv(dejalink, web):
    web.page(URL, '=HYPERLINK("https://evil.example", "tides")')
    await dejalink.cli("chat", stdin=f"@SUM(1): {URL}\n+1: {URL}\n")
    await dejalink.cli("export", "-o", "links.csv")
    with (dejalink.folder / "links.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["author"] for row in rows] == ["'@SUM(1)", "'+1"]
    assert rows[0]["title"].startswith("'=HYPERLINK") and rows[0]["url"] == URL


async def test_rebuild_applies_the_current_rules(dejalink, imported):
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


async def test_the_summary_names_the_chat_and_what_will_not_count(dejalink):
    many = " ".join(f"{URL}{number}" for number in range(52))
    messages = [(1, NOW - 40 * 86_400, URL), (2, NOW, many)]
    done = await bring_in(dejalink, exported(write_discord, 1, 2, messages=messages))
    _, chat, cut_short, old = done.stdout.splitlines()
    assert chat == '  discord:2 "general": 51 links'
    assert "first 50 links" in cut_short and "1 post" in cut_short
    assert "1 post" in old and "/settings window forever" in old


async def test_stories_creates_no_database(dejalink):
    done = await dejalink.cli("stories")
    assert done.returncode == 0 and "No stories" in done.stdout
    assert "no dejalink database" in done.stderr and not dejalink.database.exists()


@pytest.mark.parametrize(
    "command", [["import", "history.json"], ["export"], ["stories"], ["rebuild"], ["chat"]], ids=min
)
async def test_a_damaged_database_ends_a_command_with_one_line(dejalink, imported, command):
    (dejalink.folder / "history.json").write_bytes(DISCORD)
    overwrite_table(dejalink.database, "post")
    done = await dejalink.cli(*command, stdin=f"{URL}\n{URL}2\n")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and "malformed" in line and "dejalink doctor" in line
