"""Posts that their sender did not write: forwards, and those of other bots."""

import pytest

URL = "https://news.example/tides?id=7"
TRACKED = f"{URL}&utm_source=x"
FOOTER = (
    "[Subscribe](https://t.me/harbournews) | [Write to us](https://t.me/harbour_tips_bot) | "
    "[Site](https://harbour.example/?utm_source=tg) | [Video](https://www.youtube.com/@harbour)"
)


@pytest.mark.needs("forwards")
async def test_a_forwards_links_count_and_its_signature_does_not(platform, bot, room):
    first = await platform.forward(room, "ana", f"The tides turn. [More]({URL})\n{FOOTER}")
    await platform.forward(room, "ben", f"The ferry is late.\n{FOOTER}")
    assert (await platform.command(room, "cem", "/stories")).text.startswith("1 story")
    await bot.settled(1)
    assert len(platform.sent) == 1
    answer = await platform.answer(room, await platform.post(room, "cem", URL))
    assert answer.links == [platform.jump(room, first), URL]


@pytest.mark.needs("channel forwards")
async def test_the_same_forward_twice_is_one_repeat(platform, bot, room):
    text = f"The tides turn. [More]({URL})\n{FOOTER}"
    first = await platform.forward(room, "ana", text, origin=("harbournews", 12))
    await platform.forward(room, "ben", f"The ferry is late.\n{FOOTER}", origin=("harbournews", 13))
    await bot.settled(3)
    assert platform.sent == []

    again = await platform.forward(room, "cem", text, origin=("harbournews", 12))
    answer = await platform.answer(room, again)
    assert answer.text == "Same forward as ana's post, moments ago"
    assert answer.links == [platform.jump(room, first)]
    linked = await platform.post(room, "dee", "https://t.me/harbournews/13")
    await platform.answer(room, linked, "ben's post")


async def test_a_profile_posted_openly_repeats_only_on_the_same_day(platform, bot):
    room, profile = platform.room(), "https://t.me/harbournews"
    await bot.start()
    await platform.post(room, "ana", f"{profile} {URL}", seconds_ago=3 * 86_400)
    second = await platform.post(room, "ben", f"{profile} {URL}")
    assert (await platform.answer(room, second, "Same link")).links[1:] == [URL]
    answer = await platform.answer(room, await platform.post(room, "cem", profile))
    assert answer.links == [platform.jump(room, second), profile]


@pytest.mark.needs("feeds")
@pytest.mark.parametrize("within", ["embed", "button"])
async def test_a_feeds_link_counts_though_it_is_not_in_the_text(platform, bot, room, within):
    feed = await platform.feed(room, TRACKED, within=within)
    await bot.settled(1)
    assert platform.sent == []
    answer = await platform.answer(room, await platform.post(room, "ben", URL))
    assert answer.links == [platform.jump(room, feed), URL]


async def test_bots_can_be_answered_or_skipped(platform, bot, room):
    await platform.command(room, "admin", "/settings bots answer")
    feed = await platform.post(room, "feed", TRACKED, bot=True)
    assert (await platform.answer(room, feed)).links == [URL]
    reply = await platform.post(
        room, "feed", "https://blog.example/a?fbclid=x", reply_to=feed, bot=True
    )
    await bot.settled(2)
    assert platform.answers(room, reply) == []

    await platform.command(room, "admin", "/settings bots skip")
    await platform.post(room, "feed", "https://blog.example/b", bot=True)
    post = await platform.post(room, "ben", "https://blog.example/b?fbclid=x")
    await platform.answer(room, post, "new here")


async def test_a_link_fixers_reply_is_no_second_post(platform, bot, room):
    tweet = "https://x.com/harbour/status/1790000000000000001"
    first = await platform.post(room, "ana", tweet)
    await platform.post(room, "fixer", tweet.replace("x.", "fxtwitter."), reply_to=first, bot=True)
    answer = await platform.answer(room, await platform.post(room, "ben", tweet))
    await bot.settled(2)
    assert answer.text == "Same link as ana's post, moments ago · open the link"
    assert platform.sent == [answer]


@pytest.mark.needs("webhooks")
async def test_a_post_that_a_fixer_sends_again_is_answered_under_the_copy(platform, bot, room):
    tweet = "https://x.com/harbour/status/1790000000000000001"
    first = await platform.post(room, "ana", tweet, seconds_ago=7200)
    original = await platform.post(room, "ben", tweet)
    copy = await platform.webhook(room, "ben", tweet.replace("x.", "fxtwitter."))
    await platform.delete(room, original)
    await platform.post(room, "cem", URL)
    await bot.settled(3)
    assert platform.answers(room, original) == []
    assert "2 stories" in (await platform.command(room, "cem", "/stories")).text
    assert platform.jump(room, first) in (await platform.answer(room, copy)).links
