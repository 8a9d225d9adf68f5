"""The greeting, /start, /help, and the hint for someone who only calls the bot."""

from collections.abc import Sequence
from dataclasses import replace

from bot.chat.answering.record import new_post
from bot.chat.commands.call import Call, Options
from bot.chat.commands.settings import about_presets, preset_buttons, settings
from bot.chat.joining import arrive
from bot.chat.preferences import Mode, Preferences
from bot.chat.preferences.table import PRESET
from bot.chat.privacy.tombstones import not_forgotten
from bot.model import Post
from bot.ports import Ability, Platform
from bot.text import Button, Message, foreign, line
from bot.wording import introductions as words
from bot.wording.answers import QUOTED
from bot.wording.commands import SWITCHED_OFF
from bot.wording.phrases import Listing, Phrase, Typed
from bot.wording.voice import Voice


async def greeting(prefs: Preferences, voice: Voice, platform: Platform) -> Message:
    """It offers a group the presets, and one person a way to add the bot to a group."""
    about_silence = {
        Mode.AUTO: [words.SILENCE],
        Mode.OFF: [SWITCHED_OFF(command=Typed("settings mode auto"))],
    }
    is_private = prefs.channel.private
    text = voice.say(
        words.SEND_A_LINK if is_private else _what_i_do(prefs),
        *([words.ADD_ME] if is_private else about_silence.get(prefs.mode, [])),
        _what_i_store(prefs),
        words.OPT_OUT_AND_HELP(forget=Typed("forget me always"), help=Typed("help")),
        *(words.CAVEATS[caveat] for caveat in await platform.caveats(prefs.channel)),
    ).text
    if is_private:
        add = Button(voice.plain(words.ADD_TO_GROUP), "start", "", platform.invite_url)
        return Message(text, (add,) if add.url else ())
    offer = voice.line(about_presets(buttons=Ability.BUTTONS in platform.abilities))
    return Message((*text, offer), tuple(preset_buttons(prefs, voice, PRESET)))


def _what_i_do(prefs: Preferences) -> Phrase:
    halves = {Mode.CLEAN: words.ONLY_TRACKERS, Mode.REPEATS: words.ONLY_REPEATS}
    return halves.get(prefs.mode, words.WHAT_I_DO)


def _what_i_store(prefs: Preferences) -> Phrase:
    return words.WHAT_I_STORE if prefs.fetch else words.STORE_WITHOUT_VISITS


async def start(call: Call) -> Message:
    channel = call.command.channel
    await call.core.db.write(channel, arrive, channel, call.command.language)
    return await _greeting_now(call)


async def choose_preset(call: Call) -> Message:
    """The greeting speaks for a whole server, so its buttons set that server's defaults.

    It comes back as it now holds, above what was set.
    """
    options: Options = {"server": True, "name": PRESET, "value": call.command.argument}
    saved = await settings(replace(call, options=options))
    again = await _greeting_now(call)
    return replace(again, text=(*again.text, line(), *saved.text))


async def _greeting_now(call: Call) -> Message:
    call = await call.refreshed()
    return await greeting(call.prefs, call.voice, call.platform)


async def hint(call: Call) -> Message:
    what = words.SEND_A_LINK if call.command.channel.private else _what_i_do(call.prefs)
    return call.voice.say(what, words.FOR_MORE(help=Typed("help")))


async def _why_silent(call: Call) -> list[Phrase]:
    """What keeps the bot from answering the asker here."""
    prefs, command = call.prefs, call.command
    causes = [words.CAVEATS[caveat] for caveat in await call.platform.caveats(command.channel)]
    if prefs.mode is Mode.OFF:
        causes.append(SWITCHED_OFF(command=Typed("settings mode auto")))
    if ignored := prefs.entries(ignored=True):
        causes.append(words.IGNORING(sites=foreign(ignored, 300)))
    post = Post(command.channel, None, command.author, command.at, ())
    if await call.core.db.read(not_forgotten, prefs.channel, new_post(post, prefs), []) is None:
        causes.append(words.YOU_OPTED_OUT(command=Typed("forget me resume")))
    return causes


async def help_page(
    call: Call, commands: Sequence[tuple[str, Phrase]], on_message: Sequence[Phrase]
) -> Message:
    voice = call.voice
    entries = Listing([QUOTED(text=entry) for entry in on_message])
    erasing = words.ERASE_AND_OPT_OUT(forget=Typed("forget me"), opt_out=Typed("forget me always"))
    warnings = [voice.line(cause) for cause in await _why_silent(call)]
    return Message(
        (
            voice.line(_what_i_do(call.prefs)),
            line(),
            *(voice.line(Typed(usage, has_blanks=True), " · ", about) for usage, about in commands),
            *([voice.line(words.MESSAGE_MENU(entries=entries))] if on_message else []),
            line(),
            voice.line(_what_i_store(call.prefs)),
            voice.line(erasing),
            *(row for warning in warnings for row in (line(), warning)),
        )
    )
