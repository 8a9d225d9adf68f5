"""The records that pass between adapters, the core and the page reader.

Times are whole milliseconds since the Unix epoch.
"""

import time
from dataclasses import dataclass, field

from bot.errors import UserError as UserError

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
FOREVER = 2**62
LAST_DATE = 253_402_300_799 * SECOND  # the end of the year 9999


def now() -> int:
    return time.time_ns() // 1_000_000


@dataclass(frozen=True, slots=True)
class Channel:
    """Where repeats count: a Discord channel or thread, a Telegram chat or forum topic."""

    platform: str
    id: str
    space: str  # the server or chat that holds it
    parent: str | None = None  # the channel whose settings a thread or topic inherits
    private: bool = False  # one person and the bot
    jump_prefix: str | None = None  # plus a message id, a link to that message

    @property
    def name(self) -> str:
        """How the command line and exports refer to it."""
        return f"{self.platform}:{self.id}"

    def jump(self, message_id: int) -> str | None:
        return f"{self.jump_prefix}{message_id}" if self.jump_prefix and message_id > 0 else None


@dataclass(frozen=True, slots=True)
class Author:
    id: str
    name: str


@dataclass(frozen=True, slots=True)
class PostedLink:
    url: str  # as written, with a scheme
    spoiler: bool = False
    quoted: bool = False
    preview_title: str | None = None  # from the platform's own preview
    preview_site: str | None = None


@dataclass(frozen=True, slots=True)
class Post:
    """A message as it stands now, new or edited. Its text stays in the adapter."""

    channel: Channel
    message_id: int  # below zero if it cannot be linked or replied to; 0 to have the core number it
    author: Author
    posted_at: int
    links: tuple[PostedLink, ...]
    edited_at: int | None = None
    reply_to: int | None = None
    automated: bool = False  # by a bot or a webhook: recorded, not answered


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
    """A command, typed or pressed."""

    channel: Channel
    author: Author
    command: str  # without the slash
    argument: str
    at: int  # by the platform's clock, like `Post.posted_at`
    admin: bool = False  # of this channel
    server_admin: bool | None = None  # None where the platform has no servers
    reply_to: int | None = None  # the message it answers, or was chosen on
    lacking: tuple[str, ...] = ()  # for /help: a sentence for each permission the bot lacks here


@dataclass(frozen=True, slots=True)
class Finding:
    """One line of `dejalink doctor`."""

    subject: str
    ok: bool
    detail: str  # if not ok, how to fix it
