"""Events that wait for their chat's worker."""

from collections.abc import Sequence

from sqlalchemy import bindparam, delete, func, insert, select, update

from bot.model import Channel
from bot.records import Waiting
from storage.scrubbing import want_vacuum
from storage.session import Session, lock_key
from storage.tables import inbox

_IN_CHAT = (inbox.c.platform == bindparam("of_platform")) & (inbox.c.chat == bindparam("of_chat"))
_IN_ORDER = inbox.c.due_at.is_(None)
_IS_DUE = inbox.c.due_at <= bindparam("now")
_COLUMNS = [inbox.c[name] for name in Waiting._fields]
# Ordered as their index is. By the id alone, PostgreSQL may go through every chat's rows.
_FIRST = select(*_COLUMNS).where(_IN_CHAT).order_by(inbox.c.due_at, inbox.c.id).limit(1)
_NEXT = _FIRST.where(_IN_ORDER)
_NEXT_DUE = _FIRST.where(_IS_DUE)
_LAST = (
    select(inbox.c.id)
    .where(_IN_CHAT, _IN_ORDER)
    .order_by(inbox.c.due_at.desc(), inbox.c.id.desc())
    .limit(1)
)
_ALL = select(*_COLUMNS).order_by(inbox.c.id)
_GIVING_WAY = select(inbox.c.event).where(_IN_CHAT, inbox.c.due_at.is_not(None))
_COUNT = select(func.count()).where(_IN_CHAT, _IN_ORDER)
_COUNT_GIVING_WAY = select(func.count()).where(_IN_CHAT, inbox.c.due_at.is_not(None))
_CHATS = (
    select(inbox.c.chat).where(inbox.c.platform == bindparam("of_platform"), _IN_ORDER | _IS_DUE)
).distinct()
_ADD = insert(inbox).returning(inbox.c.id)
_THIS = inbox.c.id == bindparam("row_id")
_UPDATE = update(inbox).where(_THIS)
_DELETE = delete(inbox).where(_THIS)
_HASTEN = update(inbox).where(_IN_CHAT, inbox.c.due_at > bindparam("now"))
_WORKER_LOCK = 2  # `Session.lock` takes 0 and 1


def _of(channel: Channel) -> dict[str, str]:
    return {"of_platform": channel.platform, "of_chat": channel.chat}


class SqlQueue:
    def __init__(self, session: Session) -> None:
        self._session = session

    def add(self, channel: Channel, event: str, due_at: int | None = None) -> int:
        place = {"platform": channel.platform, "chat": channel.chat}
        return int(self._session.value(_ADD, **place, event=event, due_at=due_at, failures=0))

    def last(self, channel: Channel) -> int:
        return self._session.value(_LAST, **_of(channel)) or 0

    def count(self, channel: Channel, giving_way: bool) -> int:
        query = _COUNT_GIVING_WAY if giving_way else _COUNT
        return int(self._session.value(query, **_of(channel)))

    def next(self, channel: Channel, now: int) -> Waiting | None:
        rows = self._session.rows(_NEXT, **_of(channel))
        rows = rows or self._session.rows(_NEXT_DUE, **_of(channel), now=now)
        return Waiting._make(rows[0]) if rows else None

    def chats(self, platform: str, now: int) -> Sequence[str]:
        return [row[0] for row in self._session.rows(_CHATS, of_platform=platform, now=now)]

    def giving_way(self, channel: Channel) -> list[str]:
        return [row[0] for row in self._session.rows(_GIVING_WAY, **_of(channel))]

    def all(self) -> list[Waiting]:
        return [Waiting._make(row) for row in self._session.rows(_ALL)]

    def update(self, row: Waiting) -> None:
        values = {"event": row.event, "due_at": row.due_at, "failures": row.failures}
        self._session.run(_UPDATE, row_id=row.id, **values)

    def hasten(self, channel: Channel, now: int) -> None:
        self._session.run(_HASTEN, **_of(channel), now=now, due_at=now)

    def delete(self, row_id: int) -> None:
        want_vacuum(self._session)  # it may hold links that were never to be stored
        self._session.run(_DELETE, row_id=row_id)

    def claim(self, channel: Channel) -> bool:
        return self._session.claim(_WORKER_LOCK, lock_key(channel))

    def release(self, channel: Channel) -> None:
        self._session.release(_WORKER_LOCK, lock_key(channel))
