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
_CITES = text("cites_elsewhere")


def _where_set(name: str, *columns: str) -> Index:
    """Holds only the rows in which its last column is set."""
    is_set = text(f"{columns[-1]} IS NOT NULL")
    return Index(name, *columns, sqlite_where=is_set, postgresql_where=is_set)


class Channel(SQLModel, table=True):
    """A channel, or a server's or platform's default settings."""

    __table_args__ = (
        UniqueConstraint("platform", "name", name="channel_name"),
        Index("channel_chat", "platform", "chat"),
        NEVER_REUSE_IDS,
    )

    id: int = Field(primary_key=True, sa_type=RowId)
    platform: str
    name: str  # the platform's id for it
    chat: str
    parent: str | None
    private: bool
    jump_prefix: str | None
    settings: str  # JSON
    removed_at: int | None = Field(sa_type=BigInteger)
    title: str | None
    public_thread: bool


class Link(SQLModel, table=True):
    """A canonical URL. All chats share the row, so it holds nothing that any of them found out."""

    identity: str = Field(primary_key=True)
    url: str


class Post(SQLModel, table=True):
    __table_args__ = (
        UniqueConstraint("channel_id", "message_id", name="post_message"),
        Index("post_time", "channel_id", "posted_at"),
        Index("post_author", "channel_id", "author_id", "posted_at"),
        _where_set("post_answer", "channel_id", "answer_id"),
        _where_set("post_due", "channel_id", "due_at"),
        _where_set("post_album", "channel_id", "album"),
        _where_set("post_repost", "channel_id", "repost_id"),
        Index("post_cites", "channel_id", sqlite_where=_CITES, postgresql_where=_CITES),
        NEVER_REUSE_IDS,
    )

    id: int = Field(primary_key=True, sa_type=RowId)
    channel_id: int = Field(foreign_key="channel.id", sa_type=BigInteger)
    message_id: str | None
    author_id: str
    author_name: str
    posted_at: int = Field(sa_type=BigInteger)
    edited_at: int | None = Field(sa_type=BigInteger)
    reply_to: str | None
    links_skipped: int
    imported: bool
    muted: bool
    answer_id: str | None
    answer_reply_to: str | None
    answer_digest: int | None = Field(sa_type=BigInteger)
    answers_sent: int
    due_at: int | None = Field(sa_type=BigInteger)
    revision: int
    sequence: int = Field(sa_type=BigInteger)
    permalink: str | None
    album: str | None
    repost_id: str | None
    answer_form: str
    cites_elsewhere: bool


class Sighting(SQLModel, table=True):
    __table_args__ = (
        Index("sighting_post", "post_id"),
        Index("sighting_link", "identity"),
        _where_set("sighting_item", "item_id"),
        _where_set("sighting_retry", "retry_at"),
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
    declared_key: int | None = Field(sa_type=BigInteger)
    declared_url: str | None
    seen_at: int | None = Field(sa_type=BigInteger)
    item_id: str | None
    implied: bool
    may_be_signature: bool
    failed_visits: int
    retry_at: int | None = Field(sa_type=BigInteger)
    was_read: bool  # the visit found a page; its title is `page_title`
    site_name: str | None
    summary: str | None
    picture: str | None


class Lookup(SQLModel, table=True):
    """Every key of every sighting: one index that finds a channel's earliest copies of anything.

    It has no foreign keys, since checking them on delete would need a second index.
    """

    __table_args__ = ({"sqlite_with_rowid": False},)

    channel_id: int = Field(primary_key=True, sa_type=BigInteger)
    key: int = Field(primary_key=True, sa_type=BigInteger)
    seen_at: int = Field(primary_key=True, sa_type=BigInteger)
    sighting_id: int = Field(primary_key=True, sa_type=BigInteger)


class Tombstone(SQLModel, table=True):
    platform: str = Field(primary_key=True)
    chat: str = Field(primary_key=True)
    subject: str = Field(primary_key=True)
    channel: str = Field(primary_key=True)
    until: int = Field(sa_type=BigInteger)


class Cursor(SQLModel, table=True):
    name: str = Field(primary_key=True)
    value: str


class Inbox(SQLModel, table=True):
    __table_args__ = (Index("inbox_chat", "platform", "chat", "due_at", "id"), NEVER_REUSE_IDS)

    id: int = Field(primary_key=True, sa_type=RowId)
    platform: str
    chat: str
    event: str  # JSON
    due_at: int | None = Field(sa_type=BigInteger)
    failures: int


metadata = SQLModel.metadata
inbox = metadata.tables["inbox"]
channel, link, post, sighting, lookup, tombstone, cursor = (
    metadata.tables[name]
    for name in ("channel", "link", "post", "sighting", "lookup", "tombstone", "cursor")
)
