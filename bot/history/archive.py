"""The lines of dejalink's own export. Every later release must read all that this one writes.

Only facts are needed to restore; canonical URLs and keys are derived again on the way in.
"""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

from bot.chat.preferences import Mode, period
from bot.model import FOREVER, LAST_DATE

VERSION = 1


def _is_period(text: str) -> str:
    if not period(text):
        raise ValueError("must be a length such as 7d, or forever")
    return text


Id = Annotated[int, Field(gt=-FOREVER, lt=2**63)]
Time = Annotated[int, Field(ge=0, le=FOREVER)]
Count = Annotated[int, Field(ge=0, lt=2**30)]
Words = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f-\x9f]*$", max_length=200)]


class Header(BaseModel):
    type: Literal["dejalink"] = "dejalink"
    version: int = VERSION


class ScopeSettings(BaseModel):
    mode: Mode | None = None
    earlier_modes: list[tuple[Time, Mode | None]] | None = None
    window: Annotated[str, AfterValidator(_is_period)] | None = None
    headlines: Literal["on", "off"] | None = None
    fetch: Literal["on", "off"] | None = None
    ignore: dict[str, bool] | None = None


class ChannelLine(BaseModel):
    """The posts that follow are this channel's."""

    type: Literal["channel"] = "channel"
    platform: Name
    id: Name
    space: Name
    parent: Name | None = None
    private: bool = False
    jump_prefix: Name | None = None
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


class PostLine(BaseModel):
    type: Literal["post"] = "post"
    message_id: Id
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
    answer_digest: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    answers_sent: Count = 0
    due_at: Time | None = None
    sightings: list[SightingFacts] = []


class End(BaseModel):
    """Its absence shows that a file was cut off."""

    type: Literal["end"] = "end"


AnyLine = Header | ChannelLine | MarkLine | NoteLine | PostLine | End
LINE: TypeAdapter[AnyLine] = TypeAdapter(Annotated[AnyLine, Field(discriminator="type")])
