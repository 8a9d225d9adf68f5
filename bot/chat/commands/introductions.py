"""The greeting, /start, /help, and the hint for someone who only calls the bot."""

from collections.abc import Sequence

from bot.chat.commands.call import Call
from bot.chat.joining import arrive
from bot.chat.preferences import Mode, Preferences
from bot.ports import Caveat
from bot.text import Button, Message, line
from bot.wording import introductions as words
from bot.wording.answers import QUOTED
from bot.wording.commands import SWITCHED_OFF
from bot.wording.phrases import Listing, Phrase, Typed
from bot.wording.voice import Voice


def greeting(prefs: Preferences, voice: Voice, caveats: Sequence[Caveat]) -> Message:
    about_silence = {
        Mode.AUTO: [words.SILENCE],
        Mode.OFF: [SWITCHED_OFF(command=Typed("settings mode auto"))],
    }
    return voice.say(
        words.SEND_A_LINK if prefs.channel.private else words.WHAT_I_DO,
        *([words.ADD_ME] if prefs.channel.private else about_silence.get(prefs.mode, [])),
        words.WHAT_I_STORE,
        words.OPT_OUT_AND_HELP(forget=Typed("forget me always"), help=Typed("help")),
        *(words.CAVEATS[caveat] for caveat in caveats),
    )


async def start(call: Call) -> Message:
    channel, voice = call.command.channel, call.voice
    text = greeting(call.prefs, voice, await call.platform.caveats(channel)).text
    if not channel.private:
        return Message(text)
    await call.core.db.write(channel, arrive, channel, call.command.language)
    add = Button(voice.plain(words.ADD_TO_GROUP), "start", "", call.platform.invite_url)
    return Message(text, (add,) if add.url else ())


async def hint(call: Call) -> Message:
    what = words.SEND_A_LINK if call.command.channel.private else words.WHAT_I_DO
    return call.voice.say(what, words.FOR_MORE(help=Typed("help")))


def help_page(
    voice: Voice,
    commands: Sequence[tuple[str, Phrase]],
    on_message: Sequence[Phrase],
    caveats: Sequence[Caveat],
) -> Message:
    entries = Listing([QUOTED(text=entry) for entry in on_message])
    erasing = words.ERASE_AND_OPT_OUT(forget=Typed("forget me"), opt_out=Typed("forget me always"))
    warnings = [voice.line(words.CAVEATS[caveat]) for caveat in caveats]
    return Message(
        (
            voice.line(words.WHAT_I_DO),
            line(),
            *(voice.line(Typed(usage, has_blanks=True), " · ", about) for usage, about in commands),
            *([voice.line(words.MESSAGE_MENU(entries=entries))] if on_message else []),
            line(),
            voice.line(words.WHAT_I_STORE),
            voice.line(erasing),
            *(row for warning in warnings for row in (line(), warning)),
        )
    )
