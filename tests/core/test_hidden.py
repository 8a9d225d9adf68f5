"""Nothing is shown that the chat would not show: deleted posts, hidden history, doubled sends."""

import asyncio
from dataclasses import replace

import pytest

from bot.chat.answering import asking, deliver
from bot.model import HOUR, HistoryHidden, Joined, Left, MaybeDeleted, Moved, Reading
from bot.ports import Gone, InDoubt, Probe, Refused, TryLater
from tests.support.chat import BASIC_GROUP, ELSEWHERE, OTHER_ROOM, ROOM, FakePlatform, open_chat
from tests.support.platform import eventually

LINK = "https://news.example/tides"
OTHER = "https://news.example/ferries"
TRACKED = f"{LINK}?utm_source=x"


@pytest.fixture
def unreported(chat):
    chat.platform.reports_deletions = False
    return chat


async def after(chat, seconds):
    chat.clock.advance(seconds)
    await chat.asked()


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(asking, "PAUSE", 0)


def delete_unseen(chat, *posts):
    chat.platform.deleted_unnoticed.update(post.message_id for post in posts)


async def test_an_answered_post_is_asked_about_four_times_and_another_never(unreported):
    chat, counts = unreported, []
    post = await chat.post("ana", TRACKED)
    await chat.post("ben", OTHER)
    for seconds in 10, 15, 600, 3000, 3600, 86400, 86400 * 30:
        await after(chat, seconds)
        counts.append(len(chat.platform.probes))
    assert counts == [0, 1, 2, 3, 3, 4, 4]
    assert set(chat.platform.probes) == {Probe(post.message_id, answer_id=chat.answer_id(post))}


@pytest.mark.parametrize("seconds_before", [0, 30, 4000])
async def test_a_deletion_that_was_not_reported_is_found(any_chat, seconds_before):
    chat = any_chat
    chat.platform.reports_deletions = False
    post = await chat.post("ana", TRACKED)
    await after(chat, seconds_before)
    delete_unseen(chat, post)
    await after(chat, 86400 if seconds_before else 30)
    assert (chat.platform.messages, await chat.count("post")) == ({}, 0)


@pytest.mark.parametrize(("fault", "asked_again"), [(TryLater(), True), (Refused(), False)])
async def test_an_unsure_reply_erases_nothing(unreported, fault, asked_again):
    chat = unreported
    post, exists = await chat.post("ana", TRACKED), chat.platform.exists

    async def failing(*_):
        chat.platform.exists = exists
        raise fault

    chat.platform.exists = failing
    await after(chat, 30)
    assert chat.answer(post) and await chat.count("sighting") == 1
    await after(chat, 61)
    assert bool(chat.platform.probes) == asked_again


async def test_a_refused_answer_erases_its_post_only_if_asking_agrees(unreported):
    chat = unreported
    for name in "stands", "gone":
        chat.platform.failures.append(Gone())
        post = await chat.post("ana", f"{LINK}/{name}?fbclid=1")
    delete_unseen(chat, post)
    await chat.asked()
    assert await chat.rows("SELECT url FROM link") == [(f"{LINK}/stands",)]


async def test_an_answer_does_not_wait_for_the_question_and_is_corrected(unreported):
    chat = unreported
    first = await chat.post("ana", LINK)
    delete_unseen(chat, first)
    repeat = await chat.post("ben", TRACKED)
    assert chat.platform.nonces == ["2-0"]
    await chat.asked()
    assert (chat.answer(repeat), chat.message(repeat).edits) == (
        f"{LINK} · trackers removed · new here",
        1,
    )
    assert [probe.message_id for probe in chat.platform.probes] == [first.message_id]


async def test_the_question_says_that_the_bot_has_reacted(unreported):
    chat = unreported
    await chat.command("admin", "/settings notice react")
    await chat.post("ana", LINK)
    repeat = await chat.post("ben", LINK)
    await after(chat, 30)
    assert Probe(repeat.message_id, has_our_reaction=True) in chat.platform.probes


async def test_a_deleted_post_is_not_reposted_and_a_repost_is_what_is_asked_about(unreported):
    chat = unreported
    await chat.command("admin", "/settings original replace")
    delete_unseen(chat, spam := chat.compose("spammer", TRACKED))
    await chat.deliver(spam)
    assert (chat.platform.messages, await chat.count("post")) == ({}, 0)
    await chat.post("ana", TRACKED)
    await after(chat, 700)
    assert [chat.platform.probes[-1].message_id] == list(chat.platform.messages)


async def test_posts_from_before_an_upgrade_are_never_asked_about(unreported):
    chat = unreported
    delete_unseen(chat, await chat.post("ana", TRACKED, BASIC_GROUP))
    await chat.accept(Moved(ELSEWHERE, BASIC_GROUP.chat))
    assert "ana's post" in await chat.command("ben", "/stories", ELSEWHERE)
    await after(chat, 30)
    assert (chat.platform.probes, await chat.count("post")) == ([], 1)


async def test_posts_from_before_the_bot_was_removed_are_never_asked_about(unreported):
    chat = unreported
    delete_unseen(chat, await chat.post("ana", TRACKED))
    await chat.accept(Left(ROOM), Joined(ROOM))
    await after(chat, 30)
    assert (chat.platform.probes, await chat.count("post")) == ([], 1)


async def test_an_album_is_erased_only_once_all_its_items_are_gone(unreported, monkeypatch):
    chat = unreported
    monkeypatch.setattr("bot.chat.answering.reconcile.ALBUM_PAUSE", 0)
    items = [await chat.post("ana", link, album="a") for link in (TRACKED, OTHER)]
    for item, seconds, links_left in zip(items, (30, 600), (2, 0), strict=True):
        delete_unseen(chat, item)
        await after(chat, seconds)
        assert await chat.count("sighting") == links_left


async def test_after_downtime_a_cited_post_is_asked_about(chat):
    first, repeat = await chat.post("ana", LINK), await chat.post("ben", LINK)
    delete_unseen(chat, first)
    await chat.accept(MaybeDeleted(ROOM))
    await chat.asked()
    assert chat.answer(repeat) is None


async def test_a_ban_has_that_members_posts_asked_about_in_the_whole_chat(chat):
    posts = [await chat.post("spammer", LINK, place) for place in (ROOM, OTHER_ROOM, ELSEWHERE)]
    delete_unseen(chat, *posts, await chat.post("ana", OTHER))
    await chat.accept(MaybeDeleted(ROOM, "spammer"))
    await chat.asked()
    assert {probe.message_id for probe in chat.platform.probes} == {"1", "2"}
    assert await chat.count("post") == 2


async def test_after_downtime_the_last_days_answered_posts_are_asked_about(any_chat):
    chat = any_chat
    post = await chat.post("ana", TRACKED)
    await after(chat, 5 * 3600)
    delete_unseen(chat, post)
    await chat.accept(MaybeDeleted(ROOM))
    await chat.asked()
    assert (chat.platform.messages, len(chat.platform.probes)) == ({}, 1)


async def test_a_flood_is_asked_about_one_post_a_second(unreported, monkeypatch):
    chat = unreported
    monkeypatch.setattr(asking, "PAUSE", 1000)
    for number in range(5):
        await chat.post("ana", f"{LINK}/{number}?fbclid=1", posted_at=chat.clock.now() + number)
    quiet = await chat.post("ben", TRACKED, ELSEWHERE)
    await eventually(lambda: chat.clock.advance(1) or len(chat.platform.probes) >= 2)
    assert quiet.message_id in {probe.message_id for probe in chat.platform.probes}
    chat.clock.advance(100)
    await chat.settled()
    assert len(chat.platform.probes) == 2


@pytest.mark.parametrize("how", ["deleted", "unseen", "edited out", "link forgotten"])
async def test_an_earlier_list_loses_an_erased_post(any_chat, how):
    chat = any_chat
    chat.platform.reports_deletions = False
    post = await chat.post("ana", f"{LINK} {LINK}/kept" if how == "link forgotten" else LINK)
    await chat.post("ben", OTHER)
    delete_unseen(chat, *([post] if how == "unseen" else []))
    shelf = await chat.ask("cy", "/stories")
    await eventually(lambda: shelf.message)
    assert f"{LINK}\n" in shelf.calls[-1][1]
    if how == "deleted":
        await chat.delete(ROOM, post.message_id)
    elif how == "edited out":
        await chat.edit(post, "never mind")
    elif how == "link forgotten":
        await chat.command("admin", f"/forget {LINK}")
    await chat.asked()
    assert f"{LINK}\n" not in chat.platform.lists[shelf.id]
    assert OTHER in chat.platform.lists[shelf.id]


@pytest.mark.parametrize("typed", ["/stories tides", f"/check {LINK}"])
async def test_a_list_whose_words_were_not_kept_is_deleted_instead(chat, typed):
    post = await chat.post("ana", LINK)
    asker = await chat.ask("cy", typed)
    await chat.settled()
    assert await chat.rows("SELECT request FROM sent_list") == [("",)]
    await chat.delete(ROOM, post.message_id)
    await chat.asked()
    assert asker.id not in chat.platform.lists
    assert (await chat.count("sent_list"), await chat.count("list_entry")) == (0, 0)


async def test_where_asking_is_cheap_no_list_shows_what_went_in_downtime(chat):
    delete_unseen(chat, await chat.post("ana", LINK))
    assert "ana" not in await chat.command("cy", "/stories", ephemeral=True)
    assert await chat.count("sent_list") == 0


@pytest.mark.parametrize("why", ["joined later", "no permission"])
async def test_a_post_that_the_reader_cannot_see_is_neither_cited_nor_listed(chat, why):
    await chat.post("ana", LINK, hours_ago=1)
    lacking = {"sees_history": False} if why == "no permission" else {}
    if not lacking:
        await chat.accept(HistoryHidden(ROOM, "cy", until=chat.clock.now()))
    for typed in "/stories", f"/check {LINK}":
        assert "ana" not in await chat.command("cy", typed, **lacking)
        assert "ana" in await chat.command("ben", typed)
    assert chat.answer(await chat.post("cy", TRACKED, **lacking)).endswith("new here")
    assert "ana's post" in chat.answer(await chat.post("ben", LINK))


async def test_a_link_edited_into_a_hidden_post_stays_hidden(chat):
    old = await chat.post("ana", OTHER, hours_ago=2)
    await chat.accept(HistoryHidden(ROOM, "cy", until=chat.clock.now() - HOUR))
    await chat.edit(old, LINK)
    assert chat.answer(await chat.post("cy", LINK)) is None


async def test_a_post_in_the_second_of_a_join_is_hidden_if_it_came_first(chat):
    second = chat.clock.now() // 1000 * 1000
    await chat.post("ana", LINK, posted_at=second)
    await chat.accept(HistoryHidden(ROOM, "cy", until=second))
    assert "ana" not in await chat.command("cy", "/stories")


async def test_a_later_join_changes_no_answer(chat):
    await chat.post("ana", LINK, hours_ago=1)
    repeat = await chat.post("ben", LINK)
    await chat.accept(HistoryHidden(ROOM, "ben", until=chat.clock.now() + 1))
    await chat.edit(repeat, f"{LINK} {OTHER}")
    assert "ana's post" in chat.answer(repeat)


async def test_an_encrypted_room_visits_nothing_until_an_admin_says_so(chat):
    room = replace(ROOM, encrypted=True)
    await chat.post("ana", LINK, room)
    await chat.command("ana", f"/check {LINK}", room)
    assert chat.web.asked == []
    await chat.command("admin", "/settings fetch on", room)
    await chat.post("ana", OTHER, room)
    assert chat.web.asked == [OTHER]


async def test_a_visit_that_waits_is_not_made_once_the_room_is_known_to_be_encrypted(chat):
    chat.web.readings[LINK] = Reading(failed=True)
    await chat.post("ana", LINK)
    await chat.accept(Joined(replace(ROOM, encrypted=True), greet=False))
    chat.clock.advance(100)
    await chat.inbox._scheduler.retry_visits()
    await chat.settled()
    assert chat.web.asked == [LINK]


@pytest.mark.parametrize(("nonce_lasts", "sent_again"), [(0, False), (60, False), (3600, True)])
async def test_after_a_crash_a_send_is_repeated_only_while_its_nonce_holds(
    url, nonce_lasts, sent_again, monkeypatch
):
    monkeypatch.setattr(deliver, "SECONDS_TO_FINISH", 0)
    dying, began = FakePlatform(), []
    dying.answer = lambda *_: began.append(True) or asyncio.Event().wait()
    async with open_chat(url, platform=dying) as chat:
        post = await chat.post("ana", TRACKED, wait=False)
        await eventually(lambda: began)
    chat.clock.advance(90)
    (platform := FakePlatform()).nonce_lasts = nonce_lasts
    async with open_chat(url, platform=platform, clock=chat.clock) as chat:
        await chat.settled()
        assert (bool(chat.answer(post)), await chat.count("sighting")) == (sent_again, 1)


async def test_a_send_that_failed_in_doubt_is_not_repeated_after_its_nonce_has_lapsed(url):
    async with open_chat(url) as chat:
        chat.platform.failures += [TryLater()] * 100
        post = await chat.post("ana", TRACKED, wait=False)
        await eventually(lambda: len(chat.platform.failures) < 100)
    chat.clock.advance(90)
    (platform := FakePlatform()).nonce_lasts = 60
    async with open_chat(url, platform=platform, clock=chat.clock) as chat:
        await chat.settled()
        assert chat.answer(post) is None


async def test_a_post_that_a_correction_brings_into_a_list_is_asked_about(unreported):
    chat = unreported
    posts = [await chat.post("ana", f"{LINK}/{number}/") for number in range(11)]
    delete_unseen(chat, posts[0], posts[10])
    shelf = await chat.ask("cy", "/stories")
    await chat.asked()
    assert "/0/" not in chat.platform.lists[shelf.id] and await chat.count("post") == 9


@pytest.mark.parametrize("original", ["keep", "replace"])
@pytest.mark.parametrize(("fault", "shown"), [(InDoubt(), 0), (TryLater(seconds=0.001), 1)])
async def test_only_a_send_that_surely_failed_is_made_again(chat, original, fault, shown):
    chat.platform.nonce_lasts = 0
    await chat.command("admin", f"/settings original {original}")
    chat.platform.failures.append(fault)
    await chat.post("ana", TRACKED)
    assert (len(chat.platform.messages), await chat.count("sighting")) == (shown, 1)
    assert len(chat.platform.removed) == (shown if original == "replace" else 0)


@pytest.mark.parametrize("replies", [[False], [True, False], [True, TryLater()]])
async def test_a_post_that_is_not_known_to_be_current_is_not_replaced(chat, replies):
    async def is_current(_):
        if isinstance(reply := to_come.pop(0), Exception):
            raise reply
        return reply

    chat.platform.is_current, to_come = is_current, list(replies)
    await chat.command("admin", "/settings original replace")
    post = await chat.post("ana", TRACKED)
    assert (chat.platform.removed, list(chat.platform.messages)) == (set(), [chat.answer_id(post)])
