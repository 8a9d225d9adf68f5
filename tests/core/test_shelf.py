"""/stories."""

import re

from bot.model import Reading
from tests.support.chat import THREAD

HEADLINE = "Harbour tides reach a record for December"
SHELL = "https://news.google.com/rss/articles/CBMiQ0FVX3lxTE5hYmM"


def links_on(shelf):
    return re.findall(r"^https://\S+", shelf, re.MULTILINE)


async def test_a_story_stands_at_its_first_copy_and_shows_its_best(any_chat):
    chat = any_chat
    chat.web.page(SHELL, HEADLINE, picture="p", summary="From the shell")
    chat.web.page("https://a.example/1", HEADLINE, summary="No picture")
    chat.web.page("https://b.example/1", HEADLINE, picture="p")
    chat.web.page("https://c.example/1", HEADLINE, picture="p", summary="The best")
    chat.web.page("https://d.example/1", HEADLINE, picture="p", summary="As good, but later")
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
        "ben's post <jump/2>, moments ago · posted 5 times"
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
    links = [f"https://a.example/{n}/{'x' * 150}" for n in range(35)]
    for link in links:
        await chat.post("ana", link)
    seen, argument = [], ""
    while argument is not None:
        seen[:0] = links_on(await chat.command("ana", f"/stories {argument}"))
        buttons = (await chat.reply("ana", f"/stories {argument}")).buttons
        argument = next((b.argument for b in buttons if b.label == "Older"), None)
    assert seen == links
    assert links_on(await chat.command("ana", "/stories page 99"))[-1] == links[-1]


async def test_a_spoiler_is_hidden_whole_and_cannot_be_searched_for(chat):
    chat.web.page("https://a.example/1", HEADLINE, summary="The butler did it")
    await chat.post("ana", "||https://a.example/1||")
    _, story = (await chat.command("ben", "/stories")).split("\n\n")
    assert [row[:2] + row[-2:] for row in story.splitlines()] == ["||||"] * 4
    assert (await chat.command("ben", "/stories tides")).startswith("No stories")
