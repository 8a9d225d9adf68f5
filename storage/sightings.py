"""Sightings, with the two tables that follow from them: links and the lookup index."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

from sqlalchemy import ClauseElement, bindparam, delete, exists, func, select, union_all, update

from bot.links import identity
from bot.model import Page
from bot.records import Sighting, Skimmed, StoredPost, StoredSighting
from storage.posts import POST_COLUMNS
from storage.scrubbing import want_vacuum
from storage.session import AnyRow, Session, padded
from storage.tables import link, lookup, post, sighting

_SIGHTING_COLUMNS = [link.c.url if name == "url" else sighting.c[name] for name in Sighting._fields]
_PAGE_FACTS = "site_name", "summary", "picture"
_PAGE_COLUMNS = [sighting.c[name] for name in ("was_read", *_PAGE_FACTS)]
_SIGHTING_AT = 1 + len(POST_COLUMNS)
_PAGE_AT = _SIGHTING_AT + len(_SIGHTING_COLUMNS)

_COPIES = select(sighting.c.id, *POST_COLUMNS, *_SIGHTING_COLUMNS, *_PAGE_COLUMNS).select_from(
    sighting.join(post).join(link)
)
_THIS = sighting.c.id == bindparam("sighting_id")
_GET = _COPIES.where(_THIS)
_OF_POST = _COPIES.where(sighting.c.post_id == bindparam("post_id")).order_by(
    sighting.c.position, sighting.c.id
)
_GET_MANY = _COPIES.where(sighting.c.id.in_(bindparam("ids", expanding=True)))
_SKIM = (
    select(
        sighting.c.post_id,
        sighting.c.id,
        link.c.url,
        post.c.author_name
        + "\n"
        + func.coalesce(sighting.c.page_title, sighting.c.preview_title, "")
        + "\n"
        + func.coalesce(sighting.c.summary, ""),
        *(column for column in sighting.c if column.name.endswith("_key")),
    )
    .select_from(sighting.join(post).join(link))
    .where(sighting.c.post_id.in_(bindparam("ids", expanding=True)))
)
_BATCH = (
    _COPIES.where(sighting.c.id < bindparam("before"))
    .order_by(sighting.c.id.desc())
    .limit(bindparam("limit"))
)
_ADD = sighting.insert().returning(sighting.c.id)
_UPDATE = update(sighting).where(_THIS)
_DELETE = delete(sighting).where(_THIS)
_ADD_KEY = lookup.insert()
_DELETE_KEY = delete(lookup).where(*(column == bindparam(column.name) for column in lookup.c))
_DELETE_UNSEEN_LINK = delete(link).where(
    link.c.identity == bindparam("identity"),
    ~exists().where(sighting.c.identity == bindparam("identity")),
)


@cache
def _with_keys(count: int, latest: bool) -> ClauseElement:
    """A limit on each key keeps the cost flat however often a link was posted."""
    order = lookup.c.seen_at, lookup.c.sighting_id
    per_key = (
        select(lookup.c.sighting_id)
        .where(
            lookup.c.channel_id.in_(bindparam("channels", expanding=True)),
            lookup.c.key == bindparam(f"key{number}"),
            lookup.c.seen_at.between(bindparam("since"), bindparam("until")),
            lookup.c.sighting_id != bindparam("but"),
        )
        .order_by(*(column.desc() if latest else column for column in order))
        .limit(bindparam("limit"))
        .subquery()
        for number in range(count)
    )
    return _COPIES.where(sighting.c.id.in_(union_all(*map(select, per_key))))


def _copy(row: AnyRow) -> StoredSighting:
    found = Sighting._make(row[_SIGHTING_AT:_PAGE_AT])
    page = Page(found.page_title, *row[_PAGE_AT + 1 :]) if row[_PAGE_AT] else None
    return StoredSighting(row[0], StoredPost._make(row[1:_SIGHTING_AT]), found, page)


def _columns(copy: StoredSighting) -> dict[str, Any]:
    values = copy.sighting._asdict()
    values["identity"] = identity(values.pop("url"))
    values["was_read"] = copy.page is not None
    return values | {name: getattr(copy.page, name, None) for name in _PAGE_FACTS}


class SqlSightings:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._add_link = session.upsert(link).on_conflict_do_nothing()

    def _copies(self, query: ClauseElement, **values: Any) -> list[StoredSighting]:
        return [_copy(row) for row in self._session.rows(query, **values)]

    def get(self, sighting_id: int) -> StoredSighting | None:
        return next(iter(self._copies(_GET, sighting_id=sighting_id)), None)

    def of_post(self, post_id: int) -> list[StoredSighting]:
        return self._copies(_OF_POST, post_id=post_id)

    def with_keys(
        self,
        channel_ids: Collection[int],
        keys: Collection[int],
        since: int,
        until: int,
        per_key: int,
        but: int = 0,
        *,
        latest: bool = False,
    ) -> list[StoredSighting]:
        named = {f"key{number}": key for number, key in enumerate(keys)}
        channels = padded(list(channel_ids))
        bounds = {"since": since, "until": until, "limit": per_key, "but": but}
        return self._copies(_with_keys(len(keys), latest), channels=channels, **bounds, **named)

    def get_many(self, sighting_ids: Sequence[int]) -> list[StoredSighting]:
        return self._copies(_GET_MANY, ids=padded(sighting_ids))

    def skim(self, post_ids: Sequence[int]) -> list[Skimmed]:
        rows = self._session.rows(_SKIM, ids=padded(post_ids))
        place = {post_id: number for number, post_id in enumerate(post_ids)}
        in_order = sorted(rows, key=lambda row: place[row[0]])
        return [Skimmed(row[1], row[2], row[3], row[4:]) for row in in_order]

    def batch(self, before_id: int, limit: int) -> list[StoredSighting]:
        return self._copies(_BATCH, before=before_id, limit=limit)

    def count(self) -> int:
        return int(self._session.value(select(func.count()).select_from(sighting)))

    def add(self, of: StoredPost, new: Sighting, page: Page | None = None) -> StoredSighting:
        self._save_link(new.url)
        copy = StoredSighting(0, of, new, page)
        copy = copy._replace(id=self._session.value(_ADD, post_id=of.id, **_columns(copy)))
        self._for_keys(_ADD_KEY, copy, new.keys)
        return copy

    def replace(
        self, copy: StoredSighting, new: Sighting, page: Page | None = None
    ) -> StoredSighting:
        old, replaced = copy.sighting, copy._replace(sighting=new, page=page or copy.page)
        if new.url != old.url:
            self._save_link(new.url)
        self._session.run(_UPDATE, sighting_id=copy.id, **_columns(replaced))
        self._for_keys(_DELETE_KEY, copy, old.keys - new.keys)
        self._for_keys(_ADD_KEY, copy, new.keys - old.keys)
        if new.url != old.url:
            self._session.run(_DELETE_UNSEEN_LINK, identity=identity(old.url))
        return replaced

    def delete(self, copies: Sequence[StoredSighting]) -> None:
        for copy in copies:
            want_vacuum(self._session)
            self._for_keys(_DELETE_KEY, copy, copy.sighting.keys)
            self._session.run(_DELETE, sighting_id=copy.id)
            self._session.run(_DELETE_UNSEEN_LINK, identity=identity(copy.sighting.url))

    def _for_keys(
        self, statement: ClauseElement, copy: StoredSighting, keys: Iterable[int]
    ) -> None:
        place = {"channel_id": copy.post.channel_id, "seen_at": copy.seen_at}
        for key in keys:
            self._session.run(statement, key=key, sighting_id=copy.id, **place)

    def _save_link(self, url: str) -> None:
        self._session.run(self._add_link, identity=identity(url), url=url)
