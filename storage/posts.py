"""Posts, and the state of their answers. The unsettled ones are the work queue."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import BigInteger, ClauseElement, bindparam, delete, func, insert, select, update

from bot.model import Channel
from bot.records import StoredPost
from storage.channels import stored_channel
from storage.session import Session
from storage.tables import channel, lookup, post, sighting

POST_COLUMNS = [post.c[name] for name in StoredPost._fields]

_THIS = post.c.id == bindparam("post_id")
_IN_CHANNEL = select(*POST_COLUMNS).where(post.c.channel_id == bindparam("channel"))
_GET = select(*POST_COLUMNS).where(_THIS)
_FIND = _IN_CHANNEL.where(post.c.message_id == bindparam("message"))
_FIND_BY_ANSWER = _IN_CHANNEL.where(post.c.answer_id == bindparam("message"))
_ADD = insert(post).returning(post.c.id)
_UPDATE = update(post).where(_THIS).values(revision=post.c.revision + 1)
_DELETE = delete(post).where(_THIS)
_SETTLE = update(post).where(_THIS, post.c.revision == bindparam("seen")).values(due_at=None)
_CLAIM = select(func.pg_try_advisory_lock(bindparam("post_id", type_=BigInteger)))
_RELEASE = select(func.pg_advisory_unlock(bindparam("post_id", type_=BigInteger)))

_IS_DUE = post.c.due_at.is_not(None)
_CHANNELS_DUE = select(channel).where(
    channel.c.id.in_(select(post.c.channel_id).where(_IS_DUE)),
    channel.c.platform == bindparam("platform"),
)
_DUE = (
    select(post.c.id, post.c.revision)
    .where(post.c.channel_id == bindparam("channel"), _IS_DUE)
    .order_by(post.c.due_at)
    .limit(bindparam("limit"))
)
_UNSETTLE_LATER = (
    update(post)
    .where(
        post.c.id.in_(
            select(sighting.c.post_id)
            .join(lookup, lookup.c.sighting_id == sighting.c.id)
            .where(
                lookup.c.channel_id == bindparam("channel"),
                lookup.c.key.in_(bindparam("keys", expanding=True)),
                lookup.c.posted_at >= bindparam("time"),
            )
        ),
        (post.c.posted_at > bindparam("time")) | (post.c.message_id > bindparam("message")),
        post.c.answer_id.is_not(None) | (~post.c.muted & (post.c.posted_at >= bindparam("since"))),
    )
    .values(due_at=func.coalesce(post.c.due_at, bindparam("now")), revision=post.c.revision + 1)
)


class Posts:
    def __init__(self, session: Session) -> None:
        self._session = session

    def _one(self, query: ClauseElement, **values: Any) -> StoredPost | None:
        row = self._session.run(query, **values).fetchone()
        return StoredPost._make(row) if row else None

    def get(self, post_id: int) -> StoredPost | None:
        return self._one(_GET, post_id=post_id)

    def find(self, channel_id: int, message_id: int) -> StoredPost | None:
        return self._one(_FIND, channel=channel_id, message=message_id)

    def find_by_answer(self, channel_id: int, answer_id: int) -> StoredPost | None:
        return self._one(_FIND_BY_ANSWER, channel=channel_id, message=answer_id)

    def batch(
        self, channel_id: int, *, after: int, until: int, author_id: str | None, limit: int
    ) -> list[StoredPost]:
        query = _IN_CHANNEL.where(post.c.message_id > after, post.c.posted_at <= until)
        if author_id is not None:
            query = query.where(post.c.author_id == author_id)
        query = query.order_by(post.c.message_id).limit(limit)
        return [StoredPost._make(row) for row in self._session.rows(query, channel=channel_id)]

    def add(self, new: StoredPost) -> StoredPost:
        values = new._asdict()
        del values["id"]
        return new._replace(id=self._session.value(_ADD, **values))

    def update(self, post_id: int, **changes: object) -> None:
        self._session.run(_UPDATE, post_id=post_id, **changes)

    def delete(self, post_id: int) -> None:
        self._session.run(_DELETE, post_id=post_id)

    def due(self, platform: str, per_channel: int) -> list[tuple[Channel, int, int]]:
        rows = self._session.rows
        return [
            (stored.channel, post_id, revision)
            for stored in map(stored_channel, rows(_CHANNELS_DUE, platform=platform))
            for post_id, revision in rows(_DUE, channel=stored.id, limit=per_channel)
        ]

    def unsettle_later(self, first: StoredPost, keys: Collection[int], since: int, now: int) -> int:
        return self._session.run(
            _UNSETTLE_LATER,
            channel=first.channel_id,
            keys=list(keys),
            time=first.posted_at,
            message=first.message_id,
            since=since,
            now=now,
        ).rowcount

    def settle(self, seen: StoredPost) -> bool:
        return self._session.run(_SETTLE, post_id=seen.id, seen=seen.revision).rowcount == 1

    # A lock held by the connection needs no lease: it ends the moment its process dies.
    # SQLite has none, and needs none, as there each channel has one process.

    def claim(self, post_id: int) -> bool:
        if not self._session.is_postgres:
            return True
        return bool(self._session.value(_CLAIM, post_id=post_id))

    def release(self, post_id: int) -> None:
        if self._session.is_postgres:
            self._session.run(_RELEASE, post_id=post_id)
