"""Sightings, with the two tables that follow from them: links and the lookup index."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from itertools import zip_longest
from typing import Any

from sqlalchemy import (
    ClauseElement,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    union_all,
    update,
)

from bot.links import identity
from bot.model import Page
from bot.records import Copy, Sighting, StoredPost
from storage.posts import POST_COLUMNS
from storage.session import AnyRow, Session
from storage.tables import link, lookup, post, sighting

_SIGHTING_COLUMNS = [link.c.url if name == "url" else sighting.c[name] for name in Sighting._fields]
_PAGE_COLUMNS = [link.c.was_read, link.c.title, link.c.site_name, link.c.summary, link.c.picture]
_SIGHTING_AT = 1 + len(POST_COLUMNS)
_PAGE_AT = _SIGHTING_AT + len(_SIGHTING_COLUMNS)
_KEY_NAMES = "key0", "key1", "key2", "key3"

_COPIES = select(sighting.c.id, *POST_COLUMNS, *_SIGHTING_COLUMNS, *_PAGE_COLUMNS).select_from(
    sighting.join(post).join(link)
)
_THIS = sighting.c.id == bindparam("sighting_id")
_GET = _COPIES.where(_THIS)
_OF_POST = _COPIES.where(sighting.c.post_id == bindparam("post_id")).order_by(sighting.c.position)
# A limit on each key keeps the cost flat however often a link was posted.
_EARLIEST = [
    select(lookup.c.sighting_id)
    .where(
        lookup.c.channel_id == bindparam("channel"),
        lookup.c.key == bindparam(name),
        lookup.c.posted_at.between(bindparam("since"), bindparam("until")),
    )
    .order_by(lookup.c.posted_at, lookup.c.sighting_id)
    .limit(bindparam("limit"))
    .subquery()
    for name in _KEY_NAMES
]
_WITH_KEYS = _COPIES.where(sighting.c.id.in_(union_all(*map(select, _EARLIEST))))
_LATEST = (
    _COPIES.where(post.c.channel_id == bindparam("channel"), post.c.posted_at >= bindparam("since"))
    .order_by(post.c.posted_at.desc())
    .limit(bindparam("limit"))
)
_BATCH = (
    _COPIES.where(sighting.c.id > bindparam("after"))
    .order_by(sighting.c.id)
    .limit(bindparam("limit"))
)
_ADD = insert(sighting).returning(sighting.c.id)
_UPDATE = update(sighting).where(_THIS)
_DELETE = delete(sighting).where(_THIS)
_ADD_KEY = insert(lookup)
_DELETE_KEY = delete(lookup).where(*(column == bindparam(column.name) for column in lookup.c))
_DELETE_UNSEEN_LINK = delete(link).where(
    link.c.identity == bindparam("identity"),
    ~exists().where(sighting.c.identity == bindparam("identity")),
)


def _copy(row: AnyRow) -> Copy:
    return Copy(
        row[0],
        StoredPost._make(row[1:_SIGHTING_AT]),
        Sighting._make(row[_SIGHTING_AT:_PAGE_AT]),
        Page(*row[_PAGE_AT + 1 :]) if row[_PAGE_AT] else None,
    )


def _columns(new: Sighting) -> dict[str, Any]:
    values = new._asdict()
    values["identity"] = identity(values.pop("url"))
    return values


class Sightings:
    def __init__(self, session: Session) -> None:
        self._session = session
        upsert = session.upsert(link)
        self._add_link = upsert.on_conflict_do_nothing()
        self._save_page = upsert.on_conflict_do_update(
            index_elements=["identity"],
            set_={column.name: upsert.excluded[column.name] for column in _PAGE_COLUMNS},
        )

    def _copies(self, query: ClauseElement, **values: Any) -> list[Copy]:
        return [_copy(row) for row in self._session.rows(query, **values)]

    def get(self, sighting_id: int) -> Copy | None:
        return next(iter(self._copies(_GET, sighting_id=sighting_id)), None)

    def of_post(self, post_id: int) -> list[Copy]:
        return self._copies(_OF_POST, post_id=post_id)

    def with_keys(
        self, channel_id: int, keys: Collection[int], since: int, until: int, per_key: int
    ) -> list[Copy]:
        named = dict(zip_longest(_KEY_NAMES, keys))
        return self._copies(
            _WITH_KEYS, channel=channel_id, since=since, until=until, limit=per_key, **named
        )

    def latest(self, channel_id: int, since: int, limit: int) -> list[Copy]:
        return self._copies(_LATEST, channel=channel_id, since=since, limit=limit)

    def batch(self, after_id: int, limit: int) -> list[Copy]:
        return self._copies(_BATCH, after=after_id, limit=limit)

    def count(self) -> int:
        return int(self._session.value(select(func.count()).select_from(sighting)))

    def add(self, of: StoredPost, new: Sighting, page: Page | None = None) -> Copy:
        self._save_link(new.url, page)
        row_id = self._session.value(_ADD, post_id=of.id, **_columns(new))
        copy = Copy(row_id, of, new, page)
        self._for_keys(_ADD_KEY, copy, new.keys)
        return copy

    def replace(self, copy: Copy, new: Sighting, page: Page | None = None) -> None:
        old = copy.sighting
        if page or new.url != old.url:
            self._save_link(new.url, page)
        self._session.run(_UPDATE, sighting_id=copy.id, **_columns(new))
        self._for_keys(_DELETE_KEY, copy, old.keys - new.keys)
        self._for_keys(_ADD_KEY, copy, new.keys - old.keys)
        if new.url != old.url:
            self._session.run(_DELETE_UNSEEN_LINK, identity=identity(old.url))

    def delete(self, copies: Sequence[Copy]) -> None:
        for copy in copies:
            self._for_keys(_DELETE_KEY, copy, copy.sighting.keys)
            self._session.run(_DELETE, sighting_id=copy.id)
            self._session.run(_DELETE_UNSEEN_LINK, identity=identity(copy.sighting.url))

    def _for_keys(self, statement: ClauseElement, copy: Copy, keys: Iterable[int]) -> None:
        place = {"channel_id": copy.post.channel_id, "posted_at": copy.post.posted_at}
        for key in keys:
            self._session.run(statement, key=key, sighting_id=copy.id, **place)

    def _save_link(self, url: str, page: Page | None) -> None:
        self._session.run(
            self._save_page if page else self._add_link,
            identity=identity(url),
            url=url,
            was_read=page is not None,
            **(asdict(page) if page else {}),
        )
