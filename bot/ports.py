"""What the core needs from a platform and from the web. For the database, see `bot.store`."""

from collections.abc import AsyncIterator, Mapping, Sequence
from enum import Enum, Flag, auto
from typing import Any, Protocol

from bot.model import Channel, MessageId, Post, Reading
from bot.text import Reply, Text


class TryLater(Exception):
    """A rate limit, a server error or a lost connection."""

    def __init__(self, seconds: float | None = None) -> None:
        super().__init__(seconds)
        self.seconds = seconds  # if the platform said how long to wait


class Refused(Exception):
    """Trying again would not help: a lost permission, a kicked bot, an archived thread."""


class AnswerGone(Refused):
    """A person deleted the answer."""


class PostGone(Refused):
    """The post was surely deleted by someone else."""


class Outlet(Protocol):
    """Delivers answers: silent, with no mentions, and with no preview unless a line asks for one.

    The coroutines raise only the errors above, whose messages are safe to log. An id is a
    `MessageId` of the kind that this platform gave the core.
    """

    platform: str

    def serves(self, channel: Channel) -> bool:
        """False for a channel that is another process's to answer."""

    def messages_per_minute(self, channel: Channel) -> int | None:
        """The platform's limit for the channel's whole space, unless the library keeps to it."""

    def fits(self, text: Text) -> bool:
        """Whether this is within the limits of one message."""

    async def send(self, channel: Channel, text: Text, reply_to: Any, nonce: str) -> MessageId:
        """Return the answer's message id. A send repeated after a crash has the same nonce."""

    async def edit(self, channel: Channel, answer_id: Any, text: Text) -> None: ...

    async def delete(self, channel: Channel, answer_id: Any) -> None: ...

    async def is_deleted(self, channel: Channel, message_id: Any) -> bool:
        """Asked before a post is cited. True only if it surely went while nobody was listening."""


class Ability(Flag):
    EDIT = auto()  # its own answers
    DELETE = auto()  # its own answers
    REACT = auto()  # `react` and `unreact`
    HIDE_PREVIEW = auto()  # `hide_preview`, and lines that ask for a preview
    REPLACE = auto()  # `repost` and `remove`
    SCOPE = auto()  # `reveals_nothing`
    HISTORY = auto()  # `history` and `channels_in`
    BUTTONS = auto()  # without them, replies say what to type
    MESSAGE_MENU = auto()  # a command is chosen on a message, not sent as a reply to it


class Caveat(Enum):
    """What a channel's members are told in the greeting and in /help."""

    PRIVACY_MODE = auto()  # Telegram's, which hides posts from the bot
    CANNOT_VIEW = auto()
    CANNOT_SEND = auto()
    CANNOT_SEND_IN_THREADS = auto()
    CANNOT_READ_HISTORY = auto()
    NOT_IN_THREAD = auto()  # a private one, which it joins only when it is mentioned
    ENCRYPTED = auto()  # and yet its links are stored and visited


class Extras:
    """What an outlet may do besides. It subclasses this, and overrides what its platform has.

    The core calls a method only where `abilities` has the flag that names it. The coroutines
    raise the same errors as the outlet's.
    """

    command_prefix = "/"
    invite_url: str | None = None  # opens the platform's "add this bot to a group"

    def abilities(self, channel: Channel | None) -> Ability:
        """What the bot may do in a channel as far as it knows or, with None, anywhere at all."""
        return Ability.EDIT | Ability.DELETE

    async def caveats(self, channel: Channel) -> Sequence[Caveat]:
        return ()

    async def announce(self, channel: Channel, reply: Reply) -> None:
        """Send a message that replies to nothing: the greeting."""

    async def react(self, channel: Channel, message_id: Any, nonce: str) -> MessageId:
        """Mark a post as a repeat, and return what `unreact` will need to undo that."""
        raise NotImplementedError

    async def unreact(self, channel: Channel, reaction_id: Any) -> None:
        raise NotImplementedError

    async def hide_preview(self, channel: Channel, message_id: Any) -> None:
        raise NotImplementedError

    async def repost(
        self, post: Post, links: Mapping[str, str], byline: Text, nonce: str
    ) -> MessageId:
        """Send `post.body` under the byline, with each `PostedLink.url` in `links` exchanged.

        It keeps the words, formatting, spoilers and reply target, and pings nobody. If it would
        not fit, or the original could not be deleted, send nothing and raise `Refused`.
        """
        raise NotImplementedError

    async def remove(self, channel: Channel, message_id: Any) -> None:
        """Delete a member's post, in one attempt.

        After `Refused` the core deletes its repost, so raise that only if this call surely deleted
        nothing: `PostGone` if the post was gone before it. In any doubt, raise `TryLater`.
        """
        raise NotImplementedError

    def reveals_nothing(self, source: Channel, shown_in: Channel) -> bool:
        """Whether everyone who can read `shown_in` can surely read `source`, in the same space."""
        return False

    def history(self, channel: Channel, since: int) -> AsyncIterator[Post]:
        """The channel's posts from that time on, oldest first."""
        raise NotImplementedError

    def channels_in(self, space: str, since: int) -> AsyncIterator[Channel]:
        """The channels and threads whose history the bot can read, and that may have any since."""
        raise NotImplementedError


class Responder(Protocol):
    """The way back to whoever gave one command. The coroutines raise the outlet's errors."""

    private: bool  # only the asker sees what `reply` and `replace` show

    def fits(self, text: Text) -> bool:
        """A reply may be allowed more room than an answer."""

    async def is_admin(self) -> bool:
        """Asked only for a command that depends on it, as the platform may need a look-up."""

    async def defer(self) -> None:
        """The reply will take a while. Called at most once, and before any of the others."""

    async def reply(self, reply: Reply) -> None: ...

    async def replace(self, reply: Reply) -> None:
        """Show this in place of the message whose button was pressed."""

    async def tell_asker(self, reply: Reply) -> None:
        """Refuse a press in one short line, for the asker alone, leaving the message as it is."""


class PageReader(Protocol):
    async def read(self, url: str) -> Reading:
        """Visit a canonical URL. Never raises: what cannot be read is an empty reading."""
