"""The lines of dejalink's own export. Every later release must read all that this one writes.

Only facts are needed to restore; canonical URLs and keys are derived again on the way in.
`bot.history.older` brings the lines of earlier versions up to date. The file says `space` for a
chat, `mark` for a tombstone and `note` for a cursor, as it always has.
"""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictInt,
    TypeAdapter,
    field_validator,
    model_validator,
)

from bot.chat.inbox import rows
from bot.chat.preferences.table import SETTINGS, Mode
from bot.model import FOREVER, LAST_DATE
from bot.records import Fact, Form, LastDigest, Member, Owner, SentList, StoredChat, Upgrade

VERSION = 3


def _as_text(message_id: int | str) -> str | None:
    """Up to version 2 an id could be a number, and one below one meant that it was not known."""
    if isinstance(message_id, str):
        return message_id
    return str(message_id) if message_id > 0 else None


def _in_milliseconds(time: int) -> int:
    """No chat was there in early 1970, so a time of ten digits can only be in seconds."""
    return time * 1000 if 10**9 <= time < 10**10 else time


# Strict, because a program that rewrote a large number as a float has rounded it.
Number = Annotated[StrictInt, Field(gt=-FOREVER, lt=2**63)]
Time = Annotated[int, Field(ge=0, le=FOREVER), AfterValidator(_in_milliseconds)]
Date = Annotated[int, Field(ge=0, le=LAST_DATE), AfterValidator(_in_milliseconds)]
Count = Annotated[int, Field(ge=0, lt=2**30)]
Words = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f-\x9f]*$", max_length=1000)]
Id = Annotated[Number | Name, AfterValidator(_as_text)]


class InChat(BaseModel):
    model_config = ConfigDict(validate_by_name=True)

    type: str
    platform: Name
    chat: Name = Field(alias="space")


class Header(BaseModel):
    type: Literal["dejalink"] = "dejalink"
    version: int = VERSION


class ScopeSettings(BaseModel):
    """Besides these, every setting of the table."""

    model_config = ConfigDict(extra="allow")

    earlier_modes: list[tuple[Time, Mode | None]] | None = None
    ignore: dict[str, bool] | None = None
    greeted: bool | None = None

    @model_validator(mode="after")
    def _check_by_the_table(self) -> Self:
        given: dict[str, Any] = self.__pydantic_extra__ or {}
        for name, value in list(given.items()):
            if name not in SETTINGS or value is None:
                del given[name]
            elif not (isinstance(value, str) and SETTINGS[name].parse(value) == value):
                raise ValueError(f"{name} cannot have this value")
        return self


class ChannelLine(InChat):
    """The posts that follow are this channel's."""

    type: Literal["channel"] = "channel"
    id: Name
    parent: Name | None = None
    private: bool = False
    jump_prefix: Name | None = None
    title: Name | None = None
    public_thread: bool = False
    encrypted: bool = False
    settings: ScopeSettings = ScopeSettings()
    removed_at: Time | None = None


class TombstoneLine(InChat):
    type: Literal["mark"] = "mark"
    channel: Name
    subject: Name
    until: Time
    made_at: Time | None = None


class CursorLine(BaseModel):
    type: Literal["note"] = "note"
    name: Name
    value: Words


class PageFacts(BaseModel):
    title: Words | None = None
    site_name: Words | None = None
    summary: Words | None = None
    picture: Words | None = None


class SightingFacts(BaseModel):
    posted_url: Words
    url: Words | None = None  # for whoever reads the file
    spoiler: bool = False
    quoted: bool = False
    preview_title: Words | None = None
    visited: bool = False
    resolved_url: Words | None = None
    landing_url: Words | None = None
    page_title: Words | None = None
    site_wide: bool | None = None
    page: PageFacts | None = None
    declared_url: Words | None = None
    seen_at: Date | None = None
    item_id: Id | None = None
    implied: bool = False
    may_be_signature: bool = False
    failed_visits: Count = 0
    retry_at: Time | None = None


class ListedIn(BaseModel):
    """One of the lists of its chat."""

    channel: Name
    message_id: Name


class PostLine(BaseModel):
    type: Literal["post"] = "post"
    message_id: Id | None = None
    author_id: Name
    author_name: Words
    posted_at: Date
    edited_at: Time | None = None
    reply_to: Id | None = None
    links_skipped: Count = 0
    imported: bool = False
    muted: bool = False
    answer_id: Id | None = None
    answer_reply_to: Id | None = None
    answer_digest: Annotated[StrictInt, Field(ge=-(2**63), lt=2**63)] | None = None
    answers_sent: Count = 0
    due_at: Time | None = None
    revision: Count = 0
    sequence: Number = 0
    permalink: Words | None = None
    album: Name | None = None
    repost_id: Id | None = None
    answer_form: Form = "reply"
    cites_elsewhere: bool = False
    check_at: Time | None = None
    sending_at: Time | None = None
    reads_since: Time = 0
    automated: bool = False
    sightings: list[SightingFacts] = []
    listed_in: list[ListedIn] | None = None

    @model_validator(mode="before")
    @classmethod
    def _order_by_a_numeric_id(cls, line: Any) -> Any:
        """Version 1 had no sequence."""
        if isinstance(line, dict) and line.get("sequence") is None:
            message_id = line.get("message_id")
            return line | {"sequence": message_id if isinstance(message_id, int) else 0}
        return line


class EventLine(BaseModel):
    """A row of the inbox."""

    type: Literal["event"] = "event"
    event: dict[str, Any]
    due_at: Time | None = None

    @field_validator("event")
    @classmethod
    def _check_that_it_is_one(cls, event: dict[str, Any]) -> dict[str, Any]:
        try:
            channel = rows.decode(json.dumps(event)).channel
            TypeAdapter(list[Name]).validate_python([channel.platform, channel.chat])
        except (KeyError, TypeError, ValueError):
            raise ValueError("this is no event") from None
        return event


class UpgradeLine(InChat):
    type: Literal["upgrade"] = "upgrade"
    old_chat: Name = Field(alias="old_space")
    channel: Name


class ChatLine(InChat):
    type: Literal["chat"] = "chat"
    served: bool
    title: Name | None = None
    decided_at: Time | None = None
    denied: bool = False


class OwnerLine(BaseModel):
    type: Literal["owner"] = "owner"
    platform: Name
    user_id: Name


class MemberLine(InChat):
    type: Literal["member"] = "member"
    user_id: Name
    joined_at: Time


class DigestLine(InChat):
    type: Literal["digest"] = "digest"
    channel: Name
    due_at: Time


class ListLine(InChat):
    type: Literal["list"] = "list"
    channel: Name
    message_id: Name
    sent_at: Time
    request: Words
    reader_id: Name | None = None
    due_at: Time | None = None


class End(BaseModel):
    """Its absence shows that a file was cut off."""

    type: Literal["end"] = "end"


FactLine = UpgradeLine | ChatLine | OwnerLine | MemberLine | DigestLine | ListLine
FACTS: dict[type[FactLine], type[Fact]] = {
    UpgradeLine: Upgrade,
    ChatLine: StoredChat,
    OwnerLine: Owner,
    MemberLine: Member,
    DigestLine: LastDigest,
    ListLine: SentList,
}
AnyLine = Header | ChannelLine | PostLine | TombstoneLine | FactLine | EventLine | CursorLine | End
LINE: TypeAdapter[AnyLine] = TypeAdapter(Annotated[AnyLine, Field(discriminator="type")])
