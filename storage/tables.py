"""The schema. A change here needs a migration; a test compares the two.

Times are milliseconds since the Unix epoch. Columns are explained in `bot.records`.
"""

from typing import Any

from sqlalchemy import BigInteger, Index, Integer, UniqueConstraint, text
from sqlmodel import Field, SQLModel

# SQLite numbers rows only through a plain INTEGER, which is 64 bits wide there anyway.
RowId: Any = BigInteger().with_variant(Integer(), "sqlite")
# Work in flight names rows by id, so an id must never be given out twice.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


def _where_set(name: str, column: str) -> Index:
    is_set = text(f"{column} IS NOT NULL")
    return Index(name, "channel_id", column, sqlite_where=is_set, postgresql_where=is_set)


class Channel(SQLModel, table=True):
    """A channel, or a server's or platform's default settings."""

    __table_args__ = (
        UniqueConstraint("platform", "name", name="channel_name"),
        Index("channel_space", "platform", "space"),
        NEVER_REUSE_IDS,
    )

    id: int = Field(primary_key=True, sa_type=RowId)
    platform: str
    name: str  # the platform's id for it
    space: str
    parent: str | None
    private: bool
    jump_prefix: str | None
    settings: str  # JSON
    removed_at: int | None = Field(sa_type=BigInteger)


class Link(SQLModel, table=True):
    """A canonical URL and its page as last read. Shared by all chats."""

    identity: str = Field(primary_key=True)
    url: str
    was_read: bool
    title: str | None
    site_name: str | None
    summary: str | None
    picture: str | None


class Post(SQLModel, table=True):
    __table_args__ = (
        UniqueConstraint("channel_id", "message_id", name="post_message"),
        Index("post_time", "channel_id", "posted_at"),
        _where_set("post_answer", "answer_id"),
        _where_set("post_due", "due_at"),
        NEVER_REUSE_IDS,
    )

    id: int = Field(primary_key=True, sa_type=RowId)
    channel_id: int = Field(foreign_key="channel.id", sa_type=BigInteger)
    message_id: int = Field(sa_type=BigInteger)
    author_id: str
    author_name: str
    posted_at: int = Field(sa_type=BigInteger)
    edited_at: int | None = Field(sa_type=BigInteger)
    reply_to: int | None = Field(sa_type=BigInteger)
    links_skipped: int
    imported: bool
    muted: bool
    answer_id: int | None = Field(sa_type=BigInteger)
    answer_reply_to: int | None = Field(sa_type=BigInteger)
    answer_digest: int | None = Field(sa_type=BigInteger)
    answers_sent: int
    due_at: int | None = Field(sa_type=BigInteger)
    revision: int


class Sighting(SQLModel, table=True):
    __table_args__ = (
        Index("sighting_post", "post_id"),
        Index("sighting_link", "identity"),
        NEVER_REUSE_IDS,
    )

    id: int = Field(primary_key=True, sa_type=RowId)
    post_id: int = Field(foreign_key="post.id", sa_type=BigInteger)
    identity: str = Field(foreign_key="link.identity")
    position: int
    posted_url: str
    spoiler: bool
    quoted: bool
    preview_title: str | None
    visited: bool
    resolved_url: str | None
    landing_url: str | None
    page_title: str | None
    site_wide: bool | None
    anchor: str | None
    tidied: bool
    posted_key: int = Field(sa_type=BigInteger)
    address_key: int = Field(sa_type=BigInteger)
    landing_key: int | None = Field(sa_type=BigInteger)
    title_key: int | None = Field(sa_type=BigInteger)


class Lookup(SQLModel, table=True):
    """Every key of every sighting: one index that finds a channel's earliest copies of anything.

    It has no foreign keys, since checking them on delete would need a second index.
    """

    __table_args__ = ({"sqlite_with_rowid": False},)

    channel_id: int = Field(primary_key=True, sa_type=BigInteger)
    key: int = Field(primary_key=True, sa_type=BigInteger)
    posted_at: int = Field(primary_key=True, sa_type=BigInteger)
    sighting_id: int = Field(primary_key=True, sa_type=BigInteger)


class Mark(SQLModel, table=True):
    platform: str = Field(primary_key=True)
    space: str = Field(primary_key=True)
    subject: str = Field(primary_key=True)
    channel: str = Field(primary_key=True)
    until: int = Field(sa_type=BigInteger)


class Note(SQLModel, table=True):
    name: str = Field(primary_key=True)
    value: str


metadata = SQLModel.metadata
channel, link, post, sighting, lookup, mark, note = (
    metadata.tables[name]
    for name in ("channel", "link", "post", "sighting", "lookup", "mark", "note")
)
