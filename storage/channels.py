"""Channels and their settings."""

import json
from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import bindparam, delete, exists, func, select, update

from bot.model import Channel
from bot.records import StoredChannel
from storage.session import AnyRow, Session
from storage.tables import HAS_DIGEST, channel, lookup

IN_CHAT = (channel.c.platform == bindparam("platform")) & (channel.c.chat == bindparam("chat"))
# One key at a time. Given a list, PostgreSQL may read all of a channel that it takes for small.
HAS_KEY = lookup.c.key == bindparam("sought")

_DESCRIBED = [field.name for field in fields(Channel) if field.name != "id"]
_FIND = select(channel).where(
    channel.c.platform == bindparam("platform"),
    channel.c.name.in_(bindparam("names", expanding=True)),
)
_WITH_KEY = select(channel).where(
    IN_CHAT,
    channel.c.name != bindparam("name"),
    exists().where(
        lookup.c.channel_id == channel.c.id,
        HAS_KEY,
        lookup.c.seen_at >= bindparam("since"),
    ),
)
# Of every platform. Given one, SQLite may choose another index, and read all of its channels.
_WITH_DIGEST = select(channel).where(HAS_DIGEST)
_THIS = channel.c.id == bindparam("channel_id")
_UPDATE = update(channel).where(_THIS)
_DELETE = delete(channel).where(_THIS)


def stored_channel(row: AnyRow) -> StoredChannel:
    row_id, *before, settings, removed_at, title, public_thread, encrypted = row
    described = Channel(*[*before, title, public_thread, encrypted])
    return StoredChannel(row_id, described, json.loads(settings), removed_at)


class SqlChannels:
    def __init__(self, session: Session) -> None:
        self._session = session
        upsert = session.upsert(channel)
        given = {name: upsert.excluded[name] for name in ("chat", "private", "jump_prefix")}
        if_given: dict[str, Any] = {
            n: func.coalesce(upsert.excluded[n], channel.c[n]) for n in ("parent", "title")
        }
        if_given |= {n: upsert.excluded[n] | channel.c[n] for n in ("public_thread", "encrypted")}
        self._save = upsert.on_conflict_do_update(
            index_elements=["platform", "name"], set_=given | if_given
        ).returning(channel.c.id)

    def find(self, platform: str, ids: Sequence[str]) -> dict[str, StoredChannel]:
        found = map(stored_channel, self._session.rows(_FIND, platform=platform, names=list(ids)))
        return {stored.channel.id: stored for stored in found}

    def get(self, wanted: Channel) -> StoredChannel | None:
        return self.find(wanted.platform, [wanted.id]).get(wanted.id)

    def all(self, platform: str | None = None, chat: str | None = None) -> list[StoredChannel]:
        query = select(channel).order_by(channel.c.id)
        if platform is not None:
            query = query.where(channel.c.platform == platform)
        if chat is not None:
            query = query.where(channel.c.chat == chat)
        return [stored_channel(row) for row in self._session.rows(query)]

    def with_digest(self, platform: str) -> list[StoredChannel]:
        found = map(stored_channel, self._session.rows(_WITH_DIGEST))
        return [stored for stored in found if stored.channel.platform == platform]

    def with_keys(self, beside: Channel, keys: Collection[int], since: int) -> list[StoredChannel]:
        place = {"platform": beside.platform, "chat": beside.chat, "name": beside.id}
        found = (self._session.rows(_WITH_KEY, sought=key, since=since, **place) for key in keys)
        return [stored_channel(row) for row in {row for rows in found for row in rows}]

    def save(self, new: Channel) -> int:
        values = {name: getattr(new, name) for name in _DESCRIBED}
        return int(self._session.value(self._save, name=new.id, settings="{}", **values))

    def set_settings(self, channel_id: int, settings: dict[str, Any]) -> None:
        self._session.run(_UPDATE, channel_id=channel_id, settings=json.dumps(settings))

    def set_removed(self, platform: str, chat: str, at: int | None) -> None:
        in_chat = (channel.c.platform == platform) & (channel.c.chat == chat)
        # A second notice must not put the erasure off.
        changes = channel.c.removed_at.is_(None) if at else channel.c.removed_at.is_not(None)
        self._session.run(update(channel).where(in_chat & changes), removed_at=at)

    def delete(self, channel_id: int) -> None:
        self._session.run(_DELETE, channel_id=channel_id)
