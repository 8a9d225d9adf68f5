"""Tombstones of what was forgotten."""

from collections.abc import Collection

from sqlalchemy import bindparam, delete, select

from bot.model import FOREVER, Channel
from bot.records import Tombstone
from storage.session import Session
from storage.tables import tombstone

_IN_CHAT = (tombstone.c.platform == bindparam("platform")) & (tombstone.c.chat == bindparam("chat"))
_FIND = select(tombstone.c.subject, tombstone.c.until).where(
    _IN_CHAT,
    tombstone.c.subject.in_(bindparam("subjects", expanding=True)),
    (tombstone.c.channel == bindparam("channel")) | (tombstone.c.channel == ""),
)
_ALL = select(*(tombstone.c[name] for name in Tombstone._fields)).order_by(*tombstone.primary_key)
_CHATS = select(tombstone.c.platform, tombstone.c.chat).distinct()
_DELETE = delete(tombstone).where(_IN_CHAT, tombstone.c.until <= bindparam("time"))


class SqlTombstones:
    def __init__(self, session: Session) -> None:
        self._session = session
        upsert = session.upsert(tombstone)
        self._put = upsert.on_conflict_do_update(
            index_elements=list(tombstone.primary_key),
            set_={name: upsert.excluded[name] for name in ("until", "made_at")},
        )

    def find(self, channel: Channel, subjects: Collection[str]) -> dict[str, int]:
        rows = self._session.rows(
            _FIND,
            platform=channel.platform,
            chat=channel.chat,
            channel=channel.id,
            subjects=list(subjects),
        )
        return {row[0]: row[1] for row in rows}

    def all(self) -> list[Tombstone]:
        return [Tombstone._make(row) for row in self._session.rows(_ALL)]

    def chats(self) -> set[tuple[str, str]]:
        return {(row[0], row[1]) for row in self._session.rows(_CHATS)}

    def of_chat(self, platform: str, chat: str) -> list[Tombstone]:
        rows = self._session.rows(_ALL.where(_IN_CHAT), platform=platform, chat=chat)
        return [Tombstone._make(row) for row in rows]

    def put(self, new: Tombstone) -> None:
        self._session.run(self._put, **new._asdict())

    def delete_chat(self, platform: str, chat: str, ended_by: int = FOREVER) -> None:
        self._session.run(_DELETE, platform=platform, chat=chat, time=ended_by)
