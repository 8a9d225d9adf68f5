"""`scope server`: a post is told of elsewhere only if everyone there can read it."""

from dataclasses import replace

import pytest

from bot.model import AccessChanged, ChannelDeleted
from tests.support.chat import ELSEWHERE, OTHER_ROOM, ROOM, THREAD

LINK = "https://news.example/tides"
NEWS = replace(OTHER_ROOM, title="news")


@pytest.fixture
async def server(any_chat):
    await any_chat.command("admin", "/settings server scope server")
    return any_chat


async def everything_shown(chat):
    commands = [await chat.command("cy", command) for command in (f"/check {LINK}", "/stories")]
    return [chat.answer(await chat.post("ben", LINK)) or "", *commands]


async def test_the_answer_check_and_the_shelf_name_the_other_channel(server):
    await server.post("dan", LINK, ELSEWHERE, hours_ago=2)
    await server.post("ana", LINK, NEWS, hours_ago=1)
    answer, *others = await everything_shown(server)
    assert answer == (
        f"Same link as ana's post <other/2>, 1 hour ago · in #news · open the link <{LINK}>"
    )
    assert all("ana's post <other/2>" in text and "in #news" in text for text in others)


async def test_a_channel_that_fewer_can_read_is_not_cited_counted_or_listed(server):
    server.platform.restricted.add(NEWS.id)
    await server.post("ana", LINK, NEWS)
    answer, checked, shelf = await everything_shown(server)
    assert (answer, "Not posted" in checked, shelf[:10]) == ("", True, "No stories")
    assert "times" not in server.answer(await server.post("cy", LINK))


@pytest.mark.parametrize("change", ["restricted", "forgotten", "edited", "channel deleted"])
@pytest.mark.parametrize("cited", [True, False], ids=["cited", "counted"])
async def test_an_answer_stops_telling_of_what_may_no_longer_be_told(server, change, cited):
    if not cited:
        await server.post("cy", LINK)
    there = await server.post("ana", LINK, NEWS)
    post = await server.post("ben", f"{LINK}?fbclid=1")
    assert ("#news" if cited else "2 times") in server.answer(post)
    if change == "restricted":
        server.platform.restricted.add(NEWS.id)
        await server.accept(AccessChanged(ROOM))
    elif change == "forgotten":
        await server.command("ana", "/forget me")
    elif change == "edited":
        await server.edit(there, "never mind")
    else:
        await server.accept(ChannelDeleted(NEWS))
    await server.settled()
    assert server.answer(post).endswith("<jump/1>, moments ago" if not cited else "new here")


async def test_backfill_takes_a_channel_or_the_whole_server(chat):
    off = replace(ROOM, id="off")
    await chat.command("admin", "/settings mode off", off)
    places = ROOM, NEWS, off, ELSEWHERE
    chat.platform.earlier = [chat.compose("ana", LINK, place, hours_ago=5) for place in places]
    assert "Only an admin" in await chat.command("ana", "/backfill server", admin=True)
    assert "Links added: 1." in await chat.command("admin", "/backfill")
    assert "Messages read: 2. Links added: 1." in await chat.command("admin", "/backfill server")
    assert (await chat.count("post"), chat.platform.messages) == (2, {})


async def test_a_reaction_that_comes_to_rest_on_another_channel_goes_when_that_is_hidden(chat):
    await chat.command("admin", "/settings notice react")
    here = await chat.post("cy", LINK)
    await chat.post("ana", LINK, NEWS)
    repeat = await chat.post("ben", LINK)
    await chat.command("admin", "/settings scope server")
    await chat.delete(ROOM, here.message_id)
    assert chat.platform.reactions == {repeat.message_id}
    chat.platform.restricted.add(NEWS.id)
    await chat.accept(AccessChanged(ROOM))
    await chat.settled()
    assert chat.platform.reactions == set()


async def test_deleting_a_thread_judges_again_only_what_told_of_it(server):
    await server.post("ana", LINK, NEWS)
    await server.post("ben", LINK)
    await server.post("cy", f"{LINK}/other", THREAD)
    revisions = "SELECT revision FROM post WHERE author_id = 'ben'"
    before = await server.rows(revisions)
    await server.accept(ChannelDeleted(THREAD))
    assert await server.rows(revisions) == before


async def test_a_thread_is_not_told_about_the_post_that_it_was_opened_on(server):
    subject = await server.post("ana", LINK)
    assert not server.answer(await server.post("ben", LINK, replace(THREAD, id=subject.message_id)))
    assert "ana's post" in server.answer(await server.post("cy", LINK, THREAD))


async def test_a_person_is_not_told_about_a_bots_post_in_another_channel(server):
    await server.post("feed", LINK, NEWS, automated=True)
    assert "feed's post" in await server.command("ana", f"/check {LINK}")
    assert not server.answer(await server.post("ana", LINK))
    assert "ana's post" in server.answer(await server.post("ben", LINK))
    assert "feed's post" in server.answer(await server.post("cy", LINK, NEWS))


async def test_a_forums_opening_posts_are_compared_by_default(chat):
    async def opening(name, forum="forum"):
        return await chat.post(name, LINK, replace(THREAD, id=name, parent=forum), message_id=name)

    await chat.post("dan", LINK, replace(THREAD, parent="forum"))
    await opening("eve", "another forum")
    first, second = await opening("ana"), await opening("ben")
    assert not chat.answer(first)
    assert "ana's post" in chat.answer(second)
    assert not chat.answer(await chat.post("cy", LINK, replace(THREAD, id="cy", parent="forum")))
    assert "ana's post" in chat.answer(await chat.post("cy", LINK, first.channel))
    await chat.delete(first.channel, first.message_id)
    assert not chat.answer(second)


async def test_check_and_settings_say_that_a_channel_is_left_out_and_not_which(server):
    async def replies():
        asked = f"/check {LINK}", "/check https://blog.example/new", "/settings", "/settings scope"
        return [await server.command("admin", command) for command in asked]

    await server.post("ana", LINK, NEWS)
    assert not any("leave out" in reply for reply in await replies())
    server.platform.restricted.add(NEWS.id)
    assert all("even one member" in reply and "#news" not in reply for reply in await replies())
