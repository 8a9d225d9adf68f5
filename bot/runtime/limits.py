"""Fairness: no chat can take more than its share of what all chats use.

Work is done on behalf of one chat, which is named with `acting_for` as an event is taken up. Tasks
inherit that name, so the database, the page reader, commands and sends all know whose work it is.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from weakref import WeakValueDictionary

_chat: ContextVar[str] = ContextVar("chat", default="")


def current_chat() -> str:
    """Empty for the operator's and the process's own work, which has a share like any chat."""
    return _chat.get()


@contextmanager
def acting_for(chat: str) -> Iterator[None]:
    token = _chat.set(chat)
    try:
        yield
    finally:
        _chat.reset(token)


class Limit:
    """Lets `total` pieces of work run together, and at most `per_chat` of them for one chat.

    Only work that has a place in its chat's share joins the common queue. So a flood queues behind
    itself, and first come, first served goes round the chats.
    """

    def __init__(self, per_chat: int, total: int) -> None:
        self._per_chat = per_chat
        self._shares: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._total = asyncio.Semaphore(total)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        share = self._shares.setdefault(current_chat(), asyncio.Semaphore(self._per_chat))
        async with share, self._total:
            yield
