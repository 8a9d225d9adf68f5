"""What is stored. Named tuples, because a verdict or a shelf reads them by the hundred."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypedDict
from urllib.parse import quote

from bot.links import CleanedLink
from bot.links.fragments import HIGHLIGHT
from bot.model import Channel, Page

# How an answer is shown. With "preview", it carries the preview that was taken off its post.
Form = Literal["reply", "preview", "reaction"]


def as_number(message_id: str | None) -> int | None:
    """Where a platform counts its messages, and the count fits a column."""
    if message_id and message_id.isdecimal() and len(message_id) < 20 and int(message_id) < 2**63:
        return int(message_id)
    return None


class StoredChannel(NamedTuple):
    id: int
    channel: Channel
    settings: dict[str, Any]
    removed_at: int | None  # when the bot was removed from its chat


class StoredPost(NamedTuple):
    id: int
    channel_id: int
    message_id: str | None  # of an album, its first item's
    author_id: str  # empty once erased; the row then lasts only until its answer is deleted
    author_name: str
    posted_at: int
    edited_at: int | None = None
    reply_to: str | None = None
    links_skipped: int = 0  # past the limit for one message
    imported: bool = False  # from a file, which is taken at its word that the post exists
    muted: bool = False  # never send it a new answer
    answer_id: str | None = None
    answer_reply_to: str | None = None
    answer_digest: int | None = None
    answers_sent: int = 0
    due_at: int | None = None  # since when its answer may be out of date; None when settled
    revision: int = 0  # counts changes, so that work on an older state settles nothing
    sequence: int = 0  # breaks ties in time: Telegram's clock counts whole seconds
    permalink: str | None = None
    album: str | None = None
    repost_id: str | None = None  # the bot's message that stands in its place
    answer_form: Form = "reply"
    cites_elsewhere: bool = False  # its answer tells of posts in other channels
    check_at: int | None = None  # when next to ask its platform whether it still exists
    sending_at: int | None = None  # when a send for it began that may have arrived
    reads_since: int = 0  # its author cannot read what was posted before this
    automated: bool = False  # by a bot or a webhook

    @property
    def order(self) -> tuple[int, int, int]:
        return self.posted_at, self.sequence, self.id

    @property
    def shown_id(self) -> str | None:
        """The message that members see."""
        return self.repost_id or self.message_id

    def jump(self, channel: Channel) -> str | None:
        if self.permalink and self.repost_id:
            # It was made for the original, which is gone, and differs from the repost's by the id.
            old, new = (quote(str(each), safe="") for each in (self.message_id, self.repost_id))
            return self.permalink.replace(old, new)
        return self.permalink or channel.jump(self.shown_id)


class PostChanges(TypedDict, total=False):
    author_id: str
    author_name: str
    edited_at: int | None
    links_skipped: int
    muted: bool
    answer_id: str | None
    answer_reply_to: str | None
    answer_digest: int | None
    answers_sent: int
    due_at: int | None
    repost_id: str | None
    answer_form: Form
    cites_elsewhere: bool
    check_at: int | None
    sending_at: int | None


class Sighting(NamedTuple):
    """One link in one post: facts, and what the current rules derive from them."""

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

    # Derived
    url: str = ""
    anchor: str | None = None
    tidied: bool = False  # something real was removed
    posted_key: int = 0
    address_key: int = 0
    landing_key: int | None = None
    title_key: int | None = None
    declared_key: int | None = None

    # More facts
    declared_url: str | None = None  # the page's rel=canonical
    seen_at: int | None = None  # when the link came into its post, if an edit brought it
    item_id: str | None = None  # the message that holds it, in an album
    implied: bool = False  # the address of a forwarded post
    may_be_signature: bool = False  # hidden in a forward, behind a redirector
    failed_visits: int = 0
    retry_at: int | None = None  # when a failed visit is to be made again

    @property
    def title(self) -> str | None:
        return self.page_title or self.preview_title

    @property
    def with_anchor(self) -> str:
        """The link that people are given."""
        return CleanedLink(self.url, self.anchor, ()).with_anchor

    @property
    def section(self) -> str | None:
        """The anchor without its highlight, which a search engine may have added."""
        return (self.anchor or "").partition(HIGHLIGHT)[0] or None

    @property
    def keys(self) -> set[int]:
        """All that it can be found by."""
        keys = self.landing_key, self.title_key, self.declared_key
        return {self.posted_key, self.address_key, *(key for key in keys if key is not None)}

    @property
    def addresses(self) -> set[int]:
        """The keys of the link as it was posted and as it resolved."""
        return {self.posted_key, self.address_key}


class StoredSighting(NamedTuple):
    """A stored sighting, with its post and what a visit for it found."""

    id: int
    post: StoredPost
    sighting: Sighting
    page: Page | None

    @property
    def seen_at(self) -> int:
        return self.sighting.seen_at or self.post.posted_at

    @property
    def order(self) -> tuple[int, int, int]:
        """Who was first."""
        return self.seen_at, self.post.sequence, self.post.id


class Skimmed(NamedTuple):
    """As much of a copy as a search needs, which is quick to read by the thousand."""

    id: int
    url: str
    words: str  # its author's name, its title and its summary
    keys: Sequence[int | None]


class Tombstone(NamedTuple):
    """Stops what was forgotten from coming back. It holds ids, never names or addresses."""

    platform: str
    chat: str  # empty for the whole platform
    channel: str  # empty for the whole chat
    subject: str
    until: int  # covers what was posted before this
    made_at: int | None = None  # when its author last opted out, or back in, if that is known

    def concerns(self, channel: Channel) -> bool:
        in_chat = self.platform == channel.platform and self.chat in ("", channel.chat)
        return in_chat and self.channel in ("", channel.id)


class Waiting(NamedTuple):
    """A row of the inbox."""

    id: int
    event: str
    due_at: int | None = None  # set for a fetch that gives way to the chat's other events
    failures: int = 0  # in a row


# Facts: the rows of small tables that are found by their fields, and exported as they are.


class Upgrade(NamedTuple):
    """A group or a room got a new id."""

    platform: str
    old_chat: str
    chat: str
    channel: str  # the one in `chat` that took its posts


class StoredChat(NamedTuple):
    """A chat that is served, or was turned away."""

    platform: str
    chat: str
    served: bool
    title: str | None = None
    decided_at: int | None = None
    denied: bool = False  # by the operator, and not just turned away


class Owner(NamedTuple):
    platform: str
    user_id: str


class Member(NamedTuple):
    """Someone who cannot read what was posted in a chat before they joined it."""

    platform: str
    chat: str
    user_id: str
    joined_at: int


class LastDigest(NamedTuple):
    """A channel's next digest tells only of what came after this one was due."""

    platform: str
    chat: str
    channel: str
    due_at: int


class SentList(NamedTuple):
    """A recent message of the bot's that lists posts for everyone to see."""

    platform: str
    chat: str
    channel: str
    message_id: str
    sent_at: int
    request: str  # what makes it again, as in `PostList`
    reader_id: str | None = None  # who asked for it
    due_at: int | None = None  # since when it may be out of date


class ListEntry(NamedTuple):
    """A post in the `SentList` that the first four fields name."""

    platform: str
    chat: str
    channel: str
    message_id: str
    post_id: int


Fact = Upgrade | StoredChat | Owner | Member | LastDigest | SentList | ListEntry
