"""Posts, and the state of their answers. The pending ones are the work queue."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, Unpack

from sqlalchemy import (
    BigInteger,
    ClauseElement,
    ColumnElement,
    bindparam,
    delete,
    func,
    insert,
    literal_column,
    select,
    tuple_,
    union_all,
    update,
)

from bot.model import FOREVER, Channel
from bot.records import PostChanges, StoredPost, StoredSighting
from storage.channels import HAS_KEY, IN_CHAT, stored_channel
from storage.session import Session, padded
from storage.tables import channel, lookup, post, sighting

POST_COLUMNS = [post.c[name] for name in StoredPost._fields]

_THIS = post.c.id == bindparam("post_id")
# PostgreSQL takes a channel that is newer than its statistics for empty, so that any index would
# do. The subquery hides which channel it is.
_SOME_CHANNEL = select(bindparam("channel", type_=BigInteger)).scalar_subquery()
_IN_CHANNEL = select(*POST_COLUMNS).where(post.c.channel_id == _SOME_CHANNEL)
_GET = select(*POST_COLUMNS).where(_THIS)
_FIND = _IN_CHANNEL.where(post.c.message_id == bindparam("message"))
_FIND_ALBUM = _IN_CHANNEL.where(post.c.album == bindparam("album"))
# It starts from the item. Given a join, a planner may start from the channel, and read all of it.
_ALBUM = post.alias("album")
_CHANNEL_OF_ITEM = select(_ALBUM.c.channel_id).where(_ALBUM.c.id == sighting.c.post_id)
_ALBUM_OF_ITEM = (
    select(sighting.c.post_id)
    .where(
        sighting.c.item_id == bindparam("message"),
        _CHANNEL_OF_ITEM.scalar_subquery() == bindparam("channel"),
    )
    .limit(1)
)
_BEHIND = union_all(
    _FIND,
    _IN_CHANNEL.where(post.c.repost_id == bindparam("message")),
    _IN_CHANNEL.where(post.c.answer_id == bindparam("message")),
    select(*POST_COLUMNS).where(post.c.id == _ALBUM_OF_ITEM.scalar_subquery()),
)
_LATEST = (
    select(post.c.id)
    .where(
        post.c.channel_id.in_(bindparam("channels", expanding=True)),
        post.c.posted_at >= bindparam("since"),
        post.c.posted_at < bindparam("before"),
    )
    .order_by(post.c.posted_at.desc())
    .limit(bindparam("limit"))
)
_ADD = insert(post).returning(post.c.id)
_UPDATE = update(post).where(_THIS).values(revision=post.c.revision + 1)
_OVERWRITE = update(post).where(_THIS)
_MOVE_KEY = update(lookup).where(*(c == bindparam(f"old_{c.name}") for c in lookup.c))
_DELETE = delete(post).where(_THIS)
_SETTLE = update(post).where(_THIS, post.c.revision == bindparam("seen")).values(due_at=None)


def _chat_of(channel_id: ColumnElement[int]) -> ColumnElement[str]:
    """Looked up for each post. Given a join, a planner may start from all of a platform's."""
    is_it = channel.c.id == channel_id, channel.c.platform == bindparam("platform")
    return select(channel.c.chat).where(*is_it).scalar_subquery()


# Every channel's longest-waiting post comes before any channel's second, up to a limit a chat.
_IS_DUE = post.c.due_at.is_not(None)
_BY_CHANNEL = (
    select(
        post.c.id,
        post.c.revision,
        post.c.channel_id,
        func.row_number().over(partition_by=post.c.channel_id, order_by=post.c.due_at).label("n"),
    )
    .where(_IS_DUE)
    .subquery()
)
_ITS_CHAT = _chat_of(_BY_CHANNEL.c.channel_id)
_BY_CHAT = (
    select(
        _BY_CHANNEL,
        func.row_number().over(partition_by=_ITS_CHAT, order_by=_BY_CHANNEL.c.n).label("m"),
    )
    .where(_ITS_CHAT.is_not(None))
    .subquery()
)
_DUE = (
    select(_BY_CHAT.c.channel_id, _BY_CHAT.c.id, _BY_CHAT.c.revision)
    .where(_BY_CHAT.c.m <= bindparam("limit"))
    .order_by(_BY_CHAT.c.m)
)
_CHANNELS_DUE = select(channel).where(channel.c.id.in_(select(post.c.channel_id).where(_IS_DUE)))

# The latest posts come first: those are the ones that members still see.
_CHAT_OF_POST = _chat_of(post.c.channel_id)
_TURN = func.row_number().over(partition_by=_CHAT_OF_POST, order_by=post.c.posted_at.desc())
_TO_CHECK = (
    select(post.c.id, post.c.channel_id, _TURN.label("n"))
    .where(post.c.check_at <= bindparam("now"), _CHAT_OF_POST.is_not(None))
    .subquery()
)
_CHECKS_DUE = (
    select(_TO_CHECK.c.id, channel)
    .join(channel, channel.c.id == _TO_CHECK.c.channel_id)
    .where(_TO_CHECK.c.n <= bindparam("limit"))
    .order_by(_TO_CHECK.c.n)
)
_OF_CHAT = select(channel.c.id).where(IN_CHAT)
_HASTEN_CHECKS = update(post).where(
    post.c.check_at > bindparam("now"), post.c.channel_id.in_(_OF_CHAT)
)

_SET_PENDING = update(post).values(
    due_at=func.coalesce(post.c.due_at, bindparam("now")), revision=post.c.revision + 1
)
_WITH_KEY = select(sighting.c.post_id).join(lookup, lookup.c.sighting_id == sighting.c.id)
_SET_PENDING_LATER = _SET_PENDING.where(
    post.c.id.in_(
        _WITH_KEY.where(
            lookup.c.channel_id == bindparam("channel"),
            HAS_KEY,
            lookup.c.seen_at >= bindparam("time"),
        )
    ),
    post.c.id != bindparam("post_id"),
    (post.c.posted_at != bindparam("time")) | (post.c.sequence >= bindparam("tie")),
    post.c.answer_id.is_not(None) | (~post.c.muted & (post.c.posted_at >= bindparam("since"))),
)
# Spelled as its index is, which SQLite would not use for `cites_elsewhere = 1`.
_CITES_ELSEWHERE: Any = literal_column("cites_elsewhere")
_IN_CHAT = select(post.c.id).where(post.c.channel_id.in_(_OF_CHAT))
_SET_PENDING_ACROSS = _SET_PENDING.where(
    post.c.id.in_(union_all(_IN_CHAT.where(_CITES_ELSEWHERE), _IN_CHAT.where(_IS_DUE)))
)
_OTHERS_OF_CHAT = _OF_CHAT.where(channel.c.name != bindparam("name"))
_SET_PENDING_ACROSS_KEY = _SET_PENDING.where(
    post.c.id.in_(_WITH_KEY.where(lookup.c.channel_id.in_(_OTHERS_OF_CHAT), HAS_KEY)),
    post.c.cites_elsewhere | _IS_DUE,
)
_SET_PENDING_RETRIES = _SET_PENDING.where(
    post.c.id.in_(select(sighting.c.post_id).where(sighting.c.retry_at <= bindparam("now"))),
    post.c.due_at.is_(None),
)


@cache
def _batch(by_author: bool, newest_first: bool) -> ClauseElement:
    order = post.c.posted_at, post.c.id
    past = tuple_(bindparam("time", type_=BigInteger), bindparam("post_id", type_=BigInteger))
    query = _IN_CHANNEL.where(
        tuple_(*order) < past if newest_first else tuple_(*order) > past,
        # Hidden too: if a bound excludes nothing, PostgreSQL may read the channel and sort it.
        post.c.posted_at <= select(bindparam("until", type_=BigInteger)).scalar_subquery(),
    )
    if by_author:
        query = query.where(post.c.author_id == bindparam("author"))
    query = query.order_by(*(column.desc() if newest_first else column for column in order))
    return query.limit(bindparam("limit"))


def _columns(new: StoredPost) -> dict[str, Any]:
    values = new._asdict()
    del values["id"]
    return values


class SqlPosts:
    def __init__(self, session: Session) -> None:
        self._session = session

    def _all(self, query: ClauseElement, **values: Any) -> list[StoredPost]:
        return [StoredPost._make(row) for row in self._session.rows(query, **values)]

    def _one(self, query: ClauseElement, **values: Any) -> StoredPost | None:
        return next(iter(self._all(query, **values)), None)

    def get(self, post_id: int) -> StoredPost | None:
        return self._one(_GET, post_id=post_id)

    def find(self, channel_id: int, message_id: str | None) -> StoredPost | None:
        return self._one(_FIND, channel=channel_id, message=message_id)

    def find_album(self, channel_id: int, album: str) -> StoredPost | None:
        return self._one(_FIND_ALBUM, channel=channel_id, album=album)

    def behind(self, channel_id: int, message_id: str | None) -> StoredPost | None:
        return self._one(_BEHIND, channel=channel_id, message=message_id)

    def batch(
        self,
        channel_id: int,
        limit: int,
        *,
        past: StoredPost | None = None,
        until: int = FOREVER,
        author_id: str | None = None,
        newest_first: bool = False,
    ) -> list[StoredPost]:
        start = (until, FOREVER) if newest_first else (0, 0)
        time, post_id = (past.posted_at, past.id) if past else start
        values = {"time": time, "post_id": post_id, "until": until, "author": author_id}
        query = _batch(author_id is not None, newest_first)
        return self._all(query, channel=channel_id, limit=limit, **values)

    def latest(
        self, channel_ids: Collection[int], since: int, limit: int, before: int = FOREVER
    ) -> list[int]:
        channels = padded(list(channel_ids))
        rows = self._session.rows(
            _LATEST, channels=channels, since=since, limit=limit, before=before
        )
        return [row[0] for row in rows]

    def add(self, new: StoredPost) -> StoredPost:
        return new._replace(id=self._session.value(_ADD, **_columns(new)))

    def update(self, post_id: int, **changes: Unpack[PostChanges]) -> None:
        self._session.run(_UPDATE, post_id=post_id, **changes)

    def annotate(self, post_id: int, **changes: Unpack[PostChanges]) -> None:
        self._session.run(_OVERWRITE, post_id=post_id, **changes)

    def checks_due(self, platform: str, now: int, per_chat: int) -> list[tuple[Channel, int]]:
        rows = self._session.rows(_CHECKS_DUE, platform=platform, now=now, limit=per_chat)
        return [(stored_channel(row[1:]).channel, row[0]) for row in rows]

    def hasten_checks(self, beside: Channel, now: int) -> None:
        place = {"platform": beside.platform, "chat": beside.chat}
        self._session.run(_HASTEN_CHECKS, **place, now=now, check_at=now)

    def move(self, copies: Sequence[StoredSighting], moved: StoredPost) -> None:
        self._session.run(_OVERWRITE, post_id=moved.id, **_columns(moved))
        for copy in copies:
            row = {"old_channel_id": copy.post.channel_id, "old_seen_at": copy.seen_at}
            row |= {"old_sighting_id": copy.id, "channel_id": moved.channel_id}
            for key in copy.sighting.keys:
                self._session.run(_MOVE_KEY, old_key=key, **row)

    def delete(self, post_id: int) -> None:
        self._session.run(_DELETE, post_id=post_id)

    def due(self, platform: str, per_chat: int) -> list[tuple[Channel, int, int]]:
        due = self._session.rows(_DUE, platform=platform, limit=per_chat)
        found = map(stored_channel, self._session.rows(_CHANNELS_DUE) if due else ())
        channels = {stored.id: stored.channel for stored in found}
        return [
            (channels[at], post_id, revision) for at, post_id, revision in due if at in channels
        ]

    def set_later_pending(
        self, copy: StoredSighting, keys: Collection[int], since: int, now: int
    ) -> int:
        return self._for_keys(
            _SET_PENDING_LATER,
            keys,
            channel=copy.post.channel_id,
            time=copy.seen_at,
            post_id=copy.post.id,
            tie=copy.post.sequence,
            since=since,
            now=now,
        )

    def set_pending_across(self, beside: Channel, keys: Collection[int] | None, now: int) -> int:
        place = {"platform": beside.platform, "chat": beside.chat, "now": now}
        if keys is None:
            return self._session.run(_SET_PENDING_ACROSS, **place).rowcount
        return self._for_keys(_SET_PENDING_ACROSS_KEY, keys, name=beside.id, **place)

    def _for_keys(self, statement: ClauseElement, keys: Collection[int], **values: Any) -> int:
        return sum(self._session.run(statement, sought=key, **values).rowcount for key in keys)

    def set_retries_pending(self, now: int) -> int:
        return self._session.run(_SET_PENDING_RETRIES, now=now).rowcount

    def settle(self, seen: StoredPost) -> bool:
        return self._session.run(_SETTLE, post_id=seen.id, seen=seen.revision).rowcount == 1

    def claim(self, post_id: int) -> bool:
        return self._session.claim(post_id)

    def release(self, post_id: int) -> None:
        self._session.release(post_id)
