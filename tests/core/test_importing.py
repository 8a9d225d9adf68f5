from dataclasses import replace

import pytest

from bot.chat.importing import Importer, Tally
from tests.support.chat import ROOM


@pytest.mark.parametrize("forgotten", [False, True])
async def test_an_export_that_shows_no_albums_adds_no_item_of_one(chat, forgotten, monkeypatch):
    monkeypatch.setattr("bot.chat.answering.reconcile.ALBUM_PAUSE", 0)
    items = [await chat.post("ana", f"https://news.example/{n}", album="9") for n in (1, 2)]
    if forgotten:
        await chat.command("ana", "/forget", reply_to=items[0].message_id)
    async with Importer(chat.core, Tally()) as importer:
        for item in items:
            await importer.add(replace(item, album=None))
    assert await chat.count("sighting") == (0 if forgotten else 2)


async def test_a_file_does_not_overrule_what_the_bot_knows_of_a_channel(chat):
    await chat.post("ana", "https://news.example/1", replace(ROOM, title="Harbour"))
    exported = replace(ROOM, jump_prefix="members-only/", title="Its old name")
    async with Importer(chat.core, Tally()) as importer:
        await importer.add(chat.compose("ben", "https://news.example/2", exported))
    assert await chat.rows("SELECT jump_prefix, title FROM channel") == [("jump/", "Harbour")]
