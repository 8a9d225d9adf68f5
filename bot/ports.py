"""The contract between the core and a platform. For the database, see `bot.store`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Enum, Flag, auto
from typing import NamedTuple, Protocol

from bot.model import Channel, Command, Event, Fetch, Finding, Post, PostedLink, Reading
from bot.text import Message, Term, Text

OWN_ID = "own id"  # the cursor with the bot's user id, by which an import knows its messages


class TryLater(Exception):
    """A rate limit, a server error or a lost connection."""

    def __init__(self, reason: str = "", *, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds  # if the platform said how long to wait


class Refused(Exception):
    """Trying again would not help: a lost permission, a kicked bot, an archived thread."""


class Gone(Refused):
    """The message that the call names was surely deleted before it, by someone else."""


class InDoubt(Refused):
    """A send may have arrived, and the platform could not tell a second from it."""


class Ability(Flag):
    NONE = 0
    REACT = auto()  # `react` and `unreact`
    HIDE_PREVIEW = auto()  # `hide_preview`, and lines that ask for a preview
    REPLACE = auto()  # `repost`, `is_current`, and `delete` on a member's post
    SCOPE = auto()  # `may_cite`
    HISTORY = auto()  # `fetch`, of a channel's posts since a time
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


@dataclass(frozen=True, slots=True, kw_only=True)
class ChannelInfo:
    abilities: Ability  # what the bot may do there, as far as it knows
    messages_per_minute: int | None = None  # for the whole chat, unless the library keeps to it
    is_ours: bool = True  # False if it is another process's to serve


@dataclass(frozen=True, slots=True)
class Target:
    """Where a message goes. An answer has `reply_to`, a reply `command`, and a greeting neither."""

    channel: Channel
    _: KW_ONLY
    reply_to: str | None = None
    command: Command | None = None  # if it was pressed, the reply replaces the button's message
    toast: bool = False  # but this refuses the press, in one short line for the asker alone


class Probe(NamedTuple):
    """A post that may have been deleted unreported."""

    message_id: str
    has_our_reaction: bool = False
    answer_id: str | None = None  # a message of the bot's, which should still exist


class Fetched(NamedTuple):
    events: Sequence[Event] = ()  # a `Fetch` among them goes to the back of its chat's queue
    rest: str | None = None  # the `ref` to go on from, if there is more


class Cleaned(NamedTuple):
    url: str
    title: str | None


class Inbox(Protocol):
    """The one way into the core."""

    async def accept(
        self, events: Sequence[Event], cursors: Mapping[str, str] | None = None
    ) -> None:
        """Return once the events and cursors are stored, together. It waits for no chat.

        A chat's events are handled in the order in which the calls began.
        """

    async def cursor(self, name: str) -> str | None:
        """What `accept` last saved under this name, such as how far the adapter has read."""

    def listening(self, on: bool = True) -> None:
        """The platform is heard. Work that was left from before starts with the first call."""

    def serves(self, chat: str) -> bool:
        """Ask only to spare the platform a call. `accept` itself turns other chats away."""

    @property
    def owners(self) -> Collection[str]:
        """The user ids of the bot's owners on this platform."""

    async def chats(self) -> list[Channel]:
        """Each whole chat that has data, and that the bot is not known to have left."""

    async def preview(self, channel: Channel, links: Sequence[PostedLink]) -> list[Cleaned]:
        """The links that can be cleaned, for an inline query. Stores nothing."""

    async def terms(self, channel: Channel, language: str | None = None) -> Mapping[Term, str]:
        """In this language if the bot speaks it, and else in the channel's."""

    async def idle(self) -> None:
        """Wait until all that was accepted has been handled, and its answers and replies sent."""


class Platform(ABC):
    """Translates and delivers, and decides nothing.

    Messages go out silently, with no mentions, and with no preview unless a line asks for one.
    A call makes one attempt, and raises only the errors above, with words that are safe to log.
    The core does the waiting and trying again.
    """

    name: str
    abilities = Ability.NONE  # what the platform has at all; each flag names its methods
    command_prefix = "/"
    command_suffix = ""  # names the bot, where a bare command may go to another
    invite_url: str | None = None  # opens the platform's "add this bot to a group"
    owners: Collection[str] = ()  # those whom the platform itself names as the bot's, by user id
    reports_deletions = True  # while the bot listens, so that `exists` seldom costs a call
    keeps_first_text = False  # it can be read after an edit, so a list is deleted instead
    nonce_lasts = 0.0  # seconds in which it takes a send with a known nonce for the earlier one
    page_wait = 2.0  # seconds that an answer waits for a page; after that it is sent, then edited
    commands_per_minute: int | None = 30  # for one member in one chat

    @abstractmethod
    async def run(self, inbox: Inbox) -> None:
        """Connect, call `inbox.listening()`, and pass on events until cancelled.

        After `TryLater` or a bug it is started again, with growing pauses. `UserError` ends it
        with a message for the operator, and returning ends it quietly.
        """

    @abstractmethod
    async def send(self, to: Target, message: Message, nonce: str) -> str:
        """Return the id of what now shows it, unless ephemeral. A retry has the same nonce."""

    @abstractmethod
    async def edit(self, channel: Channel, message_id: str, message: Message) -> None: ...

    @abstractmethod
    async def delete(self, channel: Channel, message_id: str) -> None:
        """One of the bot's messages, or a member's post that it has reposted.

        After `Refused` the core takes its repost back, so raise that only if this call surely
        deleted nothing. In any doubt, raise `TryLater`.
        """

    # What a platform overrides if it differs

    async def close(self) -> None:
        """Called last. A connection lasts until then, so that sends outlive a `run` that fails."""
        return

    async def doctor(self) -> list[Finding]:
        """Check the set-up, with no `run`."""
        return []

    def info(self, channel: Channel) -> ChannelInfo:
        return ChannelInfo(abilities=self.abilities)

    def fits(self, to: Target, text: Text) -> bool:
        """Whether this is within the limits of one message."""
        return True

    async def is_admin(self, channel: Channel, user_id: str) -> bool:
        """Asked only if a command depends on it, and does not say."""
        return channel.private

    async def moderated(self, command: Command, known: Sequence[Channel]) -> Sequence[Channel]:
        """The channels of its chat, known or not, where its author may delete others' messages.

        The first that is known stands for all of the chat.
        """
        return known if (command.admin if command.moderator is None else command.moderator) else ()

    def owner_link(self, code: str, *, private: bool) -> str | None:
        """A link that sends `/start CODE`: in a group that it adds the bot to, or in private."""
        return None

    def may_invite(self, user_id: str) -> bool:
        """Whether a chat is served if this user, who is no owner, added the bot to it."""
        return False

    async def manages(self, chat: Channel, owner_id: str) -> bool:
        """Asked once for a new chat, where a join does not say who added the bot."""
        return False

    async def caveats(self, channel: Channel) -> Sequence[Caveat]:
        return ()

    async def acknowledge(self, command: Command) -> None:
        """Its reply will take a while. Called at most once, and before that is sent."""
        return

    async def dismiss(self, command: Command) -> None:
        """In place of a reply. If it was pressed, remove the button's message."""
        return

    async def exists(self, channel: Channel, probe: Probe) -> bool:
        """False only if the post is surely gone. Raise `TryLater` to be asked again."""
        return True

    async def is_current(self, post: Post) -> bool:
        """Asked before a repost, and before its original is deleted.

        True only if the message is not pinned and, by now, any edit to it has been accepted.
        """
        return False

    async def fetch(self, fetch: Fetch) -> Fetched:
        """One page. The chat's other events wait for it, so none can overtake what it returns.

        After `TryLater` it is asked again, also after a restart. `Refused` ends it.
        """
        raise NotImplementedError

    async def react(self, channel: Channel, message_id: str, nonce: str) -> str:
        """Mark a post as a repeat, and return what `unreact` will need to undo that."""
        raise NotImplementedError

    async def unreact(self, channel: Channel, reaction_id: str) -> None:
        raise NotImplementedError

    async def hide_preview(self, channel: Channel, message_id: str) -> None:
        raise NotImplementedError

    async def repost(self, post: Post, links: Mapping[str, str], byline: Text, nonce: str) -> str:
        """Send the post again under the byline, with each `PostedLink.url` in `links` exchanged.

        It keeps the words, formatting, spoilers and reply target, and pings nobody. If it would
        not fit, or the original could not be deleted, send nothing and raise `Refused`.
        """
        raise NotImplementedError

    def all_see_history(self, channel: Channel) -> bool:
        """False if a permission hides its earlier posts from some members. May raise `TryLater`."""
        return True

    def may_cite(self, source: Channel, shown_in: Channel) -> bool:
        """Whether everyone who can read `shown_in` can surely read `source`, in the same chat."""
        return False


class PageReader(Protocol):
    async def read(self, url: str) -> Reading:
        """Visit a canonical URL. Never raises: what cannot be read is an empty reading."""
