"""Whatever happens to a post, its one answer follows."""

from dataclasses import replace

import pytest

from bot.chat.importing import Importer, Tally
from bot.model import Reading
from bot.ports import Gone
from tests.support.chat import (
    BASIC_GROUP,
    ROOM,
    links_in,
    open_chat,
)
from tests.support.platform import eventually

LINK = "https://news.example/tides"
OTHER = "https://news.example/ferries"
TRACKED = f"{LINK}?utm_source=x"
SHORT = "https://bit.ly/tides"


async def test_an_edit_updates_then_removes_the_one_answer(any_chat):
    chat = any_chat
    post = await chat.post("ana", TRACKED)
    await chat.edit(post, f"{OTHER}?fbclid=1")
    assert (chat.answer(post), chat.message(post).edits) == (
        f"{OTHER} · trackers removed · new here",
        1,
    )
    await chat.edit(post, "never mind")
    assert chat.answer(post) is None
    assert await chat.count("link") == await chat.count("lookup") == 0
    await chat.edit(post, TRACKED)
    assert chat.platform.nonces == ["1-0", "1-1"]


async def test_an_update_that_changes_no_link_does_nothing(chat):
    post = await chat.post("ana", TRACKED)
    await chat.deliver(post)
    await chat.edit(post, f"look: {TRACKED}")
    assert (chat.answer(post), chat.message(post).edits) == (
        f"{LINK} · trackers removed · new here",
        0,
    )
    assert (await chat.count("sighting"), chat.web.asked) == (1, [LINK])


async def test_an_older_version_delivered_late_is_ignored(chat):
    post = await chat.post("ana", TRACKED)
    await chat.edit(post, f"{OTHER}?fbclid=1")
    await chat.deliver(post)
    assert chat.answer(post) == f"{OTHER} · trackers removed · new here"


async def test_a_deleted_post_takes_its_answer_and_is_never_cited_again(any_chat):
    chat = any_chat
    first, second, third = [await chat.post(name, TRACKED) for name in ("ana", "ben", "cy")]
    await chat.delete(ROOM, first.message_id)
    assert chat.answer(first) is None
    assert chat.answer(second) == f"{LINK} · trackers removed · new here"
    assert (
        chat.answer(third)
        == f"{LINK} · trackers removed · Same link as ben's post <jump/2>, moments ago"
    )
    await chat.deliver(first)
    assert await chat.count("post") == 2


async def test_a_post_deleted_unnoticed_is_found_out_before_it_is_cited(chat):
    first = await chat.post("ana", TRACKED)
    chat.platform.deleted_unnoticed.add(first.message_id)
    assert chat.answer(await chat.post("ben", LINK)) is None
    assert chat.answer(first) is None


@pytest.mark.parametrize("reported", [True, False])
async def test_an_answer_that_a_person_deleted_stays_gone(chat, reported):
    post = await chat.post("ana", TRACKED)
    answer_id = chat.answer_id(post)
    del chat.platform.messages[answer_id]
    if reported:
        await chat.delete(ROOM, answer_id)
    else:
        chat.platform.failures.append(Gone())
    await chat.edit(post, f"{OTHER}?fbclid=1")
    await chat.edit(post, TRACKED)
    assert chat.platform.messages == {}


async def test_an_answer_whose_reply_target_changes_is_sent_anew(chat):
    first, second, third = [await chat.post(n, LINK, BASIC_GROUP) for n in ("ana", "ben", "cy")]
    await chat.command("ana", "/forget", BASIC_GROUP, reply_to=first.message_id)
    assert chat.answer(second) is None
    assert (chat.message(third).reply_to, chat.message(third).nonce) == (second.message_id, "3-1")


async def test_earlier_means_posted_earlier_whichever_fetch_ends_first(any_chat):
    chat = any_chat
    chat.web.readings[SHORT] = Reading(LINK)
    slow = chat.web.hold(SHORT)
    first = await chat.post("ana", SHORT, wait=False)
    second = await chat.post("ben", TRACKED, wait=False)
    assert await eventually(lambda: chat.answer(second)) == f"{LINK} · trackers removed · new here"
    slow.set()
    await chat.settled()
    assert chat.answer(first) == f"{LINK} · short link expanded · new here"
    assert "Same link as ana's post" in chat.answer(second)


async def test_a_post_that_arrives_out_of_order_becomes_the_first(chat):
    first = chat.compose("ana", LINK)
    second = await chat.post("ben", LINK, posted_at=first.posted_at)
    await chat.deliver(first)
    assert chat.answer(first) is None
    assert "ana's post" in chat.answer(second)


async def test_a_slow_page_does_not_hold_the_answer(url):
    async with open_chat(url, page_wait=0.05) as chat:
        chat.web.page(OTHER, "Harbour tides reach a record for December")
        chat.web.page(LINK, "Harbour tides reach a record for December")
        await chat.post("ana", OTHER)
        slow = chat.web.hold(LINK)
        post = await chat.post("ben", TRACKED, wait=False)
        assert (
            await eventually(lambda: chat.answer(post)) == f"{LINK} · trackers removed · new here"
        )
        slow.set()
        await chat.settled()
        assert "Same headline" in chat.answer(post)
        assert chat.platform.nonces == ["2-0"]


async def test_a_link_edited_into_an_old_post_is_as_new_as_the_edit(any_chat):
    chat = any_chat
    old = await chat.post("ana", OTHER, hours_ago=3)
    first = await chat.post("ben", TRACKED)
    chat.clock.advance(60)
    await chat.edit(old, f"{OTHER} {LINK}")
    assert chat.answer(first).endswith("new here")
    assert "Same link as ben's post" in chat.answer(await chat.post("cy", LINK))


async def test_a_message_that_gets_its_first_link_by_an_edit_is_not_first(chat):
    old = chat.compose("ana", "no link yet", hours_ago=3)
    first = await chat.post("ben", TRACKED)
    chat.clock.advance(60)
    await chat.edit(old, LINK)
    assert chat.answer(first).endswith("new here")


async def test_editing_the_tracker_off_ones_link_keeps_ones_place(chat):
    first, second = await chat.post("ana", TRACKED), await chat.post("ben", LINK)
    chat.clock.advance(60)
    await chat.edit(first, LINK)
    assert chat.answer(first) is None
    assert "ana's post" in chat.answer(second)


async def test_an_edit_unsettles_only_the_posts_that_share_what_it_changed(chat):
    third = f"{LINK}/third"
    first = await chat.post("ana", f"{LINK} {OTHER} {third}")
    for link in (LINK, OTHER, third):
        await chat.post("ben", link)
    before = await chat.rows("SELECT revision FROM post WHERE author_id = 'ben' ORDER BY id")
    await chat.edit(first, f"{third} {OTHER}")
    after = await chat.rows("SELECT revision FROM post WHERE author_id = 'ben' ORDER BY id")
    assert [old != new for old, new in zip(before, after, strict=True)] == [True, False, False]


async def test_a_post_from_a_file_is_cited_without_asking_whether_it_still_stands(chat):
    old = chat.compose("ana", LINK, hours_ago=1)
    async with Importer(chat.core, Tally()) as importer:
        await importer.add(old)
    chat.platform.deleted_unnoticed.add(old.message_id)
    assert "ana's post" in chat.answer(await chat.post("ben", LINK))


async def test_text_ids_and_permalinks_come_back_as_they_were_given(any_chat):
    chat = any_chat
    at = chat.clock.now()
    await chat.post("ana", LINK, BASIC_GROUP, message_id="$z", posted_at=at, permalink="to/%24z")
    second = await chat.post("ben", LINK, BASIC_GROUP, message_id="$a", posted_at=at)
    assert "ana's post <to/%24z>" in chat.answer(second)
    assert chat.message(second).reply_to == "$a"
    await chat.delete(BASIC_GROUP, "$z")
    assert chat.answer(second) is None


async def test_an_answer_stops_saying_that_it_cleaned_what_the_author_has_cleaned(chat):
    await chat.post("ana", LINK)
    post = await chat.post("ben", TRACKED)
    await chat.edit(post, LINK)
    assert (
        chat.answer(post)
        == f"Same link as ana's post <jump/1>, moments ago · open the link <{LINK}>"
    )


@pytest.mark.parametrize(
    ("before", "after", "from_history"), [(OTHER, LINK, True), (f"{LINK}#a", f"{LINK}#b", False)]
)
async def test_what_an_edit_brings_into_an_old_post_is_not_first(chat, before, after, from_history):
    old = await chat.post("ana", before, hours_ago=3)
    post = await chat.post("ben", after)
    edit = {"links": links_in(after), "edited_at": post.posted_at + 1, "from_history": from_history}
    await chat.deliver(replace(old, **edit))
    assert chat.answer(post) is None
