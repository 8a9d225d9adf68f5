"""Whatever happens to a post, its one answer follows."""

import pytest

from bot.model import Reading
from bot.ports import AnswerGone
from tests.support.chat import (
    BASIC_GROUP,
    ROOM,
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
    assert (chat.answer(post), chat.message(post).edits) == (f"{OTHER} · new here", 1)
    await chat.edit(post, "never mind")
    assert chat.answer(post) is None
    assert await chat.count("link") == await chat.count("lookup") == 0
    await chat.edit(post, TRACKED)
    assert chat.outlet.nonces == ["1-0", "1-1"]


async def test_an_update_that_changes_no_link_does_nothing(chat):
    post = await chat.post("ana", TRACKED)
    await chat.deliver(post)
    await chat.edit(post, f"look: {TRACKED}")
    assert (chat.answer(post), chat.message(post).edits) == (f"{LINK} · new here", 0)
    assert (await chat.count("sighting"), chat.web.asked) == (1, [LINK])


async def test_an_older_version_delivered_late_is_ignored(chat):
    post = await chat.post("ana", TRACKED)
    await chat.edit(post, f"{OTHER}?fbclid=1")
    await chat.deliver(post)
    assert chat.answer(post) == f"{OTHER} · new here"


async def test_a_deleted_post_takes_its_answer_and_is_never_cited_again(any_chat):
    chat = any_chat
    first, second, third = [await chat.post(name, TRACKED) for name in ("ana", "ben", "cy")]
    await chat.delete(ROOM, first.message_id)
    assert chat.answer(first) is None
    assert chat.answer(second) == f"{LINK} · new here"
    assert chat.answer(third) == f"{LINK}\nSame link as ben's post <jump/2>, moments ago"
    await chat.deliver(first)
    assert await chat.count("post") == 2


async def test_a_post_deleted_unnoticed_is_found_out_before_it_is_cited(chat):
    first = await chat.post("ana", TRACKED)
    chat.outlet.deleted_unnoticed.add(first.message_id)
    assert chat.answer(await chat.post("ben", LINK)) is None
    assert chat.answer(first) is None


@pytest.mark.parametrize("reported", [True, False])
async def test_an_answer_that_a_person_deleted_stays_gone(chat, reported):
    post = await chat.post("ana", TRACKED)
    answer_id = chat.answer_id(post)
    del chat.outlet.messages[answer_id]
    if reported:
        await chat.delete(ROOM, answer_id)
    else:
        chat.outlet.failures.append(AnswerGone())
    await chat.edit(post, f"{OTHER}?fbclid=1")
    await chat.edit(post, TRACKED)
    assert chat.outlet.messages == {}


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
    assert await eventually(lambda: chat.answer(second)) == f"{LINK} · new here"
    slow.set()
    await chat.settled()
    assert chat.answer(first) == f"{LINK} · new here"
    assert "Same link as ana's post" in chat.answer(second)


async def test_a_post_that_arrives_out_of_order_becomes_the_first(chat):
    first = chat.compose("ana", LINK)
    second = await chat.post("ben", LINK, posted_at=first.posted_at)
    await chat.deliver(first)
    assert chat.answer(first) is None
    assert "ana's post" in chat.answer(second)


async def test_a_slow_page_does_not_hold_the_answer(url):
    async with open_chat(url, patience=0.05) as chat:
        chat.web.page(OTHER, "Harbour tides reach a record for December")
        chat.web.page(LINK, "Harbour tides reach a record for December")
        await chat.post("ana", OTHER)
        slow = chat.web.hold(LINK)
        post = await chat.post("ben", TRACKED, wait=False)
        assert await eventually(lambda: chat.answer(post)) == f"{LINK} · new here"
        slow.set()
        await chat.settled()
        assert "Same headline" in chat.answer(post)
        assert chat.outlet.nonces == ["2-0"]
