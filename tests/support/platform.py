"""What the scenario suite needs from a stand-in platform, so that one suite drives them all."""

import asyncio
import inspect
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field


async def eventually(probe, timeout=30):
    """Poll until `probe()` is truthy, and return that."""
    deadline, pause = time.monotonic() + timeout, 0.002
    while not (found := probe()):
        assert time.monotonic() < deadline, f"never true: {inspect.getsource(probe).strip()}"
        await asyncio.sleep(pause)
        pause = min(pause * 1.25, 0.03)  # most waits are short, and a long one should cost little
    return found


@dataclass
class Sent:
    """A message from the bot as members see it now, markup parsed the way the platform would."""

    id: int | str
    room: object
    reply_to: int | str | None
    text: str  # visible text, spoilers included
    links: list[str]  # everything tappable: label targets and what the platform links by itself
    spoilers: list[str]  # the hidden parts of `text`
    active: list[str]  # mentions and commands that the platform would make live
    silent: bool
    previews: bool
    private: bool = False  # only the asker sees it
    buttons: dict[str, str] = field(default_factory=dict)  # label: the platform's data
    edits: int = 0
    deleted: bool = False
    at: float = field(default_factory=time.monotonic)  # when it first arrived
    # Each text and label that it ever had. Only here do the pseudo-language's marks stay on.
    wordings: list[str] = field(default_factory=list, repr=False)

    def __post_init__(self):
        self.show(text=self.text, spoilers=self.spoilers, buttons=self.buttons)

    def show(self, text, **fields):
        """Change these fields to what the bot has sent."""
        vars(self).update(fields)
        self.wordings += [text, *fields.get("buttons", ())]
        self.text, self.spoilers = _unmarked(text), [*map(_unmarked, self.spoilers)]
        self.buttons = {_unmarked(label): data for label, data in self.buttons.items()}


def _unmarked(text):
    return text.replace("⟦", "").replace("⟧", "")


class Platform(ABC):
    """A loopback server, used with `async with`. It keeps its state while the bot restarts.

    People are named by strings, and "admin" is the only admin. In a text, `||x||` is a spoiler,
    `` `x` `` is code, a line after `> ` is a quote and `[label](url)` is a hidden link.
    """

    name: str
    command_prefix = "/"  # as replies spell commands; `command` always takes a slash
    # Also "buttons", "history", "threads apart", and "threads together" (they count in their room),
    # "forums", "start" (the command), "channel forwards" (a forward tells which post it was) and
    # "languages" (the bot is told the language of whoever adds it, or of their server).
    features: frozenset[str] = frozenset()
    language = None  # of people's apps, where the platform always tells the bot one
    sent: list[Sent]  # all that the bot ever sent, in order

    @property
    @abstractmethod
    def env(self) -> dict[str, str]:
        """The variables that point the bot here."""

    @abstractmethod
    async def connected(self):
        """Wait until a bot process is listening that was not at the previous call."""

    @abstractmethod
    def room(self):
        """A new channel with message links, in a server or chat of its own. Hashable."""

    @abstractmethod
    def thread(self, room):
        """A new thread or topic in `room`."""

    @abstractmethod
    def private_room(self, person): ...

    @abstractmethod
    def channel_name(self, room) -> str:
        """As `dejalink stories --channel` takes it."""

    @abstractmethod
    async def post(self, room, person, text, *, reply_to=None, seconds_ago=0, bot=False) -> int:
        """Return the message id. Works while the bot is down, too."""

    @abstractmethod
    async def edit(self, room, message_id, text): ...

    @abstractmethod
    async def command(self, room, person, text, *, reply_to=None, language=None) -> Sent:
        """Give a command such as "/settings mode off" the native way; wait for its reply."""

    @abstractmethod
    async def press(self, sent, person, label) -> Sent:
        """Press a button; wait for the reply: `sent` itself, edited, or a private one."""

    @abstractmethod
    def jump(self, room, message_id) -> str:
        """The link that opens that message."""

    @abstractmethod
    def fail(self, *statuses):
        """Answer the next sends, edits and deletes with these: 429, 403 or 5xx."""

    async def delete_unheard(self, room, message_id):
        """A moderator deletes a post, and the bot is not told. Stop the bot first."""

    async def ban(self, room, person, delete_posts=True): ...

    async def appoint(self, room, person):
        """Let that member delete others' messages there."""

    async def hide_history(self, room, person):
        """From now on, that member cannot read what was posted before."""

    # Only on the platforms that list the name, before the colon, in `features`.

    async def delete(self, room, message_id):
        """deletions: a person deletes a post or an answer, and the bot is told."""

    async def add_bot(self, person="admin", language=None):
        """joining: a new room, to which the bot is added as it would really be. Return it."""

    async def mention(self, room, person, text="") -> int:
        """joining: post a message that only mentions the bot, followed by `text`."""

    def hinder(self) -> str:
        """hindrances: keep the bot from working fully in new rooms. Return the cause's name."""

    def menu_texts(self) -> list[str]:
        """menus: the descriptions and labels in the bot's menus, in its default language."""

    async def suggestions(self, room, person, name, /, **options) -> list[str]:
        """suggestions: what is offered while the last option of a command is being typed."""

    def restrict(self, room):
        """permissions: from now on, fewer people can read it."""

    def reactions(self, room, message_id) -> list[str]:
        """reactions: the bot's, as they stand."""

    def sibling(self, room, title, *, restricted=False):
        """scope: another channel or topic of the same server or group.

        With `restricted` (feature "permissions"), fewer people can read it than can read `room`.
        """

    async def forward(self, room, person, text, *, origin=None) -> int:
        """forwards: with `origin`, such as ("harbournews", 12), of that public channel's post."""

    async def album(self, room, person, captions) -> list[int]:
        """albums: one picture for each caption."""

    async def feed(self, room, url, *, within="embed", reply_to=None) -> int:
        """feeds: a bot's post whose link stands only in an "embed" or a "button"."""

    async def webhook(self, room, name, text) -> int:
        """webhooks: a post that a program sends under any name."""

    async def let_moderate(self, room):
        """replace: allow the bot to delete members' posts and to hide their previews."""

    def stands(self, room, message_id) -> bool:
        """replace: whether a member's post is still there."""

    def shows_preview(self, room, message_id) -> bool:
        """previews: whether a member's post shows its links' previews."""

    def answers(self, room, message_id):
        """The surviving replies to a message."""
        return [
            s for s in self.sent if (s.room, s.reply_to, s.deleted) == (room, message_id, False)
        ]

    async def answer(self, room, message_id, containing=""):
        """Wait for the one reply to a message, and for it to hold a text."""
        await eventually(lambda: any(containing in s.text for s in self.answers(room, message_id)))
        (only,) = self.answers(room, message_id)
        return only
