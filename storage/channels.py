"""Channels and their settings."""

import json
from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, case, delete, select, update

from bot.model import Channel
from bot.records import StoredChannel
from storage.session import AnyRow, Session
from storage.tables import channel, lookup, post

_FIND = select(channel).where(
    channel.c.platform == bindparam("platform"),
    channel.c.name.in_(bindparam("names", expanding=True)),
)


def stored_channel(row: AnyRow) -> StoredChannel:
    row_id, platform, name, space, parent, private, jump_prefix, settings, removed_at = row
    return StoredChannel(
        row_id,
        Channel(platform, name, space, parent, private, jump_prefix),
        json.loads(settings),
        removed_at,
    )


class Channels:
    def __init__(self, session: Session) -> None:
        self._session = session

    def find(self, platform: str, ids: Sequence[str]) -> dict[str, StoredChannel]:
        found = map(stored_channel, self._session.rows(_FIND, platform=platform, names=list(ids)))
        return {stored.channel.id: stored for stored in found}

    def all(self, platform: str | None = None, space: str | None = None) -> list[StoredChannel]:
        query = select(channel).order_by(channel.c.id)
        if platform is not None:
            query = query.where(channel.c.platform == platform)
        if space is not None:
            query = query.where(channel.c.space == space)
        return [stored_channel(row) for row in self._session.rows(query)]

    def save(self, new: Channel) -> int:
        facts = {
            "space": new.space,
            "parent": new.parent,
            "private": new.private,
            "jump_prefix": new.jump_prefix,
        }
        statement = (
            self._session.upsert(channel)
            .values(platform=new.platform, name=new.id, settings="{}", **facts)
            .on_conflict_do_update(index_elements=["platform", "name"], set_=facts)
            .returning(channel.c.id)
        )
        return int(self._session.value(statement))

    def set_settings(self, channel_id: int, settings: dict[str, Any]) -> None:
        self._session.run(
            update(channel).where(channel.c.id == channel_id), settings=json.dumps(settings)
        )

    def set_removed(self, platform: str, space: str, at: int | None) -> None:
        in_space = (channel.c.platform == platform) & (channel.c.space == space)
        # A second notice must not put the erasure off.
        changes = channel.c.removed_at.is_(None) if at else channel.c.removed_at.is_not(None)
        self._session.run(update(channel).where(in_space & changes), removed_at=at)

    def merge(self, old_id: int, new_id: int, id_shift: int) -> None:
        message_id = post.c.message_id
        self._session.run(
            update(post)
            .where(post.c.channel_id == old_id)
            .values(
                channel_id=new_id,
                message_id=case((message_id > 0, message_id + id_shift), else_=message_id),
                reply_to=None,
                muted=True,
                answer_id=None,
                revision=post.c.revision + 1,
            )
        )
        self._session.run(
            update(lookup).where(lookup.c.channel_id == old_id).values(channel_id=new_id)
        )
        self.delete(old_id)

    def delete(self, channel_id: int) -> None:
        self._session.run(delete(channel).where(channel.c.id == channel_id))
