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
HAS_DIGEST = text("""replace(settings, '"digest"', '') <> settings""")  # alike in both databases


def _where_set(name: str, *columns: str) -> Index:
    """Holds only the rows in which its last column is set."""
    is_set = text(f"{columns[-1]} IS NOT NULL")
    return Index(name, *columns, sqlite_where=is_set, postgresql_where=is_set)


class ChannelRow(SQLModel, table=True):
    """A channel, or a server's or platform's default settings."""

    __tablename__ = "channel"
    __table_args__ = (
        UniqueConstraint("platform", "name", name="channel_name"),
        Index("channel_chat", "platform", "chat"),
        Index("channel_digest", "platform", sqlite_where=HAS_DIGEST, postgresql_where=HAS_DIGEST),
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
    encrypted: bool


class LinkRow(SQLModel, table=True):
    """A canonical URL. All chats share the row, so it holds nothing that any of them found out."""

    __tablename__ = "link"

    identity: str = Field(primary_key=True)
    url: str


class PostRow(SQLModel, table=True):
    __tablename__ = "post"
    __table_args__ = (
        UniqueConstraint("channel_id", "message_id", name="post_message"),
        Index("post_time", "channel_id", "posted_at"),
        Index("post_author", "channel_id", "author_id", "posted_at"),
        _where_set("post_answer", "channel_id", "answer_id"),
        _where_set("post_due", "channel_id", "due_at"),
        _where_set("post_album", "channel_id", "album"),
        _where_set("post_repost", "channel_id", "repost_id"),
        _where_set("post_check", "check_at"),
        _where_set("post_planned", "channel_id", "check_at"),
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
    check_at: int | None = Field(sa_type=BigInteger)
    sending_at: int | None = Field(sa_type=BigInteger)
    reads_since: int = Field(sa_type=BigInteger)
    automated: bool


class SightingRow(SQLModel, table=True):
    __tablename__ = "sighting"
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


class LookupRow(SQLModel, table=True):
    """Every key of every sighting: one index that finds a channel's earliest copies of anything.

    It has no foreign keys, since checking them on delete would need a second index.
    """

    __tablename__ = "lookup"
    __table_args__ = ({"sqlite_with_rowid": False},)

    channel_id: int = Field(primary_key=True, sa_type=BigInteger)
    key: int = Field(primary_key=True, sa_type=BigInteger)
    seen_at: int = Field(primary_key=True, sa_type=BigInteger)
    sighting_id: int = Field(primary_key=True, sa_type=BigInteger)


class TombstoneRow(SQLModel, table=True):
    __tablename__ = "tombstone"

    platform: str = Field(primary_key=True)
    chat: str = Field(primary_key=True)
    subject: str = Field(primary_key=True)
    channel: str = Field(primary_key=True)
    until: int = Field(sa_type=BigInteger)
    made_at: int | None = Field(sa_type=BigInteger)


class CursorRow(SQLModel, table=True):
    __tablename__ = "cursor"

    name: str = Field(primary_key=True)
    value: str


class InboxRow(SQLModel, table=True):
    __tablename__ = "inbox"
    __table_args__ = (Index("inbox_chat", "platform", "chat", "due_at", "id"), NEVER_REUSE_IDS)

    id: int = Field(primary_key=True, sa_type=RowId)
    platform: str
    chat: str
    event: str  # JSON
    due_at: int | None = Field(sa_type=BigInteger)
    failures: int


class UpgradeRow(SQLModel, table=True):
    __tablename__ = "upgrade"

    platform: str = Field(primary_key=True)
    old_chat: str = Field(primary_key=True)
    chat: str
    channel: str


class ChatRow(SQLModel, table=True):
    __tablename__ = "chat"

    platform: str = Field(primary_key=True)
    chat: str = Field(primary_key=True)
    served: bool
    title: str | None
    decided_at: int | None = Field(sa_type=BigInteger)
    denied: bool


class OwnerRow(SQLModel, table=True):
    __tablename__ = "owner"

    platform: str = Field(primary_key=True)
    user_id: str = Field(primary_key=True)


class MemberRow(SQLModel, table=True):
    __tablename__ = "member"

    platform: str = Field(primary_key=True)
    chat: str = Field(primary_key=True)
    user_id: str = Field(primary_key=True)
    joined_at: int = Field(sa_type=BigInteger)


class DigestRow(SQLModel, table=True):
    __tablename__ = "digest"

    platform: str = Field(primary_key=True)
    chat: str = Field(primary_key=True)
    channel: str = Field(primary_key=True)
    due_at: int = Field(sa_type=BigInteger)


class SentListRow(SQLModel, table=True):
    __tablename__ = "sent_list"
    __table_args__ = (_where_set("sent_list_due", "due_at"),)

    platform: str = Field(primary_key=True)
    chat: str = Field(primary_key=True)
    channel: str = Field(primary_key=True)
    message_id: str = Field(primary_key=True)
    sent_at: int = Field(sa_type=BigInteger)
    request: str
    reader_id: str | None
    due_at: int | None = Field(sa_type=BigInteger)


class ListEntryRow(SQLModel, table=True):
    """It has no foreign key: an entry that outlives its post shows which list to correct."""

    __tablename__ = "list_entry"
    __table_args__ = (Index("list_entry_post", "post_id"),)

    platform: str = Field(primary_key=True)
    chat: str = Field(primary_key=True)
    channel: str = Field(primary_key=True)
    message_id: str = Field(primary_key=True)
    post_id: int = Field(primary_key=True, sa_type=BigInteger)


metadata = SQLModel.metadata
channel = metadata.tables["channel"]
link = metadata.tables["link"]
post = metadata.tables["post"]
sighting = metadata.tables["sighting"]
lookup = metadata.tables["lookup"]
tombstone = metadata.tables["tombstone"]
sent_list = metadata.tables["sent_list"]
list_entry = metadata.tables["list_entry"]
inbox = metadata.tables["inbox"]
