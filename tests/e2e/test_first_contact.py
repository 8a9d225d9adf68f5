"""The greeting, hints, the platforms' menus, and the language that they come in."""

import pytest

from tests.support.platform import eventually

URL = "https://news.example/tides?id=7"

pytestmark = pytest.mark.needs("joining")


async def greeting_in(platform, room):
    (greeting,) = await eventually(lambda: [s for s in platform.sent if s.room == room])
    return greeting


async def test_it_greets_once_and_not_after_a_restart(platform, bot):
    await bot.start()
    room = await platform.add_bot()
    greeting = await greeting_in(platform, room)
    opt_out = f"{platform.command_prefix}forget me always"
    for part in ("trackers", "clean and new", "visit links and store them", opt_out):
        assert part in greeting.text
    assert len(greeting.text.splitlines()) == 5

    await bot.restart()
    answer = await platform.answer(room, await platform.post(room, "ana", f"{URL}&fbclid=x"))
    await bot.settled(1)
    assert platform.sent == [greeting, answer]


@pytest.mark.needs("hindrances")
async def test_the_greeting_says_what_hinders_the_bot_here(platform, bot):
    hindrance = platform.hinder()
    await bot.start()
    assert hindrance in (await greeting_in(platform, await platform.add_bot())).text


async def test_a_mention_or_a_private_message_without_a_link_gets_a_hint(platform, bot, room):
    private = platform.private_room("ana")
    await platform.post(room, "ana", "hello everyone")
    hints = [
        await platform.answer(room, await platform.mention(room, "ana")),
        await platform.answer(private, await platform.post(private, "ana", "hello")),
    ]
    assert all(f"{platform.command_prefix}help" in hint.text for hint in hints)
    assert platform.sent == hints


@pytest.mark.needs("start")
async def test_start_offers_to_add_the_bot_to_a_group(platform, room):
    reply = await platform.command(platform.private_room("ana"), "ana", "/start")
    assert reply.buttons["Add to a group"].startswith("https://t.me/dejalink_bot?startgroup")


@pytest.mark.needs("menus")
async def test_the_menus_offer_each_command_with_no_untranslated_word(platform, bot, room):
    texts = await eventually(platform.menu_texts)
    assert len(texts) >= 5 and all("⟦" in text for text in texts)
    assert [text for text in texts if bot.proofreader.unmarked_in(text)] == []


@pytest.mark.needs("languages")
async def test_a_new_chat_starts_in_the_language_of_whoever_added_the_bot(platform, bot):
    bot.speak("en")
    old = platform.room()
    await bot.start()
    new = await platform.add_bot(language="es")
    assert "enlaces" in (await greeting_in(platform, new)).text
    for room, says in ((new, "nuevo"), (old, "new here")):
        await platform.answer(room, await platform.post(room, "ana", f"{URL}&fbclid=x"), says)


async def test_an_admin_changes_the_language_by_its_own_name(platform, bot):
    bot.speak("en")
    room = platform.room()
    await bot.start()
    await platform.command(room, "admin", "/settings language Русский")
    first = await platform.post(room, "Иван", URL)
    answer = await platform.answer(room, await platform.post(room, "ben", URL), "ссылка")
    assert answer.links == [platform.jump(room, first), URL]


async def test_a_word_that_skips_translation_would_be_found(platform, bot):
    bot.speak("en")
    room = platform.room()
    await bot.start()
    answer = await platform.answer(room, await platform.post(room, "ana", f"{URL}&fbclid=x"))
    assert bot.proofreader.unmarked() == {answer.text: {"trackers", "removed", "new", "here"}}
