"""Small named values, such as how far a rebuild or a catch-up has come."""

from sqlalchemy import bindparam, select

from storage.session import Session
from storage.tables import cursor

_GET = select(cursor.c.value).where(cursor.c.name == bindparam("name"))


class SqlCursors:
    def __init__(self, session: Session) -> None:
        self._session = session
        upsert = session.upsert(cursor)
        self._put = upsert.on_conflict_do_update(
            index_elements=["name"], set_={"value": upsert.excluded.value}
        )

    def get(self, name: str) -> str | None:
        value: str | None = self._session.value(_GET, name=name)
        return value

    def all(self) -> dict[str, str]:
        return {row[0]: row[1] for row in self._session.rows(select(cursor))}

    def put(self, name: str, value: str) -> None:
        self._session.run(self._put, name=name, value=value)
