"""A live chat's shelf, written out beside the running bot."""

import json

from tests.e2e.test_scenarios import HEADLINE, URL


async def test_the_shelf_is_written_with_jumps_and_without_names(
    platform, bot, room, dejalink, web
):
    web.page(URL, HEADLINE)
    first = await platform.post(room, "ana", URL)
    await platform.answer(room, await platform.post(room, "ben", URL), "ana's post")
    await bot.settled(2)
    done = await dejalink.cli(
        "stories", "--format", "json", "--channel", platform.channel_name(room)
    )
    (story,) = json.loads(done.stdout)["stories"]
    assert (story["title"], story["times_posted"], story["author"]) == (HEADLINE, 2, None)
    assert story["jump"] == platform.jump(room, first)
