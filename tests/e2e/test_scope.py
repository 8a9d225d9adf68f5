"""`scope server`: other channels count, where everyone here can read them. And /backfill."""

import pytest

from tests.support.discord_permissions import PERSON, VIEW
from tests.support.discord_servers import FORUM
from tests.support.platform import eventually

URL = "https://news.example/tides?id=7"
TRACKED = f"{URL}&utm_source=x"


async def widen(platform, room):
    """A Telegram group's topics inherit from it, and a Discord server's channels from that."""
    whole = "server " if "permissions" in platform.features else ""
    assert "Saved" in (await platform.command(room, "admin", f"/settings {whole}scope server")).text


@pytest.mark.needs("scope")
async def test_a_post_in_another_channel_is_cited_checked_and_listed(platform, bot, room):
    news = platform.sibling(room, "news")
    first = await platform.post(news, "ana", URL)
    assert "Not posted here" in (await platform.command(room, "ben", f"/check {URL}")).text

    await widen(platform, room)
    check = await platform.command(room, "ben", f"/check {URL}")
    shelf = await platform.command(room, "ben", "/stories")
    answer = await platform.answer(room, await platform.post(room, "ben", URL))
    for sent in (check, shelf, answer):
        assert set(sent.links) == {URL, platform.jump(news, first)}
        assert "in #news" in sent.text.replace("\u2060", "").replace("\u200b", "")

    await widen(platform, elsewhere := platform.room())
    await platform.answer(elsewhere, await platform.post(elsewhere, "ben", TRACKED), "new here")


@pytest.mark.needs("scope", "permissions")
async def test_a_channel_that_fewer_can_read_is_never_told_of(platform, bot, room):
    staff, news = platform.sibling(room, "staff", restricted=True), platform.sibling(room, "news")
    await widen(platform, room)
    await platform.post(staff, "ana", URL)
    assert "Not posted here" in (await platform.command(room, "ben", f"/check {URL}")).text
    assert (await platform.command(room, "ben", "/stories")).text.startswith("No stories")
    await platform.answer(news, await platform.post(news, "ben", TRACKED), "new here")

    answer = await platform.answer(room, await platform.post(room, "cem", TRACKED), "ben's post")
    assert "times" not in answer.text
    platform.restrict(news)
    await eventually(lambda: answer.text == f"{URL} · trackers removed · new here")


@pytest.mark.needs("scope")
async def test_a_feed_in_another_channel_is_not_held_against_a_person(platform, bot, room):
    await widen(platform, room)
    await platform.feed(platform.sibling(room, "news"), URL)
    await platform.answer(room, await platform.post(room, "ben", TRACKED), "new here")


@pytest.mark.needs("scope", "permissions")
async def test_one_member_shut_out_of_a_channel_is_given_as_the_reason(platform, bot, room):
    await widen(platform, room)
    await platform.post(news := platform.sibling(room, "news"), "ana", URL)
    platform.overwrite(news, int(platform.user("troll")["id"]), PERSON, deny=VIEW)
    await bot.settled(1)
    for command in f"/check {URL}", "/settings":
        assert "even one member" in (await platform.command(room, "admin", command)).text


@pytest.mark.needs("scope", "forums")
async def test_a_duplicate_forum_post_is_caught(platform, bot, room):
    forum = platform.room(beside=room, kind=FORUM)
    one, other = (platform.thread(forum, name=name) for name in ("Tides", "Floods"))
    first = await platform.post(one, "ana", URL, id=str(one.id))
    answer = await platform.answer(other, await platform.post(other, "ben", URL, id=str(other.id)))
    assert answer.links == [platform.jump(one, first), URL]


@pytest.mark.needs("history", "scope")
async def test_backfill_takes_the_whole_server_with_its_threads(platform, bot):
    room = platform.room()
    thread = platform.thread(platform.sibling(room, "news"), name="Tides")
    first = await platform.post(thread, "ana", TRACKED, seconds_ago=86_400)
    await platform.post(room, "ana", "https://blog.example/a?fbclid=x", seconds_ago=86_400)
    await bot.start()
    assert "Only an admin" in (await platform.command(room, "ben", "/backfill server")).text
    assert "Links added: 2" in (await platform.command(room, "admin", "/backfill server")).text

    await widen(platform, room)
    answer = await platform.answer(room, await platform.post(room, "ben", URL))
    assert answer.links == [platform.jump(thread, first), URL]
    assert [sent for sent in platform.sent if sent.reply_to] == [answer]


@pytest.mark.needs("history")
async def test_backfill_reads_the_channel(platform, bot):
    room = platform.room()
    await platform.post(room, "ana", URL, seconds_ago=86_400)
    await bot.start()
    done = await platform.command(room, "admin", "/backfill")
    assert done.text.startswith("Done")
    await platform.answer(room, await platform.post(room, "ben", URL), "ana's post, 1 day ago")
