"""A post that another bot deletes, and sends again through a webhook."""

import pytest

from adapters.discord import copies
from tests.discord_adapter.conftest import TRACKED, URL
from tests.support.platform import eventually

TWEET = "https://x.com/harbour/status/1790000000000000001"
FIXED = TWEET.replace("x.com", "fxtwitter.com")
VIDEO = "https://youtube.com/watch?v=a"


@pytest.fixture(autouse=True)
def short_wait(monkeypatch):
    monkeypatch.setattr(copies, "DELETED_WITHIN", 0.5)


async def resend(discord, room, original, name, text, deletes_first=False):
    if deletes_first:
        await discord.delete(room, original)
    copy = await discord.webhook(room, name, text)
    if not deletes_first:
        await discord.delete(room, original)
    return copy


@pytest.mark.parametrize("deletes_first", [True, False])
@pytest.mark.parametrize("bots", ["record", "answer", "skip"])
@pytest.mark.parametrize(
    ("written", "name", "sent"),
    [(f"ha {TWEET}", "ana (fixed)", f"ha {FIXED}"), (f"k: ha {TWEET}", "Kit", f"ha {TWEET}")],
)
async def test_the_two_are_one_post(discord, bot, room, deletes_first, bots, written, name, sent):
    await discord.command(room, "admin", f"/settings bots {bots}")
    await discord.command(room, "admin", "/settings mode always")
    await discord.answer(room, original := await discord.post(room, "ana", written))
    copy = await resend(discord, room, original, name, sent, deletes_first)
    await discord.answer(room, copy, "new here")
    await bot.settle(room)
    assert bot.posts() == {copy}
    assert not discord.answers(room, original)
    assert not [text for each in discord.sent for text in each.wordings if "Same link" in text]
    await discord.answer(room, await discord.post(room, "ana", sent), "your post")


@pytest.mark.parametrize("opts_out", [True, False])
async def test_forgetting_the_member_covers_the_copy_for_good(discord, bot, room, opts_out):
    if opts_out:
        await discord.command(room, "ana", "/forget me always")
    copy = await resend(discord, room, await discord.post(room, "ana", TWEET), "ana", FIXED)
    await bot.settle(room)
    if not opts_out:
        await bot.holds(copy)
        await discord.command(room, "ana", "/forget me")
    await bot.restart()
    await discord.unfurl(room, copy, FIXED)
    await discord.command(room, "admin", "/backfill")
    assert bot.posts() == set()


async def test_a_copy_follows_its_edits_after_a_restart(discord, bot, room):
    copy = await resend(discord, room, await discord.post(room, "ana", URL), "Kit", URL)
    await bot.holds(copy)
    await bot.restart()
    await discord.edit(room, copy, TRACKED)
    await discord.answer(room, copy, "trackers removed")


@pytest.mark.parametrize(
    ("name", "text", "seconds_ago", "deleted"),
    [
        ("feed", TWEET, 0, True),
        ("spammer", TWEET, 0, True),
        ("log", f"Deleted: buy {TRACKED}", 0, True),
        ("spammer", f"buy {TRACKED}", 30, True),
        ("feed", TRACKED, 0, False),
    ],
)
async def test_any_other_webhook_post_is_its_own(
    discord, bot, room, name, text, seconds_ago, deleted
):
    spam = await discord.post(room, "spammer", f"buy {TRACKED}", seconds_ago=seconds_ago)
    if deleted:
        await discord.delete(room, spam)
    other = await discord.webhook(room, name, text)
    await bot.holds(other, *([] if deleted else [spam]))
    await bot.settle(room)
    assert bot.column("SELECT message_id FROM post WHERE automated") == [str(other)]
    assert not discord.answers(room, other)


@pytest.mark.parametrize(
    ("written", "name", "sent", "is_hers"),
    [
        (f"{TWEET}?s=20", "ana", FIXED, True),
        (f"{VIDEO}&si=x", "ana", "https://fix.example/watch?v=a", True),
        (f"{TWEET} https://news.example/", "ana", f"{FIXED} https://news.example/", True),
        (VIDEO, "ana", "https://scam.example/watch", False),
        (VIDEO, "ana", "https://fix.example/watch?v=b", False),
        ("https://news.example/", "ana", "https://scam.example/", False),
        (TWEET, "ana", f"{FIXED} https://scam.example/win", False),
        (TWEET, "anatoly", FIXED, False),
    ],
)
async def test_a_fixers_copy_has_her_whole_name_and_only_her_links(
    discord, bot, room, written, name, sent, is_hers
):
    original = await discord.post(room, "ana", written)
    await bot.holds(copy := await resend(discord, room, original, name, sent))
    assert bot.column("SELECT message_id FROM post WHERE NOT automated") == [str(copy)] * is_hers


async def test_a_post_that_we_replaced_has_no_copy(discord, bot, room):
    await discord.let_moderate(room)
    await discord.command(room, "admin", "/settings original replace")
    original = await discord.post(room, "ana", TRACKED)
    await eventually(lambda: original not in discord.messages[room])
    bridged = await discord.webhook(room, "ana", TRACKED)
    await bot.settle(room)
    assert bot.column("SELECT message_id FROM post WHERE automated") == [str(bridged)]


async def test_a_post_that_we_could_not_replace_may_have_one(discord, bot, room):
    await discord.let_moderate(room)
    await discord.command(room, "admin", "/settings original replace")
    discord.rest.refused["delete"] = 403
    original = await discord.post(room, "ana", TRACKED)
    await eventually(lambda: discord.rest.count("delete") > 1)  # the second takes our repost back
    copy = await resend(discord, room, original, "ana", TRACKED)
    await eventually(lambda: str(copy) in bot.column("SELECT message_id FROM post"))
    assert not bot.column("SELECT message_id FROM post WHERE automated")


async def test_a_copy_that_is_deleted_before_its_original_is_not_stored(discord, bot, room):
    original = await discord.post(room, "ana", URL)
    await discord.delete(room, await discord.webhook(room, "ana", URL))
    await discord.delete(room, original)
    await bot.settle(room)
    assert bot.posts() == set()


async def test_each_name_on_a_webhook_is_an_author(discord, bot, room):
    await discord.command(room, "admin", "/settings bots answer")
    await discord.webhook(room, "Ana", URL)
    await discord.answer(room, await discord.webhook(room, "Ben", URL), "Ana's post")
    await discord.answer(room, await discord.webhook(room, "Ana", URL), "your post")
