"""The greeting, /start, /help, and the hint for someone who only calls the bot."""

from collections.abc import Sequence

from bot.chat.answering.record import new_post
from bot.chat.commands.call import Call, voice_for
from bot.chat.joining import arrive
from bot.chat.preferences import Mode, Preferences
from bot.chat.privacy.tombstones import not_forgotten
from bot.model import Post
from bot.ports import Caveat
from bot.text import Button, Message, foreign, line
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
    channel = call.command.channel
    await call.core.db.write(channel, arrive, channel, call.command.language)
    prefs = await call.core.db.read(call.core.preferences, channel)
    voice = voice_for(call.command, prefs, call.platform)
    text = greeting(prefs, voice, await call.platform.caveats(channel)).text
    if not channel.private:
        return Message(text)
    add = Button(voice.plain(words.ADD_TO_GROUP), "start", "", call.platform.invite_url)
    return Message(text, (add,) if add.url else ())


async def hint(call: Call) -> Message:
    what = words.SEND_A_LINK if call.command.channel.private else words.WHAT_I_DO
    return call.voice.say(what, words.FOR_MORE(help=Typed("help")))


async def why_silent(call: Call) -> list[Phrase]:
    """What keeps the bot from answering the asker here."""
    prefs, command = call.prefs, call.command
    causes = [words.CAVEATS[caveat] for caveat in await call.platform.caveats(command.channel)]
    if prefs.mode is Mode.OFF:
        causes.append(SWITCHED_OFF(command=Typed("settings mode auto")))
    if ignored := ", ".join(sorted(entry for entry, on in prefs.ignore_list.items() if on)):
        causes.append(words.IGNORING(sites=foreign(ignored, 300)))
    post = Post(command.channel, None, command.author, command.at, ())
    if await call.core.db.read(not_forgotten, prefs.channel, new_post(post, prefs), []) is None:
        causes.append(words.YOU_OPTED_OUT(command=Typed("forget me resume")))
    return causes


def help_page(
    voice: Voice,
    commands: Sequence[tuple[str, Phrase]],
    on_message: Sequence[Phrase],
    causes_of_silence: Sequence[Phrase],
) -> Message:
    entries = Listing([QUOTED(text=entry) for entry in on_message])
    erasing = words.ERASE_AND_OPT_OUT(forget=Typed("forget me"), opt_out=Typed("forget me always"))
    warnings = [voice.line(cause) for cause in causes_of_silence]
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
