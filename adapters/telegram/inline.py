"""Inline queries: `@bot LINK` in any chat. There is no chat to look in, so they only clean."""

import asyncio
from weakref import WeakValueDictionary

from telegram import InlineQuery, InlineQueryResultArticle, InputTextMessageContent

from adapters.telegram import render
from adapters.telegram.api import Api, Json, port_errors
from adapters.telegram.messages import language_of
from adapters.telegram.naming import channel_for
from bot.links.scan import find_links, with_schemes
from bot.model import Channel, PostedLink
from bot.ports import Inbox
from bot.runtime.tasks import Tasks, report
from bot.text import Span, Style, Term, line, printable

TYPING_SECONDS = 0.25  # each keystroke is a query; a half-typed address is not worth a visit
_TITLE_LENGTH = 100


class InlineQueries:
    def __init__(self, api: Api, inbox: Inbox, tasks: Tasks) -> None:
        self._api = api
        self._inbox = inbox
        self._tasks = tasks
        self._answering: WeakValueDictionary[Channel, asyncio.Task[None]] = WeakValueDictionary()

    def answer_soon(self, query: Json) -> None:
        """It takes the place of the same person's query before."""
        asker, links = channel_for(int(query["from"]["id"])), _typed_links(query["query"])
        if earlier := self._answering.get(asker):
            earlier.cancel()
        answering = self._answer(query["id"], asker, language_of(query["from"]), links)
        self._answering[asker] = self._tasks.start(answering)

    async def _answer(
        self, query_id: str, asker: Channel, language: str | None, links: list[PostedLink]
    ) -> None:
        await asyncio.sleep(TYPING_SECONDS)
        try:
            titles = dict(await self._inbox.preview(asker, links))
            untitled = (await self._inbox.terms(asker, language))[Term.SEND_CLEAN_LINK]
            results = [_article(n, url, titles[url] or untitled) for n, url in enumerate(titles)]
            with port_errors():
                await self._api.bot.answer_inline_query(
                    query_id, results, cache_time=0, is_personal=True
                )
        except Exception as error:
            report(error, "answer an inline query")


def _typed_links(query: str) -> list[PostedLink]:
    """An inline query has no entities."""
    words = query.split()
    if len(query) >= InlineQuery.MAX_QUERY_LENGTH and not query[-1].isspace():
        words.pop()  # Telegram has cut it, and half a link is a broken link
    found = find_links(with_schemes(" ".join(words)))
    return [PostedLink(link.url) for link in found][: InlineQuery.MAX_RESULTS]


def _article(number: int, url: str, title: str) -> InlineQueryResultArticle:
    content = InputTextMessageContent(render.html((line(Span(url, Style.URL)),)), "HTML")
    return InlineQueryResultArticle(
        str(number), printable(title, _TITLE_LENGTH), content, description=url
    )
