"""What `dejalink import` takes as a file, and what it says about those that it cannot read."""

import gzip
import io
import os
import shutil
import threading
import zipfile

import pytest

from tests.cli.installation import DISCORD, SUMMARY, TELEGRAM, bring_in, exported
from tests.support.exports import write_discord


@pytest.fixture
def export_folder(tmp_path):
    """As Telegram Desktop writes it, with an export that a member had sent as an attachment."""
    folder = tmp_path / "Downloads" / "ChatExport [1]"
    (folder / "files").mkdir(parents=True)
    (folder / "result.json").write_bytes(TELEGRAM)
    (folder / "._result.json").write_bytes(b"\0\5\26\7")
    (folder / "files" / "result.json").write_bytes(DISCORD)
    return folder


async def test_a_folder_or_its_zip_gives_the_export_and_no_attachment(dejalink, export_folder):
    archive = shutil.make_archive(dejalink.folder / "sent", "zip", export_folder.parent)
    for number, name in enumerate((export_folder, export_folder.parent, archive)):
        done = await dejalink.cli("import", name, DEJALINK_DATABASE_URL=f"sqlite:///{number}.db")
        assert (done.returncode, done.stderr) == (0, "") and done.stdout.startswith(SUMMARY)


async def test_an_html_export_is_refused_whatever_its_attachments_are(dejalink, export_folder):
    (export_folder / "result.json").unlink()
    (export_folder / "messages.html").write_text("<!DOCTYPE html>")
    done = await dejalink.cli("import", export_folder)
    assert done.returncode == 1 and "choose JSON" in done.stderr and not dejalink.count("post")


async def test_a_folder_of_channels_is_read_past_a_bad_file(dejalink):
    (folder := dejalink.folder / "server").mkdir()
    for name, data in ("a", DISCORD), ("b", b"{}"), ("c", exported(write_discord, 1, 3)):
        (folder / f"{name}.json").write_bytes(data)
    done = await dejalink.cli("import", "server")
    assert done.returncode == 1 and "b.json: " in done.stderr and dejalink.count("post") == 6


async def test_standard_input(dejalink):
    assert (await dejalink.cli("import", "-", stdin=TELEGRAM)).stdout.startswith(SUMMARY)


async def test_a_pipe(dejalink):
    os.mkfifo(pipe := dejalink.folder / "pipe")
    threading.Thread(target=pipe.write_bytes, args=(TELEGRAM,), daemon=True).start()
    assert (await dejalink.cli("import", pipe)).stdout.startswith(SUMMARY)


def zipped(name, data):
    with zipfile.ZipFile(whole := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return whole.getvalue()


WHATSAPP = "\u200e[03.02.24, 18:04:11] Ana: https://news.example/\n"
OTHER_FILES = [
    (b"", "empty"),
    (b"<!DOCTYPE html>\n<html>", "HTML"),
    (DISCORD.decode().encode("utf-16"), "UTF-16"),
    (DISCORD.decode().encode("utf-16-be"), "UTF-16"),
    (DISCORD.decode().encode("cp1251"), "not UTF-8"),
    (gzip.compress(TELEGRAM, mtime=0), "gzip"),
    (b"=" * 62 + b"\r\nGuild: Harbour\r\n", "plain text"),
    (b"AuthorID,Author,Date,Content,Attachments,Reactions\n", "DiscordChatExporter's CSV"),
    (b'\xef\xbb\xbf"channel","message_id","posted_at"\r\n', "dejalink's CSV"),
    (b"2/3/24, 6:04 PM - Ana: hello\n", "WhatsApp"),
    (zipped("_chat.txt", WHATSAPP), "WhatsApp"),
    (b'[{"type": "message", "user": "U1", "text": "hi", "ts": "1700000000.000100"}]', "Slack"),
    (b'{"room_name": "Harbour", "room_creator": "ana", "messages": []}', "Element"),
    (b'{"type":"post","message_id":1}\n', "without its first line"),
    (b'{"hello": 1}', "it is JSON, but"),
    (b"https://news.example/\n", "not JSON"),
    (b'{"type":"dejalink","version":1}\n', "cut off"),
    (b'{"type":"dejalink","version":99}\n', "Upgrade"),
    (TELEGRAM.replace(b'"id": 13', b'"id" 13'), "damaged"),
    (zipped("result.json", TELEGRAM)[:-30], "the zip is cut off"),
    (zipped("photo.jpg", b""), "holds no JSON"),
]


async def test_each_other_file_is_named_for_what_it_is_and_stops_no_other(dejalink):
    for number, (data, _) in enumerate(OTHER_FILES):
        (dejalink.folder / f"file{number}").write_bytes(data)
    names = [f"file{number}" for number in range(len(OTHER_FILES))]
    (dejalink.folder / "good.json").write_bytes(TELEGRAM)
    done = await dejalink.cli("import", *names, "missing.json", "good.json")
    assert done.returncode == 1 and dejalink.count("post") == 3
    causes = [cause for _, cause in OTHER_FILES]
    for line, name, cause in zip(
        done.stderr.splitlines(), [*names, "missing.json"], [*causes, "No such file"], strict=True
    ):
        assert line.startswith(f"dejalink: {name}") and cause in line
        assert "cut off" not in line or "cut off" in cause


async def test_what_a_reader_left_out_is_said(dejalink):
    done = await bring_in(dejalink, TELEGRAM.replace(b'"message"', b'"unsupported"', 1))
    assert done.returncode == 0 and "unknown type were left out: 1" in done.stderr
