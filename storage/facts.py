"""The small tables, whose rows are found by their fields."""

from collections.abc import Collection, Iterable
from functools import cache
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ClauseElement, ColumnElement, bindparam, delete, select, text, tuple_, update

from bot import records
from bot.model import FOREVER, Channel
from bot.records import SentList, Tombstone
from storage.session import Session
from storage.tables import list_entry, metadata, sent_list, tombstone

Row = TypeVar("Row", bound=NamedTuple)


class _Cursor(NamedTuple):
    name: str
    value: str


# A table's columns have the names of its record's fields.
_TABLES = {
    records.Upgrade: metadata.tables["upgrade"],
    records.StoredChat: metadata.tables["chat"],
    records.Owner: metadata.tables["owner"],
    records.Member: metadata.tables["member"],
    records.LastDigest: metadata.tables["digest"],
    records.ListEntry: list_entry,
    SentList: sent_list,
    Tombstone: tombstone,
    _Cursor: metadata.tables["cursor"],
}


def _matching(kind: type, names: Iterable[str]) -> list[ColumnElement[bool]]:
    return [_TABLES[kind].c[name] == bindparam(name) for name in names]


@cache
def _find(kind: Any, *names: str) -> ClauseElement:
    query = select(*_TABLES[kind].c[kind._fields]).where(*_matching(kind, names))
    return query.order_by(*_TABLES[kind].primary_key)


@cache
def _delete(kind: type, *names: str) -> ClauseElement:
    return delete(_TABLES[kind]).where(*_matching(kind, names))


class SqlFacts:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._add, self._put = {}, {}
        for kind, table in _TABLES.items():
            upsert = session.upsert(table)
            self._add[kind] = upsert.on_conflict_do_nothing()
            rest = {c.name: upsert.excluded[c.name] for c in table.c if not c.primary_key}
            if rest:
                self._put[kind] = upsert.on_conflict_do_update(
                    index_elements=table.primary_key.columns, set_=rest
                )

    def find(self, kind: type[Row], **fields: object) -> list[Row]:
        return [kind._make(row) for row in self._session.rows(_find(kind, *fields), **fields)]

    def add(self, fact: NamedTuple) -> None:
        self._session.run(self._add[type(fact)], **fact._asdict())

    def put(self, fact: NamedTuple) -> None:
        self._session.run(self._put.get(type(fact), self._add[type(fact)]), **fact._asdict())

    def delete(self, kind: type, **fields: object) -> None:
        self._session.run(_delete(kind, *fields), **fields)


class SqlCursors:
    def __init__(self, facts: SqlFacts) -> None:
        self._facts = facts

    def get(self, name: str) -> str | None:
        return next((row.value for row in self._facts.find(_Cursor, name=name)), None)

    def all(self) -> dict[str, str]:
        return dict(self._facts.find(_Cursor))

    def put(self, name: str, value: str) -> None:
        self._facts.put(_Cursor(name, value))


_CHATS_WITH_TOMBSTONES = select(tombstone.c.platform, tombstone.c.chat).distinct()
_DELETE_ENDED = delete(tombstone).where(
    *_matching(Tombstone, ("platform", "chat")), tombstone.c.until <= bindparam("time")
)


@cache
def _covering(count: int) -> ClauseElement:
    """One look-up for each subject. Given a list, PostgreSQL may read all of the chat's rows."""
    subjects = ", ".join(f"(:subject{number})" for number in range(count))
    return text(
        f"""
        SELECT wanted.column1, (
            SELECT max(until) FROM tombstone
            WHERE platform = :platform AND chat IN (:chat, '') AND subject = wanted.column1
                AND channel IN (:channel, '')
        ) FROM (VALUES {subjects}) AS wanted
        """
    )


class SqlTombstones:
    def __init__(self, session: Session, facts: SqlFacts) -> None:
        self._session, self._facts = session, facts

    def find(self, channel: Channel, subjects: Collection[str]) -> dict[str, int]:
        named = {f"subject{number}": subject for number, subject in enumerate(subjects)}
        place = {"platform": channel.platform, "chat": channel.chat, "channel": channel.id}
        rows = self._session.rows(_covering(len(named)), **place, **named)
        return {subject: until for subject, until in rows if until is not None}

    def get(self, platform: str, chat: str, channel: str, subject: str) -> Tombstone | None:
        key = {"platform": platform, "chat": chat, "channel": channel, "subject": subject}
        return next(iter(self._facts.find(Tombstone, **key)), None)

    def all(self) -> list[Tombstone]:
        return self._facts.find(Tombstone)

    def chats(self) -> set[tuple[str, str]]:
        return {(row[0], row[1]) for row in self._session.rows(_CHATS_WITH_TOMBSTONES)}

    def of_chat(self, platform: str, chat: str) -> list[Tombstone]:
        return self._facts.find(Tombstone, platform=platform, chat=chat)

    def put(self, new: Tombstone) -> None:
        self._facts.put(new)

    def delete_chat(self, platform: str, chat: str, ended_by: int = FOREVER) -> None:
        self._session.run(_DELETE_ENDED, platform=platform, chat=chat, time=ended_by)


_LISTS_WITH_POST = select(*(list_entry.c[key.name] for key in sent_list.primary_key)).where(
    list_entry.c.post_id == bindparam("post_id")
)
_OUTDATE = update(sent_list).where(tuple_(*sent_list.primary_key).in_(_LISTS_WITH_POST))
_DUE = select(sent_list).where(sent_list.c.due_at.is_not(None))


class SqlLists:
    def __init__(self, session: Session) -> None:
        self._session = session

    def outdate(self, post_id: int, now: int) -> int:
        return self._session.run(_OUTDATE, post_id=post_id, due_at=now).rowcount

    def due(self, platform: str) -> list[SentList]:
        found = map(SentList._make, self._session.rows(_DUE))
        return [each for each in found if each.platform == platform]
