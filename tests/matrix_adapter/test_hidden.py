"""What was deleted, hidden or changed does not show, on real Synapse."""

import asyncio
import json

import pytest

from bot.chat.answering import asking
from tests.matrix_adapter.conftest import OTHER, TRACKED, URL
from tests.support.platform import eventually


def all_that_the_bot_wrote(matrix, room):
    return json.dumps([e["content"] for e in matrix.timeline(room) if e["sender"] == matrix.user])


async def test_a_ban_that_redacts_erases_the_members_posts(matrix, bot, room, monkeypatch):
    monkeypatch.setattr(asking, "LATEST_OF_THE_BANNED", 1)
    await matrix.post(room, "cem", f"{OTHER}/early?utm_source=x")
    await bot.settled(1)
    await bot.restart()
    for number in range(2):
        await matrix.post(room, "eve", f"{OTHER}/{number}?utm_source=x")
    await matrix.post(room, "ana", URL)
    await bot.settled(4)
    await matrix.ban(room, "ana", delete_posts=False)
    await matrix.ban(room, "eve")
    await matrix.ban(room, "cem")
    await eventually(lambda: [sent.deleted for sent in matrix.sent] == [True] * 3)
    assert bot.count("sighting") == 1


async def test_a_kick_redacts_where_only_clients_know_how_and_its_sender_may(matrix, bot, room):
    await matrix.post(room, "ana", URL)
    answer = await matrix.answer(room, await matrix.post(room, "eve", f"{OTHER}?utm_source=x"))
    levels = {"users": {matrix.server.member("cem"): 10}, "kick": 10, "state_default": 10}
    matrix.set_state(room, "m.room.power_levels", **levels)
    await bot.settled(2)
    await bot.stop()
    kick = {"membership": "leave", "redact_events": True}  # not the name that Synapse reads
    for kicker, person in (("cem", "ana"), ("admin", "eve")):
        user = matrix.server.member(person)
        matrix.call(room, kicker, "PUT", "state", "m.room.member", user, body=kick)
    await bot.start()
    await eventually(lambda: answer.deleted)
    assert URL in (await matrix.command(room, "admin", "/stories")).links


async def test_what_was_redacted_while_the_bot_was_out_goes_on_its_return(matrix, bot, room):
    post = await matrix.post(room, "eve", TRACKED)
    answer = await matrix.answer(room, post)
    await bot.settled(1)
    matrix.as_owner(room, "POST", "kick", body={"user_id": matrix.user})
    await eventually(lambda: bot.count("channel WHERE removed_at IS NOT NULL"))
    await matrix.delete(room, post)
    matrix.invite_bot(room)
    await eventually(lambda: answer.deleted)


async def test_a_post_is_asked_about_once_and_only_if_the_bot_did_not_hear_it(matrix, bot, room):
    earlier = await matrix.post(room, "ana", URL)
    await bot.settled(1)
    await bot.restart()
    await matrix.post(room, "ana", OTHER)
    for _ in range(2):
        assert {URL, OTHER} <= set((await matrix.command(room, "ben", "/stories")).links)
    assert [request[-1] for request in matrix.relay.requests if "event" in request] == [earlier]


async def test_an_erased_link_is_in_no_list_and_no_earlier_edit(matrix, bot, room):
    spam = await matrix.post(room, "eve", "https://spam.example/a")
    post = await matrix.post(room, "ana", TRACKED)
    answer = await matrix.answer(room, post)
    listed = await matrix.command(room, "ben", "/stories")
    await matrix.delete(room, spam)
    await eventually(lambda: listed.deleted)
    edit = await matrix.edit(room, post, "https://spam.example/b?utm_source=x")
    await eventually(lambda: answer.edits)
    await matrix.delete(room, edit)
    await eventually(lambda: answer.links == [URL])
    await bot.settled(1)
    assert "spam.example" not in all_that_the_bot_wrote(matrix, room)


async def test_a_newcomer_is_shown_what_the_rooms_history_shows_them(matrix, bot, room):
    posts = {}

    async def post(visibility):
        matrix.set_state(room, "m.room.history_visibility", history_visibility=visibility)
        url = f"{OTHER}/{len(posts)}"
        posts[url] = await matrix.post(room, "admin", url)

    def invite(person):
        matrix.as_owner(room, "POST", "invite", body={"user_id": matrix.server.member(person)})

    async def listed_for(person):
        listed = set((await matrix.command(room, person, "/stories")).links) & set(posts)
        page = matrix.call(room, person, "GET", "messages", dir="b", limit=100)["chunk"]
        assert {posts[url] for url in listed} == {e["event_id"] for e in page} & {*posts.values()}
        return len(listed)

    await post("joined")
    invite("ana")
    await post("joined")
    assert await listed_for("ana") == 0
    await post("invited")
    invite("ben")
    await post("invited")
    assert (await listed_for("ben"), await listed_for("cem")) == (1, 0)
    await post("shared")
    assert (await listed_for("dee"), await listed_for("admin")) == (1, 5)


async def test_the_core_learns_at_once_that_a_room_has_turned_encrypted(matrix, bot, room):
    await matrix.post(room, "ana", URL)
    await bot.settled(1)
    matrix.set_state(room, "m.room.encryption", algorithm="m.megolm.v1.aes-sha2")
    await eventually(lambda: bot.count("channel WHERE encrypted"))


@pytest.mark.parametrize("change", ["edit", "pin"])
async def test_a_post_that_changed_unheard_is_not_replaced(matrix, bot, room, change):
    await matrix.let_moderate(room)
    await matrix.command(room, "admin", "/settings original replace")
    await bot.stop()
    post = await matrix.post(room, "ana", f"At 5: {TRACKED}")
    changed = asyncio.Event()

    async def hear_only_the_post(request, pass_on):
        if request.query.get("timeout", "0") != "0":  # any sync after the first
            await asyncio.Event().wait()
        if "/rooms/" in request.path:
            await changed.wait()
        return await pass_on()

    matrix.relay.intercept = hear_only_the_post
    await bot.start()
    await eventually(lambda: bot.count("sighting"))
    if change == "edit":
        await matrix.edit(room, post, f"At 7: {TRACKED}")
    else:
        matrix.set_state(room, "m.room.pinned_events", pinned=[post])
    changed.set()
    await matrix.answer(room, post, "trackers removed")
    assert matrix.stands(room, post)
