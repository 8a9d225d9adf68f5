"""Posts that were deleted unheard, and history that a member may not read."""

import asyncio

import pytest

from adapters.discord import history
from adapters.discord.posts import channel_at
from bot.ports import TryLater
from tests.discord_adapter.conftest import TRACKED, URL, listening
from tests.support.discord_permissions import VIEW_AUDIT_LOG
from tests.support.discord_servers import own_role
from tests.support.platform import eventually


async def test_a_post_deleted_while_down_is_not_cited(discord, bot, room):
    await bot.settle(room)  # the bot counts as listening once it has handled READY
    gone, kept = [await discord.post(room, name, URL) for name in ("ana", "ben")]
    await bot.settle(room)
    assert discord.rest.count("message") == 0  # this session would have heard of a deletion
    await bot.stop()
    await discord.delete(room, gone)
    await bot.start()
    for name in ("cy", "di"):
        answer = await discord.answer(room, await discord.post(room, name, URL))
        assert answer.links == [discord.jump(room, kept), URL]
    asked = [int(call[1][1]) for call in discord.rest.calls if call[0] == "message"]
    assert asked.count(kept) == 1


@pytest.mark.parametrize("status", [403, 404, 503])
async def test_no_other_error_passes_for_a_deletion(discord, bot, room, status):
    first = await discord.post(room, "ana", URL)
    await bot.holds(first)
    await bot.stop()
    discord.rest.broken["message"] = status
    await bot.start()
    answer = await discord.answer(room, await discord.post(room, "ben", URL))
    assert discord.jump(room, first) in answer.links
    assert discord.rest.count("message") == 1 or status == 503  # which is worth asking again


@pytest.mark.parametrize("private", [False, True])
async def test_the_answer_to_a_post_deleted_while_down_goes(discord, bot, room, private):
    room = discord.private_room("ana") if private else room
    answer = await discord.answer(room, post := await discord.post(room, "ana", TRACKED))
    await bot.settle(room)
    await bot.stop()
    await discord.delete(room, post)
    await bot.start()
    await eventually(lambda: answer.deleted)


async def test_a_ban_has_that_members_posts_asked_about(discord, bot, room):
    discord.set_role(room, own_role(room.guild), VIEW_AUDIT_LOG)
    await bot.settle(room)
    kept, spam = [await discord.post(room, name, f"{TRACKED}&by={name}") for name in ("ana", "eve")]
    answer = await discord.answer(room, spam)
    await bot.settle(room)
    await discord.ban(room, "eve", reported=False)
    await eventually(lambda: answer.deleted)
    assert (bot.posts(), discord.rest.count("message")) == ({kept}, 1)


async def test_questions_are_spaced_and_a_flood_of_them_is_put_off(discord, monkeypatch):
    monkeypatch.setattr(history, "EXISTS_WAIT", 0.5)
    room, deletions = discord.room(), history.Deletions()
    posts = [await discord.post(room, "ana", URL, seconds_ago=60) for _ in range(100)]
    async with listening(discord) as (shard, _):
        channel = channel_at(room.guild, room.id)
        asked = (deletions.exists(shard, channel, str(post)) for post in posts)
        results = await asyncio.gather(*asked, return_exceptions=True)
    assert {type(result) for result in results} <= {bool, TryLater}
    assert 0 < discord.rest.count("message") < 25  # half a second's worth of Discord's limit


@pytest.mark.parametrize("in_thread", [False, True])
async def test_a_member_without_read_message_history_is_told_of_nothing_earlier(
    discord, bot, room, in_thread
):
    await discord.hide_history(room, "ben")
    place = discord.thread(room) if in_thread else room
    first = await discord.post(place, "ana", URL)
    await discord.answer(place, await discord.post(place, "ben", TRACKED), "new here")
    assert (await discord.command(place, "ben", "/stories")).links == []
    assert "ana" not in (await discord.command(place, "ben", f"/check {URL}")).text
    assert discord.jump(place, first) in (await discord.command(place, "cy", "/stories")).links

    await bot.stop()
    missed = await discord.post(place, "ben", TRACKED)
    await bot.start()
    await discord.answer(place, missed, "new here")


async def test_a_channel_whose_history_the_reader_lacks_is_not_cited(discord, bot, room):
    await discord.command(room, "admin", "/settings server scope server")
    await discord.hide_history(news := discord.sibling(room, "news"), "ben")
    await discord.post(news, "ana", URL)
    await discord.answer(room, await discord.post(room, "ben", TRACKED), "new here")
