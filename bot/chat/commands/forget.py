"""/forget: a post, one's own posts, a link, or a whole channel."""

from bot.chat.answering.answer import plural
from bot.chat.commands.check import link_in
from bot.chat.privacy import forgetting
from bot.chat.service import Service
from bot.model import FOREVER, Request, UserError
from bot.store import Store
from bot.text import Button, Reply, code, line, say

USAGE = Reply(
    (
        line(code("/forget"), " · in reply to your post or my answer, erases both"),
        line(code("/forget me"), " · erases your posts in this chat or server"),
        line(code("/forget me always"), " · and stores no more of them"),
        line(code("/forget me resume"), " · ends that"),
        line(code("/forget LINK"), " · admins: erases a link here"),
        line(code("/forget channel"), " · admins: erases all posts here"),
    )
)
CONFIRM = Reply(
    say(
        "This erases every post stored for this channel, for good. To go on, send ",
        code("/forget channel confirm"),
        ".",
    ).text,
    (Button("Erase everything here", "forget", "channel confirm"),),
)


async def run(service: Service, request: Request) -> Reply:
    reply = await _forget(service, request)
    service.scheduler.look_for_more()  # answers that cited what is gone
    await service.core.db.read(lambda store: store.scrub())
    return reply


async def _forget(service: Service, request: Request) -> Reply:
    db, channel, asker = service.core.db, request.channel, request.author.id
    match request.argument.lower().split():
        case [] if request.reply_to is not None:
            await db.write(channel, _forget_post, request, request.reply_to)
            return say("Forgotten.")
        case ["me"]:
            erased = await forgetting.forget_author(db, channel, asker, request.at)
            return say(f"Forgotten: {plural(erased, 'post')} of yours.")
        case ["me", "always"]:
            erased = await forgetting.forget_author(db, channel, asker, FOREVER)
            return say(
                f"Forgotten: {plural(erased, 'post')} of yours. I'll store no more until you send ",
                code("/forget me resume"),
                ".",
            )
        case ["me", "resume"]:
            await db.write(channel, forgetting.end_opt_out, channel, asker, request.at)
            return say("I'll record your links from now on.")
        case ["channel"]:
            _require_admin(request)
            return CONFIRM
        case ["channel", "confirm"]:
            _require_admin(request)
            erased = await forgetting.forget_channel(db, channel, request.at)
            return say(f"Forgotten: {plural(erased, 'post')}.")
        case [word] if "." in word:
            _require_admin(request)
            link = link_in(request.argument, service.core.rules)
            erased = await forgetting.forget_link(db, channel, link, request.at)
            return say(f"Forgotten: that link, in {plural(erased, 'post')}.")
        case _:
            return USAGE


def _require_admin(request: Request) -> None:
    if not request.admin:
        raise UserError("Only an admin can erase other people's posts.")


def _forget_post(store: Store, request: Request, message_id: int) -> None:
    stored = forgetting.stored_channel(store, request.channel)
    post = stored and (
        store.posts.find(stored.id, message_id) or store.posts.find_by_answer(stored.id, message_id)
    )
    if not post or not post.author_id:
        raise UserError("Nothing is stored about that message.")
    if post.author_id != request.author.id:
        _require_admin(request)
    forgetting.forget_posts(store, request.channel, [post])
