"""Page facts move to the sighting, message ids become text, and posts gain what is new."""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ID_COLUMNS = "message_id", "reply_to", "answer_id", "answer_reply_to"
PAGE_FACTS = "site_name", "summary", "picture"
A_DAY = 86_400_000


def upgrade() -> None:
    op.add_column("channel", sa.Column("title", sa.String()))
    op.add_column("channel", _required("public_thread", sa.Boolean(), sa.false()))
    op.execute("ALTER TABLE lookup RENAME COLUMN posted_at TO seen_at")
    _posts()
    _sightings()
    _marks_and_notes()


def _required(name: str, kind: Any, default: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=default)


def _index_where(name: str, table: str, columns: list[str], condition: str = "") -> None:
    where = sa.text(condition or f"{columns[-1]} IS NOT NULL")
    op.create_index(name, table, columns, sqlite_where=where, postgresql_where=where)


def _posts() -> None:
    for column in (
        _required("sequence", sa.BigInteger(), "0"),
        sa.Column("permalink", sa.String()),
        sa.Column("album", sa.String()),
        sa.Column("repost_id", sa.String()),
        _required("answer_form", sa.String(), "reply"),
        _required("cites_elsewhere", sa.Boolean(), sa.false()),
    ):
        op.add_column("post", column)
    op.execute("UPDATE post SET sequence = message_id")
    if op.get_bind().dialect.name == "sqlite":
        _retype_ids_on_sqlite()
    else:
        retype = ", ".join(f"ALTER {name} TYPE varchar" for name in ID_COLUMNS)
        op.execute(f"ALTER TABLE post {retype}, ALTER message_id DROP NOT NULL")
    op.create_index("post_author", "post", ["channel_id", "author_id", "posted_at"])
    _index_where("post_album", "post", ["channel_id", "album"])
    _index_where("post_repost", "post", ["channel_id", "repost_id"])
    _index_where("post_cites", "post", ["channel_id"], "cites_elsewhere")


def _retype_ids_on_sqlite() -> None:
    """SQLite cannot alter a column, so the table is made again from its own definition."""
    rows = op.get_bind().exec_driver_sql(
        "SELECT sql FROM sqlite_master WHERE tbl_name = 'post' AND sql IS NOT NULL"
        " ORDER BY type = 'index'"
    )
    table, *indexes = rows.scalars()
    table = table.replace("message_id BIGINT NOT NULL", "message_id BIGINT")
    for name in ID_COLUMNS:
        table = table.replace(f"\t{name} BIGINT", f"\t{name} VARCHAR")
    for statement in (
        "PRAGMA defer_foreign_keys = ON",  # sightings have their posts back before the commit
        "CREATE TABLE old_post AS SELECT * FROM post",
        "DROP TABLE post",
        table,
        "INSERT INTO post SELECT * FROM old_post",
        "DROP TABLE old_post",
        *indexes,
    ):
        op.execute(statement)


def _sightings() -> None:
    columns: tuple[sa.Column[Any], ...] = (
        sa.Column("declared_key", sa.BigInteger()),
        sa.Column("declared_url", sa.String()),
        sa.Column("seen_at", sa.BigInteger()),
        sa.Column("item_id", sa.String()),
        _required("implied", sa.Boolean(), sa.false()),
        _required("may_be_signature", sa.Boolean(), sa.false()),
        _required("failed_visits", sa.Integer(), "0"),
        sa.Column("retry_at", sa.BigInteger()),
        _required("was_read", sa.Boolean(), sa.false()),
        *(sa.Column(name, sa.String()) for name in PAGE_FACTS),
    )
    for column in columns:
        op.add_column("sighting", column)
    _index_where("sighting_item", "sighting", ["item_id"])
    _index_where("sighting_retry", "sighting", ["retry_at"])
    # Only where the sighting's own visit read the page. Any other had it from another's visit,
    # which may have been another chat's.
    facts = ", ".join(f"{name} = link.{name}" for name in ("was_read", *PAGE_FACTS))
    op.execute(
        f"UPDATE sighting SET {facts} FROM link WHERE link.identity = sighting.identity"
        " AND link.was_read AND visited AND (page_title IS NOT NULL OR link.title IS NULL)"
    )
    for name in ("was_read", "title", *PAGE_FACTS):
        op.execute(f"ALTER TABLE link DROP COLUMN {name}")


def _marks_and_notes() -> None:
    # A forgotten post was made before today. Saying so lets a retention period end its mark.
    # The latest post stands in for a clock that has not been set yet, as just after a boot.
    latest = op.get_bind().exec_driver_sql("SELECT max(posted_at) FROM post").scalar() or 0
    op.execute(
        f"UPDATE mark SET until = {max(latest, time.time_ns() // 1_000_000) + A_DAY}"
        " WHERE substr(subject, 1, 5) = 'post ' OR substr(subject, 1, 7) = 'moment '"
    )
    # Each Discord DM had a note to say that it is one. Now its rows in `channel` say so.
    is_dm_note = "substr(note.name, 1, 19) = 'discord discord.dm.'"
    op.execute(
        "INSERT INTO channel (platform, name, space, private, settings)"
        " SELECT 'discord', 'server\\:' || substr(name, 20), substr(name, 20), true, '{}'"
        f" FROM note WHERE {is_dm_note} ON CONFLICT DO NOTHING"
    )
    op.execute(f"DELETE FROM note WHERE {is_dm_note}")
