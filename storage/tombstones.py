"""Tombstones of what was forgotten."""

from collections.abc import Collection
from functools import cache

from sqlalchemy import ClauseElement, bindparam, delete, select, text

from bot.model import FOREVER, Channel
from bot.records import Tombstone
from storage.session import Session
from storage.tables import tombstone

_IN_CHAT = (tombstone.c.platform == bindparam("platform")) & (tombstone.c.chat == bindparam("chat"))
_ALL = select(*(tombstone.c[name] for name in Tombstone._fields)).order_by(*tombstone.primary_key)
_GET = _ALL.where(*(column == bindparam(column.name) for column in tombstone.primary_key))
_CHATS = select(tombstone.c.platform, tombstone.c.chat).distinct()
_DELETE = delete(tombstone).where(_IN_CHAT, tombstone.c.until <= bindparam("time"))


@cache
def _find(count: int) -> ClauseElement:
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
    def __init__(self, session: Session) -> None:
        self._session = session
        upsert = session.upsert(tombstone)
        self._put = upsert.on_conflict_do_update(
            index_elements=list(tombstone.primary_key),
            set_={name: upsert.excluded[name] for name in ("until", "made_at")},
        )

    def find(self, channel: Channel, subjects: Collection[str]) -> dict[str, int]:
        named = {f"subject{number}": subject for number, subject in enumerate(subjects)}
        place = {"platform": channel.platform, "chat": channel.chat, "channel": channel.id}
        rows = self._session.rows(_find(len(named)), **place, **named)
        return {subject: until for subject, until in rows if until is not None}

    def get(self, platform: str, chat: str, channel: str, subject: str) -> Tombstone | None:
        key = {"platform": platform, "chat": chat, "channel": channel, "subject": subject}
        return next(map(Tombstone._make, self._session.rows(_GET, **key)), None)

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
