"""What the core needs from a database."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from bot.model import Channel, Page
from bot.records import Copy, Mark, Sighting, StoredChannel, StoredPost


class StoreUnavailable(Exception):
    """The database is locked, full or unreachable. Nothing was changed; try again."""


class Channels(Protocol):
    def find(self, platform: str, ids: Sequence[str]) -> dict[str, StoredChannel]: ...

    def all(self, platform: str | None = None, space: str | None = None) -> list[StoredChannel]: ...

    def save(self, channel: Channel) -> int:
        """Add or update, keeping its settings, and return its row id."""

    def set_settings(self, channel_id: int, settings: dict[str, Any]) -> None: ...

    def set_removed(self, platform: str, space: str, at: int | None) -> None: ...

    def merge(self, old_id: int, new_id: int, id_shift: int) -> None:
        """Move every post across, muted and with its message id shifted, and drop the old row."""

    def delete(self, channel_id: int) -> None:
        """It must hold no posts."""


class Posts(Protocol):
    def get(self, post_id: int) -> StoredPost | None: ...

    def find(self, channel_id: int, message_id: int) -> StoredPost | None: ...

    def find_by_answer(self, channel_id: int, answer_id: int) -> StoredPost | None: ...

    def batch(
        self, channel_id: int, *, after: int, until: int, author_id: str | None, limit: int
    ) -> list[StoredPost]:
        """Those posted up to `until`, in order of message id, starting past `after`."""

    def add(self, post: StoredPost) -> StoredPost:
        """Return it with its row id."""

    def update(self, post_id: int, **changes: object) -> None:
        """Counts as a revision."""

    def delete(self, post_id: int) -> None:
        """It must have no sightings."""

    def due(self, platform: str, per_channel: int) -> list[tuple[Channel, int, int]]:
        """The unsettled posts that have waited longest: channel, row id and revision."""

    def unsettle_later(self, post: StoredPost, keys: Collection[int], since: int, now: int) -> int:
        """Unsettle and count the later posts with one of these keys whose answer may change.

        Those are the answered ones, and the ones posted `since` that are not muted.
        """

    def settle(self, post: StoredPost) -> bool:
        """False if it has been revised since it was read."""

    def claim(self, post_id: int) -> bool:
        """Keep other processes from answering it, until `release` or this process's death."""

    def release(self, post_id: int) -> None: ...


class Sightings(Protocol):
    def get(self, sighting_id: int) -> Copy | None: ...

    def of_post(self, post_id: int) -> list[Copy]: ...

    def with_keys(
        self, channel_id: int, keys: Collection[int], since: int, until: int, per_key: int
    ) -> list[Copy]:
        """The earliest copies under each of up to four keys, in no particular order."""

    def latest(self, channel_id: int, since: int, limit: int) -> list[Copy]:
        """Newest first."""

    def batch(self, after_id: int, limit: int) -> list[Copy]:
        """Of all channels, in order of row id."""

    def count(self) -> int: ...

    def add(self, post: StoredPost, sighting: Sighting, page: Page | None = None) -> Copy: ...

    def replace(self, copy: Copy, sighting: Sighting, page: Page | None = None) -> None: ...

    def delete(self, copies: Sequence[Copy]) -> None:
        """Links that nobody else posted go with them."""


class Marks(Protocol):
    def find(self, channel: Channel, subjects: Collection[str]) -> dict[str, int]:
        """The `until` of each subject marked in the channel or in its whole space."""

    def all(self) -> list[Mark]: ...

    def of_space(self, platform: str, space: str) -> list[Mark]: ...

    def put(self, mark: Mark) -> None: ...

    def delete_space(self, platform: str, space: str) -> None: ...


class Notes(Protocol):
    def get(self, name: str) -> str | None: ...

    def all(self) -> dict[str, str]: ...

    def put(self, name: str, value: str) -> None: ...


class Store(Protocol):
    """Blocking, for one thread at a time. The two contexts raise `StoreUnavailable`."""

    @property
    def channels(self) -> Channels: ...
    @property
    def posts(self) -> Posts: ...
    @property
    def sightings(self) -> Sightings: ...
    @property
    def marks(self) -> Marks: ...
    @property
    def notes(self) -> Notes: ...

    def reading(self) -> AbstractContextManager[None]: ...

    def writing(self, channel: Channel | None) -> AbstractContextManager[None]:
        """One durable transaction, alone in the channel's space or, with None, everywhere."""

    def scrub(self) -> None:
        """Clear deleted rows out of the database's own files, as far as it allows."""
