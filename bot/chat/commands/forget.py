"""/forget: a post, one's own posts, a link, an author, a site or a channel."""

import re

from bot.chat.commands.call import Call
from bot.chat.commands.check import links_typed
from bot.chat.preferences.inheritance import platform_scope, server_scope
from bot.chat.privacy import forgetting, tombstones
from bot.model import FOREVER, Channel, Command
from bot.ports import Ability
from bot.records import StoredChannel, StoredPost
from bot.store import Store
from bot.stories.addresses import split
from bot.stories.keys import cleaned
from bot.text import NOTHING, Button, Message, foreign
from bot.wording import commands as words
from bot.wording.answers import QUOTED
from bot.wording.phrases import Phrase, Refusal, Slot, Typed

_BARE_DOMAIN = re.compile(r"(?=.*\.)[^/:?#@]+")  # with a scheme, a path or more, it is one link
_RESUME = Typed("forget me resume")


def apply_opt_out(store: Store, command: Command) -> None:
    """As the command arrives, so that none of its author's later links wait on the disk."""
    if place := _opted_out_of(command):
        forgetting.keep_author_out(store, place, command.author.id, FOREVER, command.at)


def is_about_opting_out(command: Command) -> bool:
    return _said(command)[0].lower() in ("me always", "me resume")


def _said(command: Command) -> tuple[str, str]:
    """What to forget, and then "confirm", "cancel" or nothing."""
    typed = command.argument if command.options is None else str(command.options.get("what", ""))
    said = typed.split() if command.name == "forget" else []
    step = said.pop().lower() if said[1:] and said[-1].lower() in ("confirm", "cancel") else ""
    return " ".join(said), step


def _opted_out_of(command: Command) -> Channel | None:
    """From a private chat it holds on the whole platform, so there it is confirmed first."""
    channel, (what, step) = command.channel, _said(command)
    if (what.lower(), step) != ("me always", "confirm" if channel.private else ""):
        return None
    return platform_scope(channel.platform) if channel.private else channel


async def forget(call: Call) -> Message:
    core, command = call.core, call.command
    channel, asker, (what, step) = command.channel, command.author.id, _said(command)
    if place := _opted_out_of(command):
        erased = await forgetting.forget_author(core, place, asker, FOREVER, command.at)
        opted_out = words.OPTED_OUT if place.chat else words.OPTED_OUT_EVERYWHERE
        return await _done(call, words.FORGOTTEN_YOURS(count=erased), opted_out(command=_RESUME))
    match what.lower().split():
        case [] if command.reply_to is not None:
            was_answer = await core.db.write(channel, _forget_post, call)
            return await _done(call, *([] if was_answer else [words.FORGOTTEN]))  # it visibly goes
        case ["me"] if not step:
            erased = await forgetting.forget_author(core, channel, asker, command.at, command.at)
            return await _done(call, words.FORGOTTEN_YOURS(count=erased))
        case ["me", "always"] if channel.private:
            return _unconfirmed(call, what, words.ERASE_EVERYWHERE, words.CONFIRM_EVERYWHERE)
        case ["me", "resume"] if not step:
            if await core.db.write(channel, _resume, command):
                return call.voice.say(words.OPTED_IN)
            return call.voice.say(words.OPTED_OUT_EVERYWHERE(command=_RESUME))
        case ["channel"]:
            _require_moderator(command)
            if step != "confirm":
                return _unconfirmed(call, what, words.ERASE_EVERYTHING, words.CONFIRM_ERASING)
            erased = await forgetting.forget_channel(core, channel, command.at)
            return await _done(call, words.FORGOTTEN_POSTS(count=erased))
        case ["author", *named] if named or command.reply_to is not None:
            return await _forget_author(call, what.partition(" ")[2], step)
        case [word] if _BARE_DOMAIN.fullmatch(word) and (home := cleaned(word, core.rules)):
            return await _forget_site(call, split(home.url).host.removeprefix("www."), step)
        case [word] if "." in word and not step:
            _require_moderator(command)
            link = links_typed(command, what, core.rules)[0]
            erased = await forgetting.forget_link(core, channel, link, command.at)
            return await _done(call, words.FORGOTTEN_LINK(count=erased))
        case _:
            return _usage(call)


def _resume(store: Store, command: Command) -> bool:
    channel, asker = command.channel, command.author.id
    if channel.private:
        forgetting.end_opt_out(store, platform_scope(channel.platform), asker, command.at)
    return forgetting.end_opt_out(store, channel, asker, command.at)


def _replied_to(store: Store, command: Command) -> StoredPost:
    stored = store.channels.get(command.channel)
    post = store.posts.behind(stored.id, command.reply_to) if stored else None
    if not post or not post.author_id:
        raise Refusal(words.NOT_STORED)
    return post


def _forget_post(store: Store, call: Call) -> bool:
    """Return whether the asker pointed at its answer."""
    post = _replied_to(store, command := call.command)
    if post.author_id != command.author.id:
        _require_moderator(command)
    # Only someone who points at a repost means to delete the words in it.
    points_at_repost = command.reply_to == post.repost_id
    forgetting.forget_post(store, call.core, command.channel, post, with_repost=points_at_repost)
    return command.reply_to == post.answer_id and post.answer_form != "reaction"


async def _forget_author(call: Call, named: str, step: str) -> Message:
    core, at, (places, stored) = call.core, call.command.at, await _moderated(call)
    author = re.sub(r"^<@!?(\d+)>$", r"\1", named)  # Discord's mention
    author = author or (await core.db.read(_replied_to, call.command)).author_id
    if step == "confirm":
        await forgetting.keep_out(core, places, at, tombstones.author(author))
        erased = sum([await forgetting.forget_posts(core, each, at, author) for each in stored])
        return await _done(call, words.FORGOTTEN_POSTS(count=erased))
    count, name = 0, author
    for each in stored:
        async for posts in forgetting.batches(core.db, each, at, author):
            count, name = count + len(posts), posts[-1].author_name or name
    return _counted(call, f"author {author}", words.POSTS_BY(name=foreign(name), count=count))


async def _forget_site(call: Call, domain: str, step: str) -> Message:
    core, at, (places, stored) = call.core, call.command.at, await _moderated(call)
    if step == "confirm":
        subjects = tombstones.SOME_ADDRESS, tombstones.site(domain)
        await forgetting.keep_out(core, places, at, *subjects)
        erased = sum([await forgetting.forget_site(core, each, at, domain) for each in stored])
        return await _done(call, words.FORGOTTEN_LINKS(count=erased))
    found = [
        len(some) for c in stored async for some in forgetting.links_to(core.db, c, at, domain)
    ]
    return _counted(call, domain, words.LINKS_TO(site=foreign(domain, 253), count=sum(found)))


def _require_moderator(command: Command) -> None:
    """Within its own channel, an admin may erase too."""
    if not (command.moderator or command.admin):
        raise Refusal(words.ONLY_MODERATORS)


async def _moderated(call: Call) -> tuple[list[Channel], list[StoredChannel]]:
    """Where the asker may delete messages now, and those of these channels that are stored."""
    here = call.command.channel
    stored = await call.core.db.read(lambda store: store.channels.all(here.platform, here.chat))
    known = server_scope(here), *(each.channel for each in stored)
    places = {place.id: place for place in await call.platform.moderated(call.command, known)}
    if not places:
        raise Refusal(words.ONLY_MODERATORS)
    return [*places.values()], [each for each in stored if each.channel.id in places]


def _counted(call: Call, what: str, tally: Phrase) -> Message:
    if not tally.slots["count"]:
        return call.voice.say(tally)
    return _unconfirmed(call, what, words.ERASE_THOSE, tally, words.CONFIRM_THOSE)


def _unconfirmed(call: Call, what: str, label: Phrase, *warning: Phrase) -> Message:
    """No question is kept: the answer is a whole command, with its own asker's rights."""
    if _said(call.command)[1] == "cancel":
        return call.voice.say(words.NOTHING_ERASED)
    go_on = Button(call.voice.plain(label), "forget", f"{what} confirm")
    cancel = Button(call.voice.plain(words.CANCEL), "forget", f"{what} cancel")
    if call.can_offer(go_on):
        return Message(call.voice.say(*warning).text, (go_on, cancel))
    return call.voice.say(*warning, words.SEND_TO_CONFIRM(command=Typed(go_on.data)))


async def _done(call: Call, *sentences: Phrase) -> Message:
    await call.dequeue()  # its own row may name the link
    if not await call.core.db.scrub():
        sentences = *(sentences or [words.FORGOTTEN]), words.STILL_ON_DISK
    return call.voice.say(*sentences) if sentences else NOTHING


def _usage(call: Call) -> Message:
    post: tuple[Slot, Phrase] = Typed("forget"), words.FORGET_BY_REPLY
    author = Typed("forget author"), words.FORGET_AUTHOR
    if Ability.MESSAGE_MENU in call.platform.abilities:  # a command can't be a reply
        post = QUOTED(text=words.MENU_FORGET), words.FORGET_BY_MENU
        author = Typed("forget author @…"), words.FORGET_MEMBER
    forms = [
        post,
        (Typed("forget me"), words.FORGET_ME),
        (Typed("forget me always"), words.FORGET_ME_ALWAYS),
        (Typed("forget me resume"), words.FORGET_ME_RESUME),
        (Typed("forget LINK", has_blanks=True), words.FORGET_LINK),
        (Typed("forget example.com"), words.FORGET_SITE),
        author,
        (Typed("forget channel"), words.FORGET_CHANNEL),
    ]
    return Message(tuple(call.voice.line(form, " · ", meaning) for form, meaning in forms))
