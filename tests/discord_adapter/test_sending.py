import asyncio

import pytest

from adapters.discord.posts import channel_at
from bot.model import Author, Command
from bot.ports import Target
from bot.text import Button, Line, Message, Span
from tests.discord_adapter.conftest import TRACKED, URL
from tests.support.discord_permissions import HISTORY, SEND, SEND_IN_THREADS
from tests.support.platform import eventually


@pytest.mark.parametrize("status", [429, 503])
async def test_a_passing_fault_is_retried(discord, bot, room, status):
    discord.fail(status)
    await discord.answer(room, await discord.post(room, "ana", TRACKED))
    assert discord.rest.count("send") == 2


async def test_a_refusal_is_not_retried(discord, bot, room):
    discord.fail(403)
    await discord.post(room, "ana", TRACKED)
    await bot.settle(room)
    assert discord.rest.count("send") == 1


async def test_nothing_is_tried_without_the_permission(discord, bot, room):
    thread = discord.thread(room)
    discord.deny(room, SEND)
    unanswered = await discord.post(room, "ana", TRACKED)
    answered = await discord.post(thread, "ana", TRACKED)
    await discord.answer(thread, answered)
    await bot.settle(room)
    discord.deny(room, SEND_IN_THREADS)
    also_unanswered = await discord.post(thread, "ben", TRACKED)
    await bot.settle(room)
    assert discord.rest.count("send") == 1
    assert bot.posts() == {unanswered, answered, also_unanswered}
    assert "Send Messages in Threads" in (await discord.command(thread, "ana", "/help")).text


async def test_without_history_the_answer_is_not_a_reply(discord, bot, room):
    discord.deny(room, HISTORY)
    await discord.post(room, "ana", TRACKED)
    (answer,) = await eventually(lambda: discord.sent)
    assert (answer.links, answer.reply_to) == ([URL], None)


async def test_an_answer_that_is_wrong_in_an_archived_thread_is_deleted(discord, bot, room):
    thread = discord.thread(room)
    first, second = [await discord.post(thread, name, TRACKED) for name in ("ana", "ben")]
    answer = await discord.answer(thread, second, "Same link")
    await bot.settle(room)
    discord.archive(thread)
    await discord.delete(thread, first)
    await bot.settle(room)
    assert [call[2] for call in discord.rest.calls if call[0] == "edit"] == [400]
    assert (answer.deleted, discord.answers(thread, second)) == (True, [])


async def test_a_send_cut_short_is_not_doubled_and_is_brought_up_to_date(
    discord, bot, room, monkeypatch
):
    monkeypatch.setattr("bot.chat.answering.deliver.SECONDS_TO_FINISH", 0)
    discord.rest.held["send"] = asyncio.Event()
    post = await discord.post(room, "ana", TRACKED)
    answer = await discord.answer(room, post)
    await discord.edit(room, post, f"{TRACKED}&page=2")
    await eventually(lambda: "page" in bot.column("SELECT posted_url FROM sighting")[0])
    await bot.stop()
    discord.rest.held.pop("send").set()
    await bot.start()
    assert await discord.answer(room, post, "page=2") is answer
    assert discord.rest.count("send") == 2


async def test_a_public_reply_can_be_edited_and_deleted_by_its_id(discord, bot, room):
    await bot.settle(room)
    channel, typed = channel_at(room.guild, room.id), await discord.post(room, "ana", "list")
    command = Command(channel, Author("1", "ana"), "stories", "", 0, message_id=str(typed))
    first = Message((Line((Span("Two"),)),), (Button("Next", "stories", "2"),))
    sent_id = await bot.platform.send(Target(channel, command=command), first, "nonce")
    reply = await discord.answer(room, typed, "Two")
    await bot.platform.edit(channel, sent_id, Message((Line((Span("One"),)),)))
    assert (reply.text, reply.buttons) == ("One", {})
    await bot.platform.delete(channel, sent_id)
    assert reply.deleted
