"""A notice is for someone who did not know, and an answer is as short as it can be."""

import pytest

from bot.model import Page, Reading
from bot.ports import Ability

LINK = "https://news.example/harbour-tides-turn-early"
TRACKED = f"{LINK}?utm_source=x"
GIFT = f"{LINK}?unlocked_article_code=1.Ab3"
ARCHIVED = f"https://archive.ph/newest/{LINK}"
TWEET = "https://x.com/harbour/status/1234567890123"
MIRRORED = TWEET.replace("x.com", "fxtwitter.com")
PICTURE = "https://i.redd.it/ab12cd.jpg"
SHORT = "https://bit.ly/lost"


@pytest.mark.parametrize(
    ("first", "author", "second", "minutes", "noticed"),
    [
        (LINK, "ben", GIFT, 59, False),
        (LINK, "ben", GIFT, 61, True),
        (LINK, "ben", ARCHIVED, 1, False),
        (TWEET, "ben", MIRRORED, 1, False),
        (GIFT, "ben", f"{GIFT}4", 1, True),
        (GIFT, "ana", GIFT, 1, True),
        (f"{LINK} {GIFT}", "ben", ARCHIVED, 1, True),
        (GIFT, "ben", LINK, 1, True),
        (PICTURE, "ben", f"https://www.reddit.com/media?url={PICTURE}", 1, True),
        (TRACKED, "ana", LINK, 59, False),
        (TRACKED, "ana", LINK, 61, True),
        (TRACKED, "ben", LINK, 1, True),
        (TRACKED, "ana", f"{LINK}?fbclid=1", 1, True),
        (f"{TRACKED} {LINK}", "ana", LINK, 1, True),
        (TWEET, "ana", TWEET.replace("x.com", "twitter.com"), 1, True),
        (LINK, "ana", LINK, 1, True),
    ],
)
async def test_a_better_copy_gets_no_notice(chat, first, author, second, minutes, noticed):
    await chat.post("ana", first)
    chat.clock.advance(minutes * 60)
    answer = chat.answer(await chat.post(author, second))
    assert "Same link" in answer if noticed else answer is None
    assert "posted 2 times" in await chat.command("cy", "/stories")


@pytest.mark.parametrize(
    ("path", "hours", "noticed"),
    [
        ("world/live/2031/storm", 19, True),
        ("world/live/2031/storm", 21, False),
        ("storm-live-updates.html", 21, False),
        ("politik/Liveticker-zum-Sturm", 21, False),
        ("the-best-places-to-live", 21, True),
    ],
)
async def test_a_live_page_repeats_as_a_home_page_does(chat, path, hours, noticed):
    await chat.post("ana", f"https://news.example/{path}", hours_ago=hours)
    assert bool(chat.answer(await chat.post("ben", f"https://news.example/{path}"))) == noticed


@pytest.mark.parametrize("links", [(LINK, GIFT), (GIFT, LINK)])
async def test_the_shelf_shows_the_gift_link(chat, links):
    chat.web.readings[LINK] = Reading(
        page=Page("Harbour tides turn early this winter", summary="Dredge it")
    )
    for link in links:
        await chat.post("ana", link)
    shelf = await chat.command("ben", "/stories")
    assert GIFT in shelf and "Dredge it" in shelf


@pytest.mark.parametrize(
    ("mode", "second", "answer"),
    [
        ("auto", LINK, f"{{}} · open the link <{LINK}>"),
        ("auto", f"{TWEET} {LINK}", f"{{}} · {LINK.removeprefix('https://')} <{LINK}>"),
        ("repeats", TRACKED, f"{{}} · open the link <{LINK}>"),
        ("always", LINK, f"{LINK} · {{}}"),
    ],
)
async def test_where_nothing_is_cleaned_the_verdict_leads(chat, mode, second, answer):
    await chat.command("admin", f"/settings mode {mode}")
    await chat.post("ana", LINK)
    notice = "Same link as ana's post <jump/1>, moments ago"
    assert chat.answer(await chat.post("ben", second)) == answer.format(notice)


async def test_repeats_with_react_sends_no_message(chat):
    chat.platform.abilities |= Ability.REACT
    await chat.command("admin", "/settings mode repeats")
    await chat.command("admin", "/settings notice react")
    for name, text in ("ana", TRACKED), ("ben", f"{LINK}?fbclid=1"), ("cy", f"||{LINK}||"):
        assert chat.answer(await chat.post(name, text)) is None
    assert len(chat.platform.reactions) == 1


async def test_more_than_three_cleaned_links_fold(chat):
    a, b, c, d, e = (f"https://news.example/{name}" for name in "abcde")
    three = await chat.post("ana", " ".join(f"{TRACKED.replace('?', f'{n}?')}" for n in range(3)))
    assert chat.answer(three).count("trackers removed") == 3
    await chat.post("ana", e)
    text = f"{a}?fbclid=1 ||{b}?fbclid=1|| {c}?fbclid=1 {d}?fbclid=1 {e}?fbclid=1"
    assert chat.answer(await chat.post("ben", text)).splitlines() == [
        f"Same link as ana's post <jump/2>, moments ago · news.example/e <{e}> · trackers removed",
        f"Links cleaned: news.example <{a}>, news.example (2) <{c}>, news.example (3) <{d}>",
        f"||Links cleaned: news.example <{b}>||",
    ]


async def test_folded_links_that_do_not_fit_are_counted(chat):
    links = [f"https://news.example/{n:03}/{'x' * 80}" for n in range(40)]
    answer = chat.answer(await chat.post("ana", " ".join(f"{link}?fbclid=1" for link in links)))
    shown = sum(f"<{link}>" in answer for link in links)
    assert shown > 3 and answer.splitlines()[1:] == [f"… and {40 - shown} more"]


@pytest.mark.parametrize(
    ("setting", "answer"),
    [
        ("mode auto", f"short link not followed · open the link <{SHORT}>"),
        ("mode always", f"{SHORT} · short link not followed"),
        ("mode repeats", None),
        ("fetch off", None),
    ],
)
async def test_a_short_link_that_cannot_be_followed_is_not_called_new(chat, setting, answer):
    await chat.command("admin", f"/settings {setting}")
    assert chat.answer(await chat.post("ana", SHORT)) == answer
    assert "short link not followed" in await chat.command("ben", f"/check {SHORT}")


async def test_check_on_the_first_post_names_the_later_ones(chat):
    first, second = [await chat.post(name, LINK) for name in ("ana", "ben")]
    last = await chat.post("cy", LINK)

    async def last_line(post):
        return (await chat.command("cy", "/check", reply_to=post.message_id)).splitlines()[-1]

    assert await last_line(first) == "Posted again since: ben's post <jump/2>, your post <jump/3>"
    assert "since" not in await last_line(last)
    await chat.edit(last, f"||{LINK}||")
    assert await last_line(second) == "||Posted again since: your post <jump/3>||"
