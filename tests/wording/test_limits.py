"""The longest things that the bot says fit each platform, in every language."""

from dataclasses import replace

import pytest

from adapters.discord import render as discord
from adapters.discord.commands import declarations
from adapters.matrix import render as matrix
from adapters.telegram import render as telegram
from bot.chat.commands import menu
from bot.model import Joined
from bot.ports import Caveat
from bot.wording import commands, settings
from bot.wording.languages import LANGUAGES
from bot.wording.voice import Voice
from tests.support.chat import OTHER_ROOM, ROOM, open_chat
from tests.support.discord_limits import check_commands
from tests.wording.transcript import EVERYTHING, Recorder, Script

each_language = pytest.mark.parametrize("language", LANGUAGES)
LONG_LINK = "https://news.example/" + "tides/" * 40
LONG_HEADLINE = "Harbour pilots say that the winter tides turned early and the channel silted " * 3


def fits_everywhere(text):
    in_matrix = matrix.size(matrix.render(text)) <= matrix.MAX_BYTES
    return discord.fits(text) and telegram.fits(text) and in_matrix


class Strictest(Recorder):
    def fits(self, to, text):
        return fits_everywhere(text)


@pytest.mark.slow
@each_language
async def test_answers_panels_and_help_fit(url, language):
    async with open_chat(url, platform=Strictest(), default_language=language) as chat:
        script, said = Script(chat, language), chat.platform.said
        await chat.reply("admin", "/settings server scope server")
        copy = LONG_LINK.replace("news", "paper")
        for link in LONG_LINK, copy:
            chat.web.page(link, LONG_HEADLINE)
        for _ in range(2):
            await script.post("ש" * 64, LONG_LINK, replace(OTHER_ROOM, title="n" * 100))
        others = " ".join(f"{LONG_LINK}{number}?utm_source=a" for number in range(8))
        await script.post("ana", f"{copy}?utm_source=a {others}")
        longest = said[-1][1].text
        assert any(LONG_HEADLINE[:100] in span.text for span in longest[0].spans)
        assert 2 < len(longest) < 9

        chat.platform.hindrances = list(Caveat)
        await chat.accept(Joined(ROOM))
        sites = " ".join(f"site-{number}.example" for number in range(40))
        await script.ask("admin", f"/settings ignore {sites}")
        await script.ask("admin", "/settings original replace", pressed=True)
        for text in "/help", "/forget", "/forget channel", "/settings language":
            await script.ask("admin", text)

    for cause, reply in said:
        assert fits_everywhere(reply.text), cause
        assert len(reply.rows) <= 5 and all(len(row) <= 5 for row in reply.rows)
        assert all(len(b.label) <= 80 and len(b.data.encode()) <= 64 for b in reply.buttons)


@each_language
def test_menus_and_the_refusals_of_a_press_fit(language):
    entries = menu(language, EVERYTHING)
    described = [*entries, *(option for entry in entries for option in entry.options)]
    assert all(discord.length(each.description or "") <= 100 for each in described)
    labels = [entry.on_message for entry in entries if entry.on_message]
    assert len(set(labels)) == len(labels) and max(map(discord.length, labels)) <= 32
    refusals = commands.OUT_OF_DATE, commands.BUSY, commands.ONLY_MODERATORS, settings.ONLY_ADMINS
    assert all(len(Voice(language).plain(refusal)) <= 200 for refusal in refusals)


def test_discord_takes_the_menus_of_all_languages_at_once():
    declared = declarations("ar")
    check_commands(declared)
    assert declared[0]["description_localizations"]["ru"].startswith("Очистить")
