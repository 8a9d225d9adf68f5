"""First contact: the greeting, and hints."""

import pytest

from adapters.discord import shard
from tests.discord_adapter.conftest import TRACKED, URL
from tests.support.discord_permissions import HISTORY, SEND
from tests.support.discord_servers import own_role, timestamp
from tests.support.platform import eventually


def public(discord):
    return [sent for sent in discord.sent if not sent.private]


async def test_a_join_is_greeted_once_and_nothing_else_is(discord, bot, room):
    joined = await discord.add_bot()
    (greeting,) = await eventually(lambda: public(discord))
    assert (greeting.room, greeting.silent, greeting.active) == (joined, True, [])
    assert "/forget me always" in greeting.text
    await bot.restart()
    discord.begin_outage(joined)
    discord.end_outage(joined)
    answer = await discord.answer(joined, await discord.post(joined, "ana", TRACKED))
    await bot.settle(room)
    assert public(discord) == [greeting, answer]


async def test_a_known_server_that_comes_as_a_join_is_not_greeted(discord, bot, monkeypatch):
    async def announce_ready(_):
        ready.append(True)

    ready = []
    monkeypatch.setattr(shard, "STARTING_SECONDS", 0.1)
    monkeypatch.setattr(shard.Shard, "on_ready", announce_ready, raising=False)
    known, new = discord.room(), discord.room()
    discord.kick(new)
    await bot.start()
    await eventually(lambda: ready)
    for room in (known, new):
        discord.invite(room)
    await eventually(lambda: public(discord))
    await bot.settle(known)
    assert [sent.room for sent in public(discord)] == [new]


async def test_a_server_that_added_the_bot_before_it_ran_is_greeted(discord, bot):
    old, new = discord.room(), await discord.add_bot()
    discord.fields[old.guild]["joined_at"] = timestamp(seconds_ago=86400)
    await bot.start()
    await eventually(lambda: public(discord))
    await bot.settle(old)
    assert [sent.room for sent in public(discord)] == [new]


async def test_it_greets_where_it_can_write_and_all_can_read(discord, bot):
    system = discord.room()
    staff, general = (discord.room(beside=system, position=at) for at in (1, 2))
    discord.fields[system.guild] = {"system_channel_id": str(system.id), "joined_at": timestamp()}
    discord.deny(system, SEND)
    discord.restrict(staff)
    discord.deny(general, HISTORY)
    await bot.start()
    (greeting,) = await eventually(lambda: public(discord))
    assert greeting.room == general
    assert "Read Message History" in greeting.text


@pytest.mark.parametrize(("chosen", "language"), [("es-419", "es"), ("en-US", "de"), (None, "de")])
async def test_a_server_starts_in_its_language_only_if_it_chose_one(discord, bot, chosen, language):
    await bot.restart(default_language="de")
    room = await discord.add_bot(language=chosen)
    await eventually(lambda: public(discord))
    assert f"language {language}" in (await discord.command(room, "admin", "/settings")).text


async def test_a_mention_or_a_dm_without_a_link_gets_a_hint(discord, bot, room):
    direct, me = discord.private_room("ana"), discord.me["id"]
    await discord.post(room, "ana", f"I like <@{me}>")
    await discord.post(room, "feed", f"<@{me}>", bot=True)
    await discord.mention(room, "ana", URL)
    calls = [
        (room, await discord.mention(room, "ana", "hello?")),
        (room, await discord.post(room, "ana", f"<@&{own_role(room.guild)}>")),
        (direct, await discord.post(direct, "ana", "hello?")),
    ]
    hints = [await discord.answer(place, call, "/help") for place, call in calls]
    await discord.edit(direct, calls[-1][1], "anyone?")
    await bot.settle(direct)
    assert {sent.id for sent in public(discord)} == {hint.id for hint in hints}
    assert all(hint.silent and not hint.active for hint in hints)


async def test_help_says_that_a_private_thread_is_not_heard(discord, bot, room):
    for invited in (True, False):
        thread = discord.thread(room, private=True, invited=invited)
        page = await discord.command(thread, "ana", "/help")
        assert ("thread is private" in page.text) != invited
