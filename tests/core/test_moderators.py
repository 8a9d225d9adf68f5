"""Moderators erase an author's posts or a site's links, only where they may delete messages."""

import pytest

from bot.chat.privacy import forgetting
from bot.model import Reading
from tests.core.test_forgetting import imported
from tests.support.chat import ELSEWHERE, OTHER_ROOM, ROOM, THREAD, plain

SCAM = "https://scam.example/win"
NEWS = "https://news.example/tides"


async def press(chat, person, button, **fields):
    return await chat.command(person, f"/{button.data}", pressed=True, **fields)


async def stored(chat):
    return sorted(url for (url,) in await chat.rows("SELECT posted_url FROM sighting"))


async def test_a_moderator_erases_but_changes_no_setting(chat):
    post = await chat.post("ana", NEWS)
    reply = await chat.command("mo", "/forget", reply_to=post.message_id, moderator=True)
    assert reply == "Forgotten."
    assert "Only an admin" in await chat.command("mo", "/settings mode off", moderator=True)


@pytest.mark.parametrize("through", ["post", "answer"])
async def test_an_author_is_counted_and_then_forgotten(any_chat, through):
    chat = any_chat
    unseen = chat.compose("Spam", SCAM, THREAD, hours_ago=5)
    post = await chat.post("Spam", f"{SCAM}?utm_source=x")
    await chat.post("Spam", SCAM, OTHER_ROOM)
    await chat.post("Spam", f"{SCAM}/elsewhere", ELSEWHERE)
    await chat.post("ana", NEWS)
    target = post.message_id if through == "post" else chat.answer_id(post)
    question = await chat.reply("admin", "/forget author", reply_to=target)
    assert plain(question.text).startswith("Posts by Spam in the channels that you moderate: 2.")
    go_on, cancel = question.buttons
    assert await press(chat, "admin", cancel) == "Nothing was erased."
    assert await chat.count("post") == 4
    assert await press(chat, "admin", go_on) == "Forgotten: 2 posts."
    assert await imported(chat, post, unseen) == 0
    assert await stored(chat) == [NEWS, f"{SCAM}/elsewhere"]
    assert chat.platform.messages == {}


async def test_forgetting_an_author_does_not_lift_their_opt_out(chat):
    await chat.command("ana", "/forget me always")
    await chat.command("admin", "/forget author ana confirm")
    chat.clock.advance(1)
    await chat.post("ana", NEWS)
    assert await stored(chat) == []


@pytest.mark.parametrize("given", ["scam.example", "WWW.Scam.Example"])
async def test_a_site_is_counted_and_then_forgotten(any_chat, monkeypatch, given):
    chat, alike = any_chat, ["https://notscam.example/a", "https://scam.example.org/a"]
    monkeypatch.setattr(forgetting, "BATCH", 2)
    chat.web.readings["https://bit.ly/a"] = Reading(SCAM)
    unseen = chat.compose("dan", "https://scam.example/other", THREAD, hours_ago=5)
    both = await chat.post("ana", f"{SCAM}?fbclid=1 {NEWS}?fbclid=1")
    short = await chat.post("ben", "https://bit.ly/a")
    await chat.post("cy", " ".join(alike))
    await chat.post("cy", "http://shop.scam.example/", OTHER_ROOM)
    question = await chat.reply("admin", f"/forget {given}")
    assert "Links to scam.example in the channels that you moderate: 3." in plain(question.text)
    assert await chat.count("sighting") == 6
    assert await press(chat, "admin", question.buttons[0]) == "Links forgotten: 3."
    assert "scam" not in chat.answer(both) and chat.answer(short) is None
    assert await imported(chat, both, short, unseen) == 0
    assert await stored(chat) == sorted([*alike, f"{NEWS}?fbclid=1"])
    again = await chat.reply("admin", f"/forget {given}")
    assert plain(again.text).endswith(": 0.") and not again.buttons


@pytest.mark.parametrize("given", ["https://scam.example", "scam.example/"])
async def test_with_a_scheme_or_a_path_it_is_one_link(chat, given):
    await chat.post("ana", f"https://scam.example/ {SCAM}")
    assert await chat.command("admin", f"/forget {given}") == "Forgotten: that link, in 1 post."
    assert await stored(chat) == [SCAM]


@pytest.mark.parametrize("what", ["author spam", "scam.example"])
async def test_no_other_channel_is_counted_or_touched(chat, what):
    async def moderated(command, known):
        return known if command.author.id == "admin" else [c for c in known if c.id == ROOM.id]

    chat.platform.moderated = moderated
    unseen = [chat.compose("spam", f"{SCAM}/old", c, hours_ago=5) for c in (ROOM, OTHER_ROOM)]
    await chat.post("spam", SCAM)
    await chat.post("spam", f"{SCAM}/other", OTHER_ROOM)
    assert "moderate: 1." in await chat.command("mo", f"/forget {what}")
    wider = await chat.reply("admin", f"/forget {what}")
    assert "moderate: 2." in plain(wider.text)
    assert "1" in await press(chat, "mo", wider.buttons[0])
    assert await stored(chat) == [f"{SCAM}/other"]
    assert [await imported(chat, post) for post in unseen] == [0, 1]


async def test_a_confirmation_too_long_for_a_button_is_typed(chat):
    site = f"{'long' * 15}.example"
    await chat.post("ana", f"https://{site}/a")
    question = await chat.reply("admin", f"/forget {site}")
    assert f"/forget {site} confirm" in plain(question.text) and not question.buttons


@pytest.mark.parametrize("what", ["me", NEWS, "news.example", "channel", "author ana"])
async def test_cancel_never_erases(chat, what):
    await chat.post("admin", NEWS)
    await chat.post("ana", NEWS)
    await chat.command("admin", f"/forget {what} cancel")
    assert await chat.count("sighting") == 2
