"""What becomes of a post whose link was cleaned: `original keep`, `no-preview` and `replace`."""

import pytest

from tests.support.platform import eventually

URL = "https://news.example/tides?id=7"
TRACKED = f"{URL}&utm_source=x"


@pytest.mark.needs("replace")
async def test_by_default_a_post_is_left_alone(platform, bot, room):
    await platform.let_moderate(room)
    post = await platform.post(room, "ana", TRACKED)
    await bot.settled(1)
    assert platform.stands(room, post) and not (await platform.answer(room, post)).previews


async def test_no_preview_moves_the_preview_to_the_answer_where_that_is_possible(platform, room):
    await platform.let_moderate(room)
    reply = await platform.command(room, "admin", "/settings original no-preview")
    post = await platform.post(room, "ana", TRACKED)
    answer = await platform.answer(room, post)
    if "previews" in platform.features:
        assert answer.previews and not platform.shows_preview(room, post)
    else:
        assert "not possible on this platform" in reply.text and not answer.previews


@pytest.mark.needs("replace")
async def test_a_repost_keeps_the_words_and_counts_as_its_authors_post(platform, bot, room):
    await platform.let_moderate(room)
    saved = await platform.command(room, "admin", "/settings original replace")
    assert "permission to delete" in saved.text and "can't edit" in saved.text
    question = await platform.post(room, "cem", "Any news?")
    words = f"Confidential, @everyone: ||it floods|| {TRACKED}"
    post = await platform.post(room, "ana", words, reply_to=question)
    await bot.settled(1)

    repost = await platform.answer(room, question)
    assert not platform.stands(room, post)
    assert repost.text.replace("\u2060", "").splitlines() == [
        "From ana, with clean links:",
        f"Confidential, @everyone: it floods {URL}",
    ]
    assert (repost.links, repost.spoilers, repost.active) == ([URL], ["it floods"], [])
    stored = b"".join(file.read_bytes() for file in bot.dejalink.folder.glob("dejalink.db*"))
    assert b"Confidential" not in stored

    repeat = await platform.answer(room, await platform.post(room, "ben", URL), "ana's post")
    assert repeat.links == [platform.jump(room, repost.id), URL]
    refusal = await platform.command(room, "ben", "/forget", reply_to=repost.id)
    assert "Only a moderator" in refusal.text
    await platform.command(room, "ana", "/forget", reply_to=repost.id)
    await eventually(lambda: repost.deleted and repeat.deleted)


@pytest.mark.needs("replace")
async def test_without_the_permission_a_post_gets_the_ordinary_answer(platform, bot, room):
    saved = await platform.command(room, "admin", "/settings original replace")
    post = await platform.post(room, "ana", f"Look {TRACKED}")
    await bot.settled(1)
    assert platform.sent == [saved, await platform.answer(room, post, "trackers removed")]
    assert platform.stands(room, post)


@pytest.mark.needs("replace", "forwards")
async def test_a_forward_is_not_replaced(platform, bot, room):
    await platform.let_moderate(room)
    await platform.command(room, "admin", "/settings original replace")
    forward = await platform.forward(room, "ana", f"Look {TRACKED}")
    await bot.settled(1)
    await platform.answer(room, forward, "trackers removed")
    assert platform.stands(room, forward)
