"""Deletions that nobody reported, bans and hidden history, through each real adapter."""

import pytest

from bot.chat.answering import asking
from tests.support.platform import eventually

SPAM = "https://scam.example/prize"
LINK = "https://news.example/tides"


@pytest.fixture(autouse=True)
def quick_questions(monkeypatch):
    monkeypatch.setattr(asking, "PAUSE", 0)
    monkeypatch.setattr("bot.chat.inbox.serving.SWEEP_EVERY", 0.05)


async def test_a_post_deleted_in_downtime_loses_its_answer_and_its_place_in_lists(
    platform, bot, room
):
    spam = await platform.post(room, "eve", f"{SPAM}?fbclid=1")
    await platform.post(room, "ana", LINK)
    answer = await platform.answer(room, spam)
    await bot.settled(2)
    shelf = await platform.command(room, "ben", "/stories")
    await eventually(lambda: shelf.private or bot.dejalink.count("list_entry") == 2)
    assert SPAM in shelf.links
    await bot.dejalink.stop()
    await platform.delete_unheard(room, spam)
    if platform.name == "telegram":  # it is asked by the clock
        bot.dejalink.change("UPDATE post SET check_at = 1 WHERE check_at IS NOT NULL")
    await bot.start()
    await eventually(
        lambda: answer.deleted and (shelf.private or shelf.deleted or SPAM not in shelf.links)
    )
    await bot.settled(1)


async def test_a_ban_takes_the_answers_to_the_posts_that_went_with_it(platform, bot, room):
    await platform.let_moderate(room)
    spam, kept = [await platform.post(room, n, f"{SPAM}/{n}?fbclid=1") for n in ("eve", "ana")]
    answer = await platform.answer(room, spam)
    await bot.settled(2)
    await platform.ban(room, "eve")
    await eventually(lambda: answer.deleted, 10)  # sooner than the first routine question
    await bot.settled(1)
    assert platform.answers(room, kept)


async def test_hidden_history_is_neither_listed_nor_cited(platform, bot, room):
    await platform.post(room, "ana", LINK)
    await bot.settled(1)
    await platform.hide_history(room, "cy")
    assert LINK not in (await platform.command(room, "cy", "/stories")).links
    assert LINK in (await platform.command(room, "ana", "/stories")).links
    await platform.answer(room, await platform.post(room, "cy", f"{LINK}?fbclid=1"), "new here")
