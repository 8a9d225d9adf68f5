"""Whoever may delete others' messages may erase them from the bot's records."""

from tests.support.platform import eventually

NEWS = "https://news.example/tides"


async def test_a_moderator_forgets_a_post_an_author_and_a_site(platform, bot, room, dejalink):
    await platform.appoint(room, "mo")
    one = await platform.post(room, "ben", "https://news.example/ferries")
    spam = await platform.post(room, "spam", "https://spam.example/1?utm_source=x")
    await platform.post(room, "spam", "https://spam.example/2")
    await platform.post(room, "ana", f"https://shop.scam.example/win {NEWS}")
    answer = await platform.answer(room, spam)
    await bot.settled(5)
    assert "Forgotten" in (await platform.command(room, "mo", "/forget", reply_to=one)).text

    if platform.name == "discord":  # where a command can't be a reply
        mention = f"<@{platform.user('spam')['id']}>"
        question = await platform.command(room, "mo", f"/forget author {mention}")
    else:
        question = await platform.command(room, "mo", "/forget author", reply_to=answer.id)
    assert "Posts by spam in the channels that you moderate: 2." in question.text
    assert (
        "Forgotten: 2 posts" in (await platform.press(question, "mo", "Erase these records")).text
    )
    await eventually(lambda: answer.deleted)

    refusal = await platform.command(room, "ben", "/forget scam.example confirm")
    assert "Only a moderator" in refusal.text
    question = await platform.command(room, "mo", "/forget scam.example")
    assert "moderate: 1." in question.text
    await platform.press(question, "mo", "Erase these records")

    await bot.restart()  # Discord reads its history again
    await platform.command(room, "ana", "/help")
    await bot.settled(1)
    assert dejalink.query("SELECT url FROM link") == [(NEWS,)]
