"""What is stored. Named tuples, because a verdict or a shelf reads them by the hundred."""

from typing import Any, NamedTuple

from bot.model import Channel, Page


class StoredChannel(NamedTuple):
    id: int
    channel: Channel
    settings: dict[str, Any]
    removed_at: int | None  # when the bot was removed from its space


class StoredPost(NamedTuple):
    id: int
    channel_id: int
    message_id: int
    author_id: str  # empty once erased; the row then lasts only until its answer is deleted
    author_name: str
    posted_at: int
    edited_at: int | None = None
    reply_to: int | None = None
    links_skipped: int = 0  # past the limit for one message
    imported: bool = False  # from a file, which is taken at its word that the post exists
    muted: bool = False  # never send it a new answer
    answer_id: int | None = None
    answer_reply_to: int | None = None
    answer_digest: int | None = None
    answers_sent: int = 0
    due_at: int | None = None  # since when its answer may be out of date; None when settled
    revision: int = 0  # counts changes, so that work on an older state settles nothing

    @property
    def order(self) -> tuple[int, int]:
        """Telegram's clock counts whole seconds, so the id breaks ties."""
        return self.posted_at, self.message_id


class Sighting(NamedTuple):
    """One link in one post: first the facts, then what the current rules derive from them."""

    position: int
    posted_url: str
    spoiler: bool = False
    quoted: bool = False
    preview_title: str | None = None
    visited: bool = False  # whether or not the page could be read
    resolved_url: str | None = None
    landing_url: str | None = None
    page_title: str | None = None  # when it was posted: pages get retitled
    site_wide: bool | None = None  # the home page has the same title; None until that matters

    url: str = ""
    anchor: str | None = None
    tidied: bool = False  # something real was removed
    posted_key: int = 0
    address_key: int = 0
    landing_key: int | None = None
    title_key: int | None = None

    @property
    def title(self) -> str | None:
        return self.page_title or self.preview_title

    @property
    def keys(self) -> set[int]:
        """All that it can be found by."""
        keys = self.posted_key, self.address_key, self.landing_key, self.title_key
        return {key for key in keys if key is not None}


class Copy(NamedTuple):
    """A stored sighting, with its post and what is known of its page."""

    id: int
    post: StoredPost
    sighting: Sighting
    page: Page | None


class Mark(NamedTuple):
    """Stops what was forgotten from coming back. It holds ids, never names or addresses."""

    platform: str
    space: str
    channel: str  # empty for the whole space
    subject: str
    until: int  # covers what was posted before this

    def concerns(self, channel: Channel) -> bool:
        in_space = (self.platform, self.space) == (channel.platform, channel.space)
        return in_space and self.channel in ("", channel.id)
