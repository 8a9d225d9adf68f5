"""Every command, given the native way on every platform."""

from tests.support.platform import eventually

URL = "https://news.example/tides?id=7"
HEADLINE = "Harbour tides turn early this winter"
SUMMARY = "The pilots say that the channel must be dredged before spring, whatever it costs."
CLEANED = f"{URL} · trackers removed · new here"


async def test_check_explains_and_records_nothing(platform, bot, room, web, dejalink):
    web.page(URL, HEADLINE)
    fresh = await platform.command(room, "ben", f"/check {URL}&utm_source=x")
    assert fresh.links == [URL]
    assert all(part in fresh.text for part in (HEADLINE, "utm_source", "Not posted here"))
    assert dejalink.count("link") == 0

    first = await platform.post(room, "ana", URL)
    await bot.settled(1)
    known = await platform.command(room, "ben", f"/check {URL}")
    assert known.links == [URL, platform.jump(room, first)]
    assert "can't use that link" in (await platform.command(room, "ben", "/check ftp://x")).text
    assert dejalink.count("sighting") == 1


async def test_check_takes_a_post_or_several_links_and_says_what_it_cannot_use(platform, room):
    first = await platform.post(room, "ana", URL)
    second = await platform.post(room, "ben", f"{URL}&fbclid=x")
    replied = await platform.command(room, "cem", "/check", reply_to=second)
    assert replied.links == [URL, platform.jump(room, first)] and "fbclid" in replied.text

    links = ["https://blog.example/a", "https://blog.example/b"]
    assert (await platform.command(room, "cem", f"/check {' '.join(links)}")).links == links
    refusal = await platform.command(room, "cem", "/check hola")
    assert refusal.text == "I can't use that link. A link looks like https://example.com/page"


async def test_stories_are_found_by_any_of_their_words_and_ranked(platform, bot, room, web):
    wage, ferry = "https://diario.example/economia/sueldos", "https://blog.example/a"
    web.page(wage, "El salario mínimo sube en enero", summary="Los sindicatos celebran el acuerdo.")
    await platform.post(room, "Renée", wage)
    for person in ("ana", "ben"):
        await platform.post(room, person, ferry)
    await platform.post(room, "ana", URL)
    await bot.settled(4)

    async def listed(words):
        shelf = await platform.command(room, "cem", f"/stories {words}".strip())
        return [link for link in shelf.links if ".example/" in link]

    for word in ("minimo", "renee", "sindicatos", "sueldos"):
        assert await listed(word) == [wage], word
    assert await listed("") == [wage, ferry, URL]
    assert (await listed("top"))[0] == ferry


async def test_stories_are_paged_and_searched(platform, bot, room, web):
    for number in range(12):
        title = f"Report number {number} on the harbour tides"
        web.page(f"https://s{number}.example/a", title, summary=SUMMARY)
        await platform.post(room, "ana", f"https://s{number}.example/a")
    await bot.settled(12)

    newest = await platform.command(room, "ben", "/stories 24h")
    assert "12 stories" in newest.text
    stories = [link for link in newest.links if ".example" in link]
    assert stories == [f"https://s{number}.example/a" for number in range(2, 12)]
    assert "Page 1 of 2" in newest.text and newest.text.count(SUMMARY) == 10
    older = await platform.press(newest, "ben", "Older")
    assert "https://s0.example/a" in older.links and not older.previews

    found = await platform.command(room, "ben", "/stories s3.example")
    assert [link for link in found.links if ".example" in link] == ["https://s3.example/a"]


async def test_only_an_admin_changes_settings(platform, bot, room, dejalink):
    assert "Only an admin" in (await platform.command(room, "ben", "/settings mode off")).text
    assert "mode auto" in (await platform.command(room, "ben", "/settings")).text
    mistyped = await platform.command(room, "admin", "/settings mode sometimes")
    assert "auto, always, repeats, clean, off" in mistyped.text

    await platform.command(room, "admin", "/settings mode always")
    await platform.command(room, "admin", "/settings ignore private.example")
    await bot.restart()
    thread = platform.thread(room)
    post = await platform.post(thread, "ana", f"https://private.example/a {URL}")
    assert (await platform.answer(thread, post)).links == [URL]

    await platform.command(room, "admin", "/settings mode off")
    await platform.post(room, "ana", f"{URL}&utm_source=x")
    await platform.command(room, "ana", "/help")
    assert dejalink.count("sighting") == 1


async def test_forget_a_post_as_its_author_or_an_admin(platform, bot, room):
    first = await platform.post(room, "ana", f"{URL}&utm_source=x")
    second = await platform.post(room, "ben", f"{URL}&fbclid=y")
    first_answer = await platform.answer(room, first)
    second_answer = await platform.answer(room, second, "ana's post")

    assert "Only a mod" in (await platform.command(room, "ben", "/forget", reply_to=first)).text
    assert "Forgotten" in (await platform.command(room, "ana", "/forget", reply_to=first)).text
    await eventually(lambda: first_answer.deleted and second_answer.text == CLEANED)

    await platform.edit(room, first, f"Again: {URL}&utm_source=x")
    await platform.command(room, "admin", "/forget", reply_to=second)
    await bot.settled(0)
    assert second_answer.deleted and bot.dejalink.count("link") == 0


async def test_forget_me_a_link_and_the_channel(platform, bot, room, dejalink):
    for person, path in (("ana", "hers"), ("ben", "his"), ("cem", "theirs")):
        await platform.post(room, person, f"https://news.example/{path}")
    await bot.settled(3)

    assert "1 post" in (await platform.command(room, "ana", "/forget me always")).text
    await platform.post(room, "ana", "https://news.example/hers-again")
    for command in ("/forget https://news.example/his", "/forget channel"):
        assert "Only a moderator" in (await platform.command(room, "cem", command)).text
    await platform.command(room, "admin", "/forget https://news.example/his")
    assert dejalink.query("SELECT url FROM link") == [("https://news.example/theirs",)]

    question = await platform.command(room, "admin", "/forget channel")
    assert dejalink.count("sighting") == 1
    done = await platform.press(question, "admin", "Erase everything here")
    assert "Forgotten: 1 post" in done.text

    await bot.restart()  # Discord reads its history again
    await platform.command(room, "ana", "/help")
    await bot.settled(0)
    stored = b"".join(file.read_bytes() for file in dejalink.folder.glob("dejalink.db*"))
    assert b"news.example" not in stored


async def test_help_says_what_is_stored(platform, room):
    reply = await platform.command(room, "ana", "/help")
    assert all(
        platform.command_prefix + name in reply.text
        for name in ("check", "stories", "settings", "forget")
    )
    assert "never store message text" in reply.text and "`" not in reply.text
    assert ("backfill" in reply.text) == ("history" in platform.features)

    on_discord = platform.name == "discord"  # where a command can't be a reply
    usage = await platform.command(room, "ana", "/forget")
    assert ("Apps menu" in reply.text) == ("Apps menu" in usage.text) == on_discord
    assert ("in reply to" in usage.text) != on_discord
