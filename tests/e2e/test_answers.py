"""Answers explain themselves in one line for a link, and stay away where they would be noise."""

from urllib.parse import quote

import pytest

from tests.support.platform import eventually

URL = "https://news.example/tides?id=7"
TRACKED = f"{URL}&utm_source=x"
HEADLINE = "Harbour tides turn early this winter"


async def test_each_link_has_one_line_with_why_and_the_verdict(platform, bot, room, web):
    ferries, buoys = "https://blog.example/ferries", "https://blog.example/buoys"
    wire = "https://wire.example/2026/harbour"
    web.page(URL, HEADLINE)
    web.page(wire, HEADLINE)
    web.redirect("https://bit.ly/ferries", ferries)
    first = await platform.post(room, "ana", f"{URL} {buoys}")
    await bot.settled(2)

    text = f"https://bit.ly/ferries {buoys}?fbclid=x https://blog.example/clean {wire}"
    post = await platform.post(room, "ben", text)
    await bot.settled(6)
    answer, jump = await platform.answer(room, post), platform.jump(room, first)
    assert answer.text.replace("\u2060", "").splitlines() == [
        f"{ferries} · short link expanded · new here",
        f"{buoys} · trackers removed · Same link as ana's post, moments ago",
        f"Same headline as ana's post, moments ago · “{HEADLINE}” · wire.example/2026/harbour",
    ]
    assert answer.links == [ferries, buoys, jump, jump, wire]


async def test_a_link_in_another_script_is_readable_unless_that_would_mislead(platform, room):
    page = "https://ru.wikipedia.org/wiki/Война_и_мир_(роман)#История_создания"
    exact = quote(page, safe=":/#()")
    answer = await platform.answer(
        room, await platform.post(room, "ana", exact.replace("#", "?utm_source=x#"))
    )
    shown = answer.text.replace("\u2060", "")
    assert shown.startswith("ru.wikipedia.org/wiki/Война_и_мир_(роман)#История_создания")
    assert "%" not in answer.text and answer.links == [exact]

    for exact, stays in (
        ("https://xn--80ak6aa92e.example/a", "xn--80ak6aa92e"),
        ("https://news.example/" + quote("файл\u202eтекст"), "%E2%80%AE"),
    ):
        answer = await platform.answer(room, await platform.post(room, "ana", f"{exact}?fbclid=x"))
        assert stays in answer.text and answer.links == [exact]


async def test_a_link_too_long_to_show_is_never_answered_without_it(platform, bot, room):
    long = "https://news.example/" + "a1/" * 1320
    post = await platform.post(room, "ana", f"{long}?utm_source=x")
    await bot.settled(1)
    fits = platform.name != "discord"  # whose messages hold 2,000 characters
    assert [sent.links for sent in platform.answers(room, post)] == ([[long]] if fits else [])


async def test_a_better_copy_gets_no_notice_but_the_same_link_again_does(platform, bot, room):
    tweet = "https://x.com/harbour/status/1790000000000000001"
    tracked = await platform.post(room, "ana", f"{tweet}?s=20&t=abc")
    await platform.post(room, "ana", tweet)
    await platform.post(room, "ben", tweet.replace("x.com", "fxtwitter.com"))
    await bot.settled(3)
    assert [sent.reply_to for sent in platform.sent] == [tracked]
    await platform.answer(room, await platform.post(room, "ana", tweet), "Same link as your post")


async def test_a_gift_link_gets_no_notice_and_takes_the_shelf(platform, bot, room):
    plain = "https://news.example/tides-turn-early-again"
    gift = f"{plain}?unlocked_article_code=1.Ab3"
    await platform.post(room, "ana", plain)
    await platform.post(room, "ben", gift)
    await bot.settled(2)
    assert platform.sent == []
    links = (await platform.command(room, "cem", "/stories")).links
    assert gift in links and plain not in links


async def test_many_cleaned_links_fold_and_a_lost_short_link_is_named(platform, bot, room):
    links = [f"https://news.example/{n}" for n in range(4)]
    text = " ".join(f"[story]({link}?utm_source=x)" for link in links)
    answer = await platform.answer(room, await platform.post(room, "ana", text))
    assert answer.links == links and "https" not in answer.text and "\n" not in answer.text
    lost = await platform.answer(room, await platform.post(room, "ana", "https://bit.ly/lost"))
    assert lost.text == "short link not followed · open the link"
    assert lost.links == ["https://bit.ly/lost"]


@pytest.mark.needs("reactions")
async def test_repeats_with_react_only_reacts(platform, bot, room):
    await platform.command(room, "admin", "/settings mode repeats")
    await platform.command(room, "admin", "/settings notice react")
    posts = [await platform.post(room, name, f"{TRACKED}{name}") for name in ("ana", "ben")]
    await bot.settled(2)
    assert [len(platform.reactions(room, post)) for post in posts] == [0, 1]
    assert [platform.answers(room, post) for post in posts] == [[], []]


async def test_mode_clean_never_mentions_a_repeat(platform, bot, room):
    await platform.command(room, "admin", "/settings mode clean")
    await platform.post(room, "ana", URL)
    plain = await platform.post(room, "ben", URL)
    tracked = await platform.post(room, "cem", TRACKED)
    await bot.settled(3)
    assert platform.answers(room, plain) == []
    assert (await platform.answer(room, tracked)).text == f"{URL} · trackers removed"


@pytest.mark.needs("reactions")
async def test_notice_react_marks_a_plain_repeat_and_check_explains_it(platform, bot, room):
    await platform.command(room, "admin", "/settings notice react")
    first, plain = [await platform.post(room, person, URL) for person in ("ana", "ben")]
    tracked = await platform.post(room, "cem", TRACKED)
    await bot.settled(3)
    assert platform.reactions(room, plain) == ["👀" if platform.name == "telegram" else "🔁"]
    assert platform.answers(room, plain) == platform.reactions(room, tracked) == []
    await platform.answer(room, tracked, "Same link as ana's post")
    check = await platform.command(room, "dee", "/check", reply_to=plain)
    assert check.links == [URL, platform.jump(room, first), platform.jump(room, tracked)]

    await platform.edit(room, plain, "https://news.example/other")
    await eventually(lambda: not platform.reactions(room, plain))

    await eventually(lambda: check.private or check.deleted)
    await bot.settled(3)  # the edit changes cem's answer too, and that call must not be refused
    platform.fail(403)
    await platform.answer(room, await platform.post(room, "dee", URL), "Same link as ana's post")


@pytest.mark.needs("albums")
async def test_an_album_is_one_post(platform, bot, room):
    items = await platform.album(room, "ana", [f"Picture {n} {TRACKED}" for n in range(3)])
    answer = await platform.answer(room, items[0])
    repeat = await platform.answer(room, await platform.post(room, "ben", URL))
    await bot.settled(4)
    assert answer.text == f"{URL} · trackers removed · new here"
    assert repeat.text == "Same link as ana's post, moments ago · open the link"
    assert platform.sent == [answer, repeat]
