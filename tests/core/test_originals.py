"""`original no-preview` and `replace`. A member's words are always still in the chat."""

import asyncio
from dataclasses import replace

import pytest

from bot.model import Deleted, Reading
from bot.ports import Ability, Refused, TryLater
from tests.support.chat import ROOM, FakePlatform, open_chat
from tests.support.platform import eventually

LINK = "https://news.example/tides"
OTHER = "https://news.example/ferries"
TRACKED = f"{LINK}?utm_source=x"
ORDINARY = f"{LINK} · trackers removed · new here"


def reposts(chat):
    return {n: m.text for n, m in chat.platform.messages.items() if m.nonce.startswith("repost")}


@pytest.fixture
async def replacing(any_chat):
    await any_chat.command("admin", "/settings original replace")
    return any_chat


def before(platform, name, action):
    """Have something happen just as the bot makes its first call of this name."""
    call = getattr(platform, name)

    async def wrapped(*arguments):
        setattr(platform, name, call)
        await action()
        return await call(*arguments)

    setattr(platform, name, wrapped)


def raising(error):
    async def action():
        raise error

    return action


async def test_the_repost_takes_the_posts_place(replacing):
    chat = replacing
    post = await chat.post("ana", f"Look {TRACKED}#part and {OTHER}")
    ((repost_id, text),) = reposts(chat).items()
    assert text == f"From ana, with clean links:\nLook {LINK}#part and {OTHER}"
    assert (chat.platform.removed, chat.answer(post)) == ({post.message_id}, None)

    await chat.delete(ROOM, post.message_id)  # the platform tells of our own deletion
    await chat.deliver(post)
    assert f"ana's post <jump/{repost_id}>" in chat.answer(await chat.post("ben", LINK))
    assert list(reposts(chat)) == [repost_id]


async def test_a_repeats_notice_replies_to_the_repost(replacing):
    chat = replacing
    await chat.post("ben", LINK)
    post = await chat.post("ana", TRACKED)
    assert (
        chat.answer(post)
        == f"Same link as ben's post <jump/1>, moments ago · open the link <{LINK}>"
    )
    assert [chat.message(post).reply_to] == list(reposts(chat))


async def test_only_its_author_removes_a_repost_and_only_by_pointing_at_it(replacing):
    chat = replacing
    await chat.post("ana", TRACKED)
    await chat.post("ana", f"{OTHER}?fbclid=1")
    one, other = reposts(chat)
    assert "Only a moderator" in await chat.command("ben", "/forget", reply_to=one)
    await chat.command("ana", "/forget", reply_to=one)
    await chat.command("ana", "/forget me")
    assert (list(reposts(chat)), await chat.count("post")) == ([other], 0)


@pytest.mark.parametrize("why", ["no text", "edited", "no permission", "repost", "remove"])
async def test_anything_else_gets_the_ordinary_answer(chat, why):
    await chat.command("admin", "/settings original replace")
    post = chat.compose("ana", TRACKED)
    if why in ("repost", "remove"):
        before(chat.platform, why, raising(Refused("forbidden")))
    chat.platform.forbidden = Ability.REPLACE if why == "no permission" else Ability.NONE
    changes = {"no text": {"handle": None}, "edited": {"edited_at": post.posted_at + 1}}
    await chat.deliver(replace(post, **changes.get(why, {})))
    assert (chat.answer(post), reposts(chat), chat.platform.removed) == (ORDINARY, {}, set())


@pytest.mark.parametrize("step", ["repost", "remove"])
@pytest.mark.parametrize("reported", [True, False])
async def test_when_a_moderator_was_faster_the_repost_goes_too(replacing, step, reported):
    chat = replacing
    post = chat.compose("ana", TRACKED)

    async def moderate():
        chat.platform.removed.add(post.message_id)
        await chat.accept(Deleted(ROOM, (post.message_id,) if reported else ()))

    before(chat.platform, step, moderate)
    await chat.deliver(post)
    assert (chat.platform.messages, await chat.count("post")) == ({}, 0)


async def test_words_edited_in_while_the_repost_is_on_its_way_are_not_lost(replacing):
    chat = replacing
    post = chat.compose("ana", TRACKED)
    edited = replace(post, edited_at=post.posted_at + 1, handle=f"And more: {TRACKED}")
    before(chat.platform, "repost", lambda: chat.accept(edited))
    await chat.deliver(post)
    assert (chat.answer(post), reposts(chat), chat.platform.removed) == (ORDINARY, {}, set())


@pytest.mark.parametrize("worked", [True, False])
async def test_after_a_deletion_that_may_have_worked_the_repost_stays(replacing, worked):
    chat = replacing
    post = chat.compose("ana", TRACKED)

    async def server_error():
        chat.platform.removed.update([post.message_id] if worked else [])
        raise TryLater(seconds=0.01)

    before(chat.platform, "remove", server_error)
    await chat.deliver(post)
    assert (len(reposts(chat)), chat.platform.removed) == (1, {post.message_id})


@pytest.mark.parametrize("step", ["repost", "remove"])
@pytest.mark.parametrize("worked", [True, False])
async def test_a_crash_at_any_step_loses_no_words(url, step, worked, monkeypatch):
    monkeypatch.setattr("bot.chat.answering.deliver.SECONDS_TO_FINISH", 0)
    platform, reached = FakePlatform(), []
    call = getattr(platform, step)

    async def hang(*arguments):
        reached.append(await call(*arguments) if worked else None)
        await asyncio.Event().wait()

    setattr(platform, step, hang)
    async with open_chat(url, platform=platform) as chat:
        await chat.command("admin", "/settings original replace")
        post = await chat.post("ana", TRACKED, wait=False)
        await eventually(lambda: reached)
    setattr(platform, step, call)
    async with open_chat(url, platform=platform) as chat:
        await chat.deliver(post)
        await chat.delete(ROOM, *platform.removed)
        assert reposts(chat) or not platform.removed
        assert len(reposts(chat)) <= 1 and await chat.count("sighting") == 1


async def test_turning_it_on_says_what_is_needed(chat):
    chat.platform.forbidden = Ability.REPLACE
    reply = await chat.command("admin", "/settings original replace")
    assert all(part in reply for part in ("delete messages", "can't edit", "don't have"))
    chat.platform.abilities &= ~Ability.HIDE_PREVIEW
    assert "not possible" in await chat.command("admin", "/settings original no-preview")


@pytest.mark.parametrize(
    ("text", "hidden"), [(TRACKED, True), (f"{TRACKED} {OTHER}", False), (f"||{TRACKED}||", False)]
)
async def test_the_answer_carries_the_preview_only_if_it_can_show_all_that_it_hides(
    chat, text, hidden
):
    await chat.command("admin", "/settings original no-preview")
    post = await chat.post("ana", text)
    assert (bool(chat.platform.previews_hidden), chat.message(post).preview) == (hidden, hidden)
    await chat.edit(post, text.replace("tides", "tide"))
    assert (chat.message(post).edits, chat.message(post).preview) == (1, hidden)


async def test_where_a_preview_cannot_be_hidden_it_is_not_doubled(chat):
    await chat.command("admin", "/settings original no-preview")
    chat.platform.failures.append(Refused("no permission"))
    assert not chat.message(await chat.post("ana", TRACKED)).preview


@pytest.mark.parametrize("why", ["ignored link", "bot", "forward"])
async def test_previews_that_the_answer_cannot_bring_back_are_not_hidden(chat, why):
    for setting in ("original no-preview", "ignore video.example", "bots answer"):
        await chat.command("admin", f"/settings {setting}")
    text = f"{TRACKED} https://video.example/v/1" if why == "ignored link" else TRACKED
    post = await chat.post("ana", text, automated=why == "bot", forwarded=why == "forward")
    assert (chat.answer(post), chat.platform.previews_hidden) == (ORDINARY, set())


async def test_a_short_link_that_may_yet_resolve_is_not_reposted_as_clean(chat):
    await chat.command("admin", "/settings original replace")
    chat.web.readings["https://bit.ly/a"] = Reading(failed=True)
    post = await chat.post("ana", f"{TRACKED} https://bit.ly/a")
    assert chat.answer(post).startswith(ORDINARY) and not reposts(chat)


async def test_a_message_with_unread_links_is_not_reposted_as_clean(chat):
    await chat.command("admin", "/settings original replace")
    post = await chat.post("ana", " ".join([TRACKED, *[OTHER] * 49, f"{OTHER}?fbclid=1"]))
    assert chat.answer(post).startswith(ORDINARY) and not reposts(chat)


async def test_an_edit_that_waits_behind_a_command_is_not_lost(chat):
    await chat.command("admin", "/settings original replace")
    post, looked_up = chat.compose("ana", TRACKED), asyncio.Event()
    chat.platform.is_admin = lambda *_: looked_up.wait()

    async def edit_behind_a_command():
        edited = replace(post, edited_at=post.posted_at + 1)
        await chat.inbox.accept([chat.typed("ben", "/settings"), edited])

    before(chat.platform, "repost", edit_behind_a_command)
    await chat.inbox.accept([post])
    await eventually(lambda: reposts(chat))
    for _ in range(5):  # more turns at the database than it takes to get to the deletion
        await chat.count("post")
    looked_up.set()
    await chat.settled()
    assert (chat.answer(post), reposts(chat), chat.platform.removed) == (ORDINARY, {}, set())
