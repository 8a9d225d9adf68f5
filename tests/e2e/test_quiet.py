"""Commands that leave nothing behind."""

import pytest

from tests.support.platform import eventually

URL = "https://news.example/tides?id=7"


async def test_dismissing_an_answer_adds_no_message_and_deletes_no_post(platform, bot, room):
    post = await platform.post(room, "ana", f"{URL}&utm_source=x")
    answer = await platform.answer(room, post)
    if platform.name == "discord":  # this waits until the interaction is over
        await platform.command(room, "ana", "/forget", reply_to=answer.id)
        hers = [post]
    else:
        typed = f"{platform.command_prefix}forget"
        hers = [post, await platform.post(room, "ana", typed, reply_to=answer.id)]
    await eventually(lambda: answer.deleted)
    later = await platform.command(room, "ben", "/help")
    assert platform.sent == [answer, later]
    assert all(platform.stands(room, message_id) for message_id in hers)


@pytest.mark.needs("buttons")
async def test_close_removes_the_panel(platform, room):
    panel = await platform.command(room, "admin", "/settings")
    await platform.press(panel, "admin", "Close")
    assert panel.deleted and platform.sent == [panel]
