"""The inbox takes over what adapters kept in notes, ids become plain text, and names change."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

from bot.format2 import convert_note

revision = "0003"
down_revision = "0002"

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
POST_IDS = "message_id", "reply_to", "answer_id", "answer_reply_to", "repost_id"


def upgrade() -> None:
    _rename()
    _add_columns()
    _add_tables()
    _keep_tombstones_of_ids_below_one()
    _note_where_links_were_forgotten()
    _make_ids_plain()
    _sort_out_channels()
    _convert_notes()
    _serve_every_chat()


def _run(statement: str, **values: object) -> Any:
    return op.get_bind().execute(sa.text(statement), values)


def _rename() -> None:
    for old, new in ("mark", "tombstone"), ("note", "cursor"):
        op.rename_table(old, new)
        if op.get_bind().dialect.name == "postgresql":
            op.execute(f"ALTER INDEX IF EXISTS {old}_pkey RENAME TO {new}_pkey")
    op.drop_index("channel_space")
    for table in "channel", "tombstone":
        op.execute(f"ALTER TABLE {table} RENAME COLUMN space TO chat")
    op.create_index("channel_chat", "channel", ["platform", "chat"])


def _required(name: str, kind: Any = sa.String, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _index_where_set(name: str, table: str, *columns: str) -> None:
    is_set = sa.text(f"{columns[-1]} IS NOT NULL")
    op.create_index(name, table, list(columns), sqlite_where=is_set, postgresql_where=is_set)


def _add_columns() -> None:
    op.add_column("post", sa.Column("check_at", sa.BigInteger))
    op.add_column("post", sa.Column("sending_at", sa.BigInteger))
    op.add_column("post", _required("reads_since", sa.BigInteger, server_default="0"))
    op.add_column("post", _required("automated", sa.Boolean, server_default=sa.false()))
    op.add_column("channel", _required("encrypted", sa.Boolean, server_default=sa.false()))
    has = sa.text("""replace(settings, '"digest"', '') <> settings""")
    op.create_index(
        "channel_digest", "channel", ["platform"], sqlite_where=has, postgresql_where=has
    )
    _index_where_set("post_check", "post", "check_at")
    _index_where_set("post_planned", "post", "channel_id", "check_at")
    op.add_column("tombstone", sa.Column("made_at", sa.BigInteger))
    # Each may be an opt-out that was lifted, which an older export must not bring back.
    lifted = "UPDATE tombstone SET made_at = until WHERE subject LIKE :who AND until < :forever"
    _run(lifted, who="author %", forever=2**62)


def _note_where_links_were_forgotten() -> None:
    """Only there is a link also looked for under the keys that it had before."""
    _run(
        """
        INSERT INTO tombstone (platform, chat, channel, subject, until)
        SELECT platform, chat, channel, 'some address', max(until) FROM tombstone
        WHERE subject LIKE :address GROUP BY platform, chat, channel
        """,
        address="address %",
    )


def _add_table(name: str, key: list[str], *columns: sa.Column[Any]) -> None:
    op.create_table(name, *(_required(part, primary_key=True) for part in key), *columns)


def _add_tables() -> None:
    op.create_table(
        "inbox",
        _required("id", ROW_ID, primary_key=True),
        _required("platform"),
        _required("chat"),
        _required("event"),
        sa.Column("due_at", sa.BigInteger),
        _required("failures", sa.Integer),
        sqlite_autoincrement=True,
    )
    op.create_index("inbox_chat", "inbox", ["platform", "chat", "due_at", "id"])
    _add_table("upgrade", ["platform", "old_chat"], _required("chat"), _required("channel"))
    _add_table(
        "chat",
        ["platform", "chat"],
        _required("served", sa.Boolean),
        sa.Column("title", sa.String),
        sa.Column("decided_at", sa.BigInteger),
        _required("denied", sa.Boolean),
    )
    _add_table("owner", ["platform", "user_id"])
    _add_table("member", ["platform", "chat", "user_id"], _required("joined_at", sa.BigInteger))
    _add_table("digest", ["platform", "chat", "channel"], _required("due_at", sa.BigInteger))
    message = ["platform", "chat", "channel", "message_id"]
    _add_table(
        "sent_list",
        message,
        _required("sent_at", sa.BigInteger),
        _required("request"),
        sa.Column("reader_id", sa.String),
        sa.Column("due_at", sa.BigInteger),
    )
    _index_where_set("sent_list_due", "sent_list", "due_at")
    _add_table("list_entry", message, _required("post_id", sa.BigInteger, primary_key=True))
    op.create_index("list_entry_post", "list_entry", ["post_id"])


# Format 2 wrote a numeric id as its digits, and a text id behind a colon. A number below one stood
# for a message whose id was not known.


def _keep_tombstones_of_ids_below_one() -> None:
    """A link that was erased from such a post is from now on known by the post's time.

    Where the whole post was erased, it has a tombstone with its time already.
    """
    found = _run(
        "SELECT platform, channel, subject FROM tombstone"
        " WHERE subject LIKE 'post -% %' OR subject LIKE 'post 0 %'"
    )
    for row in found.mappings().all():
        _, message_id, link = row["subject"].split(" ", 2)
        _run(
            """
            INSERT INTO tombstone (platform, chat, channel, subject, until)
            SELECT old.platform, old.chat, old.channel, 'moment ' || posted_at || :link, until
            FROM channel
            JOIN post ON post.channel_id = channel.id AND post.message_id = :message_id
            JOIN tombstone AS old ON old.platform = channel.platform AND old.chat = channel.chat
            WHERE channel.platform = :platform AND channel.name = :channel
                AND old.channel = channel.name AND old.subject = :subject
            ON CONFLICT DO NOTHING
            """,
            **row,
            message_id=message_id,
            link=f" {link}",
        )


def _make_ids_plain() -> None:
    columns = [*(("post", name) for name in POST_IDS), ("sighting", "item_id")]
    for table, name in columns:
        op.execute(
            f"UPDATE {table} SET {name} = NULL WHERE {name} = '0' OR substr({name}, 1, 1) = '-'"
        )
    # A hand-written import may have given one post the id 12, and another "12".
    op.execute(
        """
        UPDATE post SET message_id = NULL WHERE substr(message_id, 1, 1) = ':' AND EXISTS (
            SELECT 1 FROM post AS twin
            WHERE twin.channel_id = post.channel_id AND twin.message_id = substr(post.message_id, 2)
        )
        """
    )
    for table, name in columns:
        op.execute(
            f"UPDATE {table} SET {name} = substr({name}, 2) WHERE substr({name}, 1, 1) = ':'"
        )


def _serve_every_chat() -> None:
    tables = "channel", "tombstone", "inbox"
    known = " UNION ".join(f"SELECT platform, chat FROM {table}" for table in tables)
    op.execute(
        "INSERT INTO chat (platform, chat, served, denied)"
        f" SELECT platform, chat, true, false FROM ({known}) AS known WHERE chat != ''"
    )


def _sort_out_channels() -> None:
    is_upgrade = "substr(name, 1, 4) = 'was:' AND parent IS NOT NULL"
    op.execute(
        "INSERT INTO upgrade (platform, old_chat, chat, channel)"
        f" SELECT platform, substr(name, 5), chat, parent FROM channel WHERE {is_upgrade}"
    )
    op.execute(f"DELETE FROM channel WHERE {is_upgrade}")
    # What Discord gives in place of the name of a channel that the bot may not view.
    op.execute(
        "UPDATE channel SET title = NULL WHERE platform = 'discord' AND title = '___hidden___'"
    )


def _convert_notes() -> None:
    dms = set(_run("SELECT chat FROM channel WHERE platform = 'discord' AND private").scalars())
    for name, value in _run("SELECT name, value FROM cursor ORDER BY name").all():
        cursor, events = convert_note(name, value, dms)
        if cursor is None:
            _run("DELETE FROM cursor WHERE name = :name", name=name)
        else:
            _run("UPDATE cursor SET value = :value WHERE name = :name", name=name, value=cursor)
        for event, due_at in events:
            _run(
                "INSERT INTO inbox (platform, chat, event, due_at, failures)"
                " VALUES (:platform, :chat, :event, :due_at, 0)",
                platform=event["channel"]["platform"],
                chat=event["channel"]["chat"],
                event=json.dumps(event),
                due_at=due_at,
            )
