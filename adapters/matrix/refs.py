"""What a `Fetch` can stand for. The inbox stores these as JSON, so each form must stay readable."""

from pydantic import BaseModel, ConfigDict, TypeAdapter

from adapters.matrix.rooms import PLATFORM
from bot.model import Fetch, whole_chat


class MatrixRef(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a form is known by the names of its fields

    def fetch(self, room_id: str, *, in_order: bool) -> Fetch:
        return Fetch(whole_chat(PLATFORM, room_id), self.model_dump_json(), in_order=in_order)


class GapRef(MatrixRef):
    """The room's events between two tokens."""

    start: str
    until: str
    at: int  # none of them can be older
    member: bool  # False before the bot's join, where messages are not its business


class HistoryRef(MatrixRef):
    """How far /backfill has come."""

    backwards: bool
    token: str | None = None
    at: int = 0  # of the newest event so far
    lacks_keys: bool = False  # to some message so far


class EventRef(MatrixRef):
    """An edit, a command that needs its parent, or a message whose key has not come."""

    event: str
    at: int
    session: str | None = None  # the id of that key
    sender: str = ""  # who is to give it
    missed_at: int | None = None  # when the bot began to wait for it


class UndoneEditRef(MatrixRef):
    """A redacted edit, without which its post has the earlier text again."""

    edit: str
    post: str
    at: int


class JoinRef(MatrixRef):
    inviter: str
    direct: bool
    successor: str | None = None  # the room to join, if it is not yet served and so has no queue


class LeaveRef(MatrixRef):
    leave: str  # the room's id


AnyRef = GapRef | HistoryRef | EventRef | UndoneEditRef | JoinRef | LeaveRef
_FORMS: TypeAdapter[AnyRef] = TypeAdapter(AnyRef)


def ref_of(fetch: Fetch) -> AnyRef:
    return _FORMS.validate_json(fetch.ref) if fetch.ref else HistoryRef(backwards=True)
