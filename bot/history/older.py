"""Does to the lines of an older export what the migrations do to an older database's rows."""

import re
from collections.abc import Iterator
from dataclasses import asdict

from bot.chat.preferences.inheritance import server_scope
from bot.chat.privacy.tombstones import SOME_ADDRESS
from bot.errors import UserError
from bot.format2 import convert_note
from bot.history import archive
from bot.history.archive import AnyLine
from bot.model import DAY, Channel
from bot.text import printable

_DM_NOTE = "discord discord.dm."
_UPGRADED = "was:"
_LINK_IN_POST = re.compile(r"post (0|-[0-9]{1,19}) (-?[0-9]+)")


def up_to_date(lines: Iterator[AnyLine], now: int) -> Iterator[AnyLine]:
    version, from_2 = archive.VERSION, _FromVersion2()
    served: set[tuple[str, str]] = set()
    for line in lines:
        if isinstance(line, archive.Header):
            version = line.version
        if version == 1:
            line = _from_version_1(line, now)
        if version > 2:
            yield line
            continue
        for new in from_2.convert(line):
            yield new
            place = new.event["channel"] if isinstance(new, archive.EventLine) else vars(new)
            if (chat := place.get("chat")) and (place["platform"], chat) not in served:
                served.add((place["platform"], chat))  # those versions served every chat
                yield archive.ChatLine(platform=place["platform"], space=chat, served=True)


def _from_version_1(line: AnyLine, now: int) -> AnyLine:
    if isinstance(line, archive.TombstoneLine) and line.subject.startswith(("post ", "moment ")):
        line.until = now + DAY
    if isinstance(line, archive.CursorLine) and line.name.startswith(_DM_NOTE):
        chat = line.name.removeprefix(_DM_NOTE)
        scope = server_scope(Channel("discord", chat, chat, private=True))
        return archive.ChannelLine.model_validate(asdict(scope))
    return line


class _FromVersion2:
    """Tombstones and notes come last in a file, and need a little of what came before them."""

    def __init__(self) -> None:
        self._discord_dms: set[str] = set()
        # The times of the posts whose ids were below one: by platform and channel, then by id.
        self._times: dict[tuple[str, str], dict[int, int]] = {}
        self._times_here: dict[int, int] = {}

    def convert(self, line: AnyLine) -> Iterator[AnyLine]:
        match line:
            case archive.ChannelLine():
                yield from self._channel(line)
            case archive.PostLine():
                if line.message_id is None and line.sequence <= 0:  # which was its id
                    self._times_here[line.sequence] = line.posted_at
                yield line
            case archive.TombstoneLine():
                yield line
                yield from self._by_time(line)
                if line.subject.startswith("address "):
                    yield line.model_copy(update={"subject": SOME_ADDRESS})
            case archive.CursorLine():
                yield from self._note(line)
            case _:
                yield line

    def _channel(self, line: archive.ChannelLine) -> Iterator[AnyLine]:
        platform, chat = line.platform, line.chat
        if line.id.startswith(_UPGRADED) and line.parent:
            old = line.id.removeprefix(_UPGRADED)
            yield archive.UpgradeLine(
                platform=platform, space=chat, old_space=old, channel=line.parent
            )
            return
        if platform == "discord" and line.private:
            self._discord_dms.add(chat)
        if platform == "discord" and line.title == "___hidden___":
            line.title = None
        self._times_here = self._times.setdefault((platform, line.id), {})
        yield line

    def _by_time(self, line: archive.TombstoneLine) -> Iterator[AnyLine]:
        """A link that was erased from a post with an id below one is now known by its time."""
        times = self._times.get((line.platform, line.channel), {})
        found = _LINK_IN_POST.fullmatch(line.subject)
        if found and (at := times.get(int(found[1]))) is not None:
            yield line.model_copy(update={"subject": f"moment {at} {found[2]}"})

    def _note(self, line: archive.CursorLine) -> Iterator[AnyLine]:
        try:
            cursor, events = convert_note(line.name, line.value, self._discord_dms)
            waiting = [archive.EventLine(event=event, due_at=due_at) for event, due_at in events]
        except (ValueError, TypeError, LookupError, AttributeError):
            name = printable(line.name, 200)
            raise UserError(f"the note {name} is damaged. Export it again.") from None
        yield from waiting
        if cursor is not None:
            yield archive.CursorLine(name=line.name, value=cursor)
