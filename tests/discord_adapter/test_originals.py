"""What the bot does to members' own posts: reactions, hidden previews and reposts."""

import asyncio

import pytest

from adapters.discord import permissions
from adapters.discord.posts import with_links
from tests.discord_adapter.conftest import TRACKED, URL
from tests.support.discord_permissions import EMBED, PERSON, REACT
from tests.support.discord_rest import SUPPRESS_EMBEDS
from tests.support.platform import eventually

WORDS = f"**Look** @everyone <@5> ||{TRACKED}|| `{TRACKED}`\n> and [this](<{TRACKED}>)"


def refusals(discord):
    return [call for call in discord.rest.calls if call[2] == 403]


def copies(discord):
    return [sent for sent in discord.sent if "Look" in sent.text and not sent.deleted]


@pytest.mark.parametrize(
    ("setting", "denied"),
    [("notice react", REACT), ("original no-preview", EMBED), ("original replace", None)],
)
async def test_without_the_permission_it_replies(discord, bot, room, setting, denied):
    await discord.command(room, "admin", f"/settings {setting}")
    if denied:
        await discord.let_moderate(room)
        discord.deny(room, denied)
    await discord.post(room, "ana", URL)
    post = await discord.post(room, "ben", URL if denied == REACT else TRACKED)
    assert not (await discord.answer(room, post)).previews
    assert discord.shows_preview(room, post)
    assert refusals(discord) == []


async def test_the_preview_moves_to_the_answer_and_survives_an_edit(discord, bot, room):
    await discord.let_moderate(room)
    await discord.command(room, "admin", "/settings original no-preview")
    first, post = await discord.post(room, "ana", URL), await discord.post(room, "ben", TRACKED)
    answer = await discord.answer(room, post, "Same link")
    assert (answer.links[0], answer.previews) == (URL, True)
    assert not discord.shows_preview(room, post)
    await discord.delete(room, first)
    await discord.answer(room, post, "new here")
    assert (answer.links, answer.previews) == ([URL], True)


async def test_a_preview_that_comes_after_it_was_hidden_is_hidden_again(discord, bot, room):
    await discord.let_moderate(room)
    await discord.command(room, "admin", "/settings original no-preview")
    clean, post = (
        await discord.post(room, "ana", f"{URL}0"),
        await discord.post(room, "ben", TRACKED),
    )
    await discord.answer(room, post)
    await discord.unfurl(room, clean, f"{URL}0")
    await discord.unfurl(room, post, TRACKED)
    await eventually(lambda: not discord.shows_preview(room, post))
    assert discord.shows_preview(room, clean)


@pytest.fixture
async def replacing(discord, room):
    await discord.let_moderate(room)
    await discord.command(room, "admin", "/settings original replace")
    return room


async def test_a_repost_keeps_the_words_and_the_reply_target(discord, bot, replacing):
    target = await discord.post(replacing, "cy", "Any news?")
    post = await discord.post(replacing, "ana", WORDS, reply_to=target)
    await eventually(lambda: not discord.stands(replacing, post))
    (copy,) = copies(discord)
    byline, words = discord.messages[replacing][copy.id]["content"].split("\n", 1)
    assert words == f"**Look** @everyone <@5> ||{URL}|| `{TRACKED}`\n> and [this](<{URL}>)"
    assert "ana" in byline
    assert (copy.reply_to, copy.active, copy.silent, copy.previews) == (target, [], True, True)
    answer = await discord.answer(replacing, await discord.post(replacing, "ben", URL), "ana")
    assert discord.jump(replacing, copy.id) in answer.links


@pytest.mark.parametrize("why", ["removed by its author", "not allowed"])
async def test_a_repost_adds_no_preview(discord, bot, replacing, why):
    if why == "not allowed":
        discord.overwrite(replacing, int(discord.user("ana")["id"]), PERSON, deny=EMBED)
    flags = 0 if why == "not allowed" else SUPPRESS_EMBEDS
    await discord.post(replacing, "ana", f"Look {TRACKED}", flags=flags)
    (copy,) = await eventually(lambda: copies(discord))
    assert not copy.previews


FILE = {"id": "1", "filename": "a.png", "size": 1, "url": "", "proxy_url": ""}


async def test_what_a_repost_would_damage_gets_the_ordinary_answer(discord, bot, replacing):
    room, thread = replacing, discord.thread(replacing)
    posts = [
        (room, await discord.post(room, "ana", f"Look {TRACKED}", attachments=[FILE])),
        (room, await discord.post(room, "ana", f"Look {TRACKED}", pinned=True)),
        (room, await discord.post(room, "ana", f"Look {TRACKED} " + "a" * 1950)),
        (room, await discord.forward(room, "ana", f"Look {TRACKED}")),
        (thread, await discord.post(thread, "ana", f"Look {TRACKED}", id=str(thread.id))),
    ]
    for place, post in posts:
        await discord.answer(place, post)
        assert discord.stands(place, post)
    assert copies(discord) == []


@pytest.mark.parametrize("clean", ["https://a.example/a.", "https://a.example/a||b"])
def test_a_link_that_would_be_misread_is_not_exchanged(clean):
    assert with_links(f"||{TRACKED}||", {TRACKED: clean}) is None
    assert with_links(f"<{TRACKED}>", {TRACKED: clean}) == f"<{clean}>"


@pytest.mark.parametrize(
    ("call", "status", "replaced"),
    [
        ("send", 403, False),
        ("delete", 403, False),
        ("delete", 429, True),
        ("delete", 500, True),
    ],
)
async def test_one_of_the_two_stays_whatever_fails(discord, bot, replacing, call, status, replaced):
    discord.rest.refused[call] = status
    post = await discord.post(replacing, "ana", WORDS)
    await bot.settle(replacing)
    assert (discord.stands(replacing, post), len(copies(discord))) == (not replaced, replaced)


@pytest.mark.parametrize(
    ("call", "status"),
    [
        pytest.param("send", 502, marks=pytest.mark.slow),  # discord.py waits a second
        ("send", "hang up"),
        ("delete", 502),
        ("delete", "hang up"),
    ],
)
async def test_a_call_that_worked_but_seemed_to_fail_leaves_one_copy(
    discord, bot, replacing, call, status
):
    """Repeated by the library, a deletion would find the post gone, as if a moderator had been."""
    discord.rest.lost[call] = status
    post = await discord.post(replacing, "ana", WORDS)
    await bot.settle(replacing)
    assert (discord.stands(replacing, post), len(copies(discord))) == (False, 1)


async def test_a_moderator_who_was_faster_unheard_takes_the_copy_too(discord, bot, replacing):
    discord.rest.held["send"] = asyncio.Event()
    post = await discord.post(replacing, "ana", WORDS)
    await eventually(lambda: copies(discord))
    del discord.messages[replacing][post]
    discord.rest.held.pop("send").set()
    await eventually(lambda: not copies(discord))


@pytest.mark.parametrize("change", [{"pinned": True}, {"content": f"Look at 7 {TRACKED}"}])
async def test_a_post_that_has_just_changed_stays(discord, bot, replacing, change):
    discord.rest.held["send"] = asyncio.Event()
    post = await discord.post(replacing, "ana", WORDS)
    await eventually(lambda: copies(discord))
    discord.messages[replacing][post] |= change  # the gateway has yet to tell
    discord.rest.held.pop("send").set()
    await discord.answer(replacing, post)
    assert discord.stands(replacing, post) and not copies(discord)


@pytest.mark.parametrize(("known", "taken_back"), [(True, 0), (False, 1)])
async def test_a_server_that_requires_two_factor_gets_ordinary_answers(
    discord, bot, replacing, caplog, known, taken_back
):
    permissions._warn_once.cache_clear()
    discord.require_two_factor(replacing)
    post = await discord.post(replacing, "ana", TRACKED)
    await eventually(lambda: not discord.stands(replacing, post))
    await bot.settle(replacing)
    discord.owner_has_two_factor = False
    if known:
        await bot.restart()
    for number in range(3):
        post = await discord.post(replacing, "ana", f"Look {TRACKED}&n={number}")
        await discord.answer(replacing, post)
    assert [sent.deleted for sent in discord.sent if "Look" in sent.text] == [True] * taken_back
    assert caplog.text.count("owner has no two-factor") == 1
