"""The lines of dejalink's own export. Every later release must read all that this one writes.

Only facts are needed to restore; canonical URLs and keys are derived again on the way in.
Version 2 only added to version 1, so one set of models reads both.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, TypeAdapter, model_validator

from bot.chat.preferences.table import SETTINGS, Mode
from bot.model import FOREVER, LAST_DATE
from bot.records import Form

VERSION = 2

# Strict, because a program that rewrote a large number as a float has rounded it.
Number = Annotated[StrictInt, Field(gt=-FOREVER, lt=2**63)]
Time = Annotated[int, Field(ge=0, le=FOREVER)]
Count = Annotated[int, Field(ge=0, lt=2**30)]
Words = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f-\x9f]*$", max_length=1000)]
Id = Number | Name


class Header(BaseModel):
    type: Literal["dejalink"] = "dejalink"
    version: int = VERSION


class ScopeSettings(BaseModel):
    """Besides these, every setting of the table."""

    model_config = ConfigDict(extra="allow")

    earlier_modes: list[tuple[Time, Mode | None]] | None = None
    ignore: dict[str, bool] | None = None
    greeted: bool | None = None
    moved: bool | None = None

    @model_validator(mode="after")
    def _check_by_the_table(self) -> Self:
        given: dict[str, Any] = self.__pydantic_extra__ or {}
        for name, value in list(given.items()):
            if name not in SETTINGS or value is None:
                del given[name]
            elif not (isinstance(value, str) and SETTINGS[name].parse(value) == value):
                raise ValueError(f"{name} cannot have this value")
        return self


class ChannelLine(BaseModel):
    """The posts that follow are this channel's."""

    type: Literal["channel"] = "channel"
    platform: Name
    id: Name
    space: Name
    parent: Name | None = None
    private: bool = False
    jump_prefix: Name | None = None
    title: Name | None = None
    public_thread: bool = False
    settings: ScopeSettings = ScopeSettings()
    removed_at: Time | None = None


class MarkLine(BaseModel):
    type: Literal["mark"] = "mark"
    platform: Name
    space: Name
    channel: Name
    subject: Name
    until: Time


class NoteLine(BaseModel):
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
    seen_at: Annotated[int, Field(ge=0, le=LAST_DATE)] | None = None
    item_id: Id | None = None
    implied: bool = False
    may_be_signature: bool = False
    failed_visits: Count = 0
    retry_at: Time | None = None


class PostLine(BaseModel):
    type: Literal["post"] = "post"
    message_id: Id | None = None
    author_id: Name
    author_name: Words
    posted_at: Annotated[int, Field(ge=0, le=LAST_DATE)]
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
    sequence: Number | None = None  # in version 1, the message id
    permalink: Words | None = None
    album: Name | None = None
    repost_id: Id | None = None
    answer_form: Form = "reply"
    cites_elsewhere: bool = False
    sightings: list[SightingFacts] = []


class End(BaseModel):
    """Its absence shows that a file was cut off."""

    type: Literal["end"] = "end"


AnyLine = Header | ChannelLine | MarkLine | NoteLine | PostLine | End
LINE: TypeAdapter[AnyLine] = TypeAdapter(Annotated[AnyLine, Field(discriminator="type")])
