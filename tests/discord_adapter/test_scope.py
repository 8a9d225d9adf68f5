"""`scope server`: nobody learns of a post in a channel that they cannot read."""

import random
import re
from collections import Counter
from itertools import product

import pytest

from adapters.discord import access
from adapters.discord.posts import channel_at
from bot.chat.inbox.serving import StoredInbox
from bot.model import AccessChanged
from tests.discord_adapter.conftest import TRACKED, URL, listening
from tests.discord_adapter.layouts import RandomServer
from tests.support.discord_permissions import (
    ADMINISTRATOR,
    CONNECT,
    HISTORY,
    MEMBER,
    PERSON,
    ROLE,
    SEND,
    VIEW,
)
from tests.support.discord_servers import FORUM, PUBLIC_THREAD, VOICE, own_role
from tests.support.platform import eventually

ACCESS_CURSOR = "SELECT value FROM cursor WHERE name LIKE '%access%'"


def channel(room):
    parent, public = room.parent and room.parent.id, room.kind == PUBLIC_THREAD
    return channel_at(room.guild, room.id, parent, public_thread=public)


@pytest.mark.slow
async def test_the_check_agrees_with_trying_every_member(discord):
    chance, verdicts = random.Random(1), Counter()
    async with listening(discord) as (shard, take_in):
        for _ in range(12):
            server = RandomServer(discord, chance)
            for _ in range(12):
                server.change()
                await take_in()
                for source, shown_in in product(server.rooms, repeat=2):
                    verdict = access.may_cite(shard, channel(source), channel(shown_in))
                    assert verdict == server.may_cite(source, shown_in)
                    verdicts[verdict] += source != shown_in
    assert min(verdicts[True], verdicts[False]) > 1000


def times_posted(text):
    """As an answer or /check counts the earlier posts."""
    counted = re.search(r"osted (\d+) times? before", text)
    return int(counted[1]) if counted else text.count("Same link")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
async def test_no_post_is_cited_counted_or_listed_for_someone_who_cannot_read_it(
    discord, bot, seed
):
    chance = random.Random(seed)
    server = RandomServer(discord, chance)
    await bot.start()
    await discord.command(server.first, "admin", "/settings server scope server")
    posted = []  # each post's room, id and link, in order

    async def post(room, link):
        posted.append((room, await discord.post(room, f"person{len(posted)}", link), link))

    def readable(link, shown_in, among):
        return [p for p in among if p[2] == link and server.may_cite(p[0], shown_in)]

    def among_those_seen(room, posts):
        """By the stand-in's people, who hold whatever roles let them read there, if any do."""
        needs = HISTORY | (CONNECT if room.kind == VOICE else 0)
        return posts if discord.standing(room, discord.user("ana"))[1] & needs == needs else []

    def tells_too_much(sent, link, among):
        allowed = readable(link, sent.room, among)
        jumps = {discord.jump(room, id) for room, id, _ in allowed}
        names = {f"person{posted.index(each)}" for each in allowed}
        named = set(re.findall(r"person\d+", sent.text))
        return (
            set(sent.links) - {link} - jumps
            or named - names
            or (times_posted(sent.text) > len(allowed))
        )

    def leaks():
        return [
            sent
            for at, (room, id, link) in enumerate(posted)
            for sent in discord.answers(room, id)
            if tells_too_much(sent, link, posted[:at])
        ]

    for turn in range(6):
        link = f"{URL}&turn={turn}"
        for room in chance.sample(server.rooms, 4):
            await post(room, link)
        await bot.settle(server.first)
        assert not leaks()
        room, last, _ = posted[-1]
        told = sum(times_posted(sent.text) for sent in discord.answers(room, last))
        assert told == len(readable(link, room, among_those_seen(room, posted[:-1])))

        # The permissions change while the bot is listening, is off the gateway, or is down.
        if turn % 3 == 1:
            discord.gateway.disconnect(resumable=True)
        elif turn % 3 == 2:
            await bot.stop()
        for _ in range(3):
            server.change()
        if turn % 3 == 2:
            await bot.start()
        await eventually(lambda: not leaks())
        await bot.settle(server.first)

        for room in chance.sample(server.rooms, 2):
            seen = among_those_seen(room, posted)
            check = await discord.command(room, f"reader{turn}", f"/check {link}")
            assert not tells_too_much(check, link, seen)
            assert times_posted(check.text) == len(readable(link, room, seen))
            shelf = await discord.command(room, f"reader{turn}", "/stories")
            visible = [each for each in seen if server.may_cite(each[0], room)]
            jumps = {discord.jump(source, id) for source, id, _ in visible}
            assert set(shelf.links) - jumps == {link for _, _, link in visible}
            names = {f"person{posted.index(each)}" for each in visible}
            assert set(re.findall(r"person\d+", shelf.text)) <= names


@pytest.fixture
async def news(discord, room):
    """Another channel, in a server that compares its channels."""
    await discord.command(room, "admin", "/settings server scope server")
    return discord.sibling(room, "news")


async def cited(discord, source, room):
    first = await discord.post(source, "ana", URL)
    answer = await discord.answer(room, await discord.post(room, "ben", TRACKED), "Same link")
    assert discord.jump(source, first) in answer.links
    return answer


@pytest.mark.parametrize("restarted", [False, True])
async def test_nothing_from_elsewhere_is_shown_where_the_bot_cannot_view(
    discord, bot, room, news, restarted
):
    """Such a channel arrives looking as if nobody could see it, though everybody may."""
    discord.restrict(news)
    await bot.holds(await discord.post(news, "ana", URL))
    thread = discord.thread(room)
    discord.deny(room, VIEW)
    if restarted:
        await bot.restart()
    for place in (room, thread):
        shelf = await discord.command(place, "ben", "/stories")
        check = await discord.command(place, "ben", f"/check {URL}")
        assert (shelf.links, times_posted(check.text)) == ([], 0)


async def test_a_channel_that_the_bot_cannot_view_is_cited_nowhere_until_it_can(
    discord, bot, room, news
):
    """Its fake overwrite would match that of a channel for administrators alone."""
    discord.set_role(room, 7, ADMINISTRATOR)
    discord.overwrite(room, own_role(room.guild), ROLE, allow=VIEW)
    discord.overwrite(room, room.guild, ROLE, deny=VIEW)
    answer = await cited(discord, discord.thread(news), room)
    discord.deny(news, VIEW)
    await eventually(lambda: answer.links == [URL])
    discord.deny(news, 0)
    assert times_posted((await discord.command(room, "cem", f"/check {URL}")).text) == 2


async def test_the_stock_name_of_a_hidden_channel_is_not_its_title(discord, bot, room, news):
    await bot.holds(await discord.post(news, "ana", URL))
    discord.deny(news, VIEW)
    await discord.command(news, "admin", "/settings window 7d")
    assert bot.column("SELECT title FROM channel WHERE title != 'general'") == ["news"]


@pytest.mark.parametrize("change", ["overwrite", "age limit", "role", "deleted role", "outage"])
async def test_each_kind_of_change_takes_a_citation_back(discord, bot, room, news, change):
    discord.set_role(room, staff := 7, 0)
    discord.overwrite(news, staff, ROLE, allow=VIEW)
    if "role" in change:  # staff alone see both: #news by its overwrite, and this by their role
        discord.set_role(room, own_role(room.guild), VIEW)
        discord.set_role(room, staff, VIEW)
        discord.set_role(room, room.guild, MEMBER & ~VIEW)
        discord.overwrite(news, room.guild, ROLE, deny=VIEW)
        discord.overwrite(news, own_role(room.guild), ROLE, allow=VIEW)
    answer = await cited(discord, news, room)
    assert "news" in answer.text.replace(URL, "")
    match change:
        case "overwrite":
            discord.overwrite(news, 8, PERSON, deny=VIEW)
        case "age limit":
            discord.change(news, nsfw=True)
        case "role":
            discord.set_role(room, room.guild, MEMBER)
        case "deleted role":
            discord.set_role(room, 9, VIEW)
            discord.set_role(room, staff, None)
        case "outage":
            discord.begin_outage(room)
            discord.restrict(news)
            discord.end_outage(room)
    await eventually(lambda: answer.links == [URL])


async def test_a_change_that_hides_nothing_keeps_a_citation_through_a_replay(
    discord, bot, room, news
):
    answer = await cited(discord, news, room)
    await bot.settle(room)
    discord.gateway.slow_replay = True
    discord.gateway.disconnect(resumable=True)
    discord.restrict(discord.sibling(room, "staff"))
    await bot.settle(room)
    discord.gateway.dispatch(room.guild, "RESUMED", {})
    await bot.settle(room)
    assert ("Same link" in answer.text, answer.edits) == (True, 0)


async def test_nothing_is_cited_by_permissions_that_may_be_out_of_date(discord, bot, room, news):
    await bot.holds(await discord.post(news, "ana", URL))
    discord.gateway.slow_replay = True
    discord.gateway.disconnect(resumable=True)
    await discord.answer(room, await discord.post(room, "ben", TRACKED), "new here")


async def test_only_a_server_that_changed_is_judged_again(discord, bot, room, monkeypatch):
    async def watched(inbox, events, cursors=None):
        told.extend(int(e.channel.chat) for e in events if isinstance(e, AccessChanged))
        await accept(inbox, events, cursors)

    told, accept, other = [], StoredInbox.accept, discord.room()
    await eventually(lambda: str(other.guild) in str(bot.column(ACCESS_CURSOR)))
    monkeypatch.setattr(StoredInbox, "accept", watched)
    await bot.stop()
    discord.restrict(other)
    await bot.start()
    await eventually(lambda: told)
    discord.change(room, name="renamed")
    discord.overwrite(room, room.guild, ROLE, deny=SEND)
    await bot.settle(room)
    assert told == [other.guild]


async def test_a_duplicate_forum_post_is_caught_after_the_first_was_archived(discord, bot, news):
    forum = discord.room(beside=news, kind=FORUM)
    first = discord.thread(forum, name="Tides")
    await bot.holds(post := await discord.post(first, "ana", URL))
    discord.archive(first)
    await bot.restart()
    second = discord.thread(forum)
    answer = await discord.answer(second, await discord.post(second, "ben", URL), "Tides")
    assert discord.jump(first, post) in answer.links


async def test_a_channel_deleted_while_down_is_not_cited(discord, bot, room, news):
    thread = discord.thread(news)
    await bot.holds(await discord.post(thread, "ana", URL))
    await bot.stop()
    discord.delete_room(thread)
    await bot.start()
    await discord.answer(room, await discord.post(room, "ben", TRACKED), "new here")
