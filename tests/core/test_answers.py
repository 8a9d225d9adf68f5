"""When the bot speaks, and what it says."""

from dataclasses import replace

import pytest

from bot.model import DAY, HOUR, MINUTE, PostedLink, Preview, Reading
from bot.wording.phrases import Age
from bot.wording.voice import Voice
from tests.support.chat import BASIC_GROUP, ELSEWHERE, OTHER_ROOM, ROOM, THREAD

LINK = "https://news.example/tides?id=7"
WIRE = "https://wire.example/2026/harbour-tides"
HEADLINE = "Harbour tides reach a record for December"


@pytest.mark.parametrize(
    ("mode", "spoken"),
    [
        ("auto", {"tracked", "repeat"}),
        ("always", {"tracked", "repeat", "clean", "respelled"}),
        ("repeats", {"repeat"}),
        ("clean", {"tracked"}),
        ("off", set()),
    ],
)
async def test_the_mode_decides_what_gets_an_answer(chat, mode, spoken):
    await chat.command("admin", f"/settings mode {mode}")
    posts = {
        "clean": await chat.post("ana", LINK),
        "tracked": await chat.post("ana", f"{WIRE}?utm_source=x"),
        "respelled": await chat.post("ana", "HTTPS://Docs.Example:443/guide#install"),
        "repeat": await chat.post("ben", LINK),
    }
    assert {kind for kind, post in posts.items() if chat.answer(post)} == spoken
    assert await chat.count("sighting") == (0 if mode == "off" else 4)


async def test_a_private_chat_always_answers(chat):
    post = await chat.post("ana", LINK, replace(BASIC_GROUP, private=True))
    assert chat.answer(post) == f"{LINK} · new here"


async def test_a_repeat_says_why_who_when_and_how_often(any_chat):
    chat = any_chat
    chat.web.page(LINK, HEADLINE)
    chat.web.page(WIRE, HEADLINE.upper())
    await chat.post("ana", LINK, hours_ago=3)
    second = await chat.post("ben", WIRE)
    third = await chat.post("ana", f"{LINK}&fbclid=1")
    assert chat.answer(second) == (
        f"Same headline as ana's post <jump/1>, 3 hours ago · “{HEADLINE.upper()}”"
        f" · open the link <{WIRE}>"
    )
    assert chat.answer(third) == (
        f"{LINK} · trackers removed · Same link as your post <jump/1>, 3 hours ago"
        " · posted 2 times before"
    )


@pytest.mark.slow
async def test_counting_stops_at_a_hundred(chat):
    await chat.accept(*(chat.compose("ana", LINK, hours_ago=1) for _ in range(120)))
    post = await chat.post("ben", LINK)
    assert "<jump/1>, 1 hour ago · posted 100+ times before · " in chat.answer(post)


@pytest.mark.parametrize(
    ("age", "words"),
    [(0, "moments"), (MINUTE, "1 minute"), (47 * HOUR, "1 day"), (800 * DAY, "2 years")],
)
def test_ages(age, words):
    assert Voice().plain(Age(age)) == f"{words} ago"


@pytest.mark.parametrize("channel", [OTHER_ROOM, THREAD, ELSEWHERE])
async def test_no_repeat_across_channels(chat, channel):
    await chat.post("ana", LINK)
    assert chat.answer(await chat.post("ben", LINK, channel)) is None


async def test_the_window_limits_links_and_headlines_stop_at_thirty_days(chat):
    chat.web.page(LINK, HEADLINE)
    chat.web.page(WIRE, HEADLINE)
    await chat.post("ana", LINK, hours_ago=31 * 24)
    await chat.post("ana", LINK, OTHER_ROOM, hours_ago=31 * 24)
    assert chat.answer(await chat.post("ben", LINK, OTHER_ROOM)) is None
    await chat.command("admin", "/settings window forever")
    assert chat.answer(await chat.post("ben", WIRE)) is None
    assert "Same link as ana's post" in chat.answer(await chat.post("cy", LINK))


@pytest.mark.parametrize(
    ("first", "second", "noticed"),
    [
        (f"{LINK}#one", f"{LINK}#two", False),
        (f"{LINK}#one", f"{LINK}#one", True),
        (f"{LINK}#one", LINK, True),
        (f"{LINK}#:~:text=ebb", f"{LINK}#:~:text=flood", True),
        (LINK, f"> {LINK}", False),
        ("https://tenor.com/view/cat-gif-123", "https://tenor.com/view/cat-gif-123", False),
        ("https://meet.google.com/abc-defg-hij", "https://meet.google.com/abc-defg-hij", False),
    ],
)
async def test_exemptions(chat, first, second, noticed):
    await chat.post("ana", first)
    assert bool(chat.answer(await chat.post("ben", second))) == noticed


async def test_a_reply_to_the_post_it_repeats_is_neither_a_repeat_nor_new(chat):
    first = await chat.post("ana", LINK)
    reply = await chat.post("ben", f"{LINK}&gclid=1", reply_to=first.message_id)
    assert chat.answer(reply) == f"{LINK} · trackers removed"


@pytest.mark.parametrize(("hours", "noticed"), [(19, True), (21, False)])
async def test_a_home_page_repeats_only_within_twenty_hours(chat, hours, noticed):
    await chat.post("ana", "https://news.example/", hours_ago=hours)
    assert bool(chat.answer(await chat.post("ben", "https://news.example"))) == noticed


async def test_bots_and_late_posts_are_recorded_and_not_answered(chat):
    by_a_bot = await chat.post("feed", f"{LINK}&utm_source=x", automated=True)
    late = await chat.post("ana", f"{WIRE}?utm_source=x", hours_ago=0.2)
    assert chat.answer(by_a_bot) is chat.answer(late) is None
    answer = chat.answer(await chat.post("ben", f"{LINK} {WIRE}"))
    assert "feed's post" in answer
    assert "ana's post" in answer


async def test_either_side_of_a_repeat_keeps_its_spoiler(chat):
    await chat.post("ana", f"||{LINK}|| {WIRE}")
    assert chat.answer(await chat.post("ben", f"{LINK}&fbclid=1")) == (
        f"{LINK} · trackers removed\n||↳ Same link as ana's post <jump/1>, moments ago||"
    )
    assert chat.answer(await chat.post("ben", f"||{WIRE}||")) == (
        f"||Same link as ana's post <jump/1>, moments ago · open the link <{WIRE}>||"
    )
    plain = chat.answer(await chat.post("cy", LINK))
    assert plain.startswith("||Same link") and plain.count("||") == 2


async def test_without_message_links_the_answer_replies_to_the_earlier_post(chat):
    first = await chat.post("ana", LINK, BASIC_GROUP)
    plain = await chat.post("ben", LINK, BASIC_GROUP)
    hidden = await chat.post("cy", f"||{LINK}||", BASIC_GROUP)
    assert chat.message(plain).reply_to == first.message_id
    assert chat.message(hidden).reply_to == hidden.message_id


async def test_one_link_twice_in_a_post_is_no_repeat(chat):
    post = await chat.post("ana", f"{LINK}&utm_source=a {LINK}&utm_source=b {LINK}&utm_source=a")
    assert chat.answer(post) == f"{LINK} · trackers removed · new here"
    assert await chat.count("sighting") == 2


async def test_many_links_get_one_answer_of_whole_links(chat):
    await chat.command("admin", "/settings mode always")
    links = [f"https://news.example/{n:03}/{'x' * 80}" for n in range(60)]
    post = await chat.post("ana", " ".join(f"{link}?utm_source=x" for link in links))
    *shown, rest, limit = chat.answer(post).splitlines()
    assert len(chat.answer(post)) <= 2000
    assert shown == [f"{link} · trackers removed · new here" for link in links[: len(shown)]]
    assert rest == f"… and {50 - len(shown)} more"
    assert limit == "Only the first 50 links of a message are read."
    assert await chat.count("sighting") == 50


async def test_a_link_is_never_shown_cut(chat):
    long, refused = f"{LINK}&q={'x' * 3000}", f"{LINK}&q={'x' * 9000}"
    await chat.post("ana", f"{long} {refused}")
    post = await chat.post("ben", f"{long} {refused}")
    assert await chat.count("sighting") == 2
    notice, name = chat.answer(post).split(" · ")
    assert name == f"news.example/tides?id=7&q={'x' * 45}…"
    assert notice.startswith("Same link as ana's post")
    assert chat.answer(await chat.post("ana", f"{long}y&utm_source=x")) is None


async def test_a_shortener_that_fails_the_second_time_is_still_a_repeat(chat):
    chat.web.readings["https://bit.ly/a"] = Reading(LINK)
    await chat.post("ana", "https://bit.ly/a")
    chat.web.readings.clear()
    assert "Same link" in chat.answer(await chat.post("ben", "https://bit.ly/a"))


async def test_a_shortener_that_now_leads_elsewhere_is_no_repeat(chat):
    chat.web.readings["https://bit.ly/a"] = Reading(LINK)
    await chat.post("ana", "https://bit.ly/a")
    chat.web.readings["https://bit.ly/a"] = Reading(WIRE)
    post = await chat.post("ben", "https://bit.ly/a")
    assert chat.answer(post) == f"{WIRE} · short link expanded · new here"


async def test_where_a_link_leads_is_a_key_and_not_the_link(chat):
    chat.web.readings[LINK] = Reading(landing_url=WIRE)
    await chat.post("ana", WIRE)
    assert chat.answer(await chat.post("ben", LINK)).endswith(f"ago · open the link <{LINK}>")


async def test_home_pages_are_read_only_when_a_match_is_at_stake(chat):
    chat.web.page(LINK, HEADLINE)
    chat.web.page(WIRE, HEADLINE)
    await chat.post("ana", LINK)
    await chat.post("ana", LINK)
    assert set(chat.web.asked) == {LINK}
    await chat.post("ben", WIRE)
    assert set(chat.web.asked) == {LINK, WIRE, "https://news.example/", "https://wire.example/"}


async def test_a_late_preview_supplies_the_title_for_its_own_channel_only(chat):
    chat.web.page(LINK, HEADLINE)
    for channel in (ROOM, OTHER_ROOM):
        await chat.post("ana", LINK, channel)
    walled = await chat.post("ben", WIRE)
    assert chat.answer(walled) is None
    preview = Preview(WIRE, f"{HEADLINE} | The Wire", "The Wire")
    await chat.deliver(replace(walled, previews=(preview,)))
    assert "Same headline as ana's post" in chat.answer(walled)
    await chat.deliver(walled)  # the preview was hidden
    assert "Same headline" in chat.answer(walled)
    assert chat.answer(await chat.post("cy", WIRE, OTHER_ROOM)) is None


async def test_names_and_links_that_no_database_takes_as_they_are(any_chat):
    odd = (PostedLink(f"{LINK}&a=\0b"), PostedLink(f"{LINK}&a=\ud800"))
    await any_chat.post(
        "ana",
        "",
        links=odd,
        author=replace(any_chat.compose("a", "").author, name="a\0\ud800\u202e\x1b[2Jna"),
    )
    post = await any_chat.post("ben", f"{LINK}&a=%00b")
    assert "Same link as a[2Jna's post" in any_chat.answer(post)


async def test_one_of_a_posts_several_anchors_is_a_repeat(chat):
    await chat.post("ana", f"{LINK}#one {LINK}#two")
    for anchor in ("one", "two"):
        assert "ana's post" in chat.answer(await chat.post("ben", f"{LINK}#{anchor}"))
