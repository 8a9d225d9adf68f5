"""/forget: a post, one's own posts, a link, or a whole channel."""

from collections.abc import Callable

from bot.chat.commands.check import links_typed
from bot.chat.core import Core
from bot.chat.privacy import forgetting
from bot.model import FOREVER, Request
from bot.ports import Ability, Extras
from bot.store import Store
from bot.text import Button, Reply
from bot.wording import commands as words
from bot.wording.answers import QUOTED
from bot.wording.phrases import Phrase, Refusal, Slot, Typed
from bot.wording.voice import Voice


async def forget(
    core: Core,
    extras: Extras,
    request: Request,
    voice: Voice,
    answers_changed: Callable[[], None],
    what: str = "",
) -> Reply:
    channel, asker, abilities = request.channel, request.author.id, extras.abilities(None)

    async def done(erased: int, *sentences: Phrase) -> Reply:
        answers_changed()
        wiped = not erased or await core.db.scrub()
        return voice.say(*sentences, *([] if wiped else [words.STILL_ON_DISK]))

    match what.lower().split():
        case [] if request.reply_to is not None:
            await core.db.write(channel, _forget_post, core, request)
            return await done(1, words.FORGOTTEN)
        case ["me"]:
            erased = await forgetting.forget_author(core, channel, asker, request.at)
            return await done(erased, words.FORGOTTEN_YOURS(count=erased))
        case ["me", "always"]:
            erased = await forgetting.forget_author(core, channel, asker, FOREVER)
            opted_out = words.OPTED_OUT(command=Typed("forget me resume"))
            return await done(erased, words.FORGOTTEN_YOURS(count=erased), opted_out)
        case ["me", "resume"]:
            await core.db.write(channel, forgetting.end_opt_out, channel, asker, request.at)
            return voice.say(words.OPTED_IN)
        case ["channel"]:
            _require_admin(request)
            return _confirmation(voice, abilities)
        case ["channel", "cancel"]:
            _require_admin(request)
            return voice.say(words.NOTHING_ERASED)
        case ["channel", "confirm"]:
            _require_admin(request)
            erased = await forgetting.forget_channel(core, channel, request.at)
            return await done(erased, words.FORGOTTEN_POSTS(count=erased))
        case [word] if "." in word:
            _require_admin(request)
            link = links_typed(request, what, core.rules)[0]
            erased = await forgetting.forget_link(core, channel, link, request.at)
            return await done(erased, words.FORGOTTEN_LINK(count=erased))
        case _:
            return _usage(voice, abilities)


def _require_admin(request: Request) -> None:
    if not request.admin:
        raise Refusal(words.ONLY_ADMINS_ERASE)


def _forget_post(store: Store, core: Core, request: Request) -> None:
    stored = store.channels.get(request.channel)
    post = stored and store.posts.behind(stored.id, request.reply_to)
    if not post or not post.author_id:
        raise Refusal(words.NOT_STORED)
    if post.author_id != request.author.id:
        _require_admin(request)
    # Only someone who points at a repost means to delete the words in it.
    points_at_repost = request.reply_to == post.repost_id
    forgetting.forget_post(store, core, request.channel, post, with_repost=points_at_repost)


def _confirmation(voice: Voice, abilities: Ability) -> Reply:
    buttons = (
        Button(voice.plain(words.ERASE_EVERYTHING), "forget", "channel confirm"),
        Button(voice.plain(words.CANCEL), "forget", "channel cancel"),
    )
    to_type = words.SEND_TO_CONFIRM(command=Typed("forget channel confirm"))
    sentences = [words.CONFIRM_ERASING, *([] if Ability.BUTTONS in abilities else [to_type])]
    return Reply(voice.say(*sentences).text, buttons)


def _usage(voice: Voice, abilities: Ability) -> Reply:
    by_menu = QUOTED(text=words.MENU_FORGET), words.FORGET_BY_MENU
    forms: list[tuple[Slot, Phrase]] = [
        by_menu if Ability.MESSAGE_MENU in abilities else (Typed("forget"), words.FORGET_BY_REPLY),
        (Typed("forget me"), words.FORGET_ME),
        (Typed("forget me always"), words.FORGET_ME_ALWAYS),
        (Typed("forget me resume"), words.FORGET_ME_RESUME),
        (Typed("forget LINK", has_blanks=True), words.FORGET_LINK),
        (Typed("forget channel"), words.FORGET_CHANNEL),
    ]
    return Reply(tuple(voice.line(form, " · ", meaning) for form, meaning in forms))
