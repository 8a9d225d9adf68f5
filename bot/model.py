"""The records that pass between adapters, the core and the page reader.

Times are whole milliseconds since the Unix epoch. Ids are text, as the platform gives them.
"""

import time
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
FOREVER = 2**62
LAST_DATE = 253_402_300_799 * SECOND  # the end of the year 9999


def now() -> int:
    """For adapters. The core asks `Core.clock`, which tests can drive."""
    return time.time_ns() // 1_000_000


@dataclass(frozen=True, slots=True)
class Channel:
    """Where repeats count: a Discord channel or thread, a Telegram chat or topic, a Matrix room."""

    platform: str
    id: str
    chat: str  # the server, group or room that holds it
    parent: str | None = None  # the channel whose settings a thread or topic inherits
    private: bool = False  # one person and the bot
    jump_prefix: str | None = None  # plus a message id, a link to that message
    title: str | None = field(default=None, compare=False)  # what people call it, if known
    # Known to be a thread that everyone who can read its parent can read.
    public_thread: bool = field(default=False, compare=False)
    encrypted: bool = field(default=False, compare=False)  # end to end, so that visits are off

    @property
    def name(self) -> str:
        """How the command line and exports refer to it."""
        return f"{self.platform}:{self.id}"

    @property
    def chat_name(self) -> str:
        return f"{self.platform}:{self.chat}"

    def jump(self, message_id: str | None) -> str | None:
        return f"{self.jump_prefix}{message_id}" if self.jump_prefix and message_id else None


def whole_chat(platform: str, chat: str) -> Channel:
    """Stands for a chat where no one channel of it is meant."""
    return Channel(platform, chat, chat)


@dataclass(frozen=True, slots=True)
class Author:
    id: str
    name: str  # may be empty


@dataclass(frozen=True, slots=True)
class PostedLink:
    url: str  # as written, with a scheme
    spoiler: bool = False
    quoted: bool = False
    hidden: bool = False  # behind a label or a button
    implied: bool = False  # nobody wrote it: it is the address of the post that was forwarded


@dataclass(frozen=True, slots=True)
class Preview:
    """The platform's own reading of a page. The core works out which link it belongs to."""

    url: str
    title: str | None = None
    site: str | None = None


# Events. One that has to wait is stored by the names of its class and fields, so a change of those
# needs a migration. `handle` is the adapter's own: the core hands it back unread, and holds it in
# memory alone, so it is None after a crash or in another process.


@dataclass(frozen=True, slots=True)
class Post:
    """A message as it stands now, new or edited. The same one may be passed any number of times."""

    channel: Channel
    message_id: str | None  # None if the platform has no id for it here, as in some exports
    author: Author
    posted_at: int
    links: tuple[PostedLink, ...]
    _: KW_ONLY
    edited_at: int | None = None
    reply_to: str | None = None
    automated: bool = False  # by a bot or a webhook: the `bots` setting applies
    sequence: int | None = None  # orders posts of one instant; default: a numeric id, else arrival
    undated: bool = False  # no server put it in order, so the core dates it as it stores it
    permalink: str | None = None  # where the channel's `jump_prefix` and the id don't make one
    previews: tuple[Preview, ...] = ()
    album: str | None = None  # the messages that share it are one post
    copy_of: str | None = None  # its author's message, which another bot deleted and sent again
    forwarded: bool = False
    broadcast: bool = False  # an answer would go out to every subscriber, so it gets none
    from_history: bool = False  # read back later, so nobody saw which links an edit added
    sees_history: bool = True  # False if its author lacks the permission to read earlier posts
    # What `Platform.repost` needs to write the message again. Only for a person's text-only
    # message that is no forward.
    handle: object = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Command:
    """Typed, chosen from a menu, or pressed."""

    channel: Channel
    author: Author
    name: str  # without the slash
    argument: str  # as typed; not read if there are `options`
    at: int  # by the platform's clock, like `Post.posted_at`
    _: KW_ONLY
    message_id: str | None = None  # of the command, or of the message whose button was pressed
    admin: bool | None = None  # of this channel; with None, the core asks `Platform.is_admin`
    server_admin: bool | None = None  # None where the platform has no servers
    moderator: bool | None = None  # may delete others' messages here; with None, if `admin`
    reply_to: str | None = None  # the message it answers, or was chosen on
    options: Mapping[str, str | bool] | None = None  # by name, from a platform's own form
    # As the platform marked them: those typed after the command, else those of `reply_to`.
    links: tuple[PostedLink, ...] = ()
    pressed: bool = False  # it came from a button
    anonymous: bool = False  # its author is the chat, and no person
    ephemeral: bool = False  # only the asker will see the reply
    spoiler: bool = False  # it had one, so all of the reply is hidden too
    sees_history: bool = True  # False if the asker lacks the permission to read earlier posts
    language: str | None = None  # the asker's, as the platform spells it
    handle: object = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Deleted:
    """Any messages: posts, answers or neither."""

    channel: Channel
    message_ids: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class MaybeDeleted:
    """Posts in this channel's chat may have gone unreported, so the core asks about the latest."""

    channel: Channel
    author_id: str | None = None  # a member who was banned; None for anyone's, after downtime


@dataclass(frozen=True, slots=True)
class HistoryHidden:
    """A member who has just joined this channel's chat cannot read what was posted before."""

    channel: Channel
    user_id: str
    until: int


@dataclass(frozen=True, slots=True)
class ChannelDeleted:
    channel: Channel


@dataclass(frozen=True, slots=True)
class Joined:
    """The bot is in this channel's chat."""

    channel: Channel
    _: KW_ONLY
    greet: bool = True  # it has just been added, so it greets this channel, once
    language: str | None = None  # for a chat that is new to the bot
    by: str | None = None  # the id of whoever added or invited it, if the platform says
    title: str | None = None  # the chat's, where that is not the channel's


@dataclass(frozen=True, slots=True)
class Left:
    """The bot is no longer in this channel's chat."""

    channel: Channel


@dataclass(frozen=True, slots=True)
class Moved:
    """A group or a room was upgraded, and is now this channel."""

    channel: Channel
    old_chat: str


@dataclass(frozen=True, slots=True)
class AccessChanged:
    """What the members or the bot can read in this channel's chat may have changed.

    Answers that tell of other channels are judged again, and postponed fetches are due at once.
    """

    channel: Channel


@dataclass(frozen=True, slots=True)
class Fetch:
    """Events that the adapter has yet to ask its platform for, with `Platform.fetch`.

    With no `ref`, it is the channel's posts `since` a time, oldest first, as for /backfill. For
    the `whole_chat`, that gives one more fetch for each channel that may have any.
    """

    channel: Channel
    ref: str = ""  # the adapter's own words for what is still to be read; never a message's text
    _: KW_ONLY
    since: int = 0
    whole_chat: bool = False
    # The chat's later events wait for it. Otherwise it is read a page at a time while none waits.
    in_order: bool = False
    handle: object = field(default=None, compare=False, repr=False)


Event = (Post | Command | Deleted | MaybeDeleted | Fetch) | (
    ChannelDeleted | Joined | Left | Moved | AccessChanged | HistoryHidden
)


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

    resolved_url: str | None = None  # the publisher's address behind a redirector: the new link
    landing_url: str | None = None  # where the publisher's own redirects ended; only a key
    page: Page | None = None
    declared_url: str | None = None  # the page's rel=canonical; only a key
    failed: bool = False  # by a fault that may pass, so that it is worth another visit later


@dataclass(frozen=True, slots=True)
class Finding:
    """One line of `dejalink doctor`."""

    subject: str
    ok: bool
    detail: str  # if not ok, how to fix it
