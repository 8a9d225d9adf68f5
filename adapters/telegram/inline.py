"""Inline queries: `@bot LINK` in any chat. There is no chat to look in, so they only clean."""

import asyncio

from bot.chat.service import Service
from telegram import InlineQuery

from adapters.telegram import render
from adapters.telegram.api import Api, Json, port_errors
from adapters.telegram.messages import language_of
from adapters.telegram.naming import channel_for, web_address
from bot.links.scan import find_links
from bot.model import PostedLink
from bot.text import Span, Style, Term, line, printable

_TITLE_LENGTH = 100
_TYPING_SECONDS = 0.25  # each keystroke is a query; a half-typed address is not worth a visit


async def answer_inline(api: Api, service: Service, query: Json) -> None:
    """Cancel it when the same person's next query comes."""
    asker, links = query["from"], _typed_links(query["query"])
    await asyncio.sleep(_TYPING_SECONDS)
    cleaned = await service.clean(channel_for(int(asker["id"])), links)
    titles = {url: title for _, url, title in cleaned}
    untitled = service.term(Term.SEND_CLEAN_LINK, language_of(asker))
    results = [_article(n, url, title or untitled) for n, (url, title) in enumerate(titles.items())]
    with port_errors():
        await api.raw(
            "answerInlineQuery",
            inline_query_id=query["id"],
            results=results,
            cache_time=0,
            is_personal=True,
        )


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


def _article(number: int, url: str, title: str) -> Json:
    content = {"message_text": render.html((line(Span(url, Style.URL)),)), "parse_mode": "HTML"}
    return {
        "type": "article",
        "id": str(number),
        "title": printable(title, _TITLE_LENGTH),
        "description": url,
        "input_message_content": content,
    }
