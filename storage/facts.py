"""The small tables that need no queries of their own."""

from collections.abc import Iterable
from functools import cache

from sqlalchemy import (
    ClauseElement,
    ColumnElement,
    Table,
    bindparam,
    delete,
    select,
    tuple_,
    update,
)

from bot.records import Fact, LastDigest, ListEntry, Member, Owner, SentList, StoredChat, Upgrade
from bot.store import F
from storage.session import Session
from storage.tables import list_entry, metadata, sent_list

_TABLES: dict[type, Table] = {
    Upgrade: metadata.tables["upgrade"],
    StoredChat: metadata.tables["chat"],
    Owner: metadata.tables["owner"],
    Member: metadata.tables["member"],
    LastDigest: metadata.tables["digest"],
    SentList: metadata.tables["sent_list"],
    ListEntry: metadata.tables["list_entry"],
}


def _matching(table: Table, names: Iterable[str]) -> list[ColumnElement[bool]]:
    return [table.c[name] == bindparam(name) for name in names]


@cache
def _find(table: Table, *names: str) -> ClauseElement:
    return select(table).where(*_matching(table, names)).order_by(*table.primary_key)


@cache
def _delete(table: Table, *names: str) -> ClauseElement:
    return delete(table).where(*_matching(table, names))


class SqlFacts:
    """A table's columns are its record's fields, in the same order."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._add = {
            kind: session.upsert(table).on_conflict_do_nothing() for kind, table in _TABLES.items()
        }

    def find(self, kind: type[F], **fields: object) -> list[F]:
        return [kind(*row) for row in self._session.rows(_find(_TABLES[kind], *fields), **fields)]

    def add(self, fact: Fact) -> None:
        self._session.run(self._add[type(fact)], **fact._asdict())

    def delete(self, kind: type[Fact], **fields: object) -> None:
        self._session.run(_delete(_TABLES[kind], *fields), **fields)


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
