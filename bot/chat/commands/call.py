"""What a command's handler is given."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace

from bot.chat.core import Core, InTurn
from bot.chat.preferences import Preferences
from bot.model import Command
from bot.ports import Ability, Platform, Target
from bot.text import Button, Text
from bot.wording.languages import language_for
from bot.wording.voice import Voice

BUTTON_BYTES = 64  # the most that a button can carry on Telegram

Options = Mapping[str, str | bool]
Dequeue = Callable[[], Awaitable[None]]  # deletes the command's row in the inbox, if it has one


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    core: Core
    platform: Platform
    command: Command
    options: Options  # from the platform's form, or parsed from the typed words
    prefs: Preferences  # of the command's channel
    reads_since: int  # the asker cannot read what was posted before this
    in_turn: InTurn  # for a command that runs beside its chat's events
    dequeue: Dequeue  # if it can't wait until the handler has returned
    backfilling: set[str]  # the platform's chats whose history is being read

    def text(self, option: str) -> str:
        return str(self.options.get(option, ""))

    def switch(self, option: str) -> bool:
        return bool(self.options.get(option))

    @property
    def for_server(self) -> bool:
        """Whether a whole server is meant. Not every chat has one."""
        return self.switch("server") and self.command.server_admin is not None

    @property
    def by_admin(self) -> bool:
        """Of the server or the channel, whichever is meant."""
        return bool(self.command.server_admin if self.for_server else self.command.admin)

    @property
    def voice(self) -> Voice:
        return voice_for(self.command, self.prefs, self.platform)

    def fits(self, text: Text) -> bool:
        to = Target(self.command.channel, command=self.command)
        return self.platform.fits(to, as_hidden_as(self.command, text))

    def can_offer(self, *buttons: Button) -> bool:
        are_short = all(len(button.data.encode()) <= BUTTON_BYTES for button in buttons)
        return are_short and Ability.BUTTONS in self.platform.abilities

    async def refreshed(self) -> "Call":
        """With the settings that hold now."""
        prefs = await self.core.db.read(self.core.preferences, self.command.channel)
        return replace(self, prefs=prefs)


async def no_row() -> None:
    """The `Dequeue` of a command that came through no inbox."""


def as_hidden_as(command: Command, text: Text) -> Text:
    """A reply may repeat any of its command's words, so a spoiler there hides all of it."""
    hidden = (replace(line, spoiler=bool(line.spans)) for line in text)
    return tuple(hidden) if command.spoiler else text


def voice_for(
    command: Command, prefs: Preferences, platform: Platform, *, toast: bool = False
) -> Voice:
    """What only the asker sees is in the asker's language."""
    # In a private chat, a language that was set there is the asker's own choice.
    is_private = command.channel.private
    is_askers = "language" not in prefs.own if is_private else command.ephemeral or toast
    language = language_for(command.language) if is_askers else None
    return Voice(language or prefs["language"], platform.command_prefix)
