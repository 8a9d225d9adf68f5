"""The records that pass between adapters, the core and the page reader.

Times are whole milliseconds since the Unix epoch.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.errors import UserError as UserError

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
FOREVER = 2**62
LAST_DATE = 253_402_300_799 * SECOND  # the end of the year 9999

MessageId = int | str  # the platform's own; it comes back to the outlet as it was given


def now() -> int:
    """For adapters. The core asks `Core.clock`, which tests can drive."""
    return time.time_ns() // 1_000_000


@dataclass(frozen=True, slots=True)
class Channel:
    """Where repeats count: a Discord channel or thread, a Telegram chat or topic, a Matrix room."""

    platform: str
    id: str
    space: str  # the server or chat that holds it
    parent: str | None = None  # the channel whose settings a thread or topic inherits
    private: bool = False  # one person and the bot
    jump_prefix: str | None = None  # plus a message id, a link to that message
    title: str | None = field(default=None, compare=False)  # what people call it, if known
    # Known to be a thread that everyone who can read its parent can read.
    public_thread: bool = field(default=False, compare=False)

    @property
    def name(self) -> str:
        """How the command line and exports refer to it."""
        return f"{self.platform}:{self.id}"

    def jump(self, message_id: MessageId | None) -> str | None:
        if self.jump_prefix and is_live(message_id):
            return f"{self.jump_prefix}{message_id}"
        return None


def is_live(message_id: MessageId | None) -> bool:
    """Whether the platform knows a message by this id, so that it can be linked and replied to.

    None says that it does not. Older adapters and stored posts say so with a number below one.
    """
    return bool(message_id) if isinstance(message_id, str) else (message_id or 0) > 0


@dataclass(frozen=True, slots=True)
class Author:
    id: str
    name: str  # may be empty


@dataclass(frozen=True, slots=True)
class PostedLink:
    url: str  # as written, with a scheme
    spoiler: bool = False
    quoted: bool = False
    preview_title: str | None = None  # from the platform's own preview
    preview_site: str | None = None
    hidden: bool = False  # behind a label or a button
    implied: bool = False  # nobody wrote it: it is the address of the post that was forwarded


@dataclass(frozen=True, slots=True)
class Preview:
    """The platform's own reading of a page. The core works out which link it belongs to."""

    url: str
    title: str | None = None
    site: str | None = None


@dataclass(frozen=True, slots=True)
class Post:
    """A message as it stands now, new or edited. Its text is never stored."""

    channel: Channel
    # None if the platform has no id for it here, as in some exports. A platform that has no ids at
    # all gives 0, and the core numbers and dates the post as it stores it.
    message_id: MessageId | None
    author: Author
    posted_at: int
    links: tuple[PostedLink, ...]
    edited_at: int | None = None
    reply_to: MessageId | None = None
    automated: bool = False  # by a bot or a webhook: the `bots` setting applies

    sequence: int | None = None  # orders posts of one instant; default: a numeric id, else arrival
    permalink: str | None = None  # where the channel's `jump_prefix` and the id don't make one
    previews: tuple[Preview, ...] = ()
    album: str | None = None  # the messages that share it are one post
    forwarded: bool = False
    broadcast: bool = False  # an answer would go out to every subscriber, so it gets none
    from_history: bool = False  # read back later, so nobody saw which links an edit added
    # What `Extras.repost` needs to write the message again. Only for a person's text-only message
    # that is no forward. The core hands it back unread, and holds it in memory alone.
    body: object = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Page:
    """What a page says about itself, in its own words."""

    title: str | None = None  # the headline, without the site's name
    site_name: str | None = None
    summary: str | None = None
    picture: str | None = None


@dataclass(frozen=True, slots=True)
class Reading:
    """What came of visiting a link. Addresses are uncleaned, so keys can be rebuilt offline."""

    resolved_url: str | None = None  # the publisher's address behind a shell; it becomes the link
    landing_url: str | None = None  # where the publisher's own redirects ended; only a key
    page: Page | None = None
    declared_url: str | None = None  # the page's rel=canonical; only a key
    failed: bool = False  # by a fault that may pass, so that it is worth another visit later
    cost: float = field(default=0.0, compare=False)  # seconds of CPU spent on its pages


@dataclass(frozen=True, slots=True)
class Request:
    """A command: typed, chosen from a menu, or pressed."""

    channel: Channel
    author: Author
    command: str  # without the slash
    argument: str  # as typed; not read if there are `options`
    at: int  # by the platform's clock, like `Post.posted_at`
    admin: bool = False  # of this channel
    server_admin: bool | None = None  # None where the platform has no servers
    reply_to: MessageId | None = None  # the message it answers, or was chosen on
    lacking: tuple[str, ...] = ()  # sentences for /help from an outlet that has no `caveats`

    options: Mapping[str, str | bool] | None = None  # by name, from a platform's own form
    # As the platform marked them: those typed after the command, else those of `reply_to`.
    links: tuple[PostedLink, ...] = ()
    pressed: bool = False  # it came from a button, so the reply replaces the button's message
    language: str | None = None  # the asker's, as the platform spells it


@dataclass(frozen=True, slots=True)
class Finding:
    """One line of `dejalink doctor`."""

    subject: str
    ok: bool
    detail: str  # if not ok, how to fix it
