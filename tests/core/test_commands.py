"""/settings, /check and /help."""

from dataclasses import replace

import pytest

from bot.model import Reading
from bot.ports import Caveat
from tests.support.chat import BASIC_GROUP, ELSEWHERE, OTHER_ROOM, THREAD, links_in

LINK = "https://news.example/tides"
WIRE = "https://wire.example/2026/harbour-tides"
HEADLINE = "Harbour tides reach a record for December"


async def test_settings_are_inherited_and_overruled(any_chat):
    chat = any_chat
    await chat.command("admin", "/settings server window 7d")
    await chat.command("admin", "/settings MODE Always")
    await chat.command("admin", "/settings fetch off", THREAD)
    in_thread = await chat.command("ana", "/settings", THREAD)
    assert all(text in in_thread for text in ("mode always", "window 7d", "fetch off"))
    beside = await chat.command("ana", "/settings", OTHER_ROOM)
    assert all(text in beside for text in ("mode auto", "window 7d", "fetch on"))
    assert "window 30d" in await chat.command("ana", "/settings", ELSEWHERE)
    assert "mode auto" in await chat.command("admin", "/settings mode default")


@pytest.mark.parametrize(
    ("argument", "valid"),
    [
        ("mode loud", "auto, always, repeats, clean, off or default"),
        ("mode", "mode repeats · I answer only repeats"),
        ("window 0d", "7d"),
        ("window 99999999999999999999d", "forever"),
        ("headlines yes", "on, off"),
        ("ignore not a domain", "domain"),
        ("colour red", "fetch, bots, original, digest, language, ignore and unignore"),
    ],
)
async def test_a_mistyped_setting_gets_the_valid_ones_back(chat, argument, valid):
    assert valid in await chat.command("admin", f"/settings {argument}")
    assert await chat.count("channel") == 0


async def test_only_admins_change_settings(chat):
    assert "Only an admin" in await chat.command("ana", "/settings mode off")
    assert "Only an admin" in await chat.command("ana", "/settings server mode off", admin=True)
    assert await chat.count("channel") == 0


async def test_an_ignored_domain_is_not_stored_fetched_or_answered(chat):
    chat.web.readings["https://bit.ly/a"] = Reading(LINK)
    await chat.command("admin", "/settings server ignore https://WWW.News.example/")
    for link in (f"{LINK}?utm_source=x", "https://m.news.example/?utm_source=x"):
        assert chat.answer(await chat.post("ana", link)) is None
    assert (await chat.count("post"), chat.web.asked) == (0, [])
    assert chat.answer(await chat.post("ana", "https://bit.ly/a")) is None
    assert chat.answer(await chat.post("ana", "https://goodnews.example/?utm_source=x"))

    await chat.command("admin", "/settings unignore news.example")
    assert chat.answer(await chat.post("ana", f"{LINK}?utm_source=x"))
    assert chat.answer(await chat.post("ana", f"{LINK}?utm_source=x", OTHER_ROOM)) is None


async def test_with_fetch_off_nothing_is_fetched(chat):
    await chat.command("admin", "/settings fetch off")
    await chat.post("ana", LINK)
    assert "Same link" in chat.answer(await chat.post("ben", LINK))
    await chat.command("ben", f"/check {LINK}")
    assert chat.web.asked == []


async def test_with_headlines_off_only_links_repeat(chat):
    chat.web.page(LINK, HEADLINE)
    chat.web.page(WIRE, HEADLINE)
    await chat.command("admin", "/settings headlines off")
    await chat.post("ana", LINK)
    assert chat.answer(await chat.post("ben", WIRE)) is None


async def test_check_shows_removals_and_posts_of_any_age_and_records_nothing(any_chat):
    chat = any_chat
    chat.web.page(LINK, HEADLINE)
    chat.web.page(WIRE, HEADLINE)
    chat.web.readings["https://bit.ly/a"] = Reading(
        f"{LINK}?fbclid=1", page=chat.web.readings[LINK].page
    )
    await chat.post("ana", LINK, hours_ago=400 * 24)
    await chat.post("ben", f"||{WIRE}||", hours_ago=2)
    await chat.post("cy", LINK, THREAD)
    before = await chat.rows("SELECT * FROM sighting ORDER BY id")
    assert (await chat.command("dan", "/check <https://bit.ly/a>")).splitlines() == [
        LINK,
        HEADLINE,
        "Removed: bit.ly (redirect), fbclid (tracker)",
        "Posted 2 times before:",
        "Same link as ana's post <jump/1>, 1 year ago",
        "||Same headline as ben's post <jump/2>, 2 hours ago||",
    ]
    assert await chat.rows("SELECT * FROM sighting ORDER BY id") == before


async def test_check_is_not_fooled_by_a_site_wide_title(chat):
    for url in ("https://news.example/", LINK, f"{LINK}/2"):
        chat.web.page(url, HEADLINE)
    await chat.post("ana", LINK)
    assert "Not posted here before" in await chat.command("ben", f"/check {LINK}/2")


@pytest.mark.parametrize(
    ("argument", "said"),
    [("", "followed by a link"), ("hello there", "can't use"), (LINK + "x" * 9000, "8,192")],
    ids=["nothing", "words", "too long"],
)
async def test_check_names_what_is_wrong_with_its_argument(chat, argument, said):
    assert said in await chat.command("ana", f"/check {argument}")


async def test_help_lists_commands_and_lacking_permissions(chat):
    chat.platform.hindrances = [Caveat.CANNOT_READ_HISTORY]
    text = await chat.command("ana", "/help")
    assert all(word in text for word in ("/check", "/forget", "never store", "Message History"))


async def test_check_takes_several_links_with_or_without_a_scheme(chat):
    await chat.post("ana", WIRE)
    for typed in (f"{LINK} {WIRE}", "news.example/tides wire.example/2026/harbour-tides"):
        first, second = (await chat.command("ben", f"/check {typed}")).split("\n\n")
        assert first.endswith("Not posted here before.") and "ana's post" in second


async def test_check_in_reply_takes_that_messages_links(chat):
    await chat.post("ana", LINK)
    unstored = links_in(f"||{LINK}||")
    reply = await chat.command("ben", "/check", reply_to="99", links=unstored)
    assert reply.splitlines()[-1] == "||Same link as ana's post <jump/1>, moments ago||"
    assert await chat.command("ben", "/check", reply_to="99") == "That message has no links."


async def test_start_in_private_offers_to_be_added_to_a_group(chat):
    chat.platform.invite_url = "https://chat.example/add"
    private = replace(BASIC_GROUP, private=True)
    assert [b.url for b in (await chat.reply("ana", "/start", private)).buttons] == [
        "https://chat.example/add"
    ]
    assert "Send me a link" in await chat.command("ana", "/hint", private)
