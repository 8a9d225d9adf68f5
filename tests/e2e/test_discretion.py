"""What must not come out of the bot: live markup, other chats' posts, spoilers and secrets."""

import pytest

URL = "https://news.example/tides?id=7"
HEADLINE = "Harbour tides turn early this winter"
HOSTILE = [
    "@everyone",
    "<b>bold</b>",
    "[x](https://evil.example)",
    "||",
    "/forget me",
    "https://evil.example/bare",
    "\u202eoverride",
    "\x1b[31mescape",
]


def visible(text):
    return text.replace("\u2060", "").replace("\u200b", "")


async def test_titles_and_names_stay_text(platform, bot, web):
    rooms = {text: platform.room() for text in HOSTILE}
    await bot.start()
    for number, (text, room) in enumerate(rooms.items()):
        url = f"https://site{number}.example/a"
        web.page(url, f"Tides {text} turn {text} early", summary=f"{text} and {text}")
        first = await platform.post(room, text, url)
        await bot.settled(2 * number + 1)
        shelf = await platform.command(room, "ben", "/stories")
        check = await platform.command(room, "ben", f"/check {url}")
        repeat = await platform.answer(room, await platform.post(room, "ben", url), "Same link")
        for sent in (repeat, shelf, check):
            assert sorted(sent.links) == sorted([url, platform.jump(room, first)]), text
            assert (sent.active, sent.spoilers, sent.previews) == ([], [], False), text
            assert "\u202e" not in sent.text and "\x1b" not in sent.text
            assert text.lstrip("\u202e\x1b") in visible(sent.text)


async def test_titles_and_names_stay_text_in_the_terminal(dejalink, web):
    web.page(URL, " ".join(HOSTILE), summary=" ".join(HOSTILE[::-1]))
    lines = f"\x1b[31m\u202eana: {URL}\nben: {URL}\n/stories\n/check {URL}\n"
    chat = await dejalink.cli("chat", stdin=lines)
    for done in chat, await dejalink.cli("stories", "--authors"):
        assert "[31mescape" in done.stdout and "ana's post" in done.stdout
        assert "\x1b" not in done.stdout and "\u202e" not in done.stdout
    assert dejalink.count("sighting") == 2


async def test_nothing_reveals_a_post_from_elsewhere(platform, bot, room, web):
    web.page(URL, HEADLINE)
    thread = platform.thread(room)
    await platform.post(thread, "ana", URL)
    await bot.settled(1)
    nearby = [] if "threads together" in platform.features else [room, platform.thread(room)]
    for place in (*nearby, platform.room(), platform.private_room("ben")):
        assert "Not posted here" in (await platform.command(place, "ben", f"/check {URL}")).text
        for command in ("/stories", "/stories tides"):
            assert (await platform.command(place, "ben", command)).text.startswith("No stories")
        post = await platform.post(place, "ben", f"{URL}&fbclid=x")
        assert (await platform.answer(place, post)).text == f"{URL} · trackers removed · new here"


async def test_spoilers_stay_hidden(platform, bot, room, web):
    def in_the_open(sent):
        text = sent.text
        for hidden in sent.spoilers:
            text = text.replace(hidden, "", 1)
        return visible(text)

    web.page(URL, HEADLINE, summary="The ending.")
    hidden = await platform.answer(room, await platform.post(room, "ana", f"||{URL}&fbclid=x||"))
    await bot.settled(1)
    assert not in_the_open(hidden).strip()

    shelf = await platform.command(room, "ben", "/stories")
    assert HEADLINE in shelf.text
    assert not any(word in in_the_open(shelf) for word in ("tides", "ending", "example", "ana"))
    assert (await platform.command(room, "ben", "/stories tides")).text.startswith("No stories")

    # Naming her post beside the open link would tell what her spoiler hides.
    check = await platform.command(room, "ben", f"/check {URL}")
    repeat = await platform.answer(room, await platform.post(room, "ben", URL))
    for sent in (check, repeat):
        assert "ana's post" in sent.text and "ana" not in in_the_open(sent)


@pytest.mark.process(forked=True)
async def test_tokens_and_message_text_reach_neither_log_nor_database(platform, bot, room):
    platform.fail(502, 429, 403)
    await platform.post(room, "ana", f"confidential {URL}&utm_source=x")
    await bot.settled(1)
    await platform.answer(room, await platform.post(room, "ben", f"confidential {URL}"))
    await bot.dejalink.stop()
    token = next(value for name, value in platform.env.items() if name.endswith("TOKEN"))
    log, database = bot.dejalink.log, bot.dejalink.database.read_bytes()
    assert "refused an answer" in log
    assert not any(secret in log for secret in (token, "confidential", "news.example"))
    assert token.encode() not in database and b"confidential" not in database
