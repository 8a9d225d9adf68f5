"""What people ask of the bot: commands, buttons and inline queries."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from telegram import (
    BotCommand,
    InlineQuery,
    InlineQueryResultArticle,
    InputTextMessageContent,
    User,
)
from telegram.constants import ParseMode

from adapters.telegram import membership, render
from adapters.telegram.api import Api, Json, port_errors
from adapters.telegram.messages import Incoming, Typed, author_of
from adapters.telegram.naming import chat_of, web_address
from adapters.telegram.outlet import TelegramOutlet
from adapters.telegram.tasks import Tasks, Work
from bot.chat.commands import COMMANDS, Commands
from bot.links.scan import find_links
from bot.model import PostedLink, Request, now
from bot.runtime.backoff import patiently
from bot.text import Reply, Span, Style, line, printable

_TITLE_LENGTH = 100
_TYPING_SECONDS = 0.25  # each keystroke is a query; a half-typed address is not worth a visit


async def offer_menu(api: Api) -> None:
    menu = [BotCommand(command.name, command.description) for command in COMMANDS.values()]

    async def offer() -> None:
        with port_errors():
            await api.set_my_commands(menu)

    await patiently(offer)


class Asking:
    """`typed` and `pressed` return what to do in the chat's turn."""

    def __init__(
        self, api: Api, username: str, commands: Commands, outlet: TelegramOutlet, tasks: Tasks
    ) -> None:
        self._api = api
        self._username = username.lower()
        self._commands = commands
        self._outlet = outlet
        self._tasks = tasks

    def typed(self, incoming: Incoming, typed: Typed) -> Work | None:
        channel = incoming.channel
        if typed.addressee not in ("", self._username) or incoming.automated or incoming.forwarded:
            return None
        name, argument = typed.name, typed.argument
        if name not in COMMANDS:
            # In a group, an unknown command that names no bot is another bot's.
            if not (name == "start" or typed.addressee or channel.private):
                return None
            name, argument = "help", ""

        async def deliver(reply: Reply) -> None:
            text = reply.text
            if incoming.has_spoiler:
                text = tuple(replace(each, spoiler=True) for each in text)
                while not render.fits(text):
                    text = text[:-1]
            await self._outlet.reply(channel, text, incoming.id, reply.buttons)

        request = Request(
            channel, incoming.author, name, argument, incoming.at, reply_to=incoming.reply_to
        )
        return self._work(request, deliver)

    def pressed(self, query: Json) -> Work | None:
        incoming = Incoming(query["message"])
        channel = incoming.channel
        name, _, argument = query["data"].partition(" ")
        # Telegram leaves out the date, and the topic with it, of a message that is out of reach.
        usable = name in COMMANDS and incoming.at > 0

        async def stop_spinner() -> None:
            notice = None if usable else "This button is out of date. Type the command again."
            with port_errors():
                await self._api.answer_callback_query(query["id"], notice)

        async def deliver(reply: Reply) -> None:
            await self._outlet.edit(channel, incoming.id, reply.text, reply.buttons)

        self._tasks.if_room(channel.space, stop_spinner)
        request = Request(channel, author_of(User.de_json(query["from"])), name, argument, now())
        return self._work(request, deliver) if usable else None

    def inline(self, query: Json) -> None:
        """There is no chat to look for repeats in, so this only cleans."""
        links = _typed_links(query["query"])

        async def answer() -> None:
            await asyncio.sleep(_TYPING_SECONDS)
            cleaned = {url: title for _, url, title in await self._commands.clean(links)}
            results = [_article(n, url, title) for n, (url, title) in enumerate(cleaned.items())]
            with port_errors():
                await self._api.answer_inline_query(
                    query["id"], results, cache_time=0, is_personal=True
                )

        self._tasks.instead(f"inline {query['from']['id']}", answer)

    def _work(self, request: Request, deliver: Callable[[Reply], Awaitable[None]]) -> Work:
        # Begun before the chat's turn, so that many slow lookups take no longer than one.
        completed = self._tasks.start(self._complete(request))
        space = request.channel.space

        async def run() -> Reply:
            return await self._commands.run(await completed)

        async def send(reply: Reply) -> None:
            await patiently(lambda: deliver(reply))

        async def run_and_send() -> None:
            await send(await run())

        async def work() -> None:
            if COMMANDS[request.command].slow:
                self._tasks.if_room(space, run_and_send)
            else:  # it takes effect in order, and even if its reply is dropped
                self._tasks.if_room(space, partial(send, await run()))

        return work

    async def _complete(self, request: Request) -> Request:
        chat_id = chat_of(request.channel)
        looking_up = membership.is_admin(self._api, chat_id, int(request.author.id))
        if request.command != "help":
            return replace(request, admin=await looking_up)
        admin, lacking = await asyncio.gather(looking_up, membership.lacking(self._api, chat_id))
        return replace(request, admin=admin, lacking=lacking)


def _typed_links(query: str) -> list[PostedLink]:
    """An inline query has no entities."""
    words = query.split()
    if len(query) >= InlineQuery.MAX_QUERY_LENGTH and not query[-1].isspace():
        words.pop()  # Telegram has cut it, and half a link is a broken link
    with_schemes = (
        word if "://" in word else web_address(word) if "." in word.partition("/")[0] else None
        for word in words
    )
    found = find_links(" ".join(filter(None, with_schemes)))
    return [PostedLink(link.url) for link in found][: InlineQuery.MAX_RESULTS]


def _article(number: int, url: str, title: str | None) -> InlineQueryResultArticle:
    content = InputTextMessageContent(render.html((line(Span(url, Style.URL)),)), ParseMode.HTML)
    label = printable(title or "Send the clean link", _TITLE_LENGTH)
    return InlineQueryResultArticle(str(number), label, content, description=url)
