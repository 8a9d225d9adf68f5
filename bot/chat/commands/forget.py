"""/forget: a post, one's own posts, a link, or a whole channel."""

from bot.chat.commands.call import Call
from bot.chat.commands.check import links_typed
from bot.chat.core import Core
from bot.chat.privacy import forgetting
from bot.model import FOREVER, Command
from bot.ports import Ability
from bot.store import Store
from bot.text import Button, Message
from bot.wording import commands as words
from bot.wording.answers import QUOTED
from bot.wording.phrases import Phrase, Refusal, Slot, Typed
from bot.wording.voice import Voice


def apply_opt_out(store: Store, command: Command) -> None:
    """As the command arrives, so that none of its author's later links wait on the disk."""
    typed = command.argument if command.options is None else str(command.options.get("what"))
    if command.name == "forget" and typed.lower().split() == ["me", "always"]:
        forgetting.keep_author_out(store, command.channel, command.author.id, FOREVER)


async def forget(call: Call) -> Message:
    core, command, voice, abilities = call.core, call.command, call.voice, call.platform.abilities
    channel, asker, what = command.channel, command.author.id, call.text("what")

    async def done(*sentences: Phrase) -> Message:
        await call.dequeue()  # its own row may name the link
        return voice.say(*sentences, *([] if await core.db.scrub() else [words.STILL_ON_DISK]))

    match what.lower().split():
        case [] if command.reply_to is not None:
            await core.db.write(channel, _forget_post, core, command)
            return await done(words.FORGOTTEN)
        case ["me"]:
            erased = await forgetting.forget_author(core, channel, asker, command.at)
            return await done(words.FORGOTTEN_YOURS(count=erased))
        case ["me", "always"]:
            erased = await forgetting.forget_author(core, channel, asker, FOREVER)
            opted_out = words.OPTED_OUT(command=Typed("forget me resume"))
            return await done(words.FORGOTTEN_YOURS(count=erased), opted_out)
        case ["me", "resume"]:
            await core.db.write(channel, forgetting.end_opt_out, channel, asker, command.at)
            return voice.say(words.OPTED_IN)
        case ["channel"]:
            _require_admin(command)
            return _confirmation(voice, abilities)
        case ["channel", "cancel"]:
            _require_admin(command)
            return voice.say(words.NOTHING_ERASED)
        case ["channel", "confirm"]:
            _require_admin(command)
            erased = await forgetting.forget_channel(core, channel, command.at)
            return await done(words.FORGOTTEN_POSTS(count=erased))
        case [word] if "." in word:
            _require_admin(command)
            link = links_typed(command, what, core.rules)[0]
            erased = await forgetting.forget_link(core, channel, link, command.at)
            return await done(words.FORGOTTEN_LINK(count=erased))
        case _:
            return _usage(voice, abilities)


def _require_admin(command: Command) -> None:
    if not command.admin:
        raise Refusal(words.ONLY_ADMINS_ERASE)


def _forget_post(store: Store, core: Core, command: Command) -> None:
    stored = store.channels.get(command.channel)
    post = stored and store.posts.behind(stored.id, command.reply_to)
    if not post or not post.author_id:
        raise Refusal(words.NOT_STORED)
    if post.author_id != command.author.id:
        _require_admin(command)
    # Only someone who points at a repost means to delete the words in it.
    points_at_repost = command.reply_to == post.repost_id
    forgetting.forget_post(store, core, command.channel, post, with_repost=points_at_repost)


def _confirmation(voice: Voice, abilities: Ability) -> Message:
    buttons = (
        Button(voice.plain(words.ERASE_EVERYTHING), "forget", "channel confirm"),
        Button(voice.plain(words.CANCEL), "forget", "channel cancel"),
    )
    to_type = words.SEND_TO_CONFIRM(command=Typed("forget channel confirm"))
    sentences = [words.CONFIRM_ERASING, *([] if Ability.BUTTONS in abilities else [to_type])]
    return Message(voice.say(*sentences).text, buttons)


def _usage(voice: Voice, abilities: Ability) -> Message:
    by_menu = QUOTED(text=words.MENU_FORGET), words.FORGET_BY_MENU
    forms: list[tuple[Slot, Phrase]] = [
        by_menu if Ability.MESSAGE_MENU in abilities else (Typed("forget"), words.FORGET_BY_REPLY),
        (Typed("forget me"), words.FORGET_ME),
        (Typed("forget me always"), words.FORGET_ME_ALWAYS),
        (Typed("forget me resume"), words.FORGET_ME_RESUME),
        (Typed("forget LINK", has_blanks=True), words.FORGET_LINK),
        (Typed("forget channel"), words.FORGET_CHANNEL),
    ]
    return Message(tuple(voice.line(form, " · ", meaning) for form, meaning in forms))
