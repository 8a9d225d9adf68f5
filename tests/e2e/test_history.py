"""History that is brought in lines up with what the live bot hears."""

import time

import pytest

from tests.support.exports import write_discord, write_telegram

URL = "https://news.example/tides?id=7"
DAY = 86_400


async def unheard_post(platform, room):
    """The id of a message from before the bot joined."""
    return await platform.post(room, "ana", "no link that the bot would hear", seconds_ago=DAY)


async def test_a_repeat_jumps_to_a_post_imported_while_the_bot_runs(platform, bot, room, dejalink):
    if platform.name == "matrix":
        pytest.skip("Matrix has no export to import; /backfill reads its history")
    old = await unheard_post(platform, room)
    messages = [(old, time.time() - DAY, f"{URL}&utm_source=x is worth a look")]
    with (dejalink.folder / "history.json").open("w") as file:
        if platform.name == "telegram":
            write_telegram(file, room.chat_id, messages)
        else:
            write_discord(file, room.guild, room.id, messages)

    done = await dejalink.cli("import", "history.json")
    assert done.stdout.startswith("Read 1 message: 1 link added, 1 tracker removed, 0 repeats")
    answer = await platform.answer(room, await platform.post(room, "ben", URL))
    assert "Same link as Аня's post" in answer.text
    assert answer.links == [platform.jump(room, old), URL]
    assert platform.sent == [answer]


async def test_a_repeat_jumps_to_a_post_restored_from_our_own_export(platform, bot, room, dejalink):
    first = await platform.post(room, "ana", f"{URL}&utm_source=x")
    await platform.command(room, "admin", "/settings window forever")
    await bot.settled(1)
    await dejalink.stop()
    await dejalink.cli("export", "-o", "all.jsonl")
    for file in dejalink.folder.glob("dejalink.db*"):
        file.unlink()

    assert (await dejalink.cli("import", "all.jsonl")).returncode == 0
    await bot.start()
    answer = await platform.answer(room, await platform.post(room, "ben", URL))
    assert answer.links == [platform.jump(room, first), URL]
    assert len(platform.answers(room, first)) == 1
    assert "window forever" in (await platform.command(room, "ben", "/settings")).text
