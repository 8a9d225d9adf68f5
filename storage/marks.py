"""Marks of what was forgotten."""

from collections.abc import Collection

from sqlalchemy import bindparam, delete, select

from bot.model import FOREVER, Channel
from bot.records import Mark
from storage.session import Session
from storage.tables import mark

_IN_SPACE = (mark.c.platform == bindparam("platform")) & (mark.c.space == bindparam("space"))
_FIND = select(mark.c.subject, mark.c.until).where(
    _IN_SPACE,
    mark.c.subject.in_(bindparam("subjects", expanding=True)),
    (mark.c.channel == bindparam("channel")) | (mark.c.channel == ""),
)
_ALL = select(*(mark.c[name] for name in Mark._fields)).order_by(*mark.primary_key)
_SPACES = select(mark.c.platform, mark.c.space).distinct()
_DELETE = delete(mark).where(_IN_SPACE, mark.c.until <= bindparam("time"))


class Marks:
    def __init__(self, session: Session) -> None:
        self._session = session
        upsert = session.upsert(mark)
        self._put = upsert.on_conflict_do_update(
            index_elements=list(mark.primary_key), set_={"until": upsert.excluded.until}
        )

    def find(self, channel: Channel, subjects: Collection[str]) -> dict[str, int]:
        rows = self._session.rows(
            _FIND,
            platform=channel.platform,
            space=channel.space,
            channel=channel.id,
            subjects=list(subjects),
        )
        return {row[0]: row[1] for row in rows}

    def all(self) -> list[Mark]:
        return [Mark._make(row) for row in self._session.rows(_ALL)]

    def spaces(self) -> set[tuple[str, str]]:
        return {(row[0], row[1]) for row in self._session.rows(_SPACES)}

    def of_space(self, platform: str, space: str) -> list[Mark]:
        rows = self._session.rows(_ALL.where(_IN_SPACE), platform=platform, space=space)
        return [Mark._make(row) for row in rows]

    def put(self, new: Mark) -> None:
        self._session.run(self._put, **new._asdict())

    def delete_space(self, platform: str, space: str, ended_by: int = FOREVER) -> None:
        self._session.run(_DELETE, platform=platform, space=space, time=ended_by)
