"""Less noise: albums, forwards, bots and reactions."""

from dataclasses import replace

import pytest

from bot.model import Deleted, Moved, PostedLink, Reading
from bot.ports import Ability, Gone, Refused
from tests.support.chat import BASIC_GROUP, ELSEWHERE, ROOM, links_in
from tests.support.platform import eventually

LINK = "https://news.example/tides"
OTHER = "https://news.example/ferries"
TRACKED = f"{LINK}?utm_source=x"
TWEET = "https://x.com/harbour/status/1234567890123"
FOOTER = tuple(
    PostedLink(url, hidden=True)
    for url in ("https://t.me/harbournews", "https://t.me/+AbCdEf123", "https://harbour.example/")
)


async def test_mode_clean_never_mentions_a_repeat(chat):
    await chat.command("admin", "/settings mode clean")
    answers = [chat.answer(await chat.post("ana", link)) for link in (TRACKED, TRACKED, LINK)]
    assert answers == [f"{LINK} · trackers removed", f"{LINK} · trackers removed", None]


async def album(chat, name, captions, **fields):
    items = [chat.compose(name, caption, **fields) for caption in captions]
    items = [replace(item, album=f"a{items[0].message_id}") for item in items]
    for item in items:
        await chat.deliver(item, wait=False)
    await eventually(lambda: chat.clock.advance(0.5) or chat.answer(items[0]))
    await chat.settled()
    return items


async def test_an_album_is_one_post(any_chat):
    chat = any_chat
    first, _, third = await album(chat, "ana", [TRACKED, TRACKED, f"{OTHER}?fbclid=1"])
    assert [line.split(" · ") for line in chat.answer(first).splitlines()] == [
        [LINK, "trackers removed", "new here"],
        [OTHER, "trackers removed", "new here"],
    ]
    assert (len(chat.platform.messages), chat.message(first).edits) == (1, 0)
    assert "ana's post <jump/1>, moments ago · open" in chat.answer(await chat.post("ben", LINK))

    await chat.edit(third, "no link")
    assert chat.answer(first) == f"{LINK} · trackers removed · new here"


async def test_forgetting_one_picture_forgets_its_album(chat):
    items = await album(chat, "ana", [TRACKED, OTHER])
    assert await chat.command("ana", "/forget", reply_to=items[1].message_id) == "Forgotten."
    await chat.edit(items[1], OTHER)
    assert await chat.count("post") == 0


async def forward(chat, name, origin, text="", footer=FOOTER):
    links = (PostedLink(origin, implied=True), *links_in(text), *footer)
    return await chat.post(name, "", links=links, forwarded=True)


async def test_a_forwards_signature_is_neither_stored_nor_answered(chat):
    await chat.command("admin", "/settings mode always")
    posts = [await forward(chat, "ana", f"https://t.me/harbournews/{n}") for n in (11, 12)]
    assert [chat.answer(post) for post in posts] == [None, None]
    assert (await chat.count("sighting"), chat.web.asked) == (2, [])


@pytest.mark.parametrize("origin", ["https://t.me/harbournews/11", "https://t.me/c/1234/11"])
async def test_the_same_forward_twice_is_one_repeat(chat, origin):
    await forward(chat, "ana", origin, f"{LINK} {OTHER}")
    again = await forward(chat, "ben", origin, f"{LINK} {OTHER}")
    assert chat.answer(again) == "Same forward as ana's post <jump/1>, moments ago"


async def test_a_forward_counts_as_a_link_to_its_post_and_keeps_its_hidden_story(chat):
    await forward(
        chat, "ana", "https://t.me/harbournews/11", footer=[PostedLink(LINK, hidden=True)]
    )
    for link in ("https://t.me/harbournews/11", LINK):
        assert "Same link as ana's post" in chat.answer(await chat.post("ben", link))


async def test_a_forward_stands_on_the_shelf_once(chat):
    await forward(chat, "ana", "https://t.me/harbournews/11", LINK)
    shelf = (await chat.command("ben", "/stories")).splitlines()
    assert [row for row in shelf if row.startswith("https")] == [LINK]


@pytest.mark.parametrize(("hours", "noticed"), [(19, True), (21, False)])
async def test_a_profile_posted_openly_repeats_as_a_home_page_does(chat, hours, noticed):
    await chat.post("ana", "https://t.me/harbournews", hours_ago=hours)
    assert bool(chat.answer(await chat.post("ben", "https://t.me/harbournews"))) == noticed


@pytest.mark.parametrize(
    ("bots", "answered", "stored"), [("record", False, 1), ("answer", True, 1), ("skip", False, 0)]
)
async def test_the_bots_setting(chat, bots, answered, stored):
    await chat.command("admin", f"/settings bots {bots}")
    post = await chat.post("feed", TRACKED, automated=True)
    assert (bool(chat.answer(post)), await chat.count("sighting")) == (answered, stored)


async def test_a_bots_reply_is_never_answered_and_its_echo_is_no_second_post(chat):
    await chat.command("admin", "/settings bots answer")
    first = await chat.post("ana", TWEET)
    echo = f"{TWEET.replace('x.com', 'fxtwitter.com')} {TRACKED}"
    reply = await chat.post("fixer", echo, automated=True, reply_to=first.message_id)
    assert (chat.answer(reply), await chat.count("sighting")) == (None, 2)
    assert "times" not in chat.answer(await chat.post("ben", TWEET))


async def test_a_broadcast_counts_and_is_never_answered(chat):
    await chat.command("admin", "/settings bots skip")
    assert chat.answer(await chat.post("channel", TRACKED, broadcast=True)) is None
    assert "channel's post" in chat.answer(await chat.post("ben", LINK))


@pytest.fixture
async def reacting(chat):
    await chat.command("admin", "/settings notice react")
    return await chat.post("ana", LINK)


async def test_a_repeat_with_nothing_to_clean_gets_only_a_reaction(chat, reacting):
    repeat, tracked = await chat.post("ben", LINK), await chat.post("cy", TRACKED)
    assert (chat.platform.reactions, chat.answer(repeat)) == ({repeat.message_id}, None)
    assert "Same link as ana's post" in chat.answer(tracked)
    explained = await chat.command("dan", "/check", reply_to=repeat.message_id)
    assert explained.splitlines()[1:3] == [
        "Nothing to remove.",
        "Same link as ana's post <jump/1>, moments ago",
    ]


async def test_a_reaction_goes_when_the_post_is_no_repeat_or_needs_a_reply(chat, reacting):
    one, other = await chat.post("ben", LINK), await chat.post("cy", LINK)
    await chat.edit(other, TRACKED)
    await chat.delete(ROOM, reacting.message_id)
    assert (chat.platform.reactions, chat.answer(one)) == (set(), None)
    assert "ben's post" in chat.answer(other)


@pytest.mark.parametrize("known", [True, False])
async def test_where_reacting_is_not_allowed_the_bot_replies(chat, reacting, known):
    if known:
        chat.platform.forbidden = Ability.REACT
    else:
        chat.platform.failures.append(Refused("no reactions here"))
    assert "Same link" in chat.answer(await chat.post("ben", LINK))


async def test_a_reaction_does_not_give_a_spoiler_away(chat, reacting):
    post = await chat.post("ben", f"||{LINK}||")
    assert chat.answer(post).startswith("||") and not chat.platform.reactions


@pytest.mark.parametrize(
    ("posted", "why"),
    [
        (TRACKED, "trackers removed"),
        ("https://bit.ly/a", "short link expanded"),
        (f"https://www.google.com/url?q={LINK}", "redirect removed"),
        ("https://news.example/lite/tides", "AMP removed"),
    ],
)
async def test_an_answer_says_why_it_came(chat, posted, why):
    chat.web.readings = dict.fromkeys(
        ["https://bit.ly/a", "https://news.example/lite/tides"], Reading(LINK)
    )
    assert chat.answer(await chat.post("ana", posted)) == f"{LINK} · {why} · new here"


async def test_a_post_that_is_deleted_while_its_reaction_is_taken_off_is_erased(chat, reacting):
    repeat, unreact = await chat.post("ben", LINK), chat.platform.unreact

    async def deleted_meanwhile(*arguments):
        await chat.accept(Deleted(ROOM, (repeat.message_id,)))
        await unreact(*arguments)

    chat.platform.unreact = deleted_meanwhile
    await chat.delete(ROOM, reacting.message_id)
    assert await chat.count("post") == 0


async def test_a_post_that_is_gone_gets_no_reply_in_place_of_its_reaction(chat, reacting):
    chat.platform.failures.append(Gone())
    chat.platform.deleted_unnoticed.add("2")
    await chat.post("spammer", LINK)
    await chat.asked()
    assert (chat.platform.messages, await chat.count("post")) == ({}, 1)


@pytest.mark.parametrize("setting", ["notice reply", "mode always"])
async def test_old_reactions_do_not_turn_into_replies(chat, reacting, setting):
    await chat.post("ben", LINK)
    repeat = await chat.post("cy", LINK)
    chat.clock.advance(3 * 24 * 3600)
    await chat.command("admin", f"/settings {setting}")
    await chat.command("ben", "/forget me")
    assert (chat.platform.reactions, chat.platform.messages) == ({repeat.message_id}, {})


async def test_check_explains_an_albums_link_once(chat):
    items = await album(chat, "ana", [TRACKED] * 3)
    explained = await chat.command("ben", "/check", reply_to=items[0].message_id)
    assert explained.count(LINK) == 1


async def test_an_albums_old_ids_name_nothing_after_an_upgrade(chat):
    items = await album(chat, "ana", [TRACKED, OTHER], channel=BASIC_GROUP)
    await chat.accept(Moved(ELSEWHERE, BASIC_GROUP.chat))
    reply = await chat.command("admin", "/forget", ELSEWHERE, reply_to=items[1].message_id)
    assert (reply, await chat.count("sighting")) == ("Nothing is stored about that message.", 2)


@pytest.mark.parametrize("resolves", [True, False])
async def test_a_signature_behind_a_short_link_is_one_too(any_chat, resolves):
    chat, short = any_chat, "https://bit.ly/join"
    chat.web.readings[short] = Reading("https://t.me/harbournews" if resolves else None)
    footer = [PostedLink(short, hidden=True)]
    for number in (11, 12):
        await forward(chat, "ana", f"https://t.me/harbournews/{number}", footer=footer)
    assert (chat.platform.messages, await chat.count("sighting")) == ({}, 2 if resolves else 4)


async def test_a_story_behind_a_hidden_short_link_is_no_signature(chat):
    chat.web.readings["https://bit.ly/a"] = Reading(LINK)
    await chat.post("ana", LINK)
    footer = [PostedLink("https://bit.ly/a", hidden=True)]
    post = await forward(chat, "ben", "https://t.me/harbournews/11", footer=footer)
    assert "Same link as ana's post" in chat.answer(post)


async def test_a_bot_that_expands_a_short_link_before_we_do_is_no_second_post(chat):
    chat.web.readings["https://bit.ly/a"] = Reading(LINK)
    page = chat.web.hold("https://bit.ly/a")
    first = await chat.post("ana", "https://bit.ly/a", wait=False)
    await chat.post("fixer", LINK, automated=True, reply_to=first.message_id, wait=False)
    page.set()
    await chat.settled()
    assert "ana's post <jump/1>, moments ago · open" in chat.answer(await chat.post("ben", LINK))
