"""/forget: a post, one's own posts, a link, or a whole channel."""

from bot.chat.commands.call import Call
from bot.chat.commands.check import links_typed
from bot.chat.core import Core
from bot.chat.preferences.inheritance import platform_scope
from bot.chat.privacy import forgetting
from bot.model import FOREVER, Channel, Command
from bot.ports import Ability
from bot.store import Store
from bot.text import Button, Message
from bot.wording import commands as words
from bot.wording.answers import QUOTED
from bot.wording.phrases import Phrase, Refusal, Slot, Typed
from bot.wording.voice import Voice


def apply_opt_out(store: Store, command: Command) -> None:
    """As the command arrives, so that none of its author's later links wait on the disk."""
    if place := _opted_out_of(command):
        forgetting.keep_author_out(store, place, command.author.id, FOREVER, command.at)


def is_about_opting_out(command: Command) -> bool:
    forms = "me always", "me always confirm", "me always cancel", "me resume"
    return _said(command) in forms


def _said(command: Command) -> str:
    typed = command.argument if command.options is None else str(command.options.get("what"))
    return " ".join(typed.lower().split()) if command.name == "forget" else ""


def _opted_out_of(command: Command) -> Channel | None:
    """From a private chat it holds on the whole platform, so there it is confirmed first."""
    channel, said = command.channel, _said(command)
    if channel.private:
        return platform_scope(channel.platform) if said == "me always confirm" else None
    return channel if said == "me always" else None


async def forget(call: Call) -> Message:
    core, command, voice, abilities = call.core, call.command, call.voice, call.platform.abilities
    channel, asker, what = command.channel, command.author.id, call.text("what")

    async def done(*sentences: Phrase) -> Message:
        await call.dequeue()  # its own row may name the link
        return voice.say(*sentences, *([] if await core.db.scrub() else [words.STILL_ON_DISK]))

    resume = Typed("forget me resume")
    if place := _opted_out_of(command):
        erased = await forgetting.forget_author(core, place, asker, FOREVER, command.at)
        opted_out = words.OPTED_OUT if place.chat else words.OPTED_OUT_EVERYWHERE
        return await done(words.FORGOTTEN_YOURS(count=erased), opted_out(command=resume))
    match what.lower().split():
        case [] if command.reply_to is not None:
            await core.db.write(channel, _forget_post, core, command)
            return await done(words.FORGOTTEN)
        case ["me"]:
            erased = await forgetting.forget_author(core, channel, asker, command.at, command.at)
            return await done(words.FORGOTTEN_YOURS(count=erased))
        case ["me", "always"]:
            return _confirmation(
                call, "me always", words.CONFIRM_EVERYWHERE, words.ERASE_EVERYWHERE
            )
        case ["me", "always", "cancel"]:
            return voice.say(words.NOTHING_ERASED)
        case ["me", "resume"]:
            if await core.db.write(channel, _resume, command):
                return voice.say(words.OPTED_IN)
            return voice.say(words.OPTED_OUT_EVERYWHERE(command=resume))
        case ["channel"]:
            _require_admin(command)
            return _confirmation(call, "channel", words.CONFIRM_ERASING, words.ERASE_EVERYTHING)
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


def _resume(store: Store, command: Command) -> bool:
    channel, asker = command.channel, command.author.id
    if channel.private:
        forgetting.end_opt_out(store, platform_scope(channel.platform), asker, command.at)
    return forgetting.end_opt_out(store, channel, asker, command.at)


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


def _confirmation(call: Call, what: str, warning: Phrase, go_on: Phrase) -> Message:
    buttons = (
        Button(call.voice.plain(go_on), "forget", f"{what} confirm"),
        Button(call.voice.plain(words.CANCEL), "forget", f"{what} cancel"),
    )
    to_type = words.SEND_TO_CONFIRM(command=Typed(f"forget {what} confirm"))
    sentences = [warning, *([] if Ability.BUTTONS in call.platform.abilities else [to_type])]
    return Message(call.voice.say(*sentences).text, buttons)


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
