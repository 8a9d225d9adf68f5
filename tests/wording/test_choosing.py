"""Which language a chat, or one asker, is answered in."""

from dataclasses import replace

import pytest

from bot.model import Joined, Left
from bot.wording.languages import LANGUAGES, NAMES, PSEUDO, language_for
from tests.support.chat import BASIC_GROUP, ELSEWHERE, ROOM, open_chat

TRACKED = "https://news.example/tides?utm_source=feed"
NEW = {"en": "new here", "es": "nuevo aquí", "ru": "здесь впервые", "de": "neu hier"}
SPELLINGS = {
    "en": ["EN", "en-GB", "english"],
    "es": ["es-MX", "es-419", "espanol", " Spanish ", "ESPAÑOL"],
    "pt-BR": ["pt_br", "pt", "pt-PT", "Português (Brasil)", "Brazilian Portuguese"],
    "fr": ["fr_CA", "francais"],
    "de": ["de_DE.UTF-8", "de-CH-1996"],
    "tr": ["TÜRKÇE", "turkce"],
    "id": ["Bahasa Indonesia"],
    "ru": ["РУССКИЙ", "русский язык"],
    "uk": ["uk-UA", "ua"],
    "fa": ["fa-IR", "farsi"],
    "ar": ["ar-EG", "عربي"],
    "zh-Hans": ["ZH", "zh-CN", "zh-Hans-HK", "中文", "Simplified Chinese"],
    "ja": ["ja-JP", "ｊａ"],
    PSEUDO: ["en-xa"],
    None: [None, "", "it", "esperanto", "Bahasa Melayu", "German French", "../ru", "est"],
}


@pytest.mark.parametrize("tag", SPELLINGS)
def test_a_language_is_known_as_people_type_it(tag):
    assert {typed: language_for(typed) for typed in SPELLINGS[tag]} == dict.fromkeys(
        SPELLINGS[tag], tag
    )


def test_each_tag_and_own_name_finds_its_language():
    assert tuple(map(language_for, NAMES)) == tuple(map(language_for, NAMES.values())) == LANGUAGES


@pytest.mark.parametrize(
    "typed", ["zh-TW", "zh-hant", "zh_HK", "繁體中文", "Chinese (Traditional)"]
)
def test_traditional_chinese_is_not_taken_for_simplified(typed):
    assert language_for(typed) is None


@pytest.fixture
async def chat(url):
    async with open_chat(url) as opened:
        yield opened


async def speaks(chat, channel=ROOM):
    link = TRACKED.replace("tides", f"tides-{len(chat.platform.messages)}")
    answer = chat.answer(await chat.post("ana", link, channel))
    return next(tag for tag, words in NEW.items() if answer.endswith(words))


async def test_an_admin_sets_it_and_is_answered_in_it_at_once(chat):
    assert (await chat.command("admin", "/settings language es-MX")).startswith("Guardado.")
    assert (await speaks(chat), await speaks(chat, ELSEWHERE)) == ("es", "en")
    assert (await chat.command("admin", "/settings language default")).startswith("Saved.")
    assert await speaks(chat) == "en"


async def test_the_panel_offers_each_real_language_by_its_own_name(chat):
    buttons = (await chat.reply("admin", "/settings language")).buttons[:-1]
    assert [button.label.removeprefix("✓ ") for button in buttons] == list(NAMES.values())
    await chat.command("admin", "/" + buttons[LANGUAGES.index("ru")].data, pressed=True)
    assert await speaks(chat) == "ru"


async def test_one_that_is_not_spoken_gets_those_that_are(chat):
    refusal = await chat.command("admin", "/settings language zh-TW")
    assert ", ".join(LANGUAGES) in refusal and PSEUDO not in refusal
    assert await speaks(chat) == "en"


async def test_a_change_edits_no_earlier_answer(chat):
    post = await chat.post("ana", TRACKED)
    await chat.command("admin", "/settings language ru")
    await chat.edit(post, f"Look: {TRACKED}")
    assert chat.message(post).edits == 0


async def test_a_new_chat_starts_in_the_language_of_whoever_added_the_bot(url):
    async with open_chat(url, default_language="de") as chat:
        await chat.accept(Joined(ROOM, language="ru-RU"))
        await chat.accept(Joined(ELSEWHERE, language="it"))
        await chat.accept(Joined(BASIC_GROUP, language="en-US"))
        await chat.settled()
        assert [greeting.split()[0] for greeting in chat.platform.greetings] == ["Я", "Ich", "I"]
        spoken = [await speaks(chat, channel) for channel in (ROOM, ELSEWHERE, BASIC_GROUP)]
        assert spoken == ["ru", "de", "en"]


async def test_a_known_chat_keeps_its_language_when_someone_else_adds_the_bot_again(chat):
    await chat.post("ana", TRACKED)
    await chat.accept(Joined(ELSEWHERE, language="es"))
    for channel in ROOM, ELSEWHERE:
        await chat.accept(Left(channel))
        await chat.accept(Joined(channel, language="ru"))
    assert (await speaks(chat), await speaks(chat, ELSEWHERE)) == ("en", "es")


async def test_a_reply_that_only_the_asker_sees_is_in_the_askers_language(chat):
    await chat.command("admin", "/settings language de")
    check = "ana", "/check https://news.example/"
    assert "Здесь" in await chat.command(*check, ephemeral=True, language="ru")
    assert "Hier" in await chat.command(*check, ephemeral=False, language="ru")
    assert "Hier" in await chat.command(*check, ephemeral=True, language="it")
    refused = await chat.command("ana", "/settings", ephemeral=False, language="ru", pressed=True)
    assert refused.startswith("Менять")


async def test_in_a_private_chat_a_chosen_language_comes_before_the_apps(chat):
    private = replace(BASIC_GROUP, private=True)
    check = "admin", "/check https://news.example/", private
    assert "Здесь" in await chat.command(*check, ephemeral=False, language="ru")
    await chat.command("admin", "/settings language de", private)
    assert "Hier" in await chat.command(*check, ephemeral=False, language="ru")
