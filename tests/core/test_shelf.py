"""/stories."""

import re

import pytest

from bot.chat.commands import shelving
from bot.model import PostedLink, Reading
from tests.support.chat import THREAD

HEADLINE = "Harbour tides reach a record for December"
SHELL = "https://news.google.com/rss/articles/CBMiQ0FVX3lxTE5hYmM"


def links_on(shelf):
    return re.findall(r"^https://\S+", shelf, re.MULTILINE)


async def test_a_story_stands_at_its_first_copy_and_shows_its_best(any_chat):
    chat = any_chat
    chat.web.page(SHELL, HEADLINE, picture="https://p.example/", summary="From the shell")
    chat.web.page("https://a.example/1", HEADLINE, summary="No picture")
    chat.web.page("https://b.example/1", HEADLINE, picture="https://p.example/")
    chat.web.page("https://c.example/1", HEADLINE, picture="https://p.example/", summary="The best")
    chat.web.page(
        "https://d.example/1", HEADLINE, picture="https://p.example/", summary="As good, but later"
    )
    await chat.post("ana", "https://before.example/x")
    await chat.post("ben", SHELL)
    await chat.post("ana", "https://after.example/x")
    for site in "abcd":
        await chat.post("cy", f"https://{site}.example/1")
    _, before, story, after = (await chat.command("dan", "/stories")).split("\n\n")
    assert links_on(before + "\n" + after) == [
        "https://before.example/x",
        "https://after.example/x",
    ]
    assert story.splitlines() == [
        HEADLINE,
        "https://c.example/1",
        "The best",
        "ben's post <jump/2> · moments ago · posted 5 times"
        " · via news.google.com, a.example, b.example, c.example, d.example",
    ]


async def test_posts_without_a_title_never_collapse(chat):
    await chat.post("ana", "https://a.example/1 https://b.example/1")
    assert len(links_on(await chat.command("ana", "/stories"))) == 2


async def test_a_shortener_shows_as_provenance_and_never_as_the_link(chat):
    chat.web.readings["https://bit.ly/a"] = Reading("https://a.example/1")
    await chat.post("ana", "https://bit.ly/a")
    shelf = await chat.command("ana", "/stories")
    assert links_on(shelf) == ["https://a.example/1"]
    assert shelf.endswith("via bit.ly")


async def test_period_and_words(chat):
    chat.web.page("https://a.example/1", "Große Straßensperrung am Wochenende")
    chat.web.page("https://b.example/1", HEADLINE)
    await chat.post("ana", "https://a.example/1", hours_ago=30)
    await chat.post("ana", "https://b.example/1")
    await chat.post("ana", "https://b.example/2", THREAD)

    async def found(argument):
        return [link[8] for link in links_on(await chat.command("ana", f"/stories {argument}"))]

    assert await found("") == await found("7d") == ["a", "b"]
    assert await found("24h") == await found("TIDES record") == await found("b.example") == ["b"]
    assert await found("7d strassensperrung") == ["a"]
    assert await found("24h wochenende") == await found("%") == []


async def test_paging_reaches_every_story_once_in_order(chat):
    links = [f"https://a.example/{n}/{'x' * 50}" for n in range(35)]
    for link in links:
        await chat.post("ana", link)
    seen, argument = [], ""
    while argument is not None:
        seen[:0] = links_on(await chat.command("ana", f"/stories {argument}"))
        buttons = (await chat.reply("ana", f"/stories {argument}")).buttons
        argument = next((b.argument for b in buttons if b.label == "Older"), None)
    assert seen == links
    assert links_on(await chat.command("ana", "/stories page 99")) == links[:5]
    assert links_on(await chat.command("ana", "/stories page 1")) == links[25:]


async def test_a_spoiler_is_hidden_whole_and_cannot_be_searched_for(chat):
    chat.web.page("https://a.example/1", HEADLINE, summary="The butler did it")
    await chat.post("ana", "||https://a.example/1||")
    _, story = (await chat.command("ben", "/stories")).split("\n\n")
    assert [row[:2] + row[-2:] for row in story.splitlines()] == ["||||"] * 4
    assert (await chat.command("ben", "/stories tides")).startswith("No stories")


@pytest.mark.parametrize("length", [40, 200, 3000])
async def test_a_page_has_ten_stories_and_keeps_their_summaries(chat, length):
    chat.platform.limit = 4000
    for number in range(11):
        url = f"https://a.example/{number}/{'x' * (length if number == 5 else 90)}"
        chat.web.page(url, f"{number} {HEADLINE * 3}", summary=f"Summary {'word ' * 60}")
        await chat.post("ana", url)
    _, *entries, footer = (await chat.command("ana", "/stories")).split("\n\n")
    assert [entry.split()[0] for entry in entries] == [str(number) for number in range(1, 11)]
    assert sum("Summary word" in entry for entry in entries) == 10 - (length == 3000)
    assert footer == "Page 1 of 2"


async def test_top_ranks_by_times_posted(chat):
    for number in (1, 2, 2, 2, 3, 3, 4):
        await chat.post("ana", f"https://a.example/{number}")
    for argument in ("top", "7d top", "TOP 24h"):
        shelf = await chat.command("ana", f"/stories {argument}")
        assert [link[-1] for link in links_on(shelf)] == ["2", "3", "4", "1"]


@pytest.mark.parametrize(
    "words",
    ["minimo", "MÍNIMO salário", "zoe", "lodz", "covid-19", "ferry-fares", "паром", "3D printing"],
)
async def test_search_ignores_accents_and_covers_authors_summaries_and_addresses(any_chat, words):
    chat, url = any_chat, "https://a.example/ferry_fares/%D0%9F%D0%B0%D1%80%D0%BE%D0%BC"
    chat.web.page(url, "Salario mínimo sube", summary="3D printing in Łódź after Covid 19")
    await chat.post("Zoë", url, hours_ago=100)
    await chat.post("ana", "https://b.example/printing")
    assert (await chat.command("ana", f"/stories {words}")).startswith("1 story")


@pytest.mark.parametrize("words", ["3d printing", "top gear", "the page 7"])
async def test_words_from_a_form_stay_words_on_every_page(chat, words):
    for number in range(11):
        chat.web.page(f"https://a.example/{number}", f"{number} about {words}")
        await chat.post("ana", f"https://a.example/{number}", hours_ago=100)
    (older,) = (await chat.reply("ana", "/stories", options={"words": words})).buttons
    shelf = await chat.command("ana", f"/{older.data}")
    assert f"matching “{words}”" in shelf and links_on(shelf) == ["https://a.example/0"]


async def test_a_search_counts_a_storys_other_copies_and_respects_their_spoilers(chat):
    await chat.post("ana", "https://a.example/1 https://a.example/2")
    await chat.post("ben", "https://a.example/1 ||https://a.example/2||")
    shelf = await chat.command("cy", "/stories ana")
    assert links_on(shelf) == ["https://a.example/1"] and "posted 2 times" in shelf


async def test_the_shelf_says_when_it_stops_short(chat, monkeypatch):
    monkeypatch.setattr(shelving, "LINKS_SHELVED", 3)
    monkeypatch.setattr(shelving, "LINKS_SEARCHED", 5)
    monkeypatch.setattr(shelving, "AT_ONCE", 2)
    for number in range(6):
        await chat.post("ana", f"https://a.example/n{number}")
    headings = [await chat.command("ana", f"/stories {words}") for words in ("", "n1", "n0")]
    assert [shelf.splitlines()[0] for shelf in headings] == [
        "3 stories · in the latest 3 links",
        "1 story · matching “n1” · in the latest 5 links",
        "No stories · matching “n0” · in the latest 5 links",
    ]


async def test_today_is_a_period_unless_words_follow(chat):
    await chat.post("ana", "https://a.example/today/show", hours_ago=30)
    await chat.post("ana", "https://b.example/1")
    for typed, site in ("Today", "b"), ("top today", "b"), ("today show", "a"), ('"today"', "a"):
        assert [link[8] for link in links_on(await chat.command("ana", f"/stories {typed}"))] == [
            site
        ]


async def test_a_bots_habit_and_a_bare_forward_are_no_stories(chat):
    for _ in range(3):
        await chat.post("levels", "https://levels.example/top/1", automated=True)
        await chat.post("ana", "https://a.example/1")
    await chat.post("levels", "https://mee6.xyz/en/leaderboard/1", automated=True)
    await chat.post("feed", "https://b.example/1", automated=True)
    forward = (PostedLink("https://t.me/name/77", implied=True),)
    await chat.post("ana", "", links=forward, forwarded=True)
    shelf = await chat.command("ana", "/stories")
    assert links_on(shelf) == ["https://a.example/1", "https://b.example/1"]
