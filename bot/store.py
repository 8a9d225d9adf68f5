"""What the core needs from a database."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar, Unpack

from bot.model import Channel, Page
from bot.records import (
    Fact,
    PostChanges,
    SentList,
    Sighting,
    Skimmed,
    StoredChannel,
    StoredPost,
    StoredSighting,
    Tombstone,
    Waiting,
)

F = TypeVar("F", bound=Fact)


class StoreUnavailable(Exception):
    """The database is locked, full or unreachable. Nothing was changed; try again."""


class StoreBroken(StoreUnavailable):
    """It is damaged, or its tables or rights were changed. Only a person can mend that."""


class Channels(Protocol):
    def find(self, platform: str, ids: Sequence[str]) -> dict[str, StoredChannel]: ...

    def get(self, channel: Channel) -> StoredChannel | None: ...

    def all(self, platform: str | None = None, chat: str | None = None) -> list[StoredChannel]: ...

    def with_digest(self, platform: str) -> list[StoredChannel]:
        """Those on which `digest` is set, and perhaps others."""

    def with_keys(self, beside: Channel, keys: Collection[int], since: int) -> list[StoredChannel]:
        """The other channels of its chat in which one of these keys was seen since then."""

    def save(self, channel: Channel) -> int:
        """Add or update, and return its row id. Settings stay, as does what `channel` omits."""

    def set_settings(self, channel_id: int, settings: dict[str, Any]) -> None: ...

    def set_removed(self, platform: str, chat: str, at: int | None) -> None: ...

    def delete(self, channel_id: int) -> None:
        """It must hold no posts."""


class Posts(Protocol):
    def get(self, post_id: int) -> StoredPost | None: ...

    def find(self, channel_id: int, message_id: str | None) -> StoredPost | None: ...

    def find_album(self, channel_id: int, album: str) -> StoredPost | None: ...

    def behind(self, channel_id: int, message_id: str | None) -> StoredPost | None:
        """The post that a message is, is an item of, stands in for, or answers."""

    def batch(
        self,
        channel_id: int,
        limit: int,
        *,
        past: StoredPost | None = None,
        until: int = ...,
        author_id: str | None = None,
        newest_first: bool = False,
    ) -> list[StoredPost]:
        """Those posted up to `until`, in order of time, starting beyond `past`."""

    def latest(
        self, channel_ids: Collection[int], since: int, limit: int, before: int = ...
    ) -> list[int]:
        """Their row ids, newest first."""

    def add(self, post: StoredPost) -> StoredPost:
        """Return it with its row id."""

    def update(self, post_id: int, **changes: Unpack[PostChanges]) -> None:
        """Counts as a revision."""

    def annotate(self, post_id: int, **changes: Unpack[PostChanges]) -> None:
        """For what no answer depends on. It counts as no revision."""

    def checks_due(self, platform: str, now: int, per_chat: int) -> list[tuple[Channel, int]]:
        """The posts to ask the platform about, each chat's latest first: channel and row id."""

    def hasten_checks(self, channel: Channel, now: int) -> None:
        """Make all that are planned in its chat due now."""

    def move(self, copies: Sequence[StoredSighting], post: StoredPost) -> None:
        """Overwrite a stored post with one in another channel. Its copies go with it."""

    def delete(self, post_id: int) -> None:
        """It must have no sightings."""

    def due(self, platform: str, per_chat: int) -> list[tuple[Channel, int, int]]:
        """The pending posts that have waited longest: channel, row id and revision."""

    def set_later_pending(
        self, copy: StoredSighting, keys: Collection[int], since: int, now: int
    ) -> int:
        """Count, and make pending, the posts whose answer may change for a later copy of a key.

        Those are the answered ones, and the ones posted `since` that are not muted.
        """

    def set_pending_across(self, channel: Channel, keys: Collection[int] | None, now: int) -> int:
        """The same for its chat's answers that tell of other channels, or may be about to."""

    def set_retries_pending(self, now: int) -> int:
        """The same for the posts whose failed visits are due to be made again."""

    def settle(self, post: StoredPost) -> bool:
        """False if it has been revised since it was read."""

    def claim(self, post_id: int) -> bool:
        """Keep other processes from answering it, until `release` or this process's death."""

    def release(self, post_id: int) -> None: ...


class Sightings(Protocol):
    def get(self, sighting_id: int) -> StoredSighting | None: ...

    def of_post(self, post_id: int) -> list[StoredSighting]: ...

    def with_keys(
        self,
        channel_ids: Collection[int],
        keys: Collection[int],
        since: int,
        until: int,
        per_key: int,
        but: int = 0,
        *,
        latest: bool = False,
    ) -> list[StoredSighting]:
        """The earliest or the `latest` copies under each key, in no particular order.

        The sighting with the row id `but` is left out.
        """

    def get_many(self, sighting_ids: Sequence[int]) -> list[StoredSighting]: ...

    def skim(self, post_ids: Sequence[int]) -> list[Skimmed]:
        """In the order of their posts' ids, as given."""

    def batch(self, before_id: int, limit: int) -> list[StoredSighting]:
        """Of all channels, from the highest row id down."""

    def count(self) -> int: ...

    def add(
        self, post: StoredPost, sighting: Sighting, page: Page | None = None
    ) -> StoredSighting: ...

    def replace(
        self, copy: StoredSighting, sighting: Sighting, page: Page | None = None
    ) -> StoredSighting:
        """Without a page, it keeps the one it has."""

    def delete(self, copies: Sequence[StoredSighting]) -> None:
        """Links that nobody else posted go with them."""


class Tombstones(Protocol):
    def find(self, channel: Channel, subjects: Collection[str]) -> dict[str, int]:
        """The `until` of each subject that has a tombstone in the channel, its chat or platform."""

    def get(self, platform: str, chat: str, channel: str, subject: str) -> Tombstone | None: ...

    def all(self) -> list[Tombstone]: ...

    def chats(self) -> set[tuple[str, str]]:
        """Each platform and chat that has any."""

    def of_chat(self, platform: str, chat: str) -> list[Tombstone]: ...

    def put(self, tombstone: Tombstone) -> None: ...

    def delete_chat(self, platform: str, chat: str, ended_by: int = ...) -> None:
        """All of its tombstones, or those that cover nothing posted after a time."""


class Cursors(Protocol):
    def get(self, name: str) -> str | None: ...

    def all(self) -> dict[str, str]: ...

    def put(self, name: str, value: str) -> None: ...


class Queue(Protocol):
    """The inbox's rows. Each method is about the whole chat of the channel that it is given.

    Rows without a due time are taken in order. Those with one give way to them.
    """

    def add(self, channel: Channel, event: str, due_at: int | None = None) -> int: ...

    def last(self, channel: Channel) -> int:
        """The id of the last row that is in order, or 0."""

    def count(self, channel: Channel, giving_way: bool) -> int: ...

    def next(self, channel: Channel, now: int) -> Waiting | None: ...

    def chats(self, platform: str, now: int) -> Sequence[str]:
        """Those that have a next row."""

    def giving_way(self, channel: Channel) -> list[str]:
        """The events of its chat's rows that have a due time."""

    def all(self) -> list[Waiting]:
        """Of every chat, in the order of their arrival."""

    def update(self, row: Waiting) -> None: ...

    def hasten(self, channel: Channel, now: int) -> None:
        """Make all that is due later due now."""

    def delete(self, row_id: int) -> None: ...

    def claim(self, channel: Channel) -> bool:
        """Keep other processes' workers out, until `release` or this process's death."""

    def release(self, channel: Channel) -> None: ...


class Facts(Protocol):
    """Each method takes the values that the rows must have, by the names of their fields."""

    def find(self, kind: type[F], **fields: object) -> list[F]: ...

    def add(self, fact: Fact) -> None:
        """Unless its table has a row with the same key."""

    def put(self, fact: Fact) -> None:
        """In place of any row with the same key."""

    def delete(self, kind: type[Fact], **fields: object) -> None: ...


class Lists(Protocol):
    """What `Facts` cannot do for a `SentList`."""

    def outdate(self, post_id: int, now: int) -> int:
        """Make those due that have this post, and count them."""

    def due(self, platform: str) -> list[SentList]: ...


class Store(Protocol):
    """Blocking, for one thread at a time. The two contexts raise `StoreUnavailable`."""

    @property
    def channels(self) -> Channels: ...
    @property
    def posts(self) -> Posts: ...
    @property
    def sightings(self) -> Sightings: ...
    @property
    def tombstones(self) -> Tombstones: ...
    @property
    def cursors(self) -> Cursors: ...
    @property
    def queue(self) -> Queue: ...
    @property
    def facts(self) -> Facts: ...
    @property
    def lists(self) -> Lists: ...

    @property
    def is_shared(self) -> bool:
        """Whether other processes may answer the same posts, so that each must be claimed."""

    def reading(self) -> AbstractContextManager[None]: ...

    def writing(
        self, channel: Channel | None, durable: bool = True
    ) -> AbstractContextManager[None]:
        """One transaction, alone in the channel's chat or, with None, everywhere.

        One that is not `durable` survives a crash, but perhaps not a power cut.
        """

    def lock(self, channel: Channel) -> None:
        """Inside `writing`: be alone in this channel's chat too."""

    def scrub(self) -> bool:
        """Clear deleted rows out of the database's own files, waiting for no other connection.

        False if another connection was in the way.
        """

    def vacuum(self) -> bool:
        """If anything was erased, write the files anew, which leaves no trace of it at all.

        All other work waits meanwhile. Return whether it was done.
        """
