"""Small named values, such as how far a rebuild or a catch-up has come."""

from sqlalchemy import select

from storage.session import Session
from storage.tables import note


class Notes:
    def __init__(self, session: Session) -> None:
        self._session = session

    def get(self, name: str) -> str | None:
        return self._session.run(select(note.c.value).where(note.c.name == name)).scalar()

    def all(self) -> dict[str, str]:
        return dict(self._session.run(select(note)).all())

    def put(self, name: str, value: str) -> None:
        upsert = self._session.upsert(note).values(name=name, value=value)
        self._session.run(
            upsert.on_conflict_do_update(index_elements=["name"], set_={"value": value})
        )
