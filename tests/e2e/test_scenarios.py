"""The main job on every platform, from a post to its answer."""

import asyncio
from urllib.parse import quote

import pytest

from tests.support.platform import eventually

URL = "https://news.example/tides?id=7"
HEADLINE = "Harbour tides turn early this winter"
CLEANED = f"{URL} · trackers removed · new here"


async def test_a_tracked_link_is_cleaned_quietly(platform, room):
    post = await platform.post(room, "ana", f"Look: {URL}&utm_source=x&fbclid=y, wow")
    answer = await platform.answer(room, post)
    assert answer.text == CLEANED
    assert answer.links == [URL]
    assert (answer.silent, answer.previews, answer.active) == (True, False, [])


async def test_a_clean_new_link_is_answered_only_in_mode_always(platform, bot, room):
    await platform.post(room, "ana", URL)
    await bot.settled(1)
    assert platform.sent == []

    await bot.restart(DEJALINK_DEFAULT_MODE="always")
    post = await platform.post(room, "ana", "https://news.example/other")
    assert (await platform.answer(room, post)).text == "https://news.example/other · new here"


@pytest.mark.process
async def test_repeats_jump_to_the_first_post_before_and_after_a_restart(platform, bot, web):
    bot.speak("en")  # the main job, exactly as it is installed
    room = platform.room()
    await bot.start()
    web.page(URL, f"{HEADLINE} | News", site_name="News")
    first = await platform.post(room, "ana", f"{URL}&utm_source=x")
    await bot.settled(1)

    for number in (1, 2):
        short, wire = f"https://bit.ly/tides{number}", f"https://wire{number}.example/2026/harbour"
        web.redirect(short, f"{URL}&gclid=z")
        web.page(wire, HEADLINE)
        for posted, shown, reason in (
            (f"{URL}&fbclid={number}", URL, "link"),
            (short, URL, "link"),
            (wire, wire, "headline"),
        ):
            post = await platform.post(room, "ben", posted)
            answer = await platform.answer(room, post, f"Same {reason} as ana's post")
            assert sorted(answer.links) == sorted([shown, platform.jump(room, first)])
        if number == 1:
            await bot.restart()
    await bot.settled(7)
    assert len(platform.sent) == 7


async def test_a_post_in_another_channel_or_thread_is_no_repeat(platform, bot, room, web):
    web.page(URL, HEADLINE)
    thread = platform.thread(room)
    nearby = [] if "threads together" in platform.features else [room, platform.thread(room)]
    places = [*nearby, thread, platform.room(), platform.private_room("ana")]
    firsts = {}
    for place in places:
        firsts[place] = await platform.post(place, "ana", f"{URL}&utm_source=x")
        assert (await platform.answer(place, firsts[place])).text == CLEANED

    await bot.restart()
    answer = await platform.answer(thread, await platform.post(thread, "ben", URL))
    assert answer.links == [platform.jump(thread, firsts[thread]), URL]
    assert "times" not in answer.text


async def test_one_story_through_seven_wrappers(platform, bot, room, web, dejalink):
    best = "https://wire.example/2026/harbour-tides"
    web.page(URL, HEADLINE)
    web.page(best, f"{HEADLINE} - Wire", site_name="Wire", summary="Why.", picture=f"{best}.jpg")
    web.page("https://mirror.example/n/991", HEADLINE.upper())
    web.redirect("https://t.co/Ab12", f"{URL}&utm_medium=social")
    copies = [
        f"{URL}&utm_source=newsletter",
        f"https://www.google.com/url?q={quote(URL, safe='')}&sa=D",
        f"https://l.facebook.com/l.php?u={quote(URL, safe='')}&h=AT0",
        "https://t.co/Ab12",
        best,
        f"https://eur01.safelinks.protection.outlook.com/?url={quote(best, safe='')}&data=05",
        "https://mirror.example/n/991",
    ]
    await platform.post(room, "cem", "https://before.example/x")
    first = await platform.post(room, "ana", copies[0])
    await platform.post(room, "cem", "https://between.example/x")
    await bot.settled(3)
    for copy in copies[1:]:
        answer = await platform.answer(room, await platform.post(room, "ben", copy), "ana's post")
        assert len(answer.links) == 2 and platform.jump(room, first) in answer.links
    await bot.settled(9)

    def stories(shelf):
        return [link for link in shelf.links if ".example/" in link]

    shelf = await platform.command(room, "ben", "/stories")
    assert stories(shelf) == ["https://before.example/x", best, "https://between.example/x"]
    assert "posted 7 times" in shelf.text and "Why." in shelf.text
    assert platform.jump(room, first) in shelf.links
    terminal = await dejalink.cli("stories", "--channel", platform.channel_name(room))
    assert terminal.stdout.count(HEADLINE) == 1 and "3 stories" in terminal.stdout

    await platform.command(room, "admin", "/settings headlines off")
    assert stories(await platform.command(room, "ben", "/stories")) == [
        "https://before.example/x",
        URL,
        "https://between.example/x",
        best,
        "https://mirror.example/n/991",
    ]
    assert dejalink.count("sighting") == 9


async def test_an_edit_updates_or_removes_the_one_answer(platform, bot, room):
    post = await platform.post(room, "ana", f"{URL}&utm_source=x")
    answer = await platform.answer(room, post)
    await platform.edit(room, post, f"Typo fixed: {URL}&utm_source=x")
    await platform.edit(room, post, "https://news.example/other?utm_source=x")
    await eventually(lambda: answer.links == ["https://news.example/other"])
    assert (answer.edits, answer.previews) == (1, False)
    await platform.edit(room, post, "never mind")
    await bot.settled(0)
    assert platform.sent == [answer] and answer.deleted


async def test_a_slow_shortener_holds_up_nothing_and_still_counts_as_first(platform, room, web):
    web.redirect("https://bit.ly/slow", URL, delay=(gate := asyncio.Event()))
    first = await platform.post(room, "ana", "https://bit.ly/slow")
    second = await platform.post(room, "ben", f"{URL}&utm_source=x")
    await platform.answer(room, second, "new here")
    gate.set()
    answer = await platform.answer(room, second, "Same link as ana's post")
    assert answer.links == [URL, platform.jump(room, first)]
    assert (await platform.answer(room, first)).text == f"{URL} · short link expanded · new here"


async def test_many_links_get_one_answer_that_fits(platform, bot, room):
    links = [f"https://n.example/{number}?fbclid=x" for number in range(55)]
    answer = await platform.answer(room, await platform.post(room, "ana", " ".join(links)))
    await bot.settled(50)
    assert answer.links[0] == "https://n.example/0" and "first 50 links" in answer.text
    assert platform.sent == [answer]


async def test_code_is_skipped_and_a_bot_is_recorded_unanswered(platform, bot, room):
    await platform.post(room, "ana", f"`{URL}&utm_source=x`")
    feed = await platform.post(room, "feed", f"{URL}&utm_source=x", bot=True)
    await bot.settled(1)
    assert platform.sent == []
    answer = await platform.answer(room, await platform.post(room, "ben", URL))
    assert platform.jump(room, feed) in answer.links
